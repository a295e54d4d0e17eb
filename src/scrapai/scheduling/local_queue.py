"""A queue with no broker: the runs table is the queue, and this machine works through it."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from scrapai.addresses import AddressGuard
from scrapai.scheduling.pool import CrawlPool
from scrapai.scheduling.process_pool import JOBS
from scrapai.scheduling.submission import NoBroker
from scrapai.store.database import Database
from scrapai.store.queued import queued_runs


class LocalQueue(NoBroker):
    def __init__(
        self, db: Database, guard: AddressGuard, jobs: int | None, remark: Callable[[str], None]
    ) -> None:
        self._db = db
        self._pool = CrawlPool(db, guard, self, remark, jobs)
        self._threads = ThreadPoolExecutor(jobs or JOBS, "scrapai-queue")
        self._taken: list[tuple[int, Future[bool]]] = []

    def poll(self) -> None:
        """Take up the queued runs that lack workers, including those that a kill left behind."""
        done = [(run_id, future) for run_id, future in self._taken if future.done()]
        for run_id, future in done:
            self._taken.remove((run_id, future))
            future.result()
        ours = Counter(run_id for run_id, _ in self._taken)
        for run in queued_runs(self._db):
            for _ in range(run.slots - max(ours[run.id], len(run.workers))):
                self._taken.append((run.id, self._threads.submit(self._pool.handle, run.id)))

    def close(self) -> None:
        self._pool.stopping.set()
        self._threads.shutdown(cancel_futures=True)
        self._pool.close()
