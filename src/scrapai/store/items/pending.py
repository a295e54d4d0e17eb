"""The `pending_items` table: what a run found that has not replaced anything yet."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import orjson
from sqlalchemy import ColumnElement, Connection, delete, select

from scrapai.records import Item, Traits
from scrapai.store.batches import insert_rows, stamp
from scrapai.store.long_writes import in_steps
from scrapai.store.tables import items, pending_items

Kind = Literal["new", "copy", "changed", "suspect", "listing", "absent"]
CHUNK = 1000
_IDENTITY = ("spider_id", "key", "variant")
_CONTENT = (
    *("kind", "item_id", "source", "page_key", "run_id", "strikes", "held"),
    *("digest", "scraped_at", "url", "callback", "data", "traits"),
)


@dataclass(slots=True, eq=False)
class Pending:
    kind: Kind
    """A `copy` equals an item that the run has at another address, and is not counted yet.

    `suspect` and `listing` stand for a page that no longer shows its item, or any row.
    """
    item: Item
    """As the run found it."""
    source: bytes
    page_key: bytes
    run_id: int
    item_id: int | None = None
    """The stored item that it would replace."""
    strikes: int = 0
    held: bool = False
    id: int = 0
    old: dict[str, Any] | None = None
    """The values of that item."""
    was_gone: bool = False
    old_scraped_at: datetime | None = None

    @property
    def current(self) -> dict[str, Any] | None:
        """The values that readers see now. An item that returns has none, like a new one."""
        return None if self.was_gone else self.old


def save_pending(connection: Connection, spider_id: int, found: Iterable[Pending]) -> None:
    """Each takes the place of any earlier one for the same item."""
    rows = [
        (
            *(spider_id, one.item.key, one.item.variant),
            *(one.kind, one.item_id, one.source, one.page_key, one.run_id, one.strikes, one.held),
            *(one.item.digest, stamp(one.item.scraped_at), one.item.url, one.item.callback),
            *(orjson.dumps(part).decode() for part in (one.item.data, one.item.traits)),
        )
        for one in found
    ]
    names = (*_IDENTITY, *_CONTENT)
    insert_rows(connection, pending_items, names, rows, unique=_IDENTITY, replacing=_CONTENT)


def drop_pending(connection: Connection, ids: Collection[int]) -> None:
    if ids:
        connection.execute(delete(pending_items).where(pending_items.c.id.in_(ids)))


def find_pending(
    connection: Connection, spider_id: int, *which: ColumnElement[bool], most: int | None = None
) -> list[Pending]:
    query = (
        select(pending_items, items.c.data.label("old"), items.c.gone)
        .add_columns(items.c.scraped_at.label("old_scraped_at"))
        .outerjoin(items, items.c.id == pending_items.c.item_id)
        .where(pending_items.c.spider_id == spider_id, *which)
    )
    return [
        Pending(
            row.kind,
            Item(
                *(row.key, row.variant, row.url, row.callback, orjson.loads(row.data)),
                *(row.digest, row.scraped_at, Traits(**orjson.loads(row.traits))),
            ),
            *(row.source, row.page_key, row.run_id, row.item_id, row.strikes, row.held, row.id),
            row.old and orjson.loads(row.old),
            bool(row.gone),
            row.old_scraped_at,
        )
        for row in connection.execute(query.limit(most))
    ]


def read_pending(
    connection: Connection, spider_id: int, *which: ColumnElement[bool]
) -> Iterator[list[Pending]]:
    """Oldest first, in batches. In between, the caller may change the table, or give way."""
    own = pending_items.c
    for ids in in_steps(connection, own.id, own.spider_id == spider_id, *which):
        found = find_pending(connection, spider_id, own.id.in_(ids))
        yield sorted(found, key=lambda one: one.id)


def of_kind(*kinds: Kind) -> ColumnElement[bool]:
    return pending_items.c.kind.in_(kinds)
