"""Shares many crawls among a few processes: one for each core."""

import logging
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from multiprocessing.connection import Connection, wait
from typing import Any, Self

from scrapai import processes
from scrapai.addresses import AddressGuard
from scrapai.crawling.settings import operator_module
from scrapai.errors import ConfigError, ScrapaiError
from scrapai.fetching.settings import needs_browser
from scrapai.scheduling import crawl_process
from scrapai.store.database import Database
from scrapai.store.spiders import load_config
from scrapai.urls import within

log = logging.getLogger(__name__)

JOBS = 100
HEAVY_JOBS = 4
# A process is replaced after this many crawls, so that nothing they leak can add up.
CRAWLS_PER_PROCESS = 1000
_IDLE_SECONDS = 300.0
_POLL_SECONDS = 0.1
# When a process dies, its crawls go on in up to this many others, until the culprit is alone.
_SPLIT = 8


class ProcessDiedError(ScrapaiError):
    """The job was alone in a process, and the process died."""


class StoppedError(ScrapaiError):
    """The pool was stopped before the job began, or before it could answer."""


@dataclass(eq=False, slots=True)
class Job:
    """What one worker of a crawl runs, and which processes may run it."""

    spider_id: int
    work: crawl_process.Work
    """It is called again, in another process, if some other job kills the one it is in."""
    domains: frozenset[str] = frozenset()
    heavy: bool = False
    """It starts a browser, or runs the operator's components, which may block."""
    is_helper: bool = False
    """It joins another job's run, so it does not count against the limits."""
    on_message: Callable[[Any], None] = lambda message: None
    result: Future[Any] = field(default_factory=Future)
    group: object = None
    """Only jobs of one group share a process."""

    @classmethod
    def of(cls, db: Database, spider_id: int, work: crawl_process.Work) -> Self:
        try:
            config = load_config(db, spider_id)
        except ConfigError:
            # The work meets the same error, and reports it.
            return cls(spider_id, work)
        heavy = needs_browser(config) or bool(operator_module())
        return cls(spider_id, work, frozenset(config.allowed_domains), heavy)

    def shares_a_host(self, other: "Job") -> bool:
        pairs = ((self.domains, other.domains), (other.domains, self.domains))
        return any(within(domain, theirs) for ours, theirs in pairs for domain in ours)


@dataclass(eq=False, slots=True)
class _Process:
    child: Any
    pipe: Connection
    group: object
    jobs: dict[int, Job] = field(default_factory=dict)
    taken: int = 0
    idle_since: float = 0.0

    @property
    def is_retiring(self) -> bool:
        return self.taken >= CRAWLS_PER_PROCESS


class ProcessPool:
    """Any thread may `submit`. One thread calls `step` again and again, and then `close`."""

    def __init__(
        self, db: Database, guard: AddressGuard, jobs: int | None, *, may_fork: bool = False
    ) -> None:
        self._db, self._guard, self._may_fork = db, guard, may_fork
        self._most, self._most_heavy = jobs or JOBS, jobs or HEAVY_JOBS
        self._processes: list[_Process] = []
        self._waiting: list[Job] = []
        self._lock = threading.Lock()
        self._numbers = count(1)
        self._crashing: set[int] = set()
        """The spiders whose last job killed its process. Each gets a process to itself."""
        self._closed = False

    def submit(self, job: Job) -> None:
        with self._lock:
            if self._closed:
                job.result.set_exception(StoppedError("Not started."))
            else:
                self._waiting.append(job)

    @property
    def busy(self) -> bool:
        return bool(self._waiting) or any(process.jobs for process in self._processes)

    def step(self, *, stopping: bool = False) -> None:
        """Start the jobs that there is room for, and wait a moment for news of the others."""
        if stopping:
            self._drop_waiting()
            for process in self._processes:
                process.child.terminate()
        else:
            self._start_waiting()
        ready = wait([process.pipe for process in self._processes], _POLL_SECONDS)
        for process in [*self._processes]:
            if process.pipe in ready:
                self._receive(process, stopping)
            elif not process.jobs:
                overdue = time.monotonic() > process.idle_since + _IDLE_SECONDS
                if overdue or process.is_retiring or process.group:
                    self._end(process)

    def close(self) -> None:
        self._closed = True
        self._drop_waiting()
        for process in [*self._processes]:
            self._end(process)
            for job in process.jobs.values():
                job.result.set_exception(StoppedError())

    def _drop_waiting(self) -> None:
        with self._lock:
            dropped, self._waiting = self._waiting, []
        for job in dropped:
            job.result.set_exception(StoppedError("" if job.group else "Not started."))

    def _start_waiting(self) -> None:
        running = [j for p in self._processes for j in p.jobs.values() if not j.is_helper]
        total, heavy = len(running), sum(job.heavy for job in running)
        for job in [*self._waiting]:
            if not job.is_helper:
                if total >= self._most or (job.heavy and heavy >= self._most_heavy):
                    continue
                total, heavy = total + 1, heavy + job.heavy
            with self._lock:
                self._waiting.remove(job)
            try:
                process, number = self._process_for(job), next(self._numbers)
            except OSError as error:
                job.result.set_exception(error)
                continue
            process.jobs[number], process.taken = job, process.taken + 1
            # If it has died, reading from it will tell.
            with suppress(OSError):
                process.pipe.send((number, job.work))

    def _process_for(self, job: Job) -> _Process:
        """Spiders of one host go to one process, where they share its connections exactly."""
        if job.spider_id in self._crashing:
            job.group = object()
        able = [
            process
            for process in self._processes
            if process.group is job.group
            and all(other.spider_id != job.spider_id for other in process.jobs.values())
        ]
        for process in able:
            # Not for ever, or crawls that keep overlapping would keep a retiring process alive.
            in_time = process.taken < 2 * CRAWLS_PER_PROCESS
            if in_time and any(map(job.shares_a_host, process.jobs.values())):
                return process
        able = [process for process in able if not process.is_retiring]
        least_busy = min(able, key=lambda process: len(process.jobs), default=None)
        most = 1 if job.group else max(processes.cores(), job.heavy * HEAVY_JOBS)
        if least_busy and (not least_busy.jobs or len(able) >= most):
            return least_busy
        child, pipe = crawl_process.start(self._db, self._guard, may_fork=self._may_fork)
        self._processes.append(_Process(child, pipe, job.group))
        return self._processes[-1]

    def _receive(self, process: _Process, stopping: bool) -> None:
        try:
            number, kind, content = process.pipe.recv()
        except (EOFError, OSError):
            self._handle_death(process, stopping)
            return
        if kind == "log":
            logging.getLogger(content.name).handle(content)
        elif kind == "message":
            process.jobs[number].on_message(content)
        else:
            self._crashing.discard((job := process.jobs.pop(number)).spider_id)
            result, process.idle_since = job.result, time.monotonic()
            if kind == "result":
                result.set_result(content)
            else:
                result.set_exception(ScrapaiError(content))

    def _handle_death(self, process: _Process, stopping: bool) -> None:
        process.child.join(1)
        self._end(process)
        jobs, code = [*process.jobs.values()], process.child.exitcode
        how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        if stopping:
            for job in jobs:
                job.result.set_exception(StoppedError())
        elif len(jobs) == 1:
            self._crashing.add(jobs[0].spider_id)
            jobs[0].result.set_exception(ProcessDiedError(f"Its process died ({how})."))
        elif jobs:
            log.warning("A process died (%s). Its %d crawls resume in others.", how, len(jobs))
            groups = [object() for _ in range(_SPLIT)]
            for position, job in enumerate(jobs):
                job.group = groups[position % _SPLIT]
            with self._lock:
                self._waiting[:0] = jobs

    def _end(self, process: _Process) -> None:
        self._processes.remove(process)
        process.pipe.close()
        process.child.kill()
        process.child.join()
