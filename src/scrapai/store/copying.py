"""Copying one database into another, of either kind."""

from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import Connection, Row, Table, column, delete, func, insert, select, table, true

from scrapai.batching import in_batches
from scrapai.errors import ScrapaiError
from scrapai.store import pg_analyze
from scrapai.store.database import Database
from scrapai.store.frontier.workers import live_workers
from scrapai.store.queued import IN_QUEUE
from scrapai.store.tables import metadata, runs, spiders

_BATCH_ROWS = 2000
_BATCH_BYTES = 8 * 2**20
# A page can be large, and the driver fetches by rows.
_FETCHED_AT_ONCE = dict.fromkeys(("pages", "good_pages", "dictionaries", "robots"), 20)
_FETCHED_AT_ONCE |= {"items": 100, "item_history": 100}
_SQLITE_SEQUENCE = table("sqlite_sequence", column("name"), column("seq"))


def copy_database(source: Database, target: Database) -> dict[str, int]:
    """One snapshot, in one transaction. Returns the rows in each table."""
    if source.url == target.url:
        raise ScrapaiError("That is the database in use. Name another to copy it into.")

    def copy(writing: Connection) -> dict[str, int]:
        if not target.path:
            writing.exec_driver_sql(f"LOCK TABLE {spiders.name} IN EXCLUSIVE MODE")
        if _count(writing, spiders):
            raise ScrapaiError(f"{target} already has spiders, so nothing was copied.")
        with source.read() as reading:
            _refuse_if_busy(source, reading)
            counts = {}
            for each in metadata.sorted_tables:
                counts[each.name] = _copy_table(reading, writing, target, each)
        if not target.path:
            pg_analyze.analyze(writing, list(counts))
        return counts

    return target.write(copy)


def _refuse_if_busy(db: Database, connection: Connection) -> None:
    active = [worker.run_id for worker in live_workers(db, connection, true())]
    busy = select(spiders.c.name).join(runs).where(runs.c.id.in_(active) | IN_QUEUE)
    if names := sorted(set(connection.scalars(busy))):
        raise ScrapaiError(
            f"Running or queued: {', '.join(names)}. The copy would lack what they scrape next, "
            "so wait for them or stop them."
        )


def _copy_table(reading: Connection, writing: Connection, target: Database, each: Table) -> int:
    query = select(each).order_by(*each.primary_key)
    query = query.execution_options(yield_per=_FETCHED_AT_ONCE.get(each.name, _BATCH_ROWS))
    with reading.execute(query) as rows:
        for batch in _batches(each, rows):
            # Or else the source, whose block this is, would be named as the one at fault.
            with target.explained():
                writing.execute(insert(each), batch)
    expected, copied = _count(reading, each), _count(writing, each)
    if copied != expected:
        raise ScrapaiError(
            f"{copied:,} of {expected:,} rows of '{each.name}' arrived, so the copy was undone."
        )
    if "id" in each.c and (last := _last_id(reading, each)):
        _continue_ids(writing, each, last)
    return copied


def _batches(each: Table, rows: Iterable[Row[*tuple[Any, ...]]]) -> Iterator[list[dict[str, Any]]]:
    def size_of(row: dict[str, Any]) -> int:
        return sum(len(value) for value in row.values() if isinstance(value, str | bytes))

    names = each.c.keys()
    return in_batches(
        (dict(zip(names, row, strict=True)) for row in rows), size_of, _BATCH_ROWS, _BATCH_BYTES
    )


def _count(connection: Connection, each: Table) -> int:
    return connection.execute(select(func.count()).select_from(each)).scalar_one()


def _last_id(connection: Connection, each: Table) -> int:
    """The highest ever given, so that a deleted spider's id does not come to mean another."""
    if connection.dialect.name == "sqlite":
        given = select(_SQLITE_SEQUENCE.c.seq).where(_SQLITE_SEQUENCE.c.name == each.name)
    else:
        given = select(func.pg_sequence_last_value(func.pg_get_serial_sequence(each.name, "id")))
    return max(connection.scalar(query) or 0 for query in (given, select(func.max(each.c.id))))


def _continue_ids(connection: Connection, each: Table, last: int) -> None:
    if connection.dialect.name != "sqlite":
        connection.execute(select(func.setval(func.pg_get_serial_sequence(each.name, "id"), last)))
    elif each.dialect_options["sqlite"]["autoincrement"]:
        connection.execute(delete(_SQLITE_SEQUENCE).where(_SQLITE_SEQUENCE.c.name == each.name))
        connection.execute(insert(_SQLITE_SEQUENCE).values(name=each.name, seq=last))
