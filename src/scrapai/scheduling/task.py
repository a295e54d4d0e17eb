"""What a worker does with a message: take a slot in its run, and crawl."""

import logging
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from scrapai import processes
from scrapai.addresses import AddressGuard
from scrapai.config.address_checks import check_addresses
from scrapai.crawling import runner
from scrapai.crawling.context import CrawlContext
from scrapai.errors import AlreadyRunningError, ScrapaiError, StoreError
from scrapai.scheduling.broker import Broker, BrokerError
from scrapai.scheduling.submission import submit
from scrapai.store.database import Database
from scrapai.store.frontier.client import FrontierClient, NoSlotError
from scrapai.store.queued import queued_run, withdraw_run
from scrapai.store.run_start import RunOptions
from scrapai.store.runs import Run
from scrapai.store.spiders import get_spider, load_config

log = logging.getLogger(__name__)
_PAUSE_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class WorkerContext:
    """The database, address guard and broker that a worker gives to each of its crawls."""

    location: str
    guard: AddressGuard
    broker: Broker
    is_stopping: Callable[[], bool]
    remark: Callable[[str], None]

    def handle(self, run_id: int, redelivered: bool) -> bool:
        """Work on a run. Returns False if its message should go back in the queue."""
        try:
            with closing(Database(self.location)) as db:
                return self._attempt(db, run_id)
        except NoSlotError:
            # The run has all its workers, so a new message is surplus. A redelivered one is kept:
            # the worker that holds the slot may have died without the database noticing yet.
            if not redelivered:
                return True
        except (AlreadyRunningError, BrokerError, StoreError) as error:
            log.info("Run %d must wait: %s", run_id, error)
        time.sleep(_PAUSE_SECONDS)
        return False

    def _attempt(self, db: Database, run_id: int) -> bool:
        try:
            run = queued_run(db, run_id)
            return run is None or self._crawl(db, run)
        except (NoSlotError, AlreadyRunningError, BrokerError, StoreError):
            raise
        except Exception as error:
            # Another worker would fail in the same way, so the run waits for the user.
            known = isinstance(error, ScrapaiError)
            log.error("Run %d left the queue: %s", run_id, error, exc_info=not known)
            withdraw_run(db, run_id, " ".join(str(error if known else repr(error)).split()))
            return True

    def _crawl(self, db: Database, run: Run) -> bool:
        spider = get_spider(db, run.spider_id)
        config = load_config(db, spider.id)
        if config.digest() != run.config_digest:
            options = RunOptions(run.item_limit, run.only_new, workers=run.slots)
            self.remark(f"{spider.name}: {submit(db, self.broker, spider, options).message}")
            return True
        check_addresses(config, self.guard)

        def watch(latest: Run) -> None:
            if self.is_stopping() or not latest.in_queue:
                context.stop("signal", "stopped with its worker")

        context = CrawlContext(
            frontier := FrontierClient(db, spider, config), self.guard, on_progress=watch
        )
        frontier.join(run.id)
        self.remark(f"{spider.name}: joined run {run.id}")
        try:
            with processes.stopping_on_signal() as context.should_stop:
                runner.run(context)
        except ScrapaiError as error:
            raise (context.error or error) from None
        if context.stopped == "wait":
            withdraw_run(db, run.id, str(context.note))
        ending = frontier.run.state if frontier.run.finished_at else "left"
        self.remark(f"{spider.name}: run {run.id} {ending}")
        return bool(frontier.run.finished_at)
