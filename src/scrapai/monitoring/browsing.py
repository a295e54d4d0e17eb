"""A spider's items and changes, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import orjson

from scrapai.monitoring.changes import period_of, read_changes
from scrapai.monitoring.filters import compile_filters
from scrapai.store.database import Database
from scrapai.store.items import paging
from scrapai.store.items.reader import StoredItem
from scrapai.store.spiders import Spider

Presence = Literal["all", "current", "gone"]


@dataclass(frozen=True, slots=True)
class ListedItem:
    id: int
    url: str
    callback: str
    values: dict[str, Any]
    first_seen: datetime
    scraped_at: datetime
    gone_at: datetime | None


@dataclass(frozen=True, slots=True)
class ItemPage:
    items: list[ListedItem]
    next: int | None
    """The cursor of the next page. A page may be short, or empty, and still have one."""


@dataclass(frozen=True, slots=True)
class FieldChange:
    field: str
    old: Any
    new: Any


@dataclass(frozen=True, slots=True)
class ListedChange:
    change: Literal["added", "changed", "gone"]
    url: str
    values: dict[str, Any]
    fields: list[FieldChange]


@dataclass(frozen=True, slots=True)
class ChangePage:
    period: str
    changes: list[ListedChange]
    next: int | None
    """As in `ItemPage`."""


def item_page(
    db: Database,
    spider: Spider,
    text: str,
    where: Sequence[str],
    presence: Presence,
    cursor: int | None,
    limit: int,
) -> ItemPage:
    keep, gone = compile_filters(where), None if presence == "all" else presence == "gone"
    with db.read() as connection:
        found, cursor = paging.page_of_items(
            connection, spider.id, cursor, limit, text=text, gone=gone, keep=keep
        )
    return ItemPage([_listed(*one) for one in found], cursor)


def change_page(
    db: Database, spider: Spider, since: datetime | None, cursor: int | None, limit: int
) -> ChangePage:
    period, start, end = period_of(db, spider, since)
    if start >= end:
        return ChangePage(period, [], None)
    with db.read() as connection:
        ids, cursor = paging.page_of_touched(connection, spider.id, cursor, limit, start, end)
    changes = [
        ListedChange(one.change, one.url, one.item, [FieldChange(*part) for part in one.fields])
        for one in (read_changes(db, spider, start, end, ids) if ids else ())
    ]
    return ChangePage(period, changes[::-1], cursor)


def _listed(item_id: int, item: StoredItem) -> ListedItem:
    times = (item.first_seen, item.scraped_at, item.gone_at)
    return ListedItem(item_id, item.url, item.callback, orjson.loads(item.data), *times)
