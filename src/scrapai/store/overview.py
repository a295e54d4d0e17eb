"""The present state of every spider, in a few statements however many there are."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Text, cast, func, select

from scrapai.store.database import Database
from scrapai.store.runs import Run, observed
from scrapai.store.tables import baselines, items, outbox, runs, spiders


class SpiderState(NamedTuple):
    mark: tuple[object, ...]
    """It changes whenever something that the spider's health rests on does."""
    open_run: Run | None
    """Its latest run, if that is running, queued or interrupted."""


def spider_states(db: Database, only: int | None = None) -> dict[int, SpiderState]:
    latest = select(runs.c.id).where(runs.c.spider_id == spiders.c.id)
    latest = latest.order_by(runs.c.updated_at.desc()).limit(1)
    last = runs.alias()
    query = (
        select(spiders.c.id, last.c.id, last.c.state, last.c.updated_at, spiders.c.updated_at)
        .add_columns(spiders.c.active, cast(baselines.c.data, Text))
        .outerjoin_from(spiders, last, last.c.id == latest.correlate(spiders).scalar_subquery())
        .outerjoin(baselines, baselines.c.spider_id == spiders.c.id)
        .where(*([] if only is None else [spiders.c.id == only]))
    )
    unsent = select(outbox.c.spider_id, func.count(), func.sum(outbox.c.attempts))
    with db.read() as connection:
        rows = connection.execute(query).all()
        waiting = {row[0]: row[1:] for row in connection.execute(unsent.group_by("spider_id"))}
        going = _open_runs(db, connection, [row[1] for row in rows if row[2] == "running"])
    states = {}
    for spider_id, run_id, state, updated_at, *rest in rows:
        run = going.get(run_id)
        # A live run commits many times a second, and is judged only when it ends.
        moment: datetime | None = None if run and run.workers else updated_at
        mark = (run_id, run.state if run else state, moment, *rest, waiting.get(spider_id))
        states[spider_id] = SpiderState(mark, run)
    return states


def _open_runs(db: Database, connection: Connection, ids: list[int]) -> dict[int, Run]:
    if not ids:
        return {}
    rows = connection.execute(select(runs).where(runs.c.id.in_(ids)))
    return {run.id: run for run in observed(db, connection, rows)}


def count_items(db: Database, spider_id: int) -> tuple[int, int]:
    """How many are on the site, and how many are gone. Both are read from indexes alone."""
    query = select(func.count()).select_from(items).where(items.c.spider_id == spider_id)
    with db.read() as connection:
        gone = connection.execute(query.where(items.c.gone)).scalar_one()
        return connection.execute(query).scalar_one() - gone, gone
