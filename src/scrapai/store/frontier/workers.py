"""The workers of a run: their slots, and the leases of those that died."""

import os
import socket
import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, insert, select, update

from scrapai.errors import AlreadyRunningError, ScrapaiError
from scrapai.store.database import Database
from scrapai.store.frontier.worker_locks import worker_lock
from scrapai.store.long_writes import wait_for_long_write
from scrapai.store.spiders import Spider
from scrapai.store.tables import DELETED, LEASED, frontier, runs, spiders, workers

# A request that was cut off may have been answered with a Retry-After that nobody read.
_BACKOFF_AFTER_LOSS = 1.0


def live_workers(
    db: Database, connection: Connection, which: ColumnElement[bool]
) -> Sequence[Row[*tuple[Any, ...]]]:
    listed = connection.execute(select(workers).join(runs).where(which)).all()
    alive = worker_lock(db).held(connection, [worker.id for worker in listed]) if listed else set()
    return [worker for worker in listed if worker.id in alive]


def lock_idle_spider(db: Database, connection: Connection, spider: Spider, *, but: int = 0) -> None:
    """Keep others from starting the spider until this transaction ends; refuse if one has.

    The run numbered `but` may be under way.
    """
    wait_for_long_write(db, spider.id)
    row = select(spiders.c.id).where(spiders.c.id == spider.id, spiders.c.project != DELETED)
    row = row.with_for_update(key_share=True)
    if connection.scalar(row) is None:
        raise ScrapaiError(f"Spider '{spider.name}' was deleted.")
    others = (runs.c.spider_id == spider.id) & (runs.c.id != but)
    for worker in live_workers(db, connection, others):
        raise AlreadyRunningError(
            f"Spider '{spider.name}' is already running (run {worker.run_id}, {worker.name}). "
            "Wait for it to end, or stop it."
        )


def reap_dead_workers(db: Database, connection: Connection, run_id: int) -> tuple[set[int], int]:
    """Free the slots and leases of the dead. Returns the slots still taken, and how many died."""
    alive = live_workers(db, connection, runs.c.id == run_id)
    ids = [worker.id for worker in alive]
    dead = delete(workers).where(workers.c.run_id == run_id, workers.c.id.not_in(ids))
    died = connection.execute(dead).rowcount
    return_leases(connection, run_id, frontier.c.worker_id.not_in(ids))
    return {worker._mapping[workers.c.slot] for worker in alive}, died


def add_worker(connection: Connection, run_id: int, slot: int) -> int:
    name = f"{socket.gethostname()}:{os.getpid()}"
    added = insert(workers).values(run_id=run_id, slot=slot, name=name).returning(workers.c.id)
    return int(connection.execute(added).scalar_one())


def return_leases(connection: Connection, run_id: int, whose: ColumnElement[bool]) -> None:
    connection.execute(
        update(frontier)
        .where(frontier.c.run_id == run_id, LEASED, whose)
        .values(state="pending", worker_id=None, not_before=time.time() + _BACKOFF_AFTER_LOSS)
    )
