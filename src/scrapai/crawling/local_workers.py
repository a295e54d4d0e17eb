"""One run, shared by several processes on this machine."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from multiprocessing.connection import Connection

from scrapai import processes
from scrapai.addresses import AddressGuard
from scrapai.config.spider import SpiderConfig
from scrapai.crawling import runner
from scrapai.crawling.context import CrawlContext
from scrapai.crawling.report import CrawlResult
from scrapai.errors import ScrapaiError
from scrapai.store.database import Database, ready_to_fork
from scrapai.store.frontier.client import FrontierClient, NoSlotError
from scrapai.store.run_start import NothingToRetryError, RunOptions
from scrapai.store.runs import get_run
from scrapai.store.spiders import Spider

log = logging.getLogger(__name__)


def within_concurrency(options: RunOptions, config: SpiderConfig) -> RunOptions:
    """Each worker needs a connection of its own, and the site's limit holds for them all."""
    settings = config.settings
    most = min(settings.CONCURRENT_REQUESTS, settings.CONCURRENT_REQUESTS_PER_DOMAIN)
    if options.workers > most:
        log.warning("%s allows %d requests at once, so that many workers run.", config.name, most)
    return replace(options, workers=min(options.workers, most))


def crawl(context: CrawlContext, options: RunOptions, remark: Callable[[str], None]) -> CrawlResult:
    """Begin the run and work on it, beside as many other processes as `options` asks for."""
    frontier = context.frontier
    options = within_concurrency(options, frontier.config)
    with _helpers(context, options.workers - 1) as pipes:
        try:
            if said := runner.begin(frontier, context.guard, options):
                remark(said)
        except NothingToRetryError as nothing:
            return CrawlResult(frontier.spider, "done", message=str(nothing))
        for pipe in pipes:
            # A helper that died is no loss: the others do its part.
            with suppress(BrokenPipeError):
                pipe.send(frontier.run.id)
        runner.run(context)
    run = get_run(frontier.db, frontier.run.id)
    return CrawlResult.of(frontier.spider, frontier.config, run, context.stopped)


@contextmanager
def _helpers(context: CrawlContext, count: int) -> Iterator[list[Connection]]:
    """Started before the run is, since no connection or lock may cross a fork."""
    frontier = context.frontier
    starter = processes.context(may_fork=bool(count) and ready_to_fork())
    shared = (os.getpid(), frontier.db.location, frontier.spider, frontier.config, context.guard)
    started, pipes = [], []
    try:
        for _ in range(count):
            theirs, ours = starter.Pipe(duplex=False)
            process = starter.Process(target=_help, args=(theirs, *shared))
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
    processes.follow_parent(parent)
    processes.tune_gc()
    run_id = pipe.recv()
    try:
        with closing(Database(location)) as db, processes.stopping_on_signal() as should_stop:
            frontier = FrontierClient(db, spider, config)
            frontier.join(run_id)
            runner.run(CrawlContext(frontier, guard, should_stop=should_stop))
    except NoSlotError:
        pass
    except ScrapaiError as error:
        log.warning("A worker stopped, and the others take its pages: %s", error)
