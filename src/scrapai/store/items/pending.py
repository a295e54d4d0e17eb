"""The `pending_items` table: what a run found that has not replaced anything yet."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import orjson
from sqlalchemy import Column, ColumnElement, Connection, delete, select

from scrapai.records import Item, Traits
from scrapai.store.batches import insert_rows, stamp
from scrapai.store.items.conditions import among
from scrapai.store.long_writes import in_steps
from scrapai.store.tables import items, pending_items

Kind = Literal["new", "copy", "changed", "suspect", "listing", "absent"]
CHUNK = 1000
_IDENTITY = ("spider_id", "key", "variant")
_CONTENT = (
    *("kind", "item_id", "source", "page_key", "run_id", "strikes", "held"),
    *("digest", "scraped_at", "url", "callback", "data", "traits"),
)
_own = pending_items.c
_SAME_PLACE = (
    (items.c.key == _own.key) & (items.c.variant == _own.variant) & (items.c.source == _own.source)
)
_WITH_STORED = (
    select(*(_own[name] for name in ("id", "key", "variant", *_CONTENT)))
    .add_columns(items.c.data, items.c.gone, _SAME_PLACE, items.c.canonical, items.c.listing)
    .outerjoin(items, items.c.id == _own.item_id)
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
    in_place: bool = False
    """That item has the same identity, source, canonical URL and listing."""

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
            *(orjson.dumps(one.item.data).decode(), orjson.dumps(one.item.traits).decode()),
        )
        for one in found
    ]
    names = (*_IDENTITY, *_CONTENT)
    insert_rows(connection, pending_items, names, rows, unique=_IDENTITY, replacing=_CONTENT)


def drop_pending(connection: Connection, ids: Collection[int]) -> None:
    if ids:
        connection.execute(delete(pending_items).where(among(_own.id, ids)))


def find_pending(
    connection: Connection, spider_id: int, *which: ColumnElement[bool]
) -> list[Pending]:
    return _read(connection, _own.spider_id == spider_id, *which)


def pending_by_id(connection: Connection, spider_id: int, ids: Collection[int]) -> list[Pending]:
    """Oldest first."""
    # With the bare column, SQLite would go through all the spider's rows for each batch.
    found = _read(connection, _own.spider_id + 0 == spider_id, among(_own.id, ids)) if ids else []
    return sorted(found, key=lambda one: one.id)


def pending_ids(
    connection: Connection, spider_id: int, *which: ColumnElement[bool]
) -> Iterator[list[int]]:
    """Oldest first, in batches. In between, the caller may change the table, or give way."""
    return in_steps(connection, _own.id, _own.spider_id == spider_id, *which)


def read_pending(
    connection: Connection, spider_id: int, *which: ColumnElement[bool]
) -> Iterator[list[Pending]]:
    """In the batches of `pending_ids`."""
    for ids in pending_ids(connection, spider_id, *which):
        yield pending_by_id(connection, spider_id, ids)


def _read(connection: Connection, *which: ColumnElement[bool]) -> list[Pending]:
    found = []
    # Unpacking a row takes a tenth of the time that its attributes do.
    for (
        id_, key, variant, kind, item_id, source, page_key, run_id, strikes, held,
        digest, scraped_at, url, callback, data, spelled_traits,
        old, gone, same_place, canonical, listing,
    ) in connection.execute(_WITH_STORED.where(*which)).all():  # fmt: skip
        traits = read_traits(spelled_traits)
        item = Item(key, variant, url, callback, orjson.loads(data), digest, scraped_at, traits)
        one = Pending(kind, item, source, page_key, run_id, item_id, strikes, held, id_)
        if old:
            one.old, one.was_gone = orjson.loads(old), gone
            one.in_place = same_place and (canonical, listing) == (traits.canonical, traits.listing)
        found.append(one)
    return found


@lru_cache(maxsize=256)
def read_traits(text: str) -> Traits:
    """The items of one callback mostly have the same."""
    return Traits(**orjson.loads(text))


def of_kind(*kinds: Kind) -> ColumnElement[bool]:
    return _own.kind.in_(kinds)


def has_trait(name: str, value: object, column: Column[str] = _own.traits) -> ColumnElement[bool]:
    """Looks at the JSON as text. A quote within a string is escaped, so that cannot mislead."""
    return column.contains(orjson.dumps({name: value}).decode()[1:-1], autoescape=True)
