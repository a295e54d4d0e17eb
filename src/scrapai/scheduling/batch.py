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
from scrapai.crawling.report import Report
from scrapai.errors import ScrapaiError
from scrapai.store.database import Database
from scrapai.store.frontier.client import FrontierClient
from scrapai.store.run_start import RunOptions
from scrapai.store.spiders import Spider, load_config

log = logging.getLogger(__name__)
_POLL_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class _Order:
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
) -> Iterator[Report]:
    """A report for each spider, as it ends. Ctrl-C or SIGTERM stops them all."""
    db.close()  # No connection may cross a fork.
    order = _Order(os.getpid(), db.location, guard, options, timeout)
    waiting = deque(spiders)
    running: list[_Child] = []
    stopping = False

    def stop(name: str) -> None:
        nonlocal stopping
        stopping = True
        # After SIGTERM too, Ctrl-C ends this process on the spot, and its children with it.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with processes.stopping_on_signal(stop):
        try:
            while running or (waiting and not stopping):
                while waiting and len(running) < jobs and not stopping:
                    running.append(_start(order, waiting.popleft()))
                ready = wait([job.pipe for job in running], _POLL_SECONDS)
                for job in [job for job in running if job.pipe in ready]:
                    running.remove(job)
                    yield _collect(job, stopping)
                for job in running if stopping else ():
                    job.process.terminate()
        finally:
            for job in running:
                job.process.kill()
    yield from (Report(spider, "interrupted", message="Not started.") for spider in waiting)


def _start(order: _Order, spider: Spider) -> _Child:
    ours, theirs = processes.context.Pipe(duplex=False)
    process = processes.context.Process(target=_child, args=(theirs, order, spider))
    with theirs:
        process.start()
    return _Child(spider, process, ours)


def _collect(job: _Child, stopping: bool) -> Report:
    try:
        with job.pipe:
            report: Report = job.pipe.recv()
        return report
    except (EOFError, OSError):
        job.process.join()
        if stopping:
            return Report(job.spider, "interrupted")
        code = job.process.exitcode or 0
        how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        message = f"Its process died ({how}). Nothing is lost: the same command resumes."
        return Report(job.spider, "error", message=message)
    finally:
        job.process.join()


def _child(pipe: Connection, order: _Order, spider: Spider) -> None:
    processes.serve(order.parent)
    try:
        with closing(Database(order.location)) as db:
            frontier = FrontierClient(db, spider, load_config(db, spider.id))
            context = CrawlContext(frontier, order.guard, order.timeout)
            signal.signal(signal.SIGTERM, lambda *_: context.stop("signal", "stopped by SIGTERM"))
            report = local_workers.crawl(
                context, order.options, lambda s: log.info("%s: %s", spider.name, s)
            )
    except (ScrapaiError, OSError) as error:
        report = Report(spider, "error", message=str(error))
    except Exception as error:
        log.info("%s failed", spider.name, exc_info=True)
        report = Report(spider, "error", message=f"{type(error).__name__}: {error}")
    pipe.send(report)
