"""What one tab asks for and receives.

This talks to Chromium's Fetch domain itself. Playwright's routes do not see redirects, and carry
added headers along them to any host.
"""

import asyncio
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from typing import Any

from playwright.async_api import CDPSession, Error, Page
from scrapy import Request
from scrapy.http import Headers, Response

from scrapai.fetching.browser.activity import Activity
from scrapai.fetching.browser.hosts import PageHosts
from scrapai.fetching.browser.tab_pool import PooledTab
from scrapai.fetching.credentials import Credentials
from scrapai.fetching.errors import CRASHED, FetchError, describe, not_a_page, too_large
from scrapai.fetching.middlewares.redirects import destination
from scrapai.records import Lease
from scrapai.routing.router import Router
from scrapai.urls import origin_of

Event = dict[str, Any]
# A retry, or a page taken again after logging in, must not come from the browser's cache.
_UNCACHED = {"Cache-Control": "no-cache"}
_ANSWERS = {"resourceType": "Document", "requestStage": "Response"}
_EVERYTHING = [{"urlPattern": "*"}, _ANSWERS]
# Pausing a request costs a round trip, so one that needs no change or refusal is left alone.
_PAGES_AND_UNWANTED = [
    {"resourceType": "Document"},
    {"resourceType": "Media"},
    {"urlPattern": "*/favicon.ico"},
    _ANSWERS,
]


class Traffic:
    _cdp: CDPSession

    def __init__(
        self,
        request: Request,
        router: Router,
        credentials: Credentials,
        allows: Callable[[str], Awaitable[bool]] | None,
        hosts: PageHosts,
    ) -> None:
        self._hosts = hosts
        self._request, self._credentials, self._allows = request, credentials, allows
        self.router, self._settings = router, router.config.settings
        self.lease: Lease | None = request.meta.get("lease")
        self._frame = ""
        self._navigations = 0
        self._sizes: Counter[str] = Counter()
        self.activity = Activity(router)
        self.result: asyncio.Future[Response | BaseException] = asyncio.Future()
        self.requested = request.url
        self.document: Response | None = None
        """The status and headers of the page that the tab shows."""
        self.interacting = False
        self.left_origin = False
        self.refusal: str | None = None
        """Why a click was kept from leading to another page."""

    def end(self, result: Response | BaseException | None) -> None:
        if result is not None and not self.result.done():
            self.result.set_result(result)

    def text_for(self, url: str, written: str) -> str:
        """Gives what a step types into the document at this URL."""
        return self._credentials.fill_input(url, written)

    async def watch(self, tab: PooledTab, listeners: ExitStack) -> None:
        """Closing `listeners` frees the tab for another page."""
        self._cdp, self._frame = tab.cdp, tab.frame_id
        of_page = self.activity.handlers() | {"crash": lambda _: self.end(FetchError(CRASHED))}
        of_session = {
            "Fetch.requestPaused": self._paused,
            "Network.requestWillBeSent": self.activity.note_worker,
            "Network.dataReceived": self._received,
            "Network.webSocketCreated": lambda event: self._hosts.add(event["url"]),
        }
        sources: list[tuple[Any, dict[str, Any]]] = [(tab.page, of_page), (tab.cdp, of_session)]
        for source, handlers in sources:
            for name, handler in handlers.items():
                source.on(name, handler)
                listeners.callback(source.remove_listener, name, handler)
        if not tab.uses:
            patterns = _PAGES_AND_UNWANTED if self._credentials.are_none else _EVERYTHING
            await tab.cdp.send("Fetch.enable", {"patterns": patterns})

    async def navigate(self, page: Page) -> None:
        """Playwright's `goto` would give the whole Referer to any site that a redirect leads to."""
        referer = {
            "referrer": self._request.meta.get("referer", ""),
            "referrerPolicy": "strictOriginWhenCrossOrigin",
        }
        async with asyncio.timeout(self._settings.DOWNLOAD_TIMEOUT):
            async with page.expect_event("framenavigated", timeout=0):
                begun = await self._cdp.send("Page.navigate", {"url": self._request.url, **referer})
                if failure := begun.get("errorText"):
                    raise Error(failure)

    def _received(self, event: Event) -> None:
        self._sizes[event["requestId"]] += event["dataLength"]
        if self._sizes[event["requestId"]] > self._settings.DOWNLOAD_MAXSIZE:
            self.end(too_large(self._settings.DOWNLOAD_MAXSIZE))

    async def _paused(self, event: Event) -> None:
        is_page = event["resourceType"] == "Document" and event["frameId"] == self._frame
        changes: Event | None = {}
        self._hosts.add(url := event["request"]["url"])
        try:
            if "responseStatusCode" in event:
                if is_page:
                    await self._answered(event)
            elif "responseErrorReason" in event:
                if is_page and self.document:
                    self.end(FetchError("the page that it goes on to could not be loaded"))
            elif self._credentials.browser_would_leak(url):
                changes = None
                if is_page:
                    reason = f"the browser would send the spider's cookies to {origin_of(url)}"
                    raise FetchError(reason, "failed")
            elif is_page:
                changes = await self._navigating(event["request"])
            elif event["resourceType"] == "Media" or url.endswith("/favicon.ico"):
                changes = None
            else:
                changes = self._dressed(event["request"], is_page=False)
        except Exception as error:
            self.end(error)
        with suppress(Error):
            paused = {"requestId": event["requestId"]}
            if changes is None or self.result.done():
                await self._cdp.send("Fetch.failRequest", {**paused, "errorReason": "Aborted"})
            else:
                await self._cdp.send("Fetch.continueRequest", paused | changes)

    async def _navigating(self, sent: Event) -> Event | None:
        """The changes to make to a request for a page, or None to stay on the present one."""
        request, self._navigations = self._request, self._navigations + 1
        if self._navigations == 1:
            kind = request.headers.get("Content-Type") or b""
            sent["headers"] |= {"Content-Type": kind.decode()} if kind else {}
            body = self._credentials.fill_body(request.url, request.body, kind)
            post = {"method": request.method, "postData": b64encode(body).decode()}
            return self._dressed(sent, is_page=True) | (post if request.method != "GET" else {})
        try:
            await self._check(sent["url"])
        except FetchError as error:
            if not self.interacting:
                raise
            self.refusal = str(error)
            return None
        self.left_origin |= origin_of(sent["url"]) != origin_of(request.url)
        self.requested = sent["url"] + sent.get("urlFragment", "")
        return self._dressed(sent, is_page=True)

    async def _check(self, url: str) -> None:
        most = self._settings.REDIRECT_MAX_TIMES
        if not self.interacting and self._navigations > most + 1:
            raise FetchError(f"more than {most} redirects", "failed")
        destination(self.router, url, self.lease)
        # Cloudflare's own pages are steps of its challenge, and sites often disallow them.
        in_challenge = "/cdn-cgi/" in url or "__cf_chl" in url
        if self._allows and not in_challenge and not await self._allows(url):
            raise FetchError("disallowed by robots.txt", "skipped")

    def _dressed(self, sent: Event, *, is_page: bool) -> Event:
        """These changes hold for one hop, and the page cannot see them."""
        url = sent["url"]
        own = {name.title(): value for name, value in sent["headers"].items()}
        # Chromium keeps its own, but would carry one named here along any redirect.
        own.pop("Referer", None)
        given = self._credentials.headers(url)
        # A script knows best what its own request accepts and holds.
        headers = own | given | _UNCACHED if is_page else given | own
        listed = [{"name": name, "value": value} for name, value in headers.items()]
        filled = self._credentials.fill_url(url)
        return {"headers": listed, **({"url": filled} if filled != url else {})}

    async def _answered(self, event: Event) -> None:
        status, headers = event["responseStatusCode"], Headers()
        for header in event.get("responseHeaders", ()):
            headers.appendlist(header["name"], header["value"])
        if 300 <= status < 400 and "Location" in headers:
            return
        # Whether the bytes changed says nothing of what the scripts will make of them.
        for name in ("ETag", "Last-Modified"):
            headers.pop(name, None)
        kind = (headers.get("Content-Type") or b"html").lower()
        saved = (headers.get("Content-Disposition") or b"").lower().startswith(b"attachment")
        challenge = self._settings.CLOUDFLARE_ENABLED and status in (403, 503)
        response = Response(self.router.resolve(self.requested) or "", status, headers)
        if b"html" in kind and not saved and (status in (200, 201, 202, 203) or challenge):
            self.document = response
        elif self.interacting and status == 204:
            # The browser stays on the page that it shows.
            return
        elif not self.interacting:
            media = kind.decode("latin-1")
            if self.lease and status < 300 and not self.router.wants(self.lease.task, media):
                raise not_a_page(media)
            # Chromium would wrap JSON or XML in a page of its own, and an error needs no scripts.
            self.end(response.replace(body=await self._body(event["requestId"])))
        else:
            raise FetchError(f"a click leads to no page ({describe(status)})")

    async def _body(self, paused: str) -> bytes:
        taken = await self._cdp.send("Fetch.takeResponseBodyAsStream", {"requestId": paused})
        body = bytearray()
        while len(body) <= self._settings.DOWNLOAD_MAXSIZE:
            piece = await self._cdp.send("IO.read", {"handle": taken["stream"], "size": 2**20})
            data = piece["data"]
            body += b64decode(data) if piece.get("base64Encoded") else data.encode()
            if piece["eof"] and len(body) <= self._settings.DOWNLOAD_MAXSIZE:
                return bytes(body)
        raise too_large(self._settings.DOWNLOAD_MAXSIZE)
