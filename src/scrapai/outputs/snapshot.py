"""The items to export, in their flat form."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection

from scrapai.store.items.reader import StoredItem, read_items

FACTS = ("_url", "_callback", "_scraped_at")


@dataclass
class Snapshot:
    """Gives the same items on each pass, so a first one can find the columns."""

    connection: Connection
    spider_id: int
    current: bool
    count: int = 0

    def __iter__(self) -> Iterator[StoredItem]:
        self.count = 0
        for item in read_items(self.connection, self.spider_id, self.current):
            self.count += 1
            yield item

    def fields(self) -> Iterator[dict[str, Any]]:
        return (orjson.loads(item.data) for item in self)


def _facts(item: StoredItem) -> dict[str, str]:
    return {
        "_url": item.url,
        "_callback": item.callback,
        "_scraped_at": item.scraped_at.isoformat(),
    }


def flat(item: StoredItem) -> dict[str, Any]:
    fields: dict[str, Any] = orjson.loads(item.data)
    return fields | _facts(item)


def flat_json(item: StoredItem) -> str:
    """Spliced from the stored text, which is much quicker than decoding and encoding it."""
    facts = orjson.dumps(_facts(item)).decode()
    return facts if item.data == "{}" else f"{item.data[:-1]},{facts[1:]}"


def cell_text(value: Any) -> str:
    """Text as it is; anything else as JSON."""
    return value if isinstance(value, str) else orjson.dumps(value).decode()
