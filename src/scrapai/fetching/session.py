"""What one crawl keeps between its requests: headers, cookies, login, proxies and browser."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from scrapai.config.browser import Browser
from scrapai.config.credentials import split_cookies
from scrapai.errors import ScrapaiError
from scrapai.fetching.browser.chromium import find_chromium
from scrapai.fetching.clearance import Clearance
from scrapai.fetching.context import context_of
from scrapai.fetching.cookies import Jar
from scrapai.fetching.credentials import Credentials
from scrapai.fetching.errors import FetchError, HaltError, judge_error
from scrapai.fetching.gateway import Gateway
from scrapai.fetching.http import GuardedHandler
from scrapai.fetching.login import LoginSession
from scrapai.fetching.proxies import ProxyPool
from scrapai.fetching.responses import Fetch
from scrapai.fetching.scrubbing import scrubbed
from scrapai.fetching.session_tokens import SessionTokens
from scrapai.fetching.settings import needs_browser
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
        self._secrets, proxies = self._credentials.secrets, self._credentials.proxies
        self._tokens = SessionTokens(self._jar, self._secrets) if config.login else None
        self._agent = settings.user_agent
        if settings.CLOUDFLARE_ENABLED:
            # A clearance holds only for the user agent that earned it.
            self._agent = self._agent or find_chromium().user_agent
        self._closed = False

        self._proxies = ProxyPool(len(proxies), config)
        self._gateway = Gateway(spider.guard, proxies) if proxies else None
        self._client = GuardedHandler(crawler, self._gateway)
        self._plain: Fetch = partial(self._proxies.fetch, self._send)
        self._renderer: Renderer | None = None
        if needs_browser(config):
            from scrapai.fetching.browser import renderer

            agent = self._agent or crawler.settings["DEFAULT_REQUEST_HEADERS"]["User-Agent"]
            self._renderer = renderer.Renderer(crawler, self._credentials, self._jar, agent)
        if settings.CLOUDFLARE_ENABLED:
            self._plain = Clearance(self._plain, partial(self._render, options=None)).fetch
        self._page: Fetch = self._fetch
        if config.login and self._tokens:
            ways = self._fetch, self._plain, self._render
            login = LoginSession(config.login, self._router, *ways, self._proxies, self._tokens)
            self._page = login.fetch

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
            for part in (self._renderer, self._client, self._gateway):
                if part:
                    await part.close()

    async def _fetch(self, request: Request) -> Response:
        lease: Lease = request.meta["lease"]
        options = self._router.browser(lease.task, request.url)
        if not options or "sink" in request.meta or "dont_render" in request.meta:
            return await self._plain(request)
        response = await self._render(request, options)
        lease.url = response.url
        return response

    async def _render(self, request: Request, options: Browser | None) -> Response:
        assert self._renderer
        response = await self._proxies.fetch(partial(self._renderer.render, options), request)
        if self._tokens:
            self._tokens.find_in_cookies(after_password="logging_in" in request.meta)
            for name, text in request.meta.pop("local_storage", ()):
                self._tokens.consider(name, text)
        if recorded := request.meta.get("json_requests"):
            request.meta["json_requests"] = [one.scrubbed(self._secrets) for one in recorded]
        return scrubbed(response, self._secrets, self._settings)

    async def _send(self, request: Request, proxy: int) -> Response:
        outgoing = self._outgoing(request)
        response = await self._client.download_request(outgoing, proxy)
        if self._settings.COOKIES_ENABLED and b"Set-Cookie" in response.headers:
            self._jar.receive(outgoing, response)
            if self._tokens:
                self._tokens.find_in_cookies(after_password="logging_in" in request.meta)
        if self._tokens and (location := response.headers.get(b"Location")):
            self._tokens.find_in_redirect(location.decode(errors="replace"))
        return scrubbed(response.replace(url=request.url), self._secrets, self._settings)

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
            meta=request.meta | {"verbatim_url": True},
        )
        outgoing.headers.update(request.headers)
        self._jar.attach(outgoing)
        if given := credentials.cookies(url):
            # The site's own value for a cookie is newer than the config's.
            sent = (outgoing.headers.get("Cookie") or b"").decode(errors="replace")
            added = [f"{name}={given[name]}" for name in given if name not in split_cookies(sent)]
            outgoing.headers["Cookie"] = "; ".join(filter(None, [sent, *added]))
        return outgoing
