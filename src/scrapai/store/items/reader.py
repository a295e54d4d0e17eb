"""Reading items."""

import json
import re
from collections.abc import Collection, Generator, Iterator
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, Select, select, true

from scrapai.store.items.conditions import items_of_spider
from scrapai.store.tables import items

# Few enough that long articles take little memory.
_FETCHED_AT_ONCE = 100
# Characters that JSON never escapes, and whose case every database ignores alike.
_PLAIN_RUN = re.compile(r"[ !#-\[\]-~]+")


class StoredItem(NamedTuple):
    url: str
    callback: str
    scraped_at: datetime
    data: str
    """A JSON object."""
    first_seen: datetime
    gone_at: datetime | None

    @property
    def gone(self) -> bool:
        return self.gone_at is not None


_COLUMNS = ("url", "callback", "scraped_at", "data", "created_at", "gone_at")
SELECT_ITEMS = select(*(items.c[name] for name in _COLUMNS)).execution_options(
    yield_per=_FETCHED_AT_ONCE
)


def read_items(
    connection: Connection, spider_id: int, current: bool = False
) -> Iterator[StoredItem]:
    """Oldest first, streamed. With `current`, not those that are gone."""
    rows = connection.execute(_oldest_first(spider_id, current))
    return map(StoredItem._make, chain.from_iterable(rows.partitions()))


def read_item_data(connection: Connection, spider_id: int, current: bool) -> Iterator[str]:
    """Only the `data` of what `read_items` gives."""
    query = _oldest_first(spider_id, current).with_only_columns(items.c.data)
    return chain.from_iterable(connection.scalars(query).partitions())


def _oldest_first(spider_id: int, current: bool) -> Select[Any]:
    query = SELECT_ITEMS.where(items.c.spider_id == spider_id).order_by(items.c.id)
    return query.where(~items.c.gone) if current else query


def item_callbacks(connection: Connection, spider_id: int) -> list[str]:
    query = select(items.c.callback).where(items_of_spider(spider_id)).distinct()
    return list(connection.scalars(query))


def fruitful_sources(connection: Connection, spider_id: int, keys: Collection[bytes]) -> set[bytes]:
    """Those of these frontier keys that an item came from."""
    theirs = (items.c.spider_id == spider_id) & items.c.source.in_(keys)
    return set(connection.scalars(select(items.c.source).where(theirs)))


def search_items(
    connection: Connection, spider_id: int, url: str = "", text: str = ""
) -> Generator[StoredItem]:
    """Newest first, those with `url` in their URL and `text` in a value, in any case."""
    url, text = url.lower(), text.lower()
    query = SELECT_ITEMS.where(items.c.spider_id == spider_id).order_by(items.c.id.desc())
    # The database only narrows the search: it cannot tell a value from a field's name.
    query = query.where(narrowed(items.c.url, url), narrowed(items.c.data, text))
    stored = json.dumps(text, ensure_ascii=False)[1:-1]
    with connection.execute(query) as rows:
        for item in map(StoredItem._make, rows):
            if url not in item.url.lower() or stored not in item.data.lower():
                continue
            if not text or mentions(json.loads(item.data), text):
                yield item


def narrowed(column: Column[str], wanted: str) -> ColumnElement[bool]:
    """Keeps every row that has `wanted` in the column, in any case, and perhaps some others."""
    run = max(_PLAIN_RUN.findall(wanted), key=len, default="")
    return column.icontains(run, autoescape=True) if run else true()


def mentions(value: Any, text: str) -> bool:
    """Whether `text`, which is in lower case, is in any value at any depth. Keys do not count."""
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return any(mentions(part, text) for part in inner)
    return value is not None and text in str(value).lower()
