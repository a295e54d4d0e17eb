"""The runs that are meant for `serve` or for Celery's workers, and the schedules."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select, update

from scrapai.config.schedule import next_time
from scrapai.store.database import Database
from scrapai.store.frontier.workers import live_workers
from scrapai.store.runs import Run, with_workers
from scrapai.store.tables import runs, spiders
from scrapai.terminal import printable

IN_QUEUE = runs.c.in_queue & (runs.c.state == "running")
_FULL_CRAWL = (runs.c.kind == "crawl") & runs.c.item_limit.is_(None)


class Scheduled(NamedTuple):
    spider_id: int
    cron: str
    timezone: str | None
    since: datetime
    """When it was last imported or crawled. Only later times on its schedule are due."""
    workers: int
    """As many as its last crawl had."""

    def next_time(self, after: datetime | None = None) -> datetime | None:
        """Return when it is due, which may be in the past. An unreadable schedule gives None."""
        try:
            return next_time(self.cron, max(self.since, after or self.since), self.timezone)
        except ValueError:
            return None


def queued_run(db: Database, run_id: int) -> Run | None:
    with db.read() as connection:
        row = connection.execute(select(runs).where(runs.c.id == run_id, IN_QUEUE)).first()
    return Run.from_row(row) if row else None


def queued_runs(db: Database) -> list[Run]:
    """Oldest first, each with its live workers."""
    with db.read() as connection:
        rows = connection.execute(select(runs).where(IN_QUEUE).order_by(runs.c.id))
        return with_workers(db, connection, rows)


def anything_running(db: Database) -> bool:
    """Tell whether any run is in the queue, or has a live worker."""
    with db.read() as connection:
        queued = connection.scalar(select(runs.c.id).where(IN_QUEUE).limit(1))
        return bool(queued or live_workers(db, connection, runs.c.state == "running"))


def queued_spiders(db: Database) -> set[int]:
    with db.read() as connection:
        return set(connection.scalars(select(runs.c.spider_id).where(IN_QUEUE)))


def _withdraw(db: Database, which: ColumnElement[bool], note: str) -> bool:
    """Take runs out of the queue, leaving them to be resumed. Tells whether there were any."""
    change = update(runs).where(IN_QUEUE, which).values(in_queue=False, note=printable(note))
    return db.write(lambda connection: connection.execute(change).rowcount > 0)


def withdraw_run(db: Database, run_id: int, note: str) -> bool:
    return _withdraw(db, runs.c.id == run_id, note)


def withdraw_spider(db: Database, spider_id: int, note: str) -> bool:
    return _withdraw(db, runs.c.spider_id == spider_id, note)


def scheduled_spiders(db: Database, only: int | None = None) -> list[Scheduled]:
    latest = select(func.max(runs.c.id)).where(runs.c.spider_id == spiders.c.id, _FULL_CRAWL)
    last = runs.alias()
    query = (
        select(spiders.c.id, spiders.c.options, spiders.c.updated_at)
        .add_columns(last.c.updated_at, last.c.slots)
        .outerjoin_from(spiders, last, last.c.id == latest.correlate(spiders).scalar_subquery())
        .where(spiders.c.active, *([] if only is None else [spiders.c.id == only]))
    )
    with db.read() as connection:
        return [
            Scheduled(
                number,
                options["schedule"],
                options.get("timezone"),
                max(imported, crawled or imported),
                slots or 1,
            )
            for number, options, imported, crawled, slots in connection.execute(query)
            if options.get("schedule")
        ]
