"""One run, shared by several processes on this machine."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from multiprocessing.connection import Connection

from scrapai.addresses import AddressGuard
from scrapai.config.spider import SpiderConfig
from scrapai.crawling import runner
from scrapai.crawling.work import Work
from scrapai.errors import ScrapaiError
from scrapai.store.database import Database
from scrapai.store.run_start import RunOptions
from scrapai.store.runs import get_run
from scrapai.store.shift import NoSeatError, Shift
from scrapai.store.spiders import Spider

log = logging.getLogger(__name__)
# A fork starts with everything imported; only on Linux is it safe.
if sys.platform == "linux":
    processes = multiprocessing.get_context("fork")
else:
    processes = multiprocessing.get_context("spawn")


def within_concurrency(options: RunOptions, config: SpiderConfig) -> RunOptions:
    """Each worker needs a connection of its own, and the site's limit holds for them all."""
    settings = config.settings
    most = min(settings.CONCURRENT_REQUESTS, settings.CONCURRENT_REQUESTS_PER_DOMAIN)
    if options.workers > most:
        log.warning("%s allows %d requests at once, so that many workers run.", config.name, most)
    return replace(options, workers=min(options.workers, most))


def crawl(work: Work, options: RunOptions, remark: Callable[[str], None]) -> None:
    """Begin the run and work on it, beside as many other processes as `options` asks for."""
    shift = work.shift
    options = within_concurrency(options, shift.config)
    with _helpers(work, options.workers - 1) as pipes:
        if said := runner.begin(shift, work.guard, options):
            remark(said)
        for pipe in pipes:
            pipe.send(shift.run.id)
        runner.run(work)
    shift.run = get_run(shift.db, shift.run.id)


@contextmanager
def _helpers(work: Work, count: int) -> Iterator[list[Connection]]:
    """Started before the run is, since no connection or lock may cross a fork."""
    shift = work.shift
    shift.db.close()
    started, pipes = [], []
    try:
        for _ in range(count):
            theirs, ours = processes.Pipe(duplex=False)
            arguments = (theirs, shift.db.location, shift.spider, shift.config, work.guard)
            started.append(processes.Process(target=_help, args=arguments))
            started[-1].start()
            pipes.append(ours)
        yield pipes
    finally:
        for process in started:
            process.terminate()
        for process in started:
            process.join()


def _help(
    pipe: Connection, location: str, spider: Spider, config: SpiderConfig, guard: AddressGuard
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    die_with_parent()
    run_id = pipe.recv()
    try:
        with closing(Database(location)) as db:
            shift = Shift(db, spider, config)
            shift.join(run_id)
            runner.run(Work(shift, guard))
    except NoSeatError:
        pass
    except ScrapaiError as error:
        log.warning("A worker stopped, and the others take its pages: %s", error)


def die_with_parent() -> None:
    """An orphan would keep the run alive, and the command that resumes it would be refused."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
