"""Scrapy's scheduler, over the frontier table."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self, cast
from weakref import WeakSet

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from scrapai.crawling.dispatch import Dispatcher
from scrapai.crawling.politeness import download_robots
from scrapai.crawling.scraper import DirectScraper
from scrapai.crawling.second_core import CpuWatch
from scrapai.crawling.spider import DatabaseSpider, request_for
from scrapai.fetching.robots import Robots
from scrapai.records import Item, Lease, Outcome
from scrapai.store.batches import ROWS_AT_ONCE
from scrapai.store.files import has_downloads
from scrapai.urls import host_of

if TYPE_CHECKING:
    from scrapai.crawling.downloader import PlainDownloader
    from scrapai.crawling.downloads.files import Downloads

log = logging.getLogger(__name__)

# With the requests in flight, a batch is the most that a crash makes the next run fetch again.
_BATCH = 56
_COMMIT_SECONDS, _PROMPT_COMMIT_SECONDS = 1.0, 0.25
_FEW_CRAWLS = 4
_POLL_SECONDS, _SHARED_POLL_SECONDS = 0.05, 0.01
_MOST_ROBOTS_HANDED_OVER = 100
_FINISH_REASONS = {
    None: "finished",
    "signal": "shutdown",
    "timeout": "closespider_timeout",
    "wait": "host_backoff",
}
_open: "WeakSet[FrontierScheduler]" = WeakSet()


class FrontierScheduler(BaseScheduler):
    """Leases pages, and commits their outcomes in batches.

    Every request ends in the spider's callback or its errback, which call `finish`, or comes
    back here as a redirect. So no page needs a signal from Scrapy to be acknowledged.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider = cast("DatabaseSpider", crawler.spider)
        self._spider.finish = self.finish
        self._context = self._spider.context
        self._frontier = self._context.frontier
        self.dispatcher = Dispatcher(
            self._frontier, lambda origin: self._spawn(self._robots(origin)), self._wake
        )
        self._loop = asyncio.get_running_loop()
        self._tasks: set[asyncio.Task[None]] = set()
        self._alarm: asyncio.TimerHandle | None = None
        self._outcomes: list[Outcome] = []
        self._robots_read: dict[str, str] = {}
        self._items = self._rows = 0
        self._worth_asking = True
        self._committed_at = self._busy_at = time.monotonic()
        self._closing = False
        self._downloads: Downloads | None = None
        self._cpu = CpuWatch() if self._context.may_ask_for_help else None
        self._file_outcomes: dict[int, asyncio.Future[Outcome]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        _open.add(self)
        self._context.poll()
        self._spawn(self._tick())
        if has_downloads(self._frontier.config) and not self._context.scratch:
            from scrapai.crawling.downloads.files import Downloads

            self._downloads = self._guarded(lambda: Downloads(self._context, self._send_file))
            self._spider.attach_files = self._attach_files
        elif type(self._spider) is DatabaseSpider:
            self._crawler.engine.scraper = DirectScraper(self._crawler)

    def close(self, reason: str) -> Any:
        if not self._closing:
            # An extension of the operator's has closed the spider.
            self._context.stop("timeout", f"closed by a Scrapy component ({reason})")
        for task in self._tasks:
            task.cancel()
        if self._outcomes and self._context.error is None:
            self._guarded(lambda: self._commit(lease=False))
        self.dispatcher.close()
        _open.discard(self)

    def has_pending_requests(self) -> bool:
        """The run's state in the store ends the crawl, not Scrapy's sense of being idle."""
        return True

    def enqueue_request(self, request: Request) -> bool:
        """Take back a redirect. Any other request would belong to no page of the run."""
        if (lease := request.meta.get("lease")) is None:
            log.warning("A component's request for %s is dropped: no rule led to it.", request.url)
            return False
        self.dispatcher.release(lease)
        lease.url, lease.host, lease.redirect = request.url, host_of(request.url), request
        self.dispatcher.add(lease)
        return True

    def next_request(self) -> Request | None:
        return None if self._context.stopped or self._closing else self._guarded(self._next)

    def finish(self, outcome: Outcome, backoff_until: float) -> None:
        if backoff_until:
            self.dispatcher.back_off(outcome.lease.host, backoff_until)
        self.dispatcher.release(outcome.lease, outcome)
        self._note(outcome)
        self._worth_asking |= bool(outcome.result.entries) or not self.dispatcher.active
        is_due = self.dispatcher.backoffs or self._rows >= ROWS_AT_ONCE
        if is_due and self._context.error is None:
            self._guarded(self._commit)

    async def _attach_files(self, outcome: Outcome) -> bool:
        if not outcome.result.items:
            return True
        if (limit := self._frontier.run.item_limit) and not self._crawler.settings[
            "ITEM_PIPELINES"
        ]:
            outcome.result.items = _first_distinct(outcome.result.items, limit)
        self.dispatcher.park(outcome)
        self._wake()
        return bool(self._downloads and await self._downloads.attach(outcome))

    def _send_file(self, lease: Lease) -> asyncio.Future[Outcome]:
        future = self._file_outcomes[id(lease)] = self._loop.create_future()
        self.dispatcher.add(lease)
        self._wake()
        return future

    def _note(self, outcome: Outcome) -> None:
        if outcome.lease.task.unlinked and outcome.verdict in ("failed", "blocked"):
            # The site no longer links to the page, so the run has lost nothing with it.
            outcome.verdict = "skipped"
        if outcome.reason:
            url = outcome.lease.task.url
            log.info("%s: %s (%s)", outcome.verdict.capitalize(), url, outcome.reason)
        if outcome.lease.task.kind != "file":
            self._outcomes.append(outcome)
            self._items += len(outcome.result.items)
            self._rows += len(outcome.result.items) + len(outcome.result.entries)
        elif not (future := self._file_outcomes.pop(id(outcome.lease))).cancelled():
            future.set_result(outcome)

    def _next(self) -> Request | None:
        dispatcher, run = self.dispatcher, self._frontier.run
        starved = self._worth_asking and not dispatcher.ready and dispatcher.has_capacity
        enough = run.item_limit and run.stats.counts.items + self._items >= run.item_limit
        if starved or enough or len(self._outcomes) >= _BATCH:
            self._commit()
        lease = None if self._closing else dispatcher.take()
        if dispatcher.refused:
            for outcome in dispatcher.refused:
                if outcome.verdict == "skipped":
                    outcome.result = self._spider.reader.missing(outcome.lease.task)
                self._note(outcome)
            dispatcher.refused.clear()
            self._worth_asking = True
            self._wake()
        if lease:
            request, lease.redirect = lease.redirect or request_for(lease), None
            request.callback, request.errback = self._spider.parse_page, self._spider.parse_error
            return request
        if dispatcher.next_due:
            if self._alarm:
                self._alarm.cancel()
            self._alarm = self._loop.call_later(dispatcher.next_due - time.time(), self._wake)
        return None

    def _commit(self, *, lease: bool = True) -> None:
        dispatcher, wants_help = self.dispatcher, self._wants_help()
        leases = self._frontier.commit_and_lease(
            self._outcomes,
            room=dispatcher.room,
            most=dispatcher.most_wanted if lease and not wants_help else 0,
            idle=dispatcher.idle,
            backoffs=dispatcher.backoffs,
            robots=self._robots_read,
        )
        if leases or self._outcomes:
            self._busy_at = time.monotonic()
        self._outcomes, dispatcher.backoffs, self._robots_read, self._items = [], {}, {}, 0
        self._rows = 0
        self._worth_asking, self._committed_at = bool(leases), time.monotonic()
        dispatcher.refresh_limits()
        for taken in leases:
            dispatcher.add(self._spider.prepare(taken))
        self._context.on_progress(self._frontier.run)
        if self._frontier.run.state != "running":
            self._close()
        elif wants_help and dispatcher.idle:
            self._context.stop("help", "")
            self._close()
        elif lease and self._is_queueing_starts():
            self._worth_asking = True
            self._wake()

    def _wants_help(self) -> bool:
        # Each worker would have cookies of its own.
        if (
            not self._cpu
            or cast("PlainDownloader", self._crawler.engine.downloader).has_met_cookies
        ):
            return False
        self._cpu.observe(self._frontier.run)
        return self._cpu.wants_help

    def _is_queueing_starts(self) -> bool:
        run = self._frontier.run
        return run.stats.next_start is not None and not run.item_limit

    async def _tick(self) -> None:
        """Commits a slow crawl's work, and finds retries that fell due and other workers' links."""
        while not self._context.poll():
            dispatcher = self.dispatcher
            if self._downloads and self._crawler.engine.state.name == "SPIDER_CLOSING":
                # The engine waits for the pages, and sends no more requests for their files.
                self._downloads.cancel()
            if dispatcher.find_stalled():
                self._worth_asking = True
                self._wake()
            elif dispatcher.waiting and not dispatcher.active and not dispatcher.next_due:
                # Another crawl has the host's connections, and may have let a turn pass.
                self._wake()
            if time.monotonic() - self._committed_at >= self._commit_interval():
                self._guarded(self._commit)
                self._wake()
                if not self._worth_asking and not dispatcher.active:
                    self._stop_for_long_backoff()
            await asyncio.sleep(
                _SHARED_POLL_SECONDS if self._is_waiting_for_others() else _POLL_SECONDS
            )
        self._close()

    def _is_waiting_for_others(self) -> bool:
        return self._frontier.run.slots > 1 and time.monotonic() < self._busy_at + _COMMIT_SECONDS

    def _commit_interval(self) -> float:
        if self._outcomes:
            # Many crawls would spend more on commits than on pages; but other workers need links.
            is_prompt = self._frontier.run.slots > 1 or len(_open) <= _FEW_CRAWLS
            return _PROMPT_COMMIT_SECONDS if is_prompt else _COMMIT_SECONDS
        if not self.dispatcher.idle:
            return _COMMIT_SECONDS
        # Ever more rarely, since a process may have a hundred crawls that wait for a retry.
        return min(max(0.01, (time.monotonic() - self._busy_at) / 4), _COMMIT_SECONDS)

    def _stop_for_long_backoff(self) -> None:
        if not self._closing and (host := self.dispatcher.long_backoff()):
            until = datetime.fromtimestamp(host.not_before).astimezone()
            self._context.stop("wait", f"{host.name} asks for no requests until {until:%F %T}")

    async def _robots(self, origin: str) -> None:
        if (text := self._guarded(lambda: self._frontier.shared_robots(origin))) is not None:
            robots = Robots(text, self._crawler.settings["ROBOTSTXT_USER_AGENT"])
        else:
            retries = self._frontier.config.settings.RETRY_TIMES
            robots = await download_robots(self._crawler, origin, retries)
            if robots.problem is None:
                self._robots_read[origin] = robots.text
                if self._cpu and len(self._context.robots) < _MOST_ROBOTS_HANDED_OVER:
                    self._context.robots[origin] = robots.text
        self.dispatcher.learn(origin, host_of(f"{origin}/"), robots)
        self._wake()

    def _guarded(self, action: Callable[[], Any]) -> Any:
        """Scrapy would log an error here and carry on; the crawl must stop and report it."""
        try:
            return action()
        except Exception as error:
            self._context.fail(error)
            return None

    def _spawn(self, coroutine: Coroutine[Any, Any, None]) -> None:
        def done(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled():
                self._guarded(task.result)

        task = self._loop.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(done)

    def _close(self) -> None:
        if not self._closing:
            self._closing = True
            if self._downloads:
                self._downloads.cancel()
            reason, failed = self._finish_reason(), self._context.error is not None
            close = self._crawler.engine.close_spider_async(
                reason=reason, mode="fast", error=failed
            )
            self._stopping = self._loop.create_task(close)

    def _finish_reason(self) -> str:
        """In Scrapy's words, where it has them."""
        run = self._frontier.run
        if run.state == "limited":
            enough = run.item_limit and run.stats.counts.items >= run.item_limit
            return "closespider_itemcount" if enough else "closespider_pagecount"
        cause = self._context.stopped if run.state == "running" else None
        return _FINISH_REASONS.get(cause, "error")

    def _wake(self) -> None:
        # Private, and pinned by a test: left alone, an idle engine looks only every five seconds.
        if slot := self._crawler.engine._slot:
            slot.nextcall.schedule()


def _first_distinct(items: list[Item], limit: int) -> list[Item]:
    """As many of a page's items as reach the limit by themselves. The rest need no files."""
    keys = set()
    for count, item in enumerate(items, 1):
        keys.add((item.key, item.variant))
        if len(keys) == limit:
            return items[:count]
    return items
