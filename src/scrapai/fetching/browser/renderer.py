"""The browser of one crawl, and a page's way through it."""

import asyncio
import re
import time
from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, Error, Page, Playwright, async_playwright
from playwright.async_api import TimeoutError as BrowserTimeoutError
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from scrapai.config.browser import Browser
from scrapai.fetching.browser.chromium import find_chromium
from scrapai.fetching.browser.cookies import SharedCookies
from scrapai.fetching.browser.steps import Steps
from scrapai.fetching.browser.traffic import Traffic
from scrapai.fetching.context import context_of
from scrapai.fetching.cookies import Jar
from scrapai.fetching.credentials import Credentials
from scrapai.fetching.errors import CRASHED, FetchError, HaltError, explain, no_answer
from scrapai.fetching.gateway import Gateway
from scrapai.fetching.robots import Robots, read_robots, robots_request
from scrapai.urls import origin_of

_MOST_TABS = 8
_SECONDS_TO_CLOSE = 10


class Renderer:
    def __init__(
        self, crawler: Crawler, gateway: Gateway, credentials: Credentials, jar: Jar, agent: str
    ) -> None:
        self._crawler, self._spider = crawler, context_of(crawler)
        self._gateway, self._credentials = gateway, credentials
        self._settings = self._spider.config.settings
        self._cookies = SharedCookies(jar, credentials)
        self._tabs = asyncio.Semaphore(_MOST_TABS)
        self._robots: dict[str, Robots] = {}
        self._starting = asyncio.Lock()
        self._playwright: Playwright | None = None
        self._context: BrowserContext | None = None
        proxy = {"server": gateway.server, "bypass": "<-loopback>"}
        if gateway.login:
            proxy["username"], proxy["password"] = gateway.login
        self._context_options: dict[str, Any] = {
            "proxy": proxy,
            "user_agent": agent,
            "service_workers": "block",
            "accept_downloads": False,
        }

    async def render(self, request: Request, options: Browser | None = None) -> Response:
        """Without options, it only sits out a challenge, and robots.txt may be waiting on that."""
        if options is None:
            return await self._render(request, None)
        async with self._tabs:
            return await self._render(request, options)

    async def close(self) -> None:
        async with self._starting:
            if self._playwright:
                # The driver closes its browser as it stops.
                await self._playwright.stop()

    async def _started(self) -> BrowserContext:
        """Chromium starts with the first page, and again after it has died."""
        async with self._starting:
            while self._playwright is None:
                try:
                    self._playwright = await async_playwright().start()
                except RuntimeError as error:
                    # uvloop refuses while a crawl in another thread is starting a process.
                    if "Racing" not in str(error):
                        raise
            context = self._context
            if not (context and context.browser and context.browser.is_connected()):
                browser = await self._playwright.chromium.launch(**find_chromium().launch_options())
                context = self._context = await browser.new_context(**self._context_options)
            return context

    async def _render(self, request: Request, options: Browser | None) -> Response:
        allows = self._allows if options and self._settings.ROBOTSTXT_OBEY else None
        traffic = Traffic(request, self._spider.router, self._credentials, allows)
        opened: list[Page] = []

        async def load() -> None:
            try:
                # Stopping halfway would leave a browser that nothing closes.
                context = await asyncio.shield(self._started())
                opened.append(page := await context.new_page())
                await self._cookies.push(context)
                await Steps.install(page)
                await traffic.watch(page)
                timeout = self._settings.DOWNLOAD_TIMEOUT * 1000
                await page.goto(request.url, wait_until="commit", timeout=timeout)
                traffic.end(await Steps(page, traffic, options, self._settings).run())
            except Exception as error:
                traffic.end(error)

        loading = asyncio.create_task(load())
        try:
            result = await traffic.result
        finally:
            loading.cancel()
        for page in opened:
            await self._leave(page)
        if isinstance(result, Response):
            return result
        raise self._explained(result, traffic.requested)

    async def _leave(self, page: Page) -> None:
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_CLOSE):
                await page.close()
        with suppress(Error):
            if self._settings.COOKIES_ENABLED:
                await self._cookies.pull(page.context)
            else:
                await page.context.clear_cookies()

    async def _allows(self, url: str) -> bool:
        """For the pages that the browser goes on to. The scheduler has judged the first."""

        async def download(url: str) -> Response:
            return await self._crawler.engine.download_async(robots_request(url))

        robots = self._robots.get(origin := origin_of(url))
        if robots is None or robots.expires < time.time():
            agent, retries = (
                self._crawler.settings["ROBOTSTXT_USER_AGENT"],
                self._settings.RETRY_TIMES,
            )
            robots = self._robots[origin] = await read_robots(download, origin, agent, retries)
        if robots.problem:
            raise FetchError(robots.problem)
        return robots.allows(url)

    def _explained(self, error: BaseException, url: str) -> BaseException:
        if isinstance(error, BrowserTimeoutError | TimeoutError):
            return no_answer(self._settings)
        if not isinstance(error, Error):
            return error
        if error.message.startswith("BrowserType.launch"):
            if "sandboxing failed" in error.message or "No usable sandbox" in error.message:
                return HaltError(
                    "Chromium cannot set up its sandbox here. Where something else confines it, "
                    "such as a container, set SCRAPAI_CHROMIUM_SANDBOX=0."
                )
            return HaltError(f"Chromium would not start: {error.message.splitlines()[0]}")
        if not (code := re.search(r"net::(ERR_\w+)", error.message)):
            return FetchError(CRASHED)
        unknown = FetchError(f"the browser could not load it: {code[1]}")
        return self._gateway.failure(url) or explain(code[1], url) or unknown
