"""Our spider, scheduler and downloader, with the hooks and signals that others' code expects."""

import asyncio
import logging
from typing import Any, Self, cast

import orjson
from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DropItem, NotConfigured
from scrapy.http import HtmlResponse, Response
from scrapy.pipelines import ItemPipelineManager
from scrapy.responsetypes import responsetypes
from scrapy.utils.defer import deferred_from_coro
from twisted.python.failure import Failure

from scrapai.crawling.context import CrawlContext
from scrapai.crawling.downloader import DirectDownloader
from scrapai.crawling.outcomes import host_backoff
from scrapai.crawling.scheduler import FrontierScheduler
from scrapai.crawling.spider import DatabaseSpider
from scrapai.errors import ScrapaiError
from scrapai.fetching.context import context_of
from scrapai.fetching.errors import FetchError
from scrapai.records import Item, Lease, Outcome

log = logging.getLogger(__name__)


class PipelineSpider(DatabaseSpider):
    """Passes each page's items through the item pipelines, before the page is committed."""

    def __init__(self, context: CrawlContext) -> None:
        super().__init__(context)
        # For the URIs of feeds.
        self.run, self.worker = context.frontier.run.id, context.frontier.slot
        self.uncommitted: list[tuple[Any, Response]] = []
        """The items that await their commit, as the pipelines left them."""

    async def parse_page(self, response: Response) -> None:
        await self.finish_items(self.read(response), response)

    async def process_items(self, outcome: Outcome, response: Response) -> None:
        items, outcome.result.items = outcome.result.items, []
        try:
            passed = [await self._process(item, outcome, response) for item in items]
        except asyncio.CancelledError:
            return
        # A stop cancels the pipelines' own downloads, so such a page is left for the next crawl.
        if not (items and self.context.stopped):
            self.uncommitted += [(output, response) for output in passed if output is not None]
            self.finish(outcome, host_backoff(outcome.lease, response))

    def _page_for_rules(self, lease: Lease, response: Response) -> HtmlResponse:
        source = lease.stored if response.status == 304 and lease.stored else response
        return HtmlResponse(lease.url, 200, source.headers, source.body, request=response.request)

    async def _process(self, item: Item, outcome: Outcome, response: Response) -> Any:
        moment = item.scraped_at.isoformat()
        origin = {"_url": item.url, "_callback": item.callback, "_scraped_at": moment}
        given = _plain(item.data) | origin
        send = self.crawler.signals.send_catch_log_async
        about = {"item": given, "response": response, "spider": self}
        try:
            output = await self.crawler.engine.scraper.itemproc.process_item_async(given)
            data = _plain(
                {k: v for k, v in ItemAdapter(output).asdict().items() if k not in origin}
            )
        except DropItem as error:
            log.info("Dropped an item of %s: %s", item.url, error)
            outcome.result.dropped_items += 1
            await send(signals.item_dropped, exception=error, **about)
        except Exception as error:
            log.debug("An item pipeline failed on %s", item.url, exc_info=True)
            outcome.verdict = "failed"
            outcome.reason = f"an item pipeline failed: {type(error).__name__}: {error}"
            await send(signals.item_error, failure=Failure(), **about)  # type: ignore[no-untyped-call]
        else:
            outcome.result.items.append(item if data == item.data else item.with_data(data))
            return output
        return None


class Pipelines(ItemPipelineManager):
    async def open_spider_async(self) -> None:
        try:
            await super().open_spider_async()
        except Exception as error:
            # Any other exception would close the extensions without having opened them.
            assert self.crawler
            context_of(self.crawler).fail(could_not_start(error))
            raise CloseSpider("error", error=True) from error


class SignallingScheduler(FrontierScheduler):
    """Sends `item_scraped` once an item is committed, so that feeds hold what the store holds."""

    _spider: PipelineSpider
    _announcing: asyncio.Task[None] | None = None

    def close(self, reason: str) -> Any:
        super().close(reason)
        return self._announcing and deferred_from_coro(self._announcing)

    def _commit(self, *, lease: bool = True) -> None:
        before = self._frontier.run.stats.counts
        super()._commit(lease=lease)
        scraped, self._spider.uncommitted = self._spider.uncommitted, []
        if self._frontier.run.state == "limited":
            after = self._frontier.run.stats.counts
            del scraped[after.items + after.duplicates - before.items - before.duplicates :]
        if scraped:
            self._announcing = self._loop.create_task(self._announce(scraped, self._announcing))

    async def _announce(
        self, scraped: list[tuple[Any, Response]], earlier: asyncio.Task[None] | None
    ) -> None:
        if earlier:
            await earlier
        for item, response in scraped:
            await self._crawler.signals.send_catch_log_async(
                signals.item_scraped, item=item, response=response, spider=self._spider
            )


class SignallingDownloader(DirectDownloader):
    async def download(self, request: Request) -> Response | Request:
        result = await self.middleware.download_async(self._send, request)
        if lease := request.meta.get("lease"):
            if isinstance(result, Request):
                # A middleware's own request stands for the same page.
                result.meta["lease"] = lease
                # This runs after the engine's callback, which passes the request to the scheduler.
                task = cast("asyncio.Task[Any]", asyncio.current_task())
                task.add_done_callback(lambda _: self._skip_unless_scheduled(result))
            elif lease.url == request.url:
                lease.url = result.url
        return result

    def _skip_unless_scheduled(self, request: Request) -> None:
        """A handler of `request_scheduled` can refuse a request, and the engine tells no one."""
        lease, spider = request.meta["lease"], cast("DatabaseSpider", self.crawler.spider)
        if lease.redirect is not request:
            spider.finish(Outcome(lease, "skipped", "ignored by a Scrapy component"), 0)

    async def _send(self, request: Request) -> Response:
        if request.meta.get("proxy"):
            # Going on without it would show the site this machine's address.
            raise FetchError('a middleware set meta["proxy"]; use the PROXY setting', "failed")
        send, about = (
            self.signals.send_catch_log,
            {"request": request, "spider": self.crawler.spider},
        )
        send(signals.request_reached_downloader, **about)
        try:
            response = await self.handlers.download_request_async(request)
            kind = responsetypes.from_args(response.headers, response.url, body=response.body)
            response = response.replace(cls=kind)
            send(signals.response_downloaded, response=response, **about)
            return response
        finally:
            send(signals.request_left_downloader, **about)


class NoValidators:
    """Keeps our conditional requests from the HTTP cache, which would store a 304 as the page."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("HTTPCACHE_ENABLED"):
            raise NotConfigured
        return cls()

    def process_request(self, request: Request) -> None:
        for name in ("If-None-Match", "If-Modified-Since"):
            request.headers.pop(name, None)


def could_not_start(error: Exception) -> ScrapaiError:
    return ScrapaiError(f"A Scrapy component could not start: {type(error).__name__}: {error}")


def _plain(data: dict[str, Any]) -> dict[str, Any]:
    """A copy that holds only JSON's types."""
    copy: dict[str, Any] = orjson.loads(orjson.dumps(data, str, orjson.OPT_NON_STR_KEYS))
    return copy
