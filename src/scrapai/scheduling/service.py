"""What runs unattended: schedules, queued crawls and the outbox, each on a thread of its own."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Self

from scrapai.addresses import AddressGuard
from scrapai.errors import ScrapaiError
from scrapai.outputs.sender import Sender
from scrapai.scheduling.local_queue import LocalQueue
from scrapai.scheduling.scheduler import Scheduler
from scrapai.scheduling.submission import Queue
from scrapai.store.database import Database
from scrapai.store.outbox import note_run
from scrapai.store.queued import queued_runs

log = logging.getLogger(__name__)
_TICK_SECONDS = 1.0
_CHECK_SECONDS = 900.0


class Service:
    """Works in the background from the start of a `with` block to its end.

    It touches no signal and no event loop, so a web server can run beside it. All its state is in
    the database, so it can be killed at any moment, and several can share one database.
    """

    def __init__(
        self,
        db: Database,
        guard: AddressGuard,
        remark: Callable[[str], None],
        *,
        broker: Queue | None = None,
        jobs: int | None = None,
        schedules: bool = True,
    ) -> None:
        """With a `broker`, the fleet runs the crawls. Without one, `jobs` at a time run here."""
        self._local = None
        self._stopping = threading.Event()
        self._has_scheduled = threading.Event()
        sender = Sender(db)
        steps: list[Callable[[], None]] = [partial(self._fill_outbox, db, sender), sender.poll]
        if broker is None:
            broker = self._local = LocalQueue(db, guard, jobs, remark)
            steps.append(self._local.poll)
        self._scheduler = Scheduler(db, broker, remark) if schedules else None
        self._threads = [
            threading.Thread(target=self._repeat, args=(step,), daemon=True)
            for step in (self._schedule, *steps)
        ]
        self._checked_at = time.monotonic()

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        """Stop the crawls. Their runs stay in the queue, and the next service resumes them."""
        self._stopping.set()
        for thread in self._threads:
            # One that is waiting for a server can be left, since a kill would lose nothing either.
            thread.join(5)
        if self._local:
            self._local.close()

    def _schedule(self) -> None:
        try:
            if self._scheduler:
                self._scheduler.queue_due()
        finally:
            self._has_scheduled.set()

    def _fill_outbox(self, db: Database, sender: Sender) -> None:
        # After a pause, every schedule looks overdue until it has been queued.
        if not self._has_scheduled.is_set():
            return
        if time.monotonic() > self._checked_at + _CHECK_SECONDS:
            # A run that never ends would otherwise never have its spider's health checked.
            for run in queued_runs(db):
                db.write(partial(note_run, spider_id=run.spider_id, run_id=run.id, ended=False))
            self._checked_at = time.monotonic()
        sender.expand()

    def _repeat(self, step: Callable[[], None]) -> None:
        reported = None
        while not self._stopping.is_set():
            try:
                step()
                reported = None
            except Exception as error:
                if reported != (reported := str(error)):
                    unknown = not isinstance(error, ScrapaiError | OSError)
                    log.warning("Trying again: %s", error, exc_info=unknown)
            self._stopping.wait(_TICK_SECONDS)
