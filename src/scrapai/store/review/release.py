"""Letting pending items replace the stored ones."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, delete, select

from scrapai.records import Item
from scrapai.store.items import updates
from scrapai.store.items.conditions import among
from scrapai.store.items.pending import Pending, drop_pending
from scrapai.store.long_writes import in_steps
from scrapai.store.runs import Run
from scrapai.store.tables import good_pages, items, pending_items


def release(
    connection: Connection, run: Run, found: Sequence[tuple[Pending, Collection[str]]]
) -> None:
    """Each comes with the fields that must keep their stored values."""
    new: list[updates.Row] = []
    old, changed = {}, set()
    in_part = among(items.c.id, [one.item_id for one, kept in found if kept and one.item_id])
    query = select(items.c.id, items.c.scraped_at).where(in_part)
    scraped_at = dict(connection.execute(query).all()) if any(kept for _, kept in found) else {}
    for one, kept in found:
        item = one.item
        if one.item_id is None or one.old is None:
            new.append(updates.row_of(item, one.source, one.run_id))
            continue
        if kept:
            item = item.with_data(item.data | {name: one.old.get(name) for name in kept})
            # It is only as fresh as its oldest value.
            item.scraped_at = scraped_at[one.item_id]
        old[one.item_id] = updates.row_of(item, one.source, one.run_id)
        if one.was_gone or differs(item, one.old):
            changed.add(one.item_id)
    updates.update_items(connection, run.id, old, changed)
    updates.insert_items(connection, run.spider_id, new)
    run.stats.counts.added += len(new)
    run.stats.counts.changed += len(changed)


def differs(item: Item, stored: dict[str, Any]) -> bool:
    """Whether it is a change to put these values in place of the stored ones."""
    return item.digest != item.traits.digest(stored) or any(
        item.data.get(name) != stored.get(name) for name in item.traits.precision
    )


def release_in_place(connection: Connection, run: Run, ids: Collection[int]) -> None:
    """The same as `release` and `drop_pending`, without reading the items again.

    It is for those that differ from a live item, are `in_place`, and keep no stored value.
    """
    updates.update_from_pending(connection, run.id, ids)
    drop_pending(connection, ids)
    run.stats.counts.changed += len(ids)


def mark_gone(connection: Connection, run: Run, ids: list[int]) -> None:
    if ids:
        run.stats.counts.gone += updates.mark_gone(connection, run.id, among(items.c.id, ids))


def drop_spare_copies(connection: Connection, spider_id: int) -> None:
    """Once nothing from a page is pending, its latest copy is the good one."""
    waiting = pending_items.select().with_only_columns(pending_items.c.page_key)
    spare = good_pages.c.key.not_in(waiting.where(pending_items.c.spider_id == spider_id))
    ours = good_pages.c.spider_id == spider_id
    for keys in in_steps(connection, good_pages.c.key, ours, spare):
        connection.execute(delete(good_pages).where(ours, good_pages.c.key.in_(keys)))
