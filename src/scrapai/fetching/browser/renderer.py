"""The browser of one crawl, and a page's way through it."""

import asyncio
import re
import time
from collections import Counter
from contextlib import ExitStack, nullcontext, suppress

from playwright.async_api import Browser as Chromium
from playwright.async_api import BrowserContext, Error, Playwright, ProxySettings, async_playwright
from playwright.async_api import TimeoutError as BrowserTimeoutError
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from scrapai.config.browser import Browser
from scrapai.fetching.browser.chromium import find_chromium
from scrapai.fetching.browser.cookies import SharedCookies
from scrapai.fetching.browser.hosts import PageHosts
from scrapai.fetching.browser.recorder import Recorder
from scrapai.fetching.browser.steps import Steps
from scrapai.fetching.browser.tab import SCRIPT
from scrapai.fetching.browser.tab_pool import PooledTab, TabPool
from scrapai.fetching.browser.traffic import Traffic
from scrapai.fetching.context import context_of
from scrapai.fetching.cookies import Jar
from scrapai.fetching.credentials import Credentials
from scrapai.fetching.errors import (
    CRASHED,
    FetchError,
    HaltError,
    NoResponseError,
    explain,
    no_answer,
)
from scrapai.fetching.gateway import Gateway
from scrapai.fetching.robots import Robots, read_robots, robots_request
from scrapai.urls import origin_of

_MOST_TABS = 8


class Renderer:
    def __init__(self, crawler: Crawler, credentials: Credentials, jar: Jar, agent: str) -> None:
        self._crawler, self._spider = crawler, context_of(crawler)
        self._credentials, self._jar, self._agent = credentials, jar, agent
        self._settings = self._spider.config.settings
        self._hosts = PageHosts()
        self._gateway = Gateway(self._spider.guard, credentials.proxies, self._hosts.includes)
        self._tabs = asyncio.Semaphore(_MOST_TABS)
        self._robots: dict[str, Robots] = {}
        self._starting = asyncio.Lock()
        self._playwright: Playwright | None = None
        self._browser: Chromium | None = None
        self._contexts: dict[int, TabPool] = {}
        """One for each proxy in use, since a context keeps its connections and its login to it."""
        self._users: Counter[int] = Counter()

    async def render(self, options: Browser | None, request: Request, proxy: int) -> Response:
        """Without options, it only sits out a challenge, and robots.txt may be waiting on that."""
        async with self._tabs if options and "lease" in request.meta else nullcontext():
            self._users[proxy] += 1
            try:
                return await self._render(options, request, proxy)
            finally:
                self._users[proxy] -= 1

    async def close(self) -> None:
        async with self._starting:
            if self._playwright:
                # The driver closes its browser as it stops.
                await self._playwright.stop()
        await self._gateway.close()

    async def _context(self, proxy: int) -> TabPool:
        """Chromium starts with the first page, and again after it has died."""
        async with self._starting:
            while self._playwright is None:
                try:
                    self._playwright = await async_playwright().start()
                except RuntimeError as error:
                    # uvloop refuses while a crawl in another thread is starting a process.
                    if "Racing" not in str(error):
                        raise
            if not (self._browser and self._browser.is_connected()):
                self._contexts.clear()
                launch = self._playwright.chromium.launch
                self._browser = await launch(**find_chromium().launch_options())
            if proxy not in self._contexts:
                for idle in [one for one in self._contexts if not self._users[one]][:-_MOST_TABS]:
                    await self._contexts.pop(idle).context.close()
                context = await self._new_context(self._browser, proxy)
                cookies = SharedCookies(context, self._jar, self._credentials)
                self._contexts[proxy] = TabPool(context, cookies)
            return self._contexts[proxy]

    async def _new_context(self, browser: Chromium, proxy: int) -> BrowserContext:
        way_out: ProxySettings = {"server": self._gateway.server, "bypass": "<-loopback>"}
        if self._gateway.logins:
            way_out["username"], way_out["password"] = self._gateway.logins[proxy]
        context = await browser.new_context(
            proxy=way_out, user_agent=self._agent, service_workers="block", accept_downloads=False
        )
        context.on("request", lambda request: self._hosts.add(request.url))
        await context.add_init_script(SCRIPT)
        return context

    async def _render(self, options: Browser | None, request: Request, proxy: int) -> Response:
        meta, settings = request.meta, self._settings
        allows = self._allows if "lease" in meta and settings.ROBOTSTXT_OBEY else None
        traffic = Traffic(request, self._spider.router, self._credentials, allows, self._hosts)
        opened: list[tuple[TabPool, PooledTab]] = []
        listeners = ExitStack()

        async def load() -> None:
            try:
                # Stopping halfway would leave a browser that nothing closes.
                pool = await asyncio.shield(self._context(proxy))
                opened.append((pool, tab := await pool.take()))
                page = tab.page
                await pool.cookies.push()
                await traffic.watch(tab, listeners)
                recorder = meta.get("record_json") and Recorder(page, settings.DOWNLOAD_MAXSIZE)
                await traffic.navigate(page)
                response = await Steps(page, traffic, options).run()
                if recorder:
                    meta["json_requests"] = await recorder.requests()
                if "logging_in" in meta:
                    meta["local_storage"] = await page.evaluate("Object.entries(localStorage)")
                traffic.end(response)
            except Exception as error:
                traffic.end(error)

        loading = asyncio.create_task(load())
        try:
            result = await traffic.result
        finally:
            loading.cancel()
        # Steps, and pages of several origins, leave more behind in a tab than can be cleared.
        reusable = isinstance(result, Response) and not (traffic.interacting or traffic.left_origin)
        for pool, tab in opened:
            await self._leave(pool, tab, listeners, reusable and "record_json" not in meta)
        if isinstance(result, Response):
            return result
        raise self._explained(result, traffic.requested, proxy)

    async def _leave(
        self, pool: TabPool, tab: PooledTab, listeners: ExitStack, reusable: bool
    ) -> None:
        # Each proxy has tabs of its own, and a tab that waits still takes memory.
        has_room = sum(one.idle for one in self._contexts.values()) < 2 * _MOST_TABS
        with listeners:
            await pool.release(tab, reusable=reusable and has_room)
        with suppress(Error):
            if self._settings.COOKIES_ENABLED:
                await pool.cookies.pull()
            else:
                await pool.context.clear_cookies()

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

    def _explained(self, error: BaseException, url: str, proxy: int) -> BaseException:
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
        unknown = NoResponseError(f"the browser could not load it: {code[1]}")
        return self._gateway.failure(url, proxy) or explain(code[1], url) or unknown
