"""Staying logged in. No page is passed on until it is known to have been seen logged in."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial

from scrapy import Request
from scrapy.http import Response

from scrapai.config.browser import Browser
from scrapai.config.login import Login
from scrapai.config.start_urls import first_url, url_of
from scrapai.errors import ScrapaiError
from scrapai.fetching.errors import FetchError, HaltError, backoff, describe, is_transient
from scrapai.fetching.forms import asks_for_login, find_form, submission
from scrapai.fetching.proxies import ProxyPool
from scrapai.fetching.responses import Fetch, page_of
from scrapai.fetching.session_tokens import SessionTokens
from scrapai.markup.selectors import compile_css
from scrapai.records import Lease
from scrapai.routing.router import Router
from scrapai.urls import host_of, resolve

log = logging.getLogger(__name__)
_TRIES = 3


class LoginSession:
    def __init__(
        self,
        login: Login,
        router: Router,
        page: Fetch,
        plain: Fetch,
        render: Callable[[Request, Browser], Awaitable[Response]],
        proxies: ProxyPool,
        tokens: SessionTokens,
    ) -> None:
        """`page` fetches what the crawl wants; `plain` and `render` what logging in takes."""
        self._login, self._router, self._page, self._plain = login, router, page, plain
        self._render, self._proxies, self._tokens = render, proxies, tokens
        self._settings = router.config.settings
        self._turn = asyncio.Lock()
        self._under_way: set[asyncio.Future[None]] = set()
        self._session = 0
        self._alive = False
        self._checked_at = 0.0
        self._check: Callable[[], Awaitable[Response]]
        """Fetches a page that shows `success` while the session is alive."""
        self._failure: HaltError | None = None

    async def fetch(self, request: Request) -> Response:
        lease: Lease = request.meta["lease"]
        task = lease.task
        for _ in range(_TRIES):
            session, moves = await self._logged_in(), self._proxies.moves
            try:
                response = await self._fetch_tracked(request)
            except FetchError:
                # What a browser waits for may be missing because the session is.
                if not self._router.browser(task, request.url) or await self._is_still_alive(
                    session
                ):
                    raise
                continue
            if self._shows_success(response) or is_transient(response.status):
                return response
            # A file has been written by now, and cannot be taken again.
            if "sink" in request.meta and (response.status < 300 or response.status == 304):
                return response
            # If the check had to leave a blocked proxy, this response came through that one.
            if await self._is_still_alive(session) and moves == self._proxies.moves:
                if asks_for_login(page_of(response), self._login):
                    itself = task.kind == "link" and lease.url == task.url
                    reason = "asks for a login, though the session is alive"
                    raise FetchError(reason, "skipped" if itself else "failed")
                return response
        raise FetchError("the session ends as soon as it begins")

    async def _fetch_tracked(self, request: Request) -> Response:
        self._under_way.add(done := asyncio.Future[None]())
        try:
            return await self._page(request)
        finally:
            self._under_way.remove(done)
            done.set_result(None)

    async def _logged_in(self) -> int:
        async with self._turn:
            if self._failure:
                raise self._failure
            if not self._alive:
                # A late reply to the old session could overwrite the new one's cookie.
                if self._under_way:
                    await asyncio.wait(self._under_way)
                try:
                    self._tokens.logging_in = True
                    await self._log_in_with_retries()
                except ScrapaiError as error:
                    self._failure = HaltError(f"Cannot log in at {self._login.url}: {error}")
                    raise self._failure from None
                finally:
                    self._tokens.logging_in = False
                self._session, self._alive = self._session + 1, True
                log.info("Logged in at %s", self._login.url)
            return self._session

    async def _is_still_alive(self, session: int) -> bool:
        """Whether a session is alive still. One check speaks for all replies that came before."""
        asked = time.monotonic()
        async with self._turn:
            if self._alive and session == self._session and self._checked_at <= asked:
                started = time.monotonic()
                self._alive = self._shows_success(await self._check())
                self._checked_at = started
            return self._alive and session == self._session

    async def _log_in_with_retries(self) -> None:
        """Only a fault of the network is tried again: wrong passwords get accounts locked."""
        for attempt in range(self._settings.RETRY_TIMES + 1):
            try:
                return await self._log_in()
            except FetchError as error:
                if error.verdict != "retry" or attempt == self._settings.RETRY_TIMES:
                    raise
            await asyncio.sleep(backoff(attempt))
        return None

    async def _log_in(self) -> None:
        login = self._login
        reply = await self._get(first_url(login.url))
        page, marked = page_of(reply), self._shows_success(reply)
        if marked and asks_for_login(page, login):
            raise ScrapaiError(f"'success' ({login.success}) is found before logging in too")
        if login.steps and not marked:
            reply = await self._take_steps()
        elif not marked:
            if (form := find_form(page, login)) is None:
                fields = ", ".join(login.fields)
                raise ScrapaiError(f"no form there has {fields} ({describe(reply.status)})")
            reply = await self._follow(submission(page, form, login))

        start = url_of(self._router.config.start_urls[0])
        places = [login.check_url] if login.check_url else [reply.url, start]
        # A site that logs in by script may also show `success` only once its scripts have run.
        for get in (self._get, self._get_rendered) if login.steps else (self._get,):
            for url in dict.fromkeys(map(first_url, places)):
                if self._shows_success(await get(url)):
                    self._check = partial(get, url)
                    return
        if self._shows_success(reply):
            raise ScrapaiError(
                f"'success' ({login.success}) is found only in the reply to the form; "
                "name a page that always shows it in 'check_url'"
            )
        raise ScrapaiError(
            f"'success' ({login.success}) is not found after sending the form "
            f"({describe(reply.status)}); check the credentials"
        )

    async def _take_steps(self) -> Response:
        login, meta = self._login, {"verbatim_url": True, "logging_in": True}
        options = Browser.model_construct(steps=login.steps, wait_for=login.success)
        try:
            return await self._render(Request(first_url(login.url), meta=meta), options)
        except FetchError as error:
            advice = "; check the credentials" if f"'{login.success}'" in str(error) else ""
            # The password may have been sent, so this must not be tried again.
            raise ScrapaiError(f"{error}{advice}") from None

    async def _get_rendered(self, url: str) -> Response:
        return await self._render(Request(url, meta={"verbatim_url": True}), Browser())

    async def _get(self, url: str) -> Response:
        return await self._follow(Request(url, meta={"verbatim_url": True}))

    async def _follow(self, request: Request) -> Response:
        for _ in range(self._settings.REDIRECT_MAX_TIMES + 1):
            if not self._router.on_site(request.url):
                raise FetchError(
                    f"leads to {host_of(request.url)}, outside allowed_domains", "failed"
                )
            await asyncio.sleep(self._settings.DOWNLOAD_DELAY)
            reply = await self._plain(request)
            if "cf-mitigated" in reply.headers:
                raise FetchError(
                    "a challenge page is in the way; see CLOUDFLARE_ENABLED", "blocked"
                )
            if is_transient(reply.status):
                raise FetchError(describe(reply.status))
            location = (reply.headers.get("Location") or b"").decode(errors="replace")
            if not (300 <= reply.status < 400 and location):
                return reply
            if not (url := resolve(location, request.url)):
                raise FetchError("redirects to an invalid URL", "failed")
            keeps = reply.status in (307, 308)
            request = (
                request.replace(url=url) if keeps else Request(url, meta={"verbatim_url": True})
            )
        raise FetchError(f"more than {self._settings.REDIRECT_MAX_TIMES} redirects", "failed")

    def _shows_success(self, response: Response) -> bool:
        page = page_of(response)
        return page.kind == "html" and compile_css(self._login.success).first(page.html) is not None
