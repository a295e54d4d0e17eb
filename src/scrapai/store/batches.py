"""Writing and finding many rows at once, as tuples.

SQLAlchemy takes longer to prepare a row's parameters than SQLite takes to store the row, so the
statements on a crawl's hot path go to the driver. Both databases spell them alike.
"""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, delete, select

ROWS_AT_ONCE = 5000
"""For work of any size. SQLite has one writer, so no transaction may take long."""

Names = Sequence[str]
Rows = list[tuple[Any, ...]]


@lru_cache(maxsize=256)
def stamp(moment: datetime) -> str:
    """The value for a `UtcDateTime` column."""
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "microseconds")


def insert_rows(
    connection: Connection,
    table: Table,
    names: Names,
    rows: Rows,
    *,
    unique: Names = (),
    replacing: Names = (),
    provided: str = "true",
) -> None:
    """A row that clashes in the `unique` columns gives the old one any `replacing` columns.

    `provided` is a condition for that, in SQL.
    """
    sql = f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
    if replacing:
        changes = ", ".join(f"{name} = excluded.{name}" for name in replacing)
        sql += f" ON CONFLICT ({', '.join(unique)}) DO UPDATE SET {changes} WHERE {provided}"
    elif unique:
        sql += f" ON CONFLICT ({', '.join(unique)}) DO NOTHING"
    _run(connection, sql, rows)


def update_rows(connection: Connection, table: Table, names: Names, by: Names, rows: Rows) -> None:
    """Each row has the values for `names`, then those for `by`."""
    changes, match = ([f"{name} = ?" for name in some] for some in (names, by))
    _run(
        connection,
        f"UPDATE {table.name} SET {', '.join(changes)} WHERE {' AND '.join(match)}",
        rows,
    )


def find_rows(
    connection: Connection, table: Table, names: Names, spider_id: int, **among: Collection[Any]
) -> Sequence[Any]:
    """A spider's rows whose columns are among these values, given in the order of an index."""
    tests, probes = ["spider_id = ?"], 1
    for name, values in among.items():
        test, probes = f"{name} IN ({', '.join('?' * len(values))})", probes * len(values)
        # The index would try each value with each of the earlier ones. Where that is too many
        # tries, the test is hidden from it.
        is_hidden = probes > 10 * max(map(len, among.values()))
        tests.append(f"CASE WHEN {test} THEN 1 ELSE 0 END = 1" if is_hidden else test)
    sql = f"SELECT {', '.join(names)} FROM {table.name} WHERE {' AND '.join(tests)}"
    parameters = spider_id, *chain(*among.values())
    return connection.exec_driver_sql(_spelled(connection, sql), parameters).all()


def delete_some(
    connection: Connection, table: Table, which: ColumnElement[bool], most: int
) -> bool:
    """Tells whether there may be more."""
    *_, key = table.primary_key
    some = select(key).where(which).limit(most)
    # An `id` finds its row by itself, and the other condition would only mislead the planner.
    own = [] if key.name == "id" else [which]
    return connection.execute(delete(table).where(key.in_(some), *own)).rowcount == most


def _run(connection: Connection, sql: str, rows: Rows) -> None:
    if rows:
        connection.exec_driver_sql(_spelled(connection, sql), rows)


def _spelled(connection: Connection, sql: str) -> str:
    return sql if connection.dialect.paramstyle == "qmark" else sql.replace("?", "%s")
