"""The one spider, whose rules and callbacks come from the database."""

import logging
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any, cast

from scrapy import Request
from scrapy.http import Response
from scrapy.spiders import CrawlSpider
from twisted.python.failure import Failure

from scrapai.crawling.context import CrawlContext
from scrapai.crawling.outcomes import Judge
from scrapai.fetching.errors import judge_error
from scrapai.records import Lease, Outcome, Task
from scrapai.routing.reader import Reader

if TYPE_CHECKING:
    from scrapai.crawling.scheduler import FrontierScheduler

log = logging.getLogger(__name__)


class DatabaseSpider(CrawlSpider):
    """It yields nothing: links and items go to the store, in the transaction of their page."""

    def __init__(self, context: CrawlContext) -> None:
        super().__init__(context.frontier.spider.name)
        self.context, self.config = context, context.frontier.config
        self.reader = Reader(self.config)
        self.guard, self.router, self.session = context.guard, self.reader.router, None
        self._judge = Judge(
            self.reader, lambda host, at: self._scheduler.dispatcher.back_off(host, at)
        )

    async def start(self) -> AsyncIterator[Any]:
        """The start URLs are in the frontier already."""
        nothing: tuple[Request, ...] = ()
        for request in nothing:
            yield request

    def prepare(self, lease: Lease) -> Lease:
        """Settle whether the page needs a request at all."""
        task, router = lease.task, self.reader.router
        if lease.stored and router.renders and lease.stored.run_id == self.context.frontier.run.id:
            # A page as it was sent, and as each set of steps leaves it, are different pages.
            fetched = router.browser(Task.from_json(lease.stored.task), lease.stored.url)
            if fetched != router.browser(task, lease.stored.url):
                lease.stored = None
        stored = lease.stored
        if lease.gave_items and self.reader.may_skip(task):
            # An earlier crawl may have stopped short of this page's links, so they are still due.
            lease.known = True
            lease.offline = bool(stored or not (task.follow and self.config.rules))
        elif stored and task.variant and not lease.attempts:
            # Another row has led to this page in this run.
            lease.offline = stored.run_id == self.context.frontier.run.id
        return lease

    def request(self, lease: Lease) -> Request:
        task = lease.task
        return Request(
            task.url,
            self.parse_page,
            task.method,
            headers={"Content-Type": task.content_type} if task.content_type else None,
            body=task.body,
            meta={"lease": lease, "verbatim_url": True},
            priority=task.priority,
            errback=self.parse_error,
        )

    def fail(self, error: Exception) -> None:
        self.context.fail(error)

    def parse_page(self, response: Response) -> None:
        lease: Lease = response.meta["lease"]
        try:
            outcome = self._judge.response(lease, response)
            if response.flags and outcome.verdict == "done":
                # The browser had to stop short, so an item's absence says nothing.
                log.warning("%s is incomplete: %s", lease.url, response.flags[0])
                outcome.result.incomplete = outcome.result.partial = True
                if outcome.result.callback:
                    outcome.result.problems.append(("", "miss", response.flags[0], None))
        except Exception as error:
            log.debug("Could not read %s", lease.url, exc_info=True)
            # The page's links are lost with it, so other pages must be able to offer them again.
            self.reader.links.forget()
            outcome = Outcome(lease, "failed", f"unreadable page: {error}")
        self._scheduler.finish(lease, outcome)

    def parse_error(self, failure: Failure) -> None:
        lease: Lease = cast("Any", failure).request.meta["lease"]
        verdict, reason = judge_error(cast("BaseException", failure.value))
        self._scheduler.finish(lease, self._judge.setback(lease, verdict, reason))

    @property
    def _scheduler(self) -> "FrontierScheduler":
        return cast("FrontierScheduler", self.crawler.engine.scheduler)
