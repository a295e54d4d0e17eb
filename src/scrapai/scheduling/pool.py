"""The processes in which `serve` and `worker` run their crawls.

They are spawned, never forked, so the caller may have threads, and macOS works as Linux does.
Spawning takes a second or so, which is why each process runs many crawls, one after another.
"""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any

from scrapai import processes
from scrapai.addresses import AddressGuard
from scrapai.errors import ScrapaiError
from scrapai.scheduling.submission import Queue, resubmit
from scrapai.scheduling.task import TaskResult, work_on
from scrapai.store.database import Database

log = logging.getLogger(__name__)

# A process is replaced after this many crawls, so that nothing they leak can add up.
CRAWLS_PER_PROCESS = 100
_IDLE_SECONDS = 300.0
_POLL_SECONDS = 0.1
_PAUSE_SECONDS = 2.0


class CrawlPool:
    """Runs queued crawls, as many at once as there are threads that call `handle`."""

    def __init__(
        self, db: Database, guard: AddressGuard, queue: Queue, remark: Callable[[str], None]
    ) -> None:
        self._db, self._guard, self._queue, self._remark = db, guard, queue, remark
        self._idle: list[_CrawlProcess] = []
        self._lock = threading.Lock()
        self.stopping = threading.Event()
        """Set this to stop the crawls. Their runs stay in the queue."""

    def handle(self, run_id: int, redelivered: bool = False) -> bool:
        """Work on a run. Returns False if it should be tried again."""
        if self.stopping.is_set():
            return False
        try:
            result = self._crawl(run_id)
            if result == "outdated":
                self._remark(resubmit(self._db, self._queue, run_id))
        except (ScrapaiError, OSError) as error:
            log.warning("Run %d must wait: %s", run_id, error)
            result = "again"
        # When a run has all its workers, a new message for it is surplus. A redelivered one is
        # kept: the worker that holds the slot may have died without the database noticing yet.
        if result == "again" or (result == "full" and redelivered):
            self.stopping.wait(_PAUSE_SECONDS)
            return False
        return True

    def _crawl(self, run_id: int) -> TaskResult:
        with self._lock:
            # The latest to be used goes first, so that the spare ones time out.
            self._idle = [process for process in self._idle if process.is_usable()]
            process = self._idle.pop() if self._idle else _CrawlProcess(self._db, self._guard)
        try:
            return process.crawl(run_id, self._remark, self.stopping)
        finally:
            with self._lock:
                if process.is_usable():
                    self._idle.append(process)

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()


class _CrawlProcess:
    def __init__(self, db: Database, guard: AddressGuard) -> None:
        starter = processes.context(may_fork=False)
        self._pipe, theirs = starter.Pipe()
        levels = {name: logging.getLogger(name).getEffectiveLevel() for name in ("", "scrapai")}
        arguments = (theirs, os.getpid(), db.location, guard, levels)
        self._process = starter.Process(target=_main, args=arguments, daemon=True)
        self._crawls = 0
        with theirs:
            self._process.start()

    def crawl(
        self, run_id: int, remark: Callable[[str], None], stop: threading.Event
    ) -> TaskResult:
        self._crawls += 1
        try:
            self._pipe.send(run_id)
            while True:
                if stop.is_set():
                    self._process.terminate()
                if not self._pipe.poll(_POLL_SECONDS):
                    continue
                kind, content = self._pipe.recv()
                if kind == "log":
                    logging.getLogger(content.name).handle(content)
                elif kind == "remark":
                    remark(content)
                else:
                    result: TaskResult = content
                    return result
        except (EOFError, OSError):
            self.close()
            if not stop.is_set():
                log.warning("The process of run %d died. The run stays in the queue.", run_id)
            return "again"

    def is_usable(self) -> bool:
        """Tell whether it can take another crawl, and close it if not."""
        if self._crawls >= CRAWLS_PER_PROCESS or not self._process.is_alive():
            self.close()
        return not self._pipe.closed

    def close(self) -> None:
        self._pipe.close()
        self._process.kill()
        self._process.join()


def _main(
    pipe: Connection, parent: int, location: str, guard: AddressGuard, levels: dict[str, int]
) -> None:
    processes.follow_parent(parent)
    lock = threading.Lock()

    def send(kind: str, content: Any) -> None:
        with lock, suppress(OSError):
            pipe.send((kind, content))

    to_parent: Any = SimpleNamespace(put_nowait=partial(send, "log"))
    logging.root.handlers = [QueueHandler(to_parent)]
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)
    import scrapai.crawling.runner  # noqa: F401

    processes.tune_gc()
    with closing(pipe), suppress(EOFError, OSError):
        while pipe.poll(_IDLE_SECONDS):
            run_id = pipe.recv()
            with processes.stopping_on_signal() as stop:
                result = work_on(location, guard, run_id, partial(send, "remark"), stop)
            send("result", result)
