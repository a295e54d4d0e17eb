"""Joins a queued run as one of its workers, and crawls."""

import asyncio
import logging
from typing import Literal

from scrapai.errors import AlreadyRunningError, ScrapaiError, StoreError
from scrapai.scheduling.crawl_process import JobContext
from scrapai.store.database import Database
from scrapai.store.frontier.client import FrontierClient, NoSlotError
from scrapai.store.queued import queued_run, withdraw_run
from scrapai.store.runs import Run
from scrapai.store.spiders import get_spider, load_config

log = logging.getLogger(__name__)

TaskResult = Literal["done", "again", "full", "outdated"]
"""The run needs no more work, needs another try, has all its workers, or has an old config."""


async def work_on(run_id: int, job: JobContext) -> TaskResult:
    try:
        db = job.open_database()
        try:
            run = queued_run(db, run_id)
            return await _crawl(db, run, job) if run else "done"
        except (NoSlotError, AlreadyRunningError, StoreError):
            raise
        except Exception as error:
            # Another worker would fail in the same way, so the run waits for the user.
            known = isinstance(error, ScrapaiError)
            log.error("Run %d left the queue: %s", run_id, error, exc_info=not known)
            withdraw_run(db, run_id, " ".join(str(error if known else repr(error)).split()))
            return "done"
    except NoSlotError:
        return "full"
    except (AlreadyRunningError, StoreError) as error:
        log.info("Run %d must wait: %s", run_id, error)
        return "again"


async def _crawl(db: Database, run: Run, job: JobContext) -> TaskResult:
    from scrapai.config.address_checks import check_addresses
    from scrapai.crawling import runner
    from scrapai.crawling.context import CrawlContext
    from scrapai.crawling.report import CrawlResult
    from scrapai.monitoring.results import judged

    guard, remark, stop = job.guard, job.tell, job.should_stop
    spider = get_spider(db, run.spider_id)
    config = load_config(db, spider.id)
    if config.digest() != run.config_digest:
        return "outdated"
    check_addresses(config, guard)

    def stop_if_cancelled(latest: Run) -> None:
        if not latest.in_queue:
            context.stop("signal", "cancelled")

    frontier = FrontierClient(db, spider, config)
    context = CrawlContext(frontier, guard, on_progress=stop_if_cancelled, should_stop=stop)
    frontier.join(run.id)
    remark(f"{spider.name}: joined run {run.id}")
    try:
        await runner.run_async(context)
    except ScrapaiError as error:
        raise (context.error or error) from None
    if context.stopped == "wait":
        withdraw_run(db, run.id, str(context.note))
    if not frontier.run.finished_at:
        remark(f"{spider.name}: run {run.id} left")
        return "again"
    # On a thread, since it reads many past runs and other crawls share this event loop.
    result = await asyncio.to_thread(judged, db, CrawlResult.of(spider, config, frontier.run))
    verdict = f", and needs attention: {result.message}" if result.status == "attention" else ""
    remark(f"{spider.name}: run {run.id} {frontier.run.state}{' '.join(verdict.splitlines())}")
    return "done"
