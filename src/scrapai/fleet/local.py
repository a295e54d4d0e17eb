"""One run, shared by several processes on this machine."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing.connection import Connection

from scrapai import processes
from scrapai.addresses import AddressGuard
from scrapai.config.spider import SpiderConfig
from scrapai.crawling import runner
from scrapai.crawling.work import Work
from scrapai.errors import ScrapaiError
from scrapai.fleet.report import Report
from scrapai.fleet.seats import within_concurrency
from scrapai.store.database import Database
from scrapai.store.run_start import NothingToRetryError, RunOptions
from scrapai.store.runs import get_run
from scrapai.store.shift import NoSeatError, Shift
from scrapai.store.spiders import Spider

log = logging.getLogger(__name__)


def crawl(work: Work, options: RunOptions, remark: Callable[[str], None]) -> Report:
    """Begin the run and work on it, beside as many other processes as `options` asks for."""
    shift = work.shift
    options = within_concurrency(options, shift.config)
    with _helpers(work, options.workers - 1) as pipes:
        try:
            if said := runner.begin(shift, work.guard, options):
                remark(said)
        except NothingToRetryError as nothing:
            return Report(shift.spider, "done", message=str(nothing))
        for pipe in pipes:
            # A helper that died is no loss: the others do its part.
            with suppress(BrokenPipeError):
                pipe.send(shift.run.id)
        runner.run(work)
    shift.run = get_run(shift.db, shift.run.id)
    return Report.of(work)


@contextmanager
def _helpers(work: Work, count: int) -> Iterator[list[Connection]]:
    """Started before the run is, since no connection or lock may cross a fork."""
    shift = work.shift
    if count:
        shift.db.close()
    shared = (os.getpid(), shift.db.location, shift.spider, shift.config, work.guard)
    started, pipes = [], []
    try:
        for _ in range(count):
            theirs, ours = processes.context.Pipe(duplex=False)
            process = processes.context.Process(target=_help, args=(theirs, *shared))
            process.start()
            started.append(process)
            pipes.append(ours)
        yield pipes
    finally:
        for process in started:
            process.terminate()
        for process in started:
            process.join()


def _help(
    pipe: Connection,
    parent: int,
    location: str,
    spider: Spider,
    config: SpiderConfig,
    guard: AddressGuard,
) -> None:
    processes.serve(parent)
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
