"""The rows of an export or a delivery, in their flat form."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection

from scrapai.store.database import Database
from scrapai.store.items.periods import read_items_at, read_items_since
from scrapai.store.items.reader import StoredItem, read_item_data, read_items
from scrapai.store.spiders import Spider

TIMES = ("_scraped_at", "_first_seen", "_gone_at")
FACTS = ("_url", "_callback", *TIMES)


class Row(NamedTuple):
    """A row whose facts are not just an item's."""

    data: str
    facts: dict[str, Any]


@dataclass
class Snapshot:
    """Gives the same rows on each pass, so a first one can find the columns."""

    read: Callable[[], Iterable[StoredItem | Row]]
    facts: Sequence[str] = FACTS
    """The columns that follow the fields."""
    read_data: Callable[[], Iterable[str]] | None = None
    """A quicker way to the `data` alone."""
    count: int = 0

    def __iter__(self) -> Iterator[StoredItem | Row]:
        self.count = 0
        for item in self.read():
            self.count += 1
            yield item

    def fields(self) -> Iterator[dict[str, Any]]:
        texts = self.read_data() if self.read_data else (item.data for item in self)
        return (orjson.loads(_without_clashes(data, self.facts)) for data in texts)


def items_of(
    connection: Connection, spider_id: int, current: bool, since: datetime | None
) -> Snapshot:
    if since:
        return Snapshot(lambda: read_items_since(connection, spider_id, current, since))
    return Snapshot(
        lambda: read_items(connection, spider_id, current),
        read_data=lambda: read_item_data(connection, spider_id, current),
    )


def items_of_project(
    connection: Connection, spiders: Sequence[Spider], current: bool, since: datetime | None
) -> Snapshot:
    def read() -> Iterator[Row]:
        for spider in spiders:
            for item in items_of(connection, spider.id, current, since):
                yield Row(item.data, {"_spider": spider.name, **facts(item)})

    return Snapshot(read, ("_spider", *FACTS))


def items_at(connection: Connection, spider_id: int, moment: datetime) -> Snapshot:
    return Snapshot(lambda: read_items_at(connection, spider_id, moment))


def changes_between(db: Database, spider: Spider, since: datetime, until: datetime) -> Snapshot:
    """One row for each item that was added or is gone, and for each field that changed."""
    from scrapai.monitoring.changes import read_changes

    def read() -> Iterator[Row]:
        for change in read_changes(db, spider, since, until):
            place = {"_url": change.url, "_callback": change.callback}
            yield from (Row(orjson.dumps(row).decode(), place) for row in change.rows())

    return Snapshot(read, ("_url", "_callback"))


def facts(item: StoredItem | Row) -> dict[str, Any]:
    if isinstance(item, Row):
        return item.facts
    return {
        "_url": item.url,
        "_callback": item.callback,
        "_scraped_at": item.scraped_at,
        "_first_seen": item.first_seen,
        "_gone_at": item.gone_at,
    }


def flat(item: StoredItem | Row) -> dict[str, Any]:
    fields: dict[str, Any] = orjson.loads(flat_json(item))
    return fields


def flat_json(item: StoredItem | Row) -> str:
    """Spliced from the stored text, which is much quicker than decoding and encoding it."""
    tail = orjson.dumps(facts(item)).decode()
    return tail if item.data == "{}" else f"{fields_json(item)[:-1]},{tail[1:]}"


def fields_json(item: StoredItem | Row) -> str:
    """The scraped fields. One that has a fact's name gets `_2` after it, so that both are kept."""
    return _without_clashes(item.data, facts(item)) if '"_' in item.data else item.data


def _without_clashes(data: str, taken: Collection[str]) -> str:
    if '"_' not in data or not any(f'"{name}"' in data for name in taken):
        return data
    fields = orjson.loads(data)

    def renamed(name: str) -> str:
        return next(new for n in count(2) if (new := f"{name}_{n}") not in fields)

    return orjson.dumps(
        {renamed(name) if name in taken else name: value for name, value in fields.items()}
    ).decode()


def cell_text(value: Any) -> str:
    """Text as it is; anything else as JSON."""
    return value if isinstance(value, str) else orjson.dumps(value).decode()
