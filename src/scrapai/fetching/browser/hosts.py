"""The hosts that pages have asked for. The gateway connects the browser to no others.

Chromium also makes requests of its own, such as a check for a captive portal after a certificate
error, and no list of switches turns them all off.
"""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit

_SECONDS_TO_HEAR = 10


class PageHosts:
    def __init__(self) -> None:
        self._hosts: set[str | None] = set()
        self._news = asyncio.Event()

    def add(self, url: str) -> None:
        with suppress(ValueError):
            if (host := urlsplit(url).hostname) not in self._hosts:
                self._hosts.add(host)
                self._news.set()
                self._news = asyncio.Event()

    async def includes(self, host: str) -> bool:
        """Waits a while, since a connection can arrive before the report of its request does."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_HEAR):
                while host not in self._hosts:
                    await self._news.wait()
        return host in self._hosts
