"""What runs unattended: schedules, queued crawls and the outbox, each on a thread of its own."""

import logging
import threading
from collections.abc import Callable
from typing import Self

from scrapai.addresses import AddressGuard
from scrapai.errors import ScrapaiError
from scrapai.scheduling.local_queue import LocalQueue
from scrapai.scheduling.scheduler import Scheduler
from scrapai.scheduling.submission import Queue
from scrapai.store.database import Database

log = logging.getLogger(__name__)
_TICK_SECONDS = 1.0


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
        jobs: int = 4,
        schedules: bool = True,
    ) -> None:
        """With a `broker`, the fleet runs the crawls. Without one, `jobs` at a time run here."""
        self._local = None
        self._stopping = threading.Event()
        steps: list[Callable[[], None]] = []
        if broker is None:
            broker = self._local = LocalQueue(db, guard, jobs, remark)
            steps.append(self._local.poll)
        if schedules:
            steps.append(Scheduler(db, broker, remark).queue_due)
        self._threads = [
            threading.Thread(target=self._repeat, args=(step,), daemon=True) for step in steps
        ]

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
