"""Celery beat's timetable, read from the spiders' configs."""

import logging
import time
from contextlib import closing
from typing import Any

from celery.beat import ScheduleEntry, Scheduler
from celery.schedules import crontab

from scrapai.config.schedule import parse_cron
from scrapai.errors import AlreadyRunningError, StoreError
from scrapai.scheduling.broker import TASK, BrokerError
from scrapai.scheduling.submission import submit
from scrapai.store.database import Database
from scrapai.store.queued import Scheduled, scheduled_spiders
from scrapai.store.run_start import RunOptions
from scrapai.store.spiders import get_spider

log = logging.getLogger(__name__)
_REFRESH_SECONDS = 5.0


def crontabs(cron: str, **options: Any) -> list[Any]:
    """Celery reads cron text otherwise than cron does, so it is given the numbers."""
    return [crontab(**times._asdict(), **options) for times in parse_cron(cron)]


class DatabaseScheduler(Scheduler):  # type: ignore[misc]
    """It keeps no file: the runs in the database tell when each spider last ran."""

    max_interval = _REFRESH_SECONDS
    data: dict[str, Any]
    _read_at = float("-inf")

    def tick(self) -> Any:
        if time.monotonic() >= self._read_at + _REFRESH_SECONDS:
            self._read_at = time.monotonic()
            try:
                self._refresh()
            except StoreError as error:
                log.warning("The schedules cannot be read: %s", error)
        return super().tick()

    def _refresh(self) -> None:
        with closing(Database(self.app.station.location)) as db:
            listed = scheduled_spiders(db)
        entries = {}
        for spider in listed:
            try:
                schedules = crontabs(spider.cron, app=self.app)
            except ValueError as error:
                log.info("Spider %d has an invalid schedule: %s", spider.spider_id, error)
                continue
            for number, schedule in enumerate(schedules):
                name = f"{spider.spider_id}: {spider.cron} ({number})"
                entries[name] = self.data.get(name) or ScheduleEntry(
                    name, TASK, spider.since, 0, schedule, (spider.spider_id,), app=self.app
                )
        self.data = entries

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        """Runs are begun before they are sent, as by `crawl --queue`."""
        due = None
        while True:
            try:
                with closing(Database(self.app.station.location)) as db:
                    if due is None:
                        # Another beat, or a user, may have seen to it already.
                        listed = scheduled_spiders(db, entry.args[0])
                        due = [each for each in listed if entry.schedule.is_due(each.since).is_due]
                    for spider in due:
                        self._submit(db, spider)
                return
            except (BrokerError, StoreError) as error:
                log.warning("A scheduled crawl must wait: %s", error)
                time.sleep(_REFRESH_SECONDS)

    def _submit(self, db: Database, scheduled: Scheduled) -> None:
        station = self.app.station
        try:
            spider = get_spider(db, scheduled.spider_id)
            submit(db, station.broker, spider, RunOptions(workers=scheduled.workers))
            station.remark(f"{spider.name}: queued on schedule")
        except (BrokerError, StoreError):
            raise
        except AlreadyRunningError as error:
            log.info("%s", error)
        except Exception as error:
            # Whatever is wrong with one spider, the others keep their times.
            log.error("Spider %d was not queued: %s", scheduled.spider_id, error)
