"""The one spider, whose rules and callbacks come from the database."""

import logging
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any, cast

from scrapy import Request
from scrapy.http import Response
from scrapy.spiders import CrawlSpider
from twisted.python.failure import Failure

from scrapai.crawling.jobs import Job
from scrapai.crawling.outcomes import Judge
from scrapai.crawling.verdicts import judge_error
from scrapai.crawling.work import Work
from scrapai.navigation.reader import Reader
from scrapai.records import Lease, Outcome, Task

if TYPE_CHECKING:
    from scrapai.crawling.access.session import Session
    from scrapai.crawling.scheduler import FrontierScheduler

log = logging.getLogger(__name__)


class DatabaseSpider(CrawlSpider):
    """It yields nothing: links and items go to the store, in the transaction of their page."""

    def __init__(self, work: Work) -> None:
        super().__init__(work.shift.spider.name)
        self.work, self.config = work, work.shift.config
        self.reader = Reader(self.config)
        self.session: Session | None = None
        self._judge = Judge(self.reader, lambda host, at: self._frontier.dispatcher.rest(host, at))

    async def start(self) -> AsyncIterator[Any]:
        """The start URLs are in the frontier already."""
        nothing: tuple[Request, ...] = ()
        for request in nothing:
            yield request

    def job(self, lease: Lease) -> Job:
        task, router = lease.entry.task, self.reader.router
        if lease.stored and router.renders and lease.stored.run_id == self.work.shift.run.id:
            # A page as it was sent, and as each set of steps leaves it, are different pages.
            fetched = router.browser(Task.from_json(lease.stored.task), lease.stored.url)
            if fetched != router.browser(task, lease.stored.url):
                lease.stored = None
        stored = lease.stored
        job = Job(lease, task.url, lease.entry.host)
        if lease.gave_items and self.reader.may_skip(task):
            # An earlier crawl may have stopped short of this page's links, so they are still due.
            job.known = True
            job.offline = bool(stored or not (task.follow and self.config.rules))
        elif stored and task.variant and not lease.attempts:
            # Another row has led to this page in this run.
            job.offline = stored.run_id == self.work.shift.run.id
        return job

    def request(self, job: Job) -> Request:
        task = job.lease.entry.task
        return Request(
            task.url,
            self.parse_page,
            task.method,
            headers={"Content-Type": task.content_type} if task.content_type else None,
            body=task.body,
            meta={"job": job, "verbatim_url": True},
            priority=task.priority,
            errback=self.parse_error,
        )

    def robots_request(self, url: str) -> Request:
        return Request(url, meta={"verbatim_url": True})

    def parse_page(self, response: Response) -> None:
        job: Job = response.meta["job"]
        try:
            outcome = self._judge.response(job, response)
            if response.flags and outcome.verdict == "done":
                # The browser had to stop short, so an item's absence says nothing.
                log.warning("%s is incomplete: %s", job.url, response.flags[0])
                outcome.reading.counts.update(incomplete=1, partial=1)
                if outcome.reading.callback:
                    outcome.reading.problems.append(("", "miss", response.flags[0], None))
        except Exception as error:
            log.debug("Could not read %s", job.url, exc_info=True)
            # The page's links are lost with it, so other pages must be able to offer them again.
            self.reader.links.forget()
            outcome = Outcome(job.lease, "failed", f"unreadable page: {error}")
        self._frontier.finish(job, outcome)

    def parse_error(self, failure: Failure) -> None:
        job: Job = cast("Any", failure).request.meta["job"]
        verdict, reason = judge_error(cast("BaseException", failure.value))
        self._frontier.finish(job, self._judge.setback(job, verdict, reason))

    @property
    def _frontier(self) -> "FrontierScheduler":
        return cast("FrontierScheduler", self.crawler.engine.scheduler)
