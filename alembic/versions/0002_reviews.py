"""Add what holds suspect values back, the outbox and downloads."""

from typing import Any

import sqlalchemy as sa

from alembic import op

revision = "0002"
down_revision = "0001"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def owner(**options: bool) -> sa.Column[Any]:
    key = sa.ForeignKey("spiders.id", ondelete="CASCADE")
    return sa.Column("spider_id", sa.Integer(), key, nullable=False, **options)


def upgrade() -> None:
    op.add_column("items", sa.Column("gone_at", sa.DateTime()))
    op.add_column("items", sa.Column("probes", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("items", sa.Column("canonical", sa.Text()))
    op.add_column("items", sa.Column("listing", sa.Text()))
    op.create_index("items_digest", "items", ["spider_id", "digest"])
    gone = {"sqlite_where": sa.text("gone = 1"), "postgresql_where": sa.text("gone")}
    op.create_index("items_gone", "items", ["spider_id", "id"], **gone)
    op.create_index("pages_order", "pages", ["spider_id", "id"])
    op.add_column("pages", sa.Column("size", sa.Integer()))
    op.add_column("pages", sa.Column("dictionary", sa.LargeBinary()))
    op.create_index("pages_dictionary", "pages", ["spider_id", "dictionary"])
    op.create_table(
        "dictionaries",
        owner(primary_key=True),
        sa.Column("key", sa.LargeBinary(), primary_key=True),
        *required(sa.LargeBinary(), "body"),
    )
    op.create_index("runs_state", "runs", ["state"])
    op.create_index("runs_latest", "runs", ["spider_id", "updated_at"])
    op.create_index("hosts_waiting", "hosts", ["not_before"])
    # Where the history has been pruned, the last sighting is the best that is known.
    op.execute(
        "UPDATE items SET gone_at = coalesce((SELECT max(replaced_at) FROM item_history AS past "
        "WHERE past.spider_id = items.spider_id AND past.item_id = items.id), scraped_at) "
        "WHERE gone"
    )
    op.create_table(
        "pending_items",
        sa.Column("id", BIG_ID, primary_key=True),
        owner(),
        *required(sa.LargeBinary(), "key", "variant", "source", "page_key", "digest"),
        sa.Column("item_id", sa.BigInteger()),
        *required(sa.Integer(), "run_id", "strikes"),
        *required(sa.Boolean(), "held"),
        *required(sa.DateTime(), "scraped_at"),
        *required(sa.Text(), "kind", "url", "callback", "data", "traits"),
        sa.UniqueConstraint("spider_id", "key", "variant", name="pending_items_key"),
    )
    op.create_index("pending_items_digest", "pending_items", ["spider_id", "digest"])
    op.create_table(
        "good_pages",
        owner(primary_key=True),
        sa.Column("key", sa.LargeBinary(), primary_key=True),
        *required(sa.DateTime(), "fetched_at"),
        *required(sa.Text(), "url", "task", "headers"),
        *required(sa.LargeBinary(), "body"),
        sa.Column("size", sa.Integer()),
        sa.Column("dictionary", sa.LargeBinary()),
    )
    baselines = op.create_table(
        "baselines",
        owner(primary_key=True),
        *required(sa.JSON(), "data"),
    )
    op.create_table(
        "outbox",
        sa.Column("id", BIG_ID, primary_key=True),
        owner(index=True),
        *required(sa.Text(), "kind", "key", "target"),
        *required(sa.JSON(), "payload"),
        *required(sa.DateTime(), "created_at", "retry_at"),
        *required(sa.Integer(), "attempts"),
        sa.Column("error", sa.Text()),
        sa.Column("sender", sa.Integer()),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "reported",
        owner(primary_key=True),
        *required(sa.Boolean(), "broken"),
        sa.Column("changes_until", sa.DateTime()),
    )
    op.create_table(
        "files",
        owner(primary_key=True),
        sa.Column("key", sa.LargeBinary(), primary_key=True),
        *required(sa.Integer(), "run_id"),
        *required(sa.Text(), "path", "sha256"),
        *required(sa.BigInteger(), "size"),
        sa.Column("etag", sa.Text()),
        sa.Column("last_modified", sa.Text()),
    )
    op.bulk_insert(baselines, [{"spider_id": k, "data": v} for k, v in last_full_crawls().items()])


def last_full_crawls() -> dict[int, dict[str, Any]]:
    """So that the first crawl after the upgrade already has a baseline."""
    query = sa.text(
        "SELECT spider_id, config_digest, stats FROM runs WHERE kind = 'crawl' "
        "AND state = 'complete' AND item_limit IS NULL AND NOT only_new ORDER BY id"
    ).columns(config_digest=sa.LargeBinary(), stats=sa.JSON())
    return {
        spider_id: {"config": digest.hex(), "volume": stats["items"]}
        for spider_id, digest, stats in op.get_bind().execute(query)
        if stats["items"] and not stats["counts"].get("partial")
    }
