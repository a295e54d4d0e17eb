"""Queueing the spiders whose time has come, for `serve` and for `worker --beat`."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime

from scrapai.errors import AlreadyRunningError, StoreError
from scrapai.scheduling.submission import BrokerError, Queue, submit
from scrapai.store.database import Database
from scrapai.store.queued import Scheduled, queued_runs, scheduled_spiders
from scrapai.store.run_start import RunOptions
from scrapai.store.spiders import get_spider

log = logging.getLogger(__name__)


class Scheduler:
    """Keeps no file, since the runs in the database tell when each spider last ran."""

    def __init__(self, db: Database, queue: Queue, remark: Callable[[str], None]) -> None:
        self._db, self._queue, self._remark = db, queue, remark
        self._tried: dict[int, datetime] = {}
        self._unsent: set[int] = set()
        self._is_new = True

    def queue_due(self) -> None:
        if self._is_new:
            # The last scheduler may have been killed between beginning a run and sending it.
            for run in queued_runs(self._db):
                self._queue.send(run.id, run.slots - len(run.workers))
            self._is_new = False
        for listed in filter(self._is_due, scheduled_spiders(self._db)):
            # Another scheduler, or a user, may have started it since the list was read.
            for spider in filter(self._is_due, scheduled_spiders(self._db, listed.spider_id)):
                self._unsent.add(spider.spider_id)
                self._submit(spider)
                self._unsent.remove(spider.spider_id)
                self._tried[spider.spider_id] = datetime.now(UTC)

    def _is_due(self, spider: Scheduled) -> bool:
        due = spider.next_time(self._tried.get(spider.spider_id))
        return spider.spider_id in self._unsent or bool(due and due <= datetime.now(UTC))

    def _submit(self, scheduled: Scheduled) -> None:
        try:
            spider = get_spider(self._db, scheduled.spider_id)
            submit(self._db, self._queue, spider, RunOptions(workers=scheduled.workers))
            self._remark(f"{spider.name}: queued on schedule")
        except (BrokerError, StoreError):
            raise
        except AlreadyRunningError as error:
            log.info("%s", error)
        except Exception as error:
            # Whatever is wrong with one spider, the others keep their times.
            log.error("Spider %d was not queued: %s", scheduled.spider_id, error)
