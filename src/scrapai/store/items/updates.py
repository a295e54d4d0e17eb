"""The only statements with which a crawl changes items. Each keeps what it replaces."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, insert, literal, select, update

from scrapai.records import Item
from scrapai.store.batches import insert_rows, stamp, update_rows
from scrapai.store.items.conditions import among
from scrapai.store.tables import UtcDateTime, item_history, items, pending_items

_WRITTEN = (
    *("key", "variant", "source", "digest", "run_id", "scraped_at"),
    *("url", "callback", "data", "canonical", "listing", "gone", "gone_at"),
)


def row_of(item: Item, source: bytes, run_id: int) -> tuple[Any, ...]:
    return (
        *(item.key, item.variant, source, item.digest, run_id, stamp(item.scraped_at)),
        *(item.url, item.callback, orjson.dumps(item.data).decode()),
        *(item.traits.canonical, item.traits.listing, False, None),
    )


def insert_items(connection: Connection, spider_id: int, rows: Sequence[tuple[Any, ...]]) -> None:
    owner = (spider_id, stamp(datetime.now(UTC)))
    names = (*_WRITTEN, "spider_id", "created_at")
    insert_rows(connection, items, names, [row + owner for row in rows])


def update_items(
    connection: Connection, run_id: int, rows: dict[int, tuple[Any, ...]], changed: Collection[int]
) -> None:
    """`rows` are by id. The earlier values of the `changed` ones go to the history."""
    if changed:
        remember(connection, among(items.c.id, changed), literal(run_id), datetime.now(UTC))
    update_rows(connection, items, _WRITTEN, ["id"], [(*row, id_) for id_, row in rows.items()])


def update_from_pending(connection: Connection, run_id: int, ids: Collection[int]) -> None:
    """Give these pending items' values to the live items that they change in place."""
    if ids:
        chosen = among(pending_items.c.id, ids) & (items.c.id == pending_items.c.item_id)
        remember(connection, chosen, literal(run_id), datetime.now(UTC))
        copied = ("digest", "run_id", "scraped_at", "url", "callback", "data")
        values = {name: pending_items.c[name] for name in copied}
        connection.execute(update(items).where(chosen).values(values))


def mark_seen(connection: Connection, run_id: int, sources: dict[int, bytes]) -> None:
    """Note, by id, that the run has met these items. Their values stay as they are."""
    rows = [(run_id, source, id_) for id_, source in sources.items()]
    update_rows(connection, items, ["run_id", "source"], ["id"], rows)


def mark_gone(connection: Connection, run_id: int, which: ColumnElement[bool]) -> int:
    now, there = datetime.now(UTC), which & ~items.c.gone
    remember(connection, there, literal(run_id), now)
    return connection.execute(update(items).where(there).values(gone=True, gone_at=now)).rowcount


def remember(
    connection: Connection, which: ColumnElement[bool], run_id: ColumnElement[int], at: datetime
) -> None:
    """Copy items into the history, before a run replaces them."""
    columns = {
        "item_id": items.c.id,
        "run_id": run_id,
        "replaced_at": literal(at, UtcDateTime),
        **{name: items.c[name] for name in ("spider_id", "digest", "gone", "data")},
    }
    earlier = select(*columns.values()).where(which)
    connection.execute(insert(item_history).from_select(list(columns), earlier))
