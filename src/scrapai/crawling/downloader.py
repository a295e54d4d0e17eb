"""Scrapy's downloader without its per-host queues, since the scheduler has done the pacing."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from scrapy import Request, Spider
from scrapy.core.downloader import Downloader
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.internet.defer import Deferred


class DirectDownloader(Downloader):
    """A request goes through the middlewares to the handler in one task."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._under_way: set[asyncio.Task[Response | Request]] = set()

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        task = asyncio.create_task(self.download(request))
        self._under_way.add(task)
        task.add_done_callback(self._under_way.discard)
        return Deferred.fromFuture(task)

    def download(self, request: Request) -> Coroutine[Any, Any, Response | Request]:
        return self.middleware.download_async(self.handlers.download_request_async, request)

    def needs_backout(self) -> bool:
        return False

    async def stop(self) -> int:
        """Drop what is in flight. Its leases go back to the frontier."""
        dropped = [task for task in self._under_way if task.cancel()]
        await asyncio.gather(*dropped, return_exceptions=True)
        return len(dropped)


class PlainDownloader(DirectDownloader):
    """For our own middlewares alone. They never wait, and have no `process_exception`."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._before, self._after = (
            [*filter(None, self.middleware.methods[name])]
            for name in ("process_request", "process_response")
        )
        self.has_met_cookies = False

    async def download(self, request: Request) -> Response | Request:
        result: Response | Request
        for process in self._before:
            if (result := process(request)) is not None:
                break
        else:
            # Scrapy would parse the whole URL to learn this.
            request.meta["download_handler"] = request.url.partition(":")[0]
            result = await self.handlers.download_request_async(request)
            self.has_met_cookies |= b"Set-Cookie" in result.headers
        for process in self._after:
            if isinstance(result, Response):
                result = process(request, result)
        return result
