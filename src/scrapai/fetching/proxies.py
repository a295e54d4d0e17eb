"""Choosing among a spider's proxies, and backing off from those that fail or are blocked."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from scrapy import Request
from scrapy.http import Response

from scrapai.config.spider import SpiderConfig
from scrapai.fetching.clearance import is_challenge
from scrapai.fetching.errors import (
    FetchError,
    NoResponseError,
    ProxyDownError,
    describe,
    retry_after,
)
from scrapai.urls import host_of

log = logging.getLogger(__name__)
Send = Callable[[Request, int], Awaitable[Response]]
_FIRST_BACKOFF, _LONGEST_BACKOFF = 30.0, 600.0
_MOST_SUSPECTS = 3
_EVERY_HOST = ""


@dataclass(frozen=True, slots=True)
class _Backoff:
    until: float = 0.0
    seconds: float = 0.0


class ProxyPool:
    """Proxies are known by their position in PROXY, since a URL may be a secret."""

    def __init__(self, count: int, config: SpiderConfig) -> None:
        self._count, self._settings, self._has_login = count, config.settings, bool(config.login)
        # A site may tie a session or a clearance to the address that earned it.
        self._sticky = self._has_login or self._settings.CLOUDFLARE_ENABLED
        self._backoffs: dict[tuple[int, str], _Backoff] = {}
        self._next = 0
        self.moves = 0
        """How often a session has had to move to another proxy."""

    async def fetch(self, send: Send, request: Request) -> Response:
        """A request that one proxy fails is sent through another, which shows who is at fault."""
        if self._count < 2:
            return await send(request, 0)
        host = host_of(request.url)
        # Sending a password again could lock the account.
        repeatable = "logging_in" not in request.meta
        tried: set[int] = set()
        suspects: dict[int, str] = {}
        proxy = self._choose(host, tried)
        if proxy is None:
            proxy = min(range(self._count), key=lambda one: self._free_at(one, host))
        while True:
            tried.add(proxy)
            result: Response | FetchError
            try:
                result = await send(request, proxy)
            except ProxyDownError as error:
                result = error
                self._back_off(proxy, _EVERY_HOST, str(error))
            except NoResponseError as error:
                if "sink" in request.meta:
                    # Part of the file may have been written.
                    raise
                result, suspects[proxy] = error, str(error)
            else:
                if not self._is_refusal(request, result):
                    self._succeeded(proxy, host, suspects)
                    return result
                suspects[proxy] = describe(result.status)
                if result.status == 429:
                    asked = retry_after(result.headers.get("Retry-After"))
                    self._back_off(proxy, host, suspects[proxy], asked or 0)
            may_go_on = len(suspects) < (_MOST_SUSPECTS if repeatable else 1)
            if not may_go_on or (proxy := self._choose(host, tried)) is None:
                if isinstance(result, FetchError):
                    raise result
                return result
            await asyncio.sleep(self._settings.DOWNLOAD_DELAY if suspects else 0)

    def _is_refusal(self, request: Request, response: Response) -> bool:
        """Whether another proxy might get a better answer."""
        status = response.status
        if status == 429:
            return True
        challenge = is_challenge(response)
        if challenge and (self._settings.CLOUDFLARE_ENABLED or status != 403):
            return not self._settings.CLOUDFLARE_ENABLED
        if self._has_login and "lease" in request.meta:
            # The login's own check follows, and that request shows whether the proxy is at fault.
            return False
        # These are also how a proxy says that it cannot reach the site.
        unreachable = status in (502, 503, 504) and "Retry-After" not in response.headers
        return status == 403 or unreachable

    def _choose(self, host: str, tried: set[int]) -> int | None:
        now = time.time()
        for step in range(self._count):
            proxy = (self._next + step) % self._count
            if proxy not in tried and self._free_at(proxy, host) <= now:
                if not (self._sticky or tried):
                    self._next = proxy + 1
                return proxy
        return None

    def _succeeded(self, proxy: int, host: str, suspects: dict[int, str]) -> None:
        for suspect, reason in suspects.items():
            self._back_off(suspect, host, reason)
        now = time.time()
        if self._free_at(proxy, host) <= now:
            for scope in (host, _EVERY_HOST):
                self._backoffs.pop((proxy, scope), None)
        if self._sticky and proxy != self._next and self._free_at(self._next, host) > now:
            self._next, self.moves = proxy, self.moves + 1

    def _free_at(self, proxy: int, host: str) -> float:
        scopes = (host, _EVERY_HOST)
        return max(self._backoffs.get((proxy, scope), _Backoff()).until for scope in scopes)

    def _back_off(self, proxy: int, host: str, reason: str, until: float = 0.0) -> None:
        last, now = self._backoffs.get((proxy, host), _Backoff()), time.time()
        # Requests that were under way together count as one failure.
        if last.until <= now:
            seconds = min(max(2 * last.seconds, _FIRST_BACKOFF), _LONGEST_BACKOFF)
            until = max(now + seconds, until)
            self._backoffs[proxy, host] = _Backoff(until, seconds)
            log.warning(
                "Proxy %d of %d is not used%s for %.0f s: %s",
                *(proxy + 1, self._count, host and f" for {host}", until - now, reason),
            )
