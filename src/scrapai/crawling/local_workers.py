"""One run, shared by several processes on this machine."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from scrapai import processes
from scrapai.addresses import AddressGuard
from scrapai.config.spider import SpiderConfig
from scrapai.crawling import runner
from scrapai.crawling.context import CrawlContext
from scrapai.crawling.report import CrawlResult
from scrapai.crawling.second_core import could_use_second_core
from scrapai.crawling.settings import operator_module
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


def crawl(
    context: CrawlContext,
    options: RunOptions,
    remark: Callable[[str], None],
    *,
    second_core: bool = False,
) -> CrawlResult:
    """Begin the run and work on it, beside as many other processes as `options` asks for.

    With `second_core`, a lone worker gets a second one if the processor is what holds it back.
    """
    frontier = context.frontier
    options = within_concurrency(options, frontier.config)
    with _helpers(context, options.workers - 1) as invite:
        try:
            if said := runner.begin(frontier, context.guard, options):
                remark(said)
        except NothingToRetryError as nothing:
            return CrawlResult(frontier.spider, "done", message=str(nothing))
        invite()
        context.may_ask_for_help = second_core and _can_take_help(frontier)
        runner.run(context)
    if context.stopped == "help":
        _go_on_with_help(context)
    run = get_run(frontier.db, frontier.run.id)
    return CrawlResult.of(frontier.spider, frontier.config, run, context.stopped)


def _can_take_help(frontier: FrontierClient) -> bool:
    """Only a fork is quick enough, and a PostgreSQL worker's lock cannot be kept across one."""
    if frontier.run.slots > 1 or frontier.run.item_limit or operator_module():
        return False
    forks = frontier.db.path and processes.context().get_start_method() == "fork"
    return bool(forks) and could_use_second_core(frontier.config)


def _go_on_with_help(context: CrawlContext) -> None:
    frontier = context.frontier
    context.stopped, context.note, context.may_ask_for_help = None, None, False
    with closing(frontier):
        frontier.set_slots(2, context.robots)
        with _helpers(context, 1) as invite:
            invite()
            runner.run(context)
        # Or else a schedule would take two for the number that the user chose.
        frontier.set_slots(1)


@contextmanager
def _helpers(context: CrawlContext, count: int) -> Iterator[Callable[[], None]]:
    """Gives what invites them to the run. No connection to the database may cross the fork."""
    frontier = context.frontier
    starter = processes.context(may_fork=bool(count) and ready_to_fork())
    # A fork keeps the statements that this process has compiled.
    db = frontier.db if starter.get_start_method() == "fork" else frontier.db.location
    shared = (os.getpid(), db, frontier.spider, frontier.config, context.guard)
    started: list[BaseProcess] = []
    pipes: list[Connection] = []

    def invite() -> None:
        for pipe in pipes:
            # A helper that died is no loss: the others do its part.
            with suppress(BrokenPipeError):
                pipe.send(frontier.run.id)

    try:
        for _ in range(count):
            theirs, ours = starter.Pipe(duplex=False)
            process: BaseProcess = starter.Process(target=_help, args=(theirs, *shared))
            process.start()
            started.append(process)
            pipes.append(ours)
        yield invite
    finally:
        for process in started:
            process.terminate()
        for process in started:
            process.join()


def _help(
    pipe: Connection,
    parent: int,
    database: Database | str,
    spider: Spider,
    config: SpiderConfig,
    guard: AddressGuard,
) -> None:
    processes.follow_parent(parent)
    processes.tune_gc()
    run_id = pipe.recv()
    try:
        db = Database(database) if isinstance(database, str) else database
        with closing(db), processes.stopping_on_signal() as should_stop:
            frontier = FrontierClient(db, spider, config)
            frontier.join(run_id)
            runner.run(CrawlContext(frontier, guard, should_stop=should_stop))
    except NoSlotError:
        pass
    except ScrapaiError as error:
        log.warning("A worker stopped, and the others take its pages: %s", error)
