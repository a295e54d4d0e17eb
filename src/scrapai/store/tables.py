"""The schema. Alembic creates it; a test holds the migrations equal to these tables."""

from datetime import UTC, datetime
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

REVISION = "0001"

metadata = MetaData()


class UtcDateTime(TypeDecorator[datetime]):
    """An aware time, stored as UTC. SQLite has no zones, so neither database is given one."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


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
    UniqueConstraint("spider_id", "key", name="pages_key"),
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
    UniqueConstraint("spider_id", "key", "variant", name="items_key"),
    Index("items_order", "spider_id", "id"),
    Index("items_source", "spider_id", "source"),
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
