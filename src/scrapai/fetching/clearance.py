"""Passing a JavaScript check once in the browser, for the plain requests that follow."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field

from scrapy import Request
from scrapy.http import Response

from scrapai.fetching.responses import Fetch, page_of
from scrapai.routing.blocks import block_reason
from scrapai.urls import host_of

_PAUSE_AFTER_FAILURE = 300.0
_LARGEST_CHALLENGE = 2**18


def is_challenge(response: Response) -> bool:
    if "cf-mitigated" in response.headers:
        return True
    possible = response.status in (200, 403, 503) and len(response.body) < _LARGEST_CHALLENGE
    return possible and block_reason(page_of(response)) is not None


@dataclass(slots=True)
class _Host:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    passes: int = 0
    failures: int = 0
    paused_until: float = 0.0


class Clearance:
    def __init__(self, send: Fetch, visit: Fetch) -> None:
        """`visit` opens a page in the browser, whose cookies and user agent `send` shares."""
        self._send, self._visit = send, visit
        self._hosts: defaultdict[str, _Host] = defaultdict(_Host)

    async def fetch(self, request: Request) -> Response:
        """A challenge that cannot be passed is returned, and so reported as blocked."""
        host = self._hosts[host_of(request.url)]
        while True:
            async with host.turn:
                passes = host.passes
            response = await self._send(request)
            if not is_challenge(response):
                return response
            async with host.turn:
                if host.passes != passes:
                    continue
                if time.monotonic() < host.paused_until:
                    return response
                seen = await self._visit(Request(request.url, meta={"verbatim_url": True}))
                if not is_challenge(seen):
                    response = await self._send(request)
                if not is_challenge(response):
                    host.passes, host.failures = host.passes + 1, 0
                    return response
                # One page that is blocked for good must not put off renewal for the others.
                host.failures += 1
                if host.failures > 1:
                    host.paused_until = time.monotonic() + _PAUSE_AFTER_FAILURE
                return response
