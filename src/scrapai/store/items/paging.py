"""Reading items a page at a time, newest first, in a time that does not grow with their number.

A search that no index can serve goes through the items in windows, and stops when its time is up.
The caller then has what was found so far, and a cursor from which to go on.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, Select, exists, select

from scrapai.store.items.reader import SELECT_ITEMS, StoredItem, mentions, narrowed
from scrapai.store.tables import item_history, items

WINDOW = 2000
SECONDS = 0.05

_NUMBERED = SELECT_ITEMS.add_columns(items.c.id)


def page_of_items(
    connection: Connection,
    spider_id: int,
    cursor: int | None,
    limit: int,
    *,
    text: str = "",
    gone: bool | None = None,
    keep: Callable[[dict[str, Any]], bool] | None = None,
) -> tuple[list[tuple[int, StoredItem]], int | None]:
    """The items with `text` in their URL or a value, each after its id; and the next cursor."""
    text, query = text.lower(), _NUMBERED
    if text:
        query = query.where(narrowed(items.c.url, text) | narrowed(items.c.data, text))

    def is_wanted(row: Any) -> bool:
        values = orjson.loads(row.data) if text or keep else {}
        mentioned = text in row.url.lower() or mentions(values, text)
        return mentioned and (keep is None or keep(values))

    scope = [items.c.spider_id == spider_id, *[items.c.gone] * bool(gone)]
    query = query.where(~items.c.gone) if gone is False else query
    rows, cursor = _scan(connection, query, scope, cursor, limit, is_wanted)
    return [(row.id, StoredItem(*row[:-1])) for row in rows], cursor


def page_of_touched(
    connection: Connection,
    spider_id: int,
    cursor: int | None,
    limit: int,
    start: datetime,
    end: datetime,
) -> tuple[list[int], int | None]:
    """The ids of the items that were created or replaced in a period, and the next cursor."""
    past = item_history.c
    replaced = exists().where(
        past.spider_id == spider_id,
        past.item_id == items.c.id,
        past.replaced_at > start,
        past.replaced_at <= end,
    )
    created = (items.c.created_at > start) & (items.c.created_at <= end)
    query = select(items.c.id).where(created | replaced)
    scope = [items.c.spider_id == spider_id]
    rows, cursor = _scan(connection, query, scope, cursor, limit, lambda row: True)
    return [row.id for row in rows], cursor


def _scan(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    scope: Sequence[ColumnElement[bool]],
    cursor: int | None,
    limit: int,
    is_wanted: Callable[[Any], bool],
) -> tuple[list[Any], int | None]:
    found: list[Any] = []
    deadline = time.monotonic() + SECONDS
    for window, lowest in _windows(connection, scope, cursor):
        with connection.execute(query.where(*window).order_by(items.c.id.desc())) as rows:
            for row in rows:
                if is_wanted(row):
                    if len(found) == limit:
                        return found, row.id + 1
                    found.append(row)
                if time.monotonic() > deadline:
                    return found, row.id
        if time.monotonic() > deadline:
            return found, lowest
    return found, None


def _windows(
    connection: Connection, scope: Sequence[ColumnElement[bool]], cursor: int | None
) -> Iterator[tuple[list[ColumnElement[bool]], int | None]]:
    """Each window's bounds, with its lowest id. The last window has none."""
    while True:
        window = [*scope, *([] if cursor is None else [items.c.id < cursor])]
        ids = select(items.c.id).where(*window).order_by(items.c.id.desc())
        cursor = connection.scalar(ids.offset(WINDOW - 1).limit(1))
        if cursor is None:
            yield window, None
            return
        yield [*window, items.c.id >= cursor], cursor
