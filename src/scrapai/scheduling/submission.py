"""Putting runs in a queue, and waiting for them.

A run is begun here, in the database, and a message only invites a worker to join it. So no
message, however late or often it arrives, can begin a run or start one over.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from scrapai.crawling.local_workers import within_concurrency
from scrapai.crawling.report import CrawlResult
from scrapai.errors import ScrapaiError, StoreError
from scrapai.monitoring.results import judged
from scrapai.routing.router import Router
from scrapai.store.database import OUTAGE_PATIENCE, Database
from scrapai.store.frontier.client import FrontierClient
from scrapai.store.queued import queued_run, queued_spiders, withdraw_run
from scrapai.store.run_start import NothingToRetryError, RunOptions
from scrapai.store.runs import get_run, list_runs
from scrapai.store.spiders import Spider, get_spider, load_config

log = logging.getLogger(__name__)
_POLL_SECONDS = 0.25


class BrokerError(ScrapaiError):
    """Redis refused or could not be reached."""


class Queue(Protocol):
    def send(self, run_id: int, slots: int) -> None:
        """Invite this many workers to a run."""


class NoBroker:
    def send(self, run_id: int, slots: int) -> None:
        """There is no message to send, since `serve` finds the run in the database."""


def submit(db: Database, queue: Queue, spider: Spider, options: RunOptions) -> CrawlResult:
    """Begin or resume the spider's run. Each worker checks its addresses when it joins."""
    config = load_config(db, spider.id)
    options = replace(within_concurrency(options, config), queue=True)
    frontier = FrontierClient(db, spider, config)
    try:
        remark = frontier.begin(options, Router(config).starts)
    except NothingToRetryError as nothing:
        return CrawlResult(spider, "done", message=str(nothing))
    try:
        queue.send(frontier.run.id, options.workers)
    except BaseException:
        withdraw_run(db, frontier.run.id, "could not be queued")
        raise
    return CrawlResult(spider, "done", replace(frontier.run, state="queued"), remark)


def resubmit(db: Database, queue: Queue, run_id: int) -> str:
    """Start a waiting run over, with its spider's new config. Returns a remark for the user."""
    if not (run := queued_run(db, run_id)):
        return f"Run {run_id} has left the queue."
    spider = get_spider(db, run.spider_id)
    options = RunOptions(run.item_limit, run.only_new, workers=run.slots)
    return f"{spider.name}: {submit(db, queue, spider, options).message}"


def submit_all(
    db: Database, queue: Queue, spiders: Sequence[Spider], options: RunOptions
) -> Iterator[CrawlResult]:
    for spider in spiders:
        try:
            yield submit(db, queue, spider, options)
        except (BrokerError, StoreError):
            raise
        except ScrapaiError as error:
            yield CrawlResult(spider, "error", message=str(error))


def wait_for(db: Database, submitted: Sequence[CrawlResult]) -> Iterator[CrawlResult]:
    """Yield the final result of each run, as it leaves the queue."""
    yield from (report for report in submitted if not report.run)
    waiting = {report.spider: report.run.id for report in submitted if report.run}
    reached_at = time.monotonic()
    while waiting:
        time.sleep(_POLL_SECONDS)
        try:
            queued = queued_spiders(db)
            for spider in [spider for spider in waiting if spider.id not in queued]:
                yield judged(db, _final(db, spider, waiting[spider]))
                del waiting[spider]
            reached_at = time.monotonic()
        except StoreError as error:
            if time.monotonic() > reached_at + OUTAGE_PATIENCE:
                raise
            log.info("Waiting for the database: %s", error)


def _final(db: Database, spider: Spider, run_id: int) -> CrawlResult:
    try:
        config = load_config(db, spider.id)
        run = get_run(db, run_id)
    except StoreError:
        raise
    except ScrapaiError as error:
        return CrawlResult(spider, "error", message=str(error))
    if run.state == "abandoned":
        # It was started over, as with a new config.
        run = list_runs(db, spider_id=spider.id, limit=1)[0]
    if not run.finished_at:
        message = f"It left the queue unfinished: {run.note or 'another command took it over'}"
        return CrawlResult(spider, "attention" if run.stats.settled else "error", run, message)
    return CrawlResult.of(spider, config, run)
