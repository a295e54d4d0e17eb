"""Each spider's schedule and size, in a fixed number of statements however many there are."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select

from scrapai.store.database import Database
from scrapai.store.queued import scheduled_spiders
from scrapai.store.spiders import Spider
from scrapai.store.tables import items, runs, spiders


class SpiderSummary(NamedTuple):
    spider: Spider
    schedule: str | None
    timezone: str | None
    next_run: datetime | None
    """None without a schedule, or while paused. A time in the past means that it is overdue."""
    last_run_at: datetime | None
    items: int
    """How many are on the site now."""


def summarize(db: Database, chosen: Sequence[Spider]) -> list[SpiderSummary]:
    # Two counts that indexes answer, where one count of the present items would read every row.
    stored = select(func.count()).where(items.c.spider_id == spiders.c.id)
    present = stored.scalar_subquery() - stored.where(items.c.gone).scalar_subquery()
    latest = select(runs.c.updated_at).where(runs.c.spider_id == spiders.c.id)
    last_run_at = latest.order_by(runs.c.id.desc()).limit(1).scalar_subquery()
    query = select(spiders.c.id, spiders.c.options, last_run_at, present)
    with db.read() as connection:
        rows = connection.execute(query.where(spiders.c.id.in_([one.id for one in chosen]))).all()
    by_id = {one.id: one for one in chosen}
    due = {
        one.spider_id: one.next_time() for one in scheduled_spiders(db) if one.spider_id in by_id
    }
    found = {
        number: SpiderSummary(
            by_id[number], keys.get("schedule"), keys.get("timezone"), due.get(number), ran, count
        )
        for number, keys, ran, count in rows
    }
    return [found[one.id] for one in chosen if one.id in found]
