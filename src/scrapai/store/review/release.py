"""Letting pending items replace the stored ones."""

from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import Connection, delete

from scrapai.store.items import updates
from scrapai.store.items.pending import Pending
from scrapai.store.long_writes import give_way, in_steps
from scrapai.store.runs import Run
from scrapai.store.tables import good_pages, items, pending_items


def release(
    connection: Connection, run: Run, found: Iterable[tuple[Pending, Collection[str]]]
) -> None:
    """Each comes with the fields that must keep their stored values."""
    new: list[tuple[Any, ...]] = []
    old, changed = {}, set()
    for one, kept in found:
        item = one.item
        if one.item_id is None or one.old is None:
            new.append(updates.row_of(item, one.source, one.run_id))
            continue
        if kept:
            item = item.with_data(item.data | {name: one.old.get(name) for name in kept})
            # It is only as fresh as its oldest value.
            item.scraped_at = one.old_scraped_at or item.scraped_at
        old[one.item_id] = updates.row_of(item, one.source, one.run_id)
        differs = any(item.data.get(name) != one.old.get(name) for name in item.traits.precision)
        if one.was_gone or differs or item.digest != item.traits.digest(one.old):
            changed.add(one.item_id)
    updates.update_items(connection, run.id, old, changed)
    updates.insert_items(connection, run.spider_id, new)
    run.stats.counts.added += len(new)
    run.stats.counts.changed += len(changed)


def mark_gone(connection: Connection, run: Run, ids: list[int]) -> None:
    for start in range(0, len(ids), 1000):
        if start:
            give_way(connection)
        which = items.c.id.in_(ids[start : start + 1000])
        run.stats.counts.gone += updates.mark_gone(connection, run.id, which)


def drop_spare_copies(connection: Connection, spider_id: int) -> None:
    """Once nothing from a page is pending, its latest copy is the good one."""
    waiting = pending_items.select().with_only_columns(pending_items.c.page_key)
    spare = good_pages.c.key.not_in(waiting.where(pending_items.c.spider_id == spider_id))
    ours = good_pages.c.spider_id == spider_id
    for keys in in_steps(connection, good_pages.c.key, ours, spare):
        connection.execute(delete(good_pages).where(ours, good_pages.c.key.in_(keys)))
