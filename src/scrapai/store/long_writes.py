"""Work on a large spider that lets other writers have SQLite's lock between its steps.

A file lock keeps out only those that would write to the same spider. For a small spider, and on
PostgreSQL, the work stays one transaction.
"""

import fcntl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, event, select

from scrapai.file_locks import try_lock
from scrapai.store.database import Database, NotYetError
from scrapai.store.tables import items, pending_items

LARGE = 10_000
_STEP = 1000
# A commit writes out every page of an index that the steps have touched, which is most of them.
_SECONDS_BETWEEN_COMMITS = 0.25
_COUNTED = (items, pending_items)
_GIVE_WAY = "scrapai.give_way"


def is_large(db: Database, connection: Connection, spider_id: int) -> bool:
    queries = (select(t.c.spider_id).where(t.c.spider_id == spider_id) for t in _COUNTED)
    return bool(db.path) and any(connection.scalar(q.offset(LARGE).limit(1)) for q in queries)


@contextmanager
def long_write(
    db: Database,
    connection: Connection,
    spider_id: int,
    save: Callable[[], object],
    large: bool | None = None,
) -> Iterator[None]:
    """Within it, `give_way` calls `save` and commits. The next write takes the lock again."""
    if not (is_large(db, connection, spider_id) if large is None else large):
        yield
        return
    driver: Any = connection.connection.driver_connection

    def commit() -> None:
        if driver.in_transaction:
            save()
            connection.exec_driver_sql("COMMIT")

    def before_execute(_: object, __: object, statement: str, *rest: object) -> None:
        if not (driver.in_transaction or statement.startswith("SELECT")):
            db.lock_again(connection)

    path = _lock_file(db, spider_id)
    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        connection.info[_GIVE_WAY] = commit
        event.listen(connection, "before_cursor_execute", before_execute)
        try:
            yield
            if not driver.in_transaction:
                db.lock_again(connection)
            path.unlink()
        finally:
            event.remove(connection, "before_cursor_execute", before_execute)
            del connection.info[_GIVE_WAY]


def give_way(connection: Connection) -> None:
    """Mark a point at which a kill would leave the store sound. No cursor may be open."""
    if commit := connection.info.get(_GIVE_WAY):
        commit()


def in_steps(
    connection: Connection, key: Column[Any], *which: ColumnElement[bool]
) -> Iterator[list[Any]]:
    """The keys of some rows, in order, as `stepwise` gives them."""
    give_way(connection)
    yield from stepwise(connection, sorted(connection.scalars(select(key).where(*which)).all()))


def stepwise(connection: Connection, keys: list[Any]) -> Iterator[list[Any]]:
    """In batches. It gives way before, among and after them."""
    give_way(connection)
    gave_way_at = time.monotonic()
    for start in range(0, len(keys), _STEP):
        yield keys[start : start + _STEP]
        if time.monotonic() - gave_way_at >= _SECONDS_BETWEEN_COMMITS:
            give_way(connection)
            gave_way_at = time.monotonic()
    give_way(connection)


def wait_for_long_write(db: Database, spider_id: int) -> None:
    """Call this before writing to a spider. It has `Database.write` try again later."""
    if is_under_way(db, spider_id):
        raise NotYetError


def is_under_way(db: Database, spider_id: int) -> bool:
    """The caller has the write lock, without which none can begin."""
    if db.path:
        with suppress(FileNotFoundError), _lock_file(db, spider_id).open("rb") as lock:
            return not try_lock(lock, shared=True)
    return False


def _lock_file(db: Database, spider_id: int) -> Path:
    return db.side_folder / f"spider-{spider_id}"
