"""Reading items."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from scrapai.store.tables import items


class StoredItem(NamedTuple):
    url: str
    callback: str
    scraped_at: datetime
    data: str
    """A JSON object."""


def read_items(connection: Connection, spider_id: int) -> Iterator[StoredItem]:
    """Oldest first, streamed."""
    query = (
        select(items.c.url, items.c.callback, items.c.scraped_at, items.c.data)
        .where(items.c.spider_id == spider_id)
        .order_by(items.c.id)
    )
    for row in connection.execute(query.execution_options(yield_per=1000)):
        yield StoredItem(*row)
