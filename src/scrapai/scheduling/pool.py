"""Runs the queued crawls of `serve` and `worker`.

Their processes are spawned, never forked, so the caller may have threads.
"""

import logging
import threading
from collections.abc import Callable
from contextlib import closing
from functools import partial

from scrapai.addresses import AddressGuard
from scrapai.errors import ScrapaiError
from scrapai.scheduling.process_pool import Job, ProcessDiedError, ProcessPool, StoppedError
from scrapai.scheduling.submission import Queue, resubmit
from scrapai.scheduling.task import TaskResult, work_on
from scrapai.store.database import Database
from scrapai.store.queued import queued_run

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 2.0


class CrawlPool:
    """Each call of `handle` waits for its crawl, so the caller needs a thread for each."""

    def __init__(
        self,
        db: Database,
        guard: AddressGuard,
        queue: Queue,
        remark: Callable[[str], None],
        jobs: int | None = None,
    ) -> None:
        self._db, self._queue, self._remark = db, queue, remark
        self._processes = ProcessPool(db, guard, jobs)
        self.stopping = threading.Event()
        """Set this to stop the crawls. Their runs stay in the queue."""
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        self._thread.start()

    def handle(self, run_id: int, redelivered: bool = False) -> bool:
        """Work on a run. Returns False if it should be tried again."""
        if self.stopping.is_set():
            return False
        try:
            result = self._crawl(run_id)
            if result == "outdated":
                self._remark(resubmit(self._db, self._queue, run_id))
        except StoppedError:
            return False
        except ProcessDiedError:
            log.warning("The process of run %d died. The run stays in the queue.", run_id)
            result = "again"
        except (ScrapaiError, OSError) as error:
            log.warning("Run %d must wait: %s", run_id, error)
            result = "again"
        # When a run has all its workers, a new message for it is surplus. A redelivered one is
        # kept: the worker that holds the slot may have died without the database noticing yet.
        if result == "again" or (result == "full" and redelivered):
            self.stopping.wait(_PAUSE_SECONDS)
            return False
        return True

    def close(self) -> None:
        self.stopping.set()
        self._thread.join()

    def _crawl(self, run_id: int) -> TaskResult:
        if not (run := queued_run(self._db, run_id)):
            return "done"
        job = Job.of(self._db, run.spider_id, partial(work_on, run_id))
        job.on_message = self._remark
        self._processes.submit(job)
        result: TaskResult = job.result.result()
        return result

    def _supervise(self) -> None:
        with closing(self._processes) as pool:
            while pool.busy or not self.stopping.is_set():
                try:
                    pool.step(stopping=self.stopping.is_set())
                except Exception:
                    # The caller's `remark` may raise. Without this thread, no crawl would run.
                    log.warning("A crawl's message was lost.", exc_info=True)
