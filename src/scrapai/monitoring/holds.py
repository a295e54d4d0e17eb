"""Seeing what is held, and accepting it."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Connection

from scrapai.errors import ScrapaiError
from scrapai.store import outbox
from scrapai.store.database import Database
from scrapai.store.frontier.workers import lock_idle_spider
from scrapai.store.items.pending import Kind, of_kind, read_pending
from scrapai.store.long_writes import long_write
from scrapai.store.review.accept import accept
from scrapai.store.run_start import RunOptions, add_run, save_unfinished
from scrapai.store.runs import Run, get_run, list_runs, read_run
from scrapai.store.spiders import Spider
from scrapai.store.tables import pending_items


class HeldItem(NamedTuple):
    kind: Kind
    """`changed`, `new`, `absent`, or `suspect` where the page no longer shows the item."""
    url: str
    callback: str
    good: dict[str, Any] | None
    """The values that stay current. None for a new item."""
    held: dict[str, Any] | None
    """What the site gave instead. None where it gave nothing."""


def held_items(db: Database, spider: Spider) -> Iterator[HeldItem]:
    which = (pending_items.c.held & ~of_kind("listing")) | of_kind("suspect")
    with db.read() as connection:
        for batch in read_pending(connection, spider.id, which):
            for one in batch:
                yield HeldItem(
                    one.kind, one.item.url, one.item.callback, one.old, one.item.data or None
                )


def accept_held(db: Database, spider: Spider) -> Run:
    """The step is recorded as a run, from which `health` starts its baselines again."""
    if not (last := list_runs(db, spider_id=spider.id, limit=1)):
        raise ScrapaiError(
            f"Spider '{spider.name}' has not run yet, so there is nothing to accept."
        )

    def write(connection: Connection) -> int:
        lock_idle_spider(db, connection, spider)
        run_id = add_run(connection, spider.id, "accept", last[0].config_digest, RunOptions())
        run = read_run(connection, run_id)
        save = partial(save_unfinished, connection, run_id, run.stats)
        with long_write(db, connection, spider.id, save):
            accept(connection, run)
        outbox.note_run(connection, spider.id, run_id, ended=True)
        return run_id

    return get_run(db, db.write(write))
