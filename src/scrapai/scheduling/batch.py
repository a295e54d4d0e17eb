"""Several spiders at once on this machine, each in a process of its own."""

import logging
import os
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from scrapai import processes
from scrapai.addresses import AddressGuard
from scrapai.crawling import local_workers
from scrapai.crawling.context import CrawlContext
from scrapai.crawling.report import CrawlResult
from scrapai.errors import ScrapaiError
from scrapai.store.database import Database, ready_to_fork
from scrapai.store.frontier.client import FrontierClient
from scrapai.store.run_start import RunOptions
from scrapai.store.spiders import Spider, load_config

log = logging.getLogger(__name__)
_POLL_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class _Batch:
    parent: int
    location: str
    guard: AddressGuard
    options: RunOptions
    timeout: float | None


@dataclass(frozen=True, slots=True)
class _Child:
    spider: Spider
    process: BaseProcess
    pipe: Connection


def crawl_all(
    db: Database,
    spiders: Sequence[Spider],
    guard: AddressGuard,
    options: RunOptions,
    timeout: float | None,
    jobs: int,
    should_stop: processes.StopCheck,
) -> Iterator[CrawlResult]:
    """Yield a result for each spider, as it ends."""
    batch = _Batch(os.getpid(), db.location, guard, options, timeout)
    waiting = deque(spiders)
    running: list[_Child] = []
    try:
        while running or (waiting and not should_stop()):
            while waiting and len(running) < jobs and not should_stop():
                running.append(_start(batch, waiting.popleft()))
            ready = wait([job.pipe for job in running], _POLL_SECONDS)
            for job in [job for job in running if job.pipe in ready]:
                running.remove(job)
                yield _collect(job, stopping=bool(should_stop()))
            for job in running if should_stop() else ():
                job.process.terminate()
    finally:
        for job in running:
            job.process.kill()
    yield from (CrawlResult(spider, "interrupted", message="Not started.") for spider in waiting)


def _start(batch: _Batch, spider: Spider) -> _Child:
    starter = processes.context(may_fork=ready_to_fork())
    ours, theirs = starter.Pipe(duplex=False)
    process = starter.Process(target=_child, args=(theirs, batch, spider))
    with theirs:
        process.start()
    return _Child(spider, process, ours)


def _collect(job: _Child, stopping: bool) -> CrawlResult:
    try:
        with job.pipe:
            report: CrawlResult = job.pipe.recv()
        return report
    except (EOFError, OSError):
        job.process.join()
        if stopping:
            return CrawlResult(job.spider, "interrupted")
        code = job.process.exitcode or 0
        how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        message = f"Its process died ({how}). Nothing is lost: the same command resumes."
        return CrawlResult(job.spider, "error", message=message)
    finally:
        job.process.join()


def _child(pipe: Connection, batch: _Batch, spider: Spider) -> None:
    processes.follow_parent(batch.parent)
    processes.tune_gc()
    try:
        with closing(Database(batch.location)) as db, processes.stopping_on_signal() as should_stop:
            frontier = FrontierClient(db, spider, load_config(db, spider.id))
            context = CrawlContext(frontier, batch.guard, batch.timeout, should_stop=should_stop)
            report = local_workers.crawl(
                context, batch.options, lambda s: log.info("%s: %s", spider.name, s)
            )
    except (ScrapaiError, OSError) as error:
        report = CrawlResult(spider, "error", message=str(error))
    except Exception as error:
        log.info("%s failed", spider.name, exc_info=True)
        report = CrawlResult(spider, "error", message=f"{type(error).__name__}: {error}")
    pipe.send(report)
