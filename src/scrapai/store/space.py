"""What takes up space, and getting it back."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    LargeBinary,
    Table,
    delete,
    func,
    select,
    update,
)

from scrapai.errors import AlreadyRunningError
from scrapai.store.batches import delete_some
from scrapai.store.database import Database
from scrapai.store.frontier.workers import lock_idle_spider
from scrapai.store.pages import drop_unused_dictionaries
from scrapai.store.spiders import Spider
from scrapai.store.tables import (
    DELETED,
    dictionaries,
    frontier,
    good_pages,
    item_history,
    items,
    metadata,
    outbox,
    pages,
    runs,
    spiders,
)

# A little at a time, so that crawls go on meanwhile and a full disk needs little room.
_ROWS_AT_ONCE = 1000
_BLOCKS_AT_ONCE = 1000
_CONTENTS: dict[str, Column[Any]] = {
    "items": items.c.data,
    "pages": pages.c.body,
    "history": item_history.c.data,
}


@dataclass(frozen=True, slots=True)
class Usage:
    rows: int = 0
    bytes: int = 0
    """Of their content, without indexes."""


def usage(db: Database) -> dict[str, dict[int, Usage]]:
    """For items, pages and history: by spider id."""
    found = {}
    with db.read() as connection:
        for name, content in _CONTENTS.items():
            owner = content.table.c.spider_id
            query = select(owner, func.count(), func.sum(_length(db, content))).group_by(owner)
            found[name] = {row[0]: Usage(*row[1:]) for row in connection.execute(query)}
        owner, size = dictionaries.c.spider_id, func.sum(_length(db, dictionaries.c.body))
        for number, shared in connection.execute(select(owner, size).group_by(owner)):
            own = found["pages"].get(number, Usage())
            found["pages"][number] = Usage(own.rows, own.bytes + shared)
    return found


def _length(db: Database, column: Column[Any]) -> ColumnElement[int]:
    if not db.path:
        return func.octet_length(column)
    # SQLite knows the length of a plain blob without reading it, but counts text in characters.
    return func.length(column if isinstance(column.type, LargeBinary) else column.cast(LargeBinary))


def bytes_on_disk(db: Database) -> int:
    if db.path:
        files = (db.path, Path(f"{db.path}-wal"))
        return sum(file.stat().st_size for file in files if file.exists())
    with db.read() as connection:
        return int(connection.scalar(select(func.pg_database_size(func.current_database()))) or 0)


def delete_spider(db: Database, spider: Spider) -> None:
    """With everything that it scraped. It is gone at once, and its rows go in batches."""

    def hide(connection: Connection) -> None:
        lock_idle_spider(db, connection, spider)
        hidden = {"project": DELETED, "name": str(spider.id), "active": False}
        connection.execute(update(spiders).where(spiders.c.id == spider.id).values(hidden))
        connection.execute(update(runs).where(runs.c.spider_id == spider.id).values(in_queue=False))
        connection.execute(delete(outbox).where(outbox.c.spider_id == spider.id))

    db.write(hide)
    _finish_deleting(db)


def _finish_deleting(db: Database) -> None:
    """This also ends the work of a command that was killed."""
    with db.read() as connection:
        hidden = connection.scalars(select(spiders.c.id).where(spiders.c.project == DELETED)).all()
    for number in hidden:
        for table in reversed(metadata.sorted_tables):
            if table is frontier:
                which = frontier.c.run_id.in_(select(runs.c.id).where(runs.c.spider_id == number))
            elif "spider_id" in table.c and table is not runs:
                which = table.c.spider_id == number
            else:
                continue
            while db.write(partial(delete_some, table=table, which=which, most=_ROWS_AT_ONCE)):
                pass
        db.write(methodcaller("execute", delete(spiders).where(spiders.c.id == number)))


def prune_pages(db: Database, spider: Spider, before: datetime | None) -> int:
    _prune(db, good_pages, good_pages.c.key, spider.id, good_pages.c.fetched_at, before)
    count = _prune(db, pages, pages.c.key, spider.id, pages.c.fetched_at, before)

    def tidy(connection: Connection) -> None:
        lock_idle_spider(db, connection, spider)
        drop_unused_dictionaries(connection, spider.id)

    # Its next run will do it.
    with suppress(AlreadyRunningError):
        db.write(tidy)
    return count


def prune_history(db: Database, spider_id: int, before: datetime | None) -> int:
    columns = item_history.c
    return _prune(db, item_history, columns.item_id, spider_id, columns.replaced_at, before)


def _prune(
    db: Database,
    table: Table,
    indexed: Column[Any],
    spider_id: int,
    dated: Column[datetime],
    before: datetime | None,
) -> int:
    """Walks the index on the spider and `indexed`, so that no row is passed over twice."""
    which = [table.c.spider_id == spider_id, *([dated < before] if before else [])]

    def step(rest: list[ColumnElement[bool]], connection: Connection) -> tuple[int, Any]:
        following = select(indexed).where(*which, *rest).order_by(indexed)
        last = connection.scalar(following.offset(_ROWS_AT_ONCE).limit(1))
        batch = delete(table).where(*which, *rest, *([] if last is None else [indexed <= last]))
        return connection.execute(batch).rowcount, last

    total, last = db.write(partial(step, []))
    while last is not None:
        deleted, last = db.write(partial(step, [indexed > last]))
        total += deleted
    return total


def reclaim(db: Database) -> None:
    """SQLite's file shrinks. PostgreSQL frees the ends of its tables, and reuses the rest."""
    _finish_deleting(db)
    if not db.path:
        db.maintain(f"VACUUM (ANALYZE) {pages.name}, {item_history.name}")
        return
    while db.write(_release_blocks):
        pass
    db.maintain("PRAGMA wal_checkpoint(TRUNCATE)")


def _release_blocks(connection: Connection) -> bool:
    """Tells whether that helped."""

    def free() -> int:
        return int(connection.exec_driver_sql("PRAGMA freelist_count").scalar_one())

    before = free()
    # One block a statement: Python's driver does not run this pragma to its end.
    for _ in range(min(before, _BLOCKS_AT_ONCE)):
        connection.exec_driver_sql("PRAGMA incremental_vacuum(1)").close()
    return free() < before
