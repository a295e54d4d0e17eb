"""The schema. Alembic creates it; a test holds the migrations equal to these tables."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    text,
)

REVISION = "0002"

DELETED = "\x7fdeleted"
"""The project of a spider whose rows are being deleted. No listing shows it."""

metadata = MetaData()


class UtcDateTime(TypeDecorator[datetime]):
    """An aware time, stored as UTC. SQLite has no zones, so neither database is given one."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)

    def result_processor(self, dialect: Dialect, coltype: Any) -> Any:
        """Neighbouring rows mostly have the same time."""
        return lru_cache(maxsize=64)(super().result_processor(dialect, coltype))  # type: ignore[arg-type]


# Only INTEGER is SQLite's own row id, and it has 64 bits there.
BigId = BigInteger().with_variant(Integer, "sqlite")


def _column(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _owner(name: str, parent: str, **options: bool) -> Column[int]:
    key = ForeignKey(f"{parent}.id", ondelete="CASCADE")
    return Column(name, Integer, key, nullable=False, **options)  # type: ignore[arg-type]


spiders = Table(
    "spiders",
    metadata,
    Column("id", Integer, primary_key=True),
    _column("name", Text),
    _column("project", Text),
    _column("allowed_domains", JSON),
    _column("start_urls", JSON),
    Column("source_url", Text),
    _column("active", Boolean),
    _column("callbacks_config", JSON),
    # The config's keys that have no column of their own.
    _column("options", JSON),
    _column("created_at", UtcDateTime),
    _column("updated_at", UtcDateTime),
    UniqueConstraint("project", "name", name="spiders_name"),
    # Users type ids, so that of a deleted spider must not come to mean another.
    sqlite_autoincrement=True,
)

spider_rules = Table(
    "spider_rules",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("spider_id", "spiders", index=True),
    _column("allow_patterns", JSON),
    _column("deny_patterns", JSON),
    _column("restrict_xpaths", JSON),
    _column("restrict_css", JSON),
    Column("callback", Text),
    _column("follow", Boolean),
    _column("priority", Integer),
    _column("options", JSON),
)

spider_settings = Table(
    "spider_settings",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("spider_id", "spiders", index=True),
    _column("key", Text),
    _column("value", Text),
    _column("type", Text),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("spider_id", "spiders", index=True),
    _column("kind", Text),
    _column("state", Text),
    _column("config_digest", LargeBinary),
    Column("item_limit", BigInteger),
    _column("only_new", Boolean),
    # How many workers it may have.
    Column("seats", Integer, key="slots", nullable=False),
    # Whether Celery's workers are to carry it on.
    _column("in_queue", Boolean),
    _column("stats", JSON),
    Column("note", Text),
    _column("seconds", Double),
    _column("started_at", UtcDateTime),
    _column("updated_at", UtcDateTime),
    Column("finished_at", UtcDateTime),
    Index("runs_state", "state"),
    Index("runs_latest", "spider_id", "updated_at"),
    sqlite_autoincrement=True,
)

workers = Table(
    "workers",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("run_id", "runs", index=True),
    Column("seat", Integer, key="slot", nullable=False),
    _column("name", Text),
    sqlite_autoincrement=True,
)

# URLs are found by digest everywhere: PostgreSQL cannot index a long one.
frontier = Table(
    "frontier",
    metadata,
    Column("id", BigId, primary_key=True),
    _owner("run_id", "runs"),
    _column("key", LargeBinary),
    _column("page_key", LargeBinary),
    _column("host", Text),
    _column("priority", Integer),
    _column("depth", Integer),
    _column("task", Text),
    _column("state", Text),
    Column("worker_id", Integer),
    _column("attempts", Integer),
    _column("not_before", Double),
    Column("reason", Text),
    UniqueConstraint("run_id", "key", name="frontier_key"),
)

# Written out, not bound, so that a prepared plan knows how few rows they match.
PENDING, LEASED = text("state = 'pending'"), text("state = 'leased'")
Index(
    "frontier_order",
    frontier.c.run_id,
    frontier.c.state,
    frontier.c.host,
    frontier.c.priority.desc(),
    frontier.c.id,
)

hosts = Table(
    "hosts",
    metadata,
    _owner("spider_id", "spiders", primary_key=True),
    Column("host", Text, primary_key=True),
    _column("not_before", Double),
    Index("hosts_waiting", "not_before"),
)

robots = Table(
    "robots",
    metadata,
    _owner("run_id", "runs", primary_key=True),
    Column("origin", Text, primary_key=True),
    _column("fetched_at", Double),
    _column("body", LargeBinary),
)

pages = Table(
    "pages",
    metadata,
    Column("id", BigId, primary_key=True),
    _owner("spider_id", "spiders"),
    _column("key", LargeBinary),
    _column("run_id", Integer),
    _column("fetched_at", UtcDateTime),
    _column("url", Text),
    _column("task", Text),
    _column("headers", Text),
    _column("body", LargeBinary),
    # Unpacked, `body` has this many bytes of the page, and then a memo of what parsing it gave.
    Column("size", Integer),
    Column("dictionary", LargeBinary),
    UniqueConstraint("spider_id", "key", name="pages_key"),
    Index("pages_order", "spider_id", "id"),
    Index("pages_dictionary", "spider_id", "dictionary"),
)

# The samples that pages are compressed against, by their digests.
dictionaries = Table(
    "dictionaries",
    metadata,
    _owner("spider_id", "spiders", primary_key=True),
    Column("key", LargeBinary, primary_key=True),
    _column("body", LargeBinary),
)

# `data` is JSON kept as text: that preserves key order, and PostgreSQL's jsonb refuses NUL.
items = Table(
    "items",
    metadata,
    Column("id", BigId, primary_key=True),
    _owner("spider_id", "spiders"),
    _column("key", LargeBinary),
    _column("variant", LargeBinary),
    # The key of the frontier entry that gave it.
    _column("source", LargeBinary),
    _column("digest", LargeBinary),
    # The last run that saw it.
    _column("run_id", Integer),
    _column("gone", Boolean),
    _column("created_at", UtcDateTime),
    _column("scraped_at", UtcDateTime),
    _column("url", Text),
    _column("callback", Text),
    _column("data", Text),
    Column("gone_at", UtcDateTime),
    # How often its page has been asked for since anything last linked to it.
    Column("probes", Integer, nullable=False, server_default="0"),
    # The URL that its page names with rel=canonical, if that is another.
    Column("canonical", Text),
    # The URL of the listing whose row was carried to its page.
    Column("listing", Text),
    UniqueConstraint("spider_id", "key", "variant", name="items_key"),
    Index("items_digest", "spider_id", "digest"),
    Index("items_order", "spider_id", "id"),
    Index("items_source", "spider_id", "source"),
    # PostgreSQL's is partial too. To say so here would load that dialect for every command.
    Index("items_gone", "spider_id", "id", sqlite_where=text("gone = 1")),
)

# What an item was until `replaced_at`, when a run changed it, found it gone or found it again.
item_history = Table(
    "item_history",
    metadata,
    Column("id", BigId, primary_key=True),
    _owner("spider_id", "spiders"),
    _column("item_id", BigInteger),
    _column("run_id", Integer),
    _column("replaced_at", UtcDateTime),
    _column("digest", LargeBinary),
    _column("gone", Boolean),
    _column("data", Text),
    Index("item_history_item", "spider_id", "item_id", "id"),
)

# What a run found that differs from `items`. A review releases it, or holds it.
pending_items = Table(
    "pending_items",
    metadata,
    Column("id", BigId, primary_key=True),
    _owner("spider_id", "spiders"),
    *(_column(name, LargeBinary) for name in ("key", "variant", "source", "page_key", "digest")),
    Column("item_id", BigInteger),
    _column("run_id", Integer),
    # In how many runs its page has been suspect.
    _column("strikes", Integer),
    _column("held", Boolean),
    _column("scraped_at", UtcDateTime),
    *(_column(name, Text) for name in ("kind", "url", "callback", "data", "traits")),
    UniqueConstraint("spider_id", "key", "variant", name="pending_items_key"),
    Index("pending_items_digest", "spider_id", "digest"),
)

# The last good copy of a page, kept while what its latest copy gave is pending.
good_pages = Table(
    "good_pages",
    metadata,
    _owner("spider_id", "spiders", primary_key=True),
    Column("key", LargeBinary, primary_key=True),
    _column("fetched_at", UtcDateTime),
    *(_column(name, Text) for name in ("url", "task", "headers")),
    _column("body", LargeBinary),
    Column("size", Integer),
    Column("dictionary", LargeBinary),
)

# What reviews have learned about a spider, and what they hold.
baselines = Table(
    "baselines", metadata, _owner("spider_id", "spiders", primary_key=True), _column("data", JSON)
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", BigId, primary_key=True),
    _owner("spider_id", "spiders", index=True),
    # `run` until it is expanded into rows of the kinds `health`, `watch` and `delivery`.
    _column("kind", Text),
    # The idempotency key.
    _column("key", Text),
    # The name of a channel or destination, never its URL.
    _column("target", Text),
    _column("payload", JSON),
    _column("created_at", UtcDateTime),
    _column("retry_at", UtcDateTime),
    _column("attempts", Integer),
    Column("error", Text),
    # The lock of the process that is sending it.
    Column("sender", Integer),
    sqlite_autoincrement=True,
)

# What has been reported about each spider.
reported = Table(
    "reported",
    metadata,
    _owner("spider_id", "spiders", primary_key=True),
    _column("broken", Boolean),
    Column("changes_until", UtcDateTime),
)

# The downloads, by the digest of their URL.
files = Table(
    "files",
    metadata,
    _owner("spider_id", "spiders", primary_key=True),
    Column("key", LargeBinary, primary_key=True),
    # The last run that checked it.
    _column("run_id", Integer),
    _column("path", Text),
    _column("sha256", Text),
    _column("size", BigInteger),
    Column("etag", Text),
    Column("last_modified", Text),
)
