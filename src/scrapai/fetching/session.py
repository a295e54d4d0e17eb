"""One process's standing with a site: its headers, cookies, login, proxy and browser."""

import asyncio
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from scrapai.config.credentials import split_cookies
from scrapai.errors import ScrapaiError
from scrapai.fetching.browser.chromium import find_chromium
from scrapai.fetching.clearance import Clearance, Fetch
from scrapai.fetching.context import context_of
from scrapai.fetching.cookies import Jar
from scrapai.fetching.credentials import Credentials
from scrapai.fetching.errors import FetchError, HaltError, judge_error
from scrapai.fetching.gateway import Gateway
from scrapai.fetching.http import GuardedHandler
from scrapai.fetching.login import LoginSession
from scrapai.fetching.scrubbing import scrubbed
from scrapai.records import Lease

if TYPE_CHECKING:
    from scrapai.fetching.browser.renderer import Renderer


class Session:
    """Secrets exist only below `download`: Scrapy's requests and responses hold references."""

    def __init__(self, crawler: Crawler) -> None:
        spider = context_of(crawler)
        config, settings = spider.config, spider.config.settings
        self._context, self._router, self._settings = spider, spider.router, settings
        self._credentials, self._jar = Credentials(config), Jar()
        self._secrets, proxy = self._credentials.secrets, self._credentials.proxy
        self._gateway = gateway = Gateway(spider.guard, proxy)
        self._agent = settings.user_agent
        if settings.CLOUDFLARE_ENABLED:
            # A clearance holds only for the user agent that earned it.
            self._agent = self._agent or find_chromium().user_agent
        self._closed = False
        self._client = GuardedHandler(crawler, gateway if proxy else None)

        self._renderer: Renderer | None = None
        self._plain: Fetch = self._send
        if config.renders or settings.CLOUDFLARE_ENABLED:
            from scrapai.fetching.browser import renderer

            agent = self._agent or crawler.settings["DEFAULT_REQUEST_HEADERS"]["User-Agent"]
            self._renderer = renderer.Renderer(
                crawler, gateway, self._credentials, self._jar, agent
            )
            if settings.CLOUDFLARE_ENABLED:
                self._plain = Clearance(self._send, self._renderer.render).fetch
        self._page: Fetch = self._fetch
        if config.login:
            self._page = LoginSession(config.login, self._router, self._fetch, self._plain).fetch

    async def download(self, request: Request) -> Response:
        try:
            return await (self._page if "lease" in request.meta else self._plain)(request)
        except HaltError as error:
            self._context.fail(ScrapaiError(self._secrets.scrub_text(str(error))))
            # The page is not at fault, so it gets no outcome: stopping the crawl cancels this.
            return await asyncio.Future()
        except Exception as error:
            verdict, reason = judge_error(error)
            raise FetchError(self._secrets.scrub_text(reason), verdict) from None

    async def close(self) -> None:
        if not self._closed:
            self._closed = True
            if self._renderer:
                await self._renderer.close()
            await self._client.close()
            await self._gateway.close()

    async def _fetch(self, request: Request) -> Response:
        lease: Lease = request.meta["lease"]
        options = self._router.browser(lease.task, request.url)
        if not (options and self._renderer):
            return await self._plain(request)
        response = await self._renderer.render(request, options)
        lease.url = self._secrets.scrub_text(response.url)
        return scrubbed(response, self._secrets, self._settings.DOWNLOAD_MAXSIZE)

    async def _send(self, request: Request) -> Response:
        outgoing = self._outgoing(request)
        response = await self._client.download_request(outgoing)
        if self._settings.COOKIES_ENABLED:
            self._jar.receive(outgoing, response)
        response = response.replace(url=request.url)
        return scrubbed(response, self._secrets, self._settings.DOWNLOAD_MAXSIZE)

    def _outgoing(self, request: Request) -> Request:
        credentials, url = self._credentials, request.url
        logging_in, kind = "logging_in" in request.meta, request.headers.get("Content-Type") or b""
        outgoing = Request(
            credentials.fill_url(url, logging_in=logging_in),
            method=request.method,
            headers={
                **credentials.headers(url),
                **({"User-Agent": self._agent} if self._agent else {}),
            },
            body=credentials.fill_body(url, request.body, kind, logging_in=logging_in),
            meta={"verbatim_url": True},
        )
        outgoing.headers.update(request.headers)
        self._jar.attach(outgoing)
        if credentials.cookies and credentials.trusts(url):
            # The site's own value for a cookie is newer than the config's.
            sent = (outgoing.headers.get("Cookie") or b"").decode(errors="replace")
            given = credentials.cookies.items()
            added = [f"{name}={value}" for name, value in given if name not in split_cookies(sent)]
            outgoing.headers["Cookie"] = "; ".join(filter(None, [sent, *added]))
        return outgoing
