"""Fetching a few pages with all of a crawl's guards and politeness, and storing nothing."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from threading import Lock, Thread
from typing import Any

from scrapy import Request, Spider
from scrapy.core.scheduler import Scheduler
from scrapy.crawler import Crawler
from scrapy.utils.defer import maybe_deferred_to_future

from scrapai.addresses import AddressGuard
from scrapai.config.base import STORED, validate
from scrapai.config.spider import SpiderConfig
from scrapai.config.start_urls import StartRequest, url_of
from scrapai.crawling.outcomes import classify_error, classify_response, host_backoff
from scrapai.crawling.politeness import Host, download_robots, refusal
from scrapai.crawling.settings import check_operator_settings, scrapy_settings
from scrapai.crawling.spider import request_for
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.fetching.json_requests import JsonRequest
from scrapai.fetching.robots import Robots
from scrapai.fetching.settings import needs_session
from scrapai.records import Lease, Outcome
from scrapai.routing.reader import Reader
from scrapai.urls import host_of, origin_of, port_of, resolve

# Someone is waiting for these pages, and no later run will take them up.
_LONGEST_WAIT = 60.0


@dataclass(frozen=True, slots=True)
class Fetched:
    url: str
    """The URL that was asked for. The page has the one that redirects ended at."""
    page: Page | None = None
    problem: str | None = None
    """Why there is no page."""
    json_requests: Sequence[JsonRequest] = ()
    """The requests for JSON that the page made while it was rendered."""
    rendered: bool = False


class FetchSession(AbstractContextManager["FetchSession"]):
    """Keeps its connections, cookies, robots.txt rules, login and browser until it is closed.

    It has a thread and an event loop of its own, so any thread or coroutine can call it.
    """

    def __init__(
        self, guard: AddressGuard, *, browser: bool = False, spider: SpiderConfig | None = None
    ) -> None:
        """`browser` renders the pages. `spider` lends its login, headers, proxy and delays."""
        self._guard, self._browser, self._lender = guard, browser, spider
        self._spider: _FetchSpider | None = None
        self._opening = Lock()

    def fetch(self, urls: Sequence[str]) -> list[Page]:
        """Return the pages that could be fetched, in order. It is an error if none could."""
        results = self.fetch_each(urls)
        if not (pages := [result.page for result in results if result.page]):
            raise ScrapaiError(f"Cannot fetch {urls[0]}: {results[0].problem}")
        return pages

    def fetch_each(
        self,
        requests: Sequence[str | StartRequest],
        headers: Mapping[str, str] = {},
        *,
        render: bool = True,
    ) -> list[Fetched]:
        """Return a result for each request, in order. `headers` are sent with each.

        With `render` off, a session that has a browser sends plain requests, with its cookies.
        """
        urls = [self._checked(url_of(one)) for one in requests]
        if not urls:
            return []
        with self._opening:
            spider = self._spider = self._spider or self._open(urls[0])
        meta = {"record_json" if render else "dont_render": True}
        prepared = []
        for url, one in zip(urls, requests, strict=True):
            if not self._lender:
                spider.router.domains |= {host_of(url).removeprefix("www.")}
            elif not spider.router.on_site(url):
                raise ScrapaiError(f"{url} is outside the allowed_domains of {self._lender.name}.")
            task = spider.router.start_task(url, None if isinstance(one, str) else one)
            task.follow = False
            # As a page that is known already, it is not given to a callback.
            request = request_for(Lease(task, host_of(url), b"", b"", 0, 0, url, known=True))
            request.headers.update(headers)
            request.meta.update(meta)
            prepared.append(request)
        work = spider.get_all(prepared)
        return asyncio.run_coroutine_threadsafe(work, spider.loop).result()

    def without_browser(self) -> "FetchSession":
        """A new session that knows only what a crawl with plain requests would."""
        lender = self._lender
        if lender:
            plain: dict[str, Any] = {"browser": None, "rules": [], "callbacks": {}}
            starts = [url_of(one) for one in lender.start_urls]
            lender = lender.model_copy(update=plain | {"start_urls": starts})
        return FetchSession(self._guard, spider=lender)

    def close(self) -> None:
        spider, self._spider = self._spider, None
        if spider and self._thread.is_alive():
            spider.loop.call_soon_threadsafe(spider.closing.set)
            self._thread.join()

    def __exit__(self, *error: object) -> None:
        self.close()

    def _checked(self, text: str) -> str:
        if (url := resolve(text, routes=self._browser)) is None:
            raise ScrapaiError(f"Not an HTTP or HTTPS URL: {text}")
        self._guard.check(host_of(url), port_of(url))
        return url

    def _open(self, url: str) -> "_FetchSpider":
        data: dict[str, Any] = {"name": "fetch", "start_urls": [url]}
        data["allowed_domains"] = [host_of(url).removeprefix("www.")]
        data = self._lender.dump() if self._lender else data
        data["settings"] = {**data.get("settings", {}), "RETRY_TIMES": 1, "STORE_PAGES": True}
        if self._browser and not data.get("browser"):
            data["browser"] = True
        config = validate(SpiderConfig, data, STORED)
        check_operator_settings(config)
        if needs_session(config):
            from scrapai.fetching.readiness import check_ready

            check_ready(config, self._guard)
        opened: Future[_FetchSpider] = Future()
        self._thread = Thread(target=asyncio.run, args=[self._serve(config, opened)], daemon=True)
        self._thread.start()
        return opened.result()

    async def _serve(self, config: SpiderConfig, opened: "Future[_FetchSpider]") -> None:
        try:
            settings = scrapy_settings(config, scratch=True)
            settings["SCHEDULER"] = Scheduler
            await Crawler(_FetchSpider, settings).crawl_async(config, self._guard, opened)
        except Exception as error:
            opened.set_exception(error)


class _FetchSpider(Spider):
    def __init__(
        self, config: SpiderConfig, guard: AddressGuard, opened: "Future[_FetchSpider]"
    ) -> None:
        super().__init__(config.name)
        self.config, self.guard, self.reader = config, guard, Reader(config)
        self.router, self.session = self.reader.router, None
        self.loop, self.closing = asyncio.get_running_loop(), asyncio.Event()
        self._opened, self._failure = opened, self.loop.create_future()
        self._hosts: dict[str, Host] = {}
        self._robots: dict[str, asyncio.Task[Robots]] = {}
        at_once = min(
            config.settings.CONCURRENT_REQUESTS_PER_DOMAIN, config.settings.CONCURRENT_REQUESTS
        )
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(at_once))

    async def start(self) -> AsyncIterator[Any]:
        self._opened.set_result(self)
        await self.closing.wait()
        await self.crawler.engine.stop_async(mode="fast")
        return
        yield

    def fail(self, error: Exception) -> None:
        if not self._failure.done():
            self._failure.set_result(error)

    async def get_all(self, requests: list[Request]) -> list[Fetched]:
        pages = asyncio.gather(*map(self._get, requests))
        await asyncio.wait([pages, self._failure], return_when=asyncio.FIRST_COMPLETED)
        if self._failure.done():
            pages.cancel()
            with suppress(asyncio.CancelledError):
                await pages
            raise self._failure.result()
        return pages.result()

    async def _get(self, first: Request) -> Fetched:
        lease: Lease = first.meta["lease"]
        step: Request | Outcome = first.copy()
        while isinstance(step, Request):
            lease.url, lease.host, meta = step.url, host_of(step.url), step.meta
            async with self._slots[lease.host]:
                step = await self._send(lease, step)
        if step.verdict == "retry" and step.not_before < time.time() + _LONGEST_WAIT:
            await asyncio.sleep(step.not_before - time.time())
            lease.attempts += 1
            return await self._get(first)
        if not (kept := step.page):
            return Fetched(first.url, problem=step.reason)
        page = self.reader.page(kept.body, kept.url, kept.headers, kept.fetched_at)
        recorded = meta.get("json_requests")
        return Fetched(first.url, page, None, recorded or (), recorded is not None)

    async def _send(self, lease: Lease, request: Request) -> Request | Outcome:
        host = self._hosts.setdefault(lease.host, Host(lease.host, self.config.settings))
        if self.config.settings.ROBOTSTXT_OBEY:
            if (origin := origin_of(lease.url)) not in self._robots:
                self._robots[origin] = asyncio.create_task(self._read_robots(origin, host))
            if refused := refusal(await self._robots[origin], lease):
                return refused
        while (wait := host.not_before - time.time()) > 0:
            if wait > _LONGEST_WAIT:
                return Outcome(lease, "skipped", f"the site asks for a pause of {wait:.0f} s")
            await asyncio.sleep(wait)
        host.back_off_until(time.time() + host.next_gap())
        try:
            result = await maybe_deferred_to_future(self.crawler.engine.downloader.fetch(request))
            if isinstance(result, Request):
                return result
            result.request = request
            host.back_off_until(host_backoff(lease, result))
            return classify_response(self.reader, lease, result)
        except Exception as error:
            return classify_error(self.reader, lease, error)

    async def _read_robots(self, origin: str, host: Host) -> Robots:
        robots = await download_robots(self.crawler, origin, retries=1)
        host.obey(robots, _LONGEST_WAIT)
        return robots
