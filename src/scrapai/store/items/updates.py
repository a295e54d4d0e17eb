"""The only statements with which a crawl changes items. Each keeps what it replaces."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, insert, literal, select, update

from scrapai.records import Item
from scrapai.store.batches import insert_rows, stamp, update_rows
from scrapai.store.items.conditions import among
from scrapai.store.tables import UtcDateTime, item_history, items, pending_items

_FRESH = ("run_id", "scraped_at", "data")
FILING = ("key", "variant", "source", "digest", "url", "callback", "gone", "canonical", "listing")
"""Where and as what an item is filed. An unchanged item keeps all of these."""
Row = tuple[Any, ...]


def row_of(item: Item, source: bytes, run_id: int) -> Row:
    """The values for `_FRESH` and `FILING`."""
    return (
        run_id, stamp(item.scraped_at), orjson.dumps(item.data).decode(),
        item.key, item.variant, source, item.digest, item.url, item.callback, False,
        item.traits.canonical, item.traits.listing,
    )  # fmt: skip


def insert_items(connection: Connection, spider_id: int, rows: Sequence[Row]) -> None:
    owner = (spider_id, stamp(datetime.now(UTC)))
    # The driver is slow to bind a null, and the last two columns seldom have anything else.
    end = None if any(row[-2] or row[-1] for row in rows) else -2
    names = ("spider_id", "created_at", *(_FRESH + FILING)[:end])
    insert_rows(connection, items, names, [owner + row[:end] for row in rows])


def update_items(
    connection: Connection,
    run_id: int,
    rows: dict[int, Row],
    changed: Collection[int],
    filings: Mapping[int, Row] = {},
) -> None:
    """`rows` are by id. The earlier values of the `changed` ones go to the history.

    `filings` are the stored values of `FILING`, where the caller knows them. SQLite rewrites the
    index of each column that is set, so those that stay the same are best left out.
    """
    if changed:
        remember(connection, among(items.c.id, changed), literal(run_id), datetime.now(UTC))
    refreshed, refiled, cut = [], [], len(_FRESH)
    for id_, row in rows.items():
        if row[cut:] == filings.get(id_):
            refreshed.append((*row[:cut], id_))
        else:
            refiled.append((*row, None, id_))
    update_rows(connection, items, _FRESH, ["id"], refreshed)
    update_rows(connection, items, (*_FRESH, *FILING, "gone_at"), ["id"], refiled)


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
