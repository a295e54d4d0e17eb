"""Recording the requests that a page's scripts make for JSON."""

import asyncio
import re
from contextlib import suppress

from playwright.async_api import Error, Page, Request

from scrapai.extraction.page import Page as Document
from scrapai.fetching.json_requests import JsonRequest

_MOST_REQUESTS = 500
_SECONDS_TO_FINISH = 5
_SET_BY_BROWSER = re.compile(
    "sec-.*|proxy-.*|accept-(?:encoding|language)|cache-control|connection|content-length|cookie"
    "|host|origin|pragma|priority|referer|user-agent"
)


class Recorder:
    def __init__(self, page: Page, most_bytes: int) -> None:
        """`most_bytes` limits all the recorded responses together."""
        self._room = most_bytes
        self._reads: dict[Request, asyncio.Task[JsonRequest | None] | None] = {}
        page.on("request", self._started)
        page.on("requestfinished", self._finished)

    async def requests(self) -> list[JsonRequest]:
        """Gives the requests that were answered with JSON, in the order that they were sent."""
        reads = [read for read in self._reads.values() if read]
        if reads:
            await asyncio.wait(reads, timeout=_SECONDS_TO_FINISH)
        return [found for read in reads if read.done() and (found := read.result())]

    def _started(self, request: Request) -> None:
        wanted = request.resource_type in ("fetch", "xhr") and request.url.startswith("http")
        if wanted and len(self._reads) < _MOST_REQUESTS:
            self._reads[request] = None

    def _finished(self, request: Request) -> None:
        if request in self._reads:
            self._reads[request] = asyncio.create_task(self._read(request))

    async def _read(self, request: Request) -> JsonRequest | None:
        # A redirect has no body, and neither has a request of a page that has been left.
        with suppress(Error):
            if not (response := await request.response()):
                return None
            body = await response.body()
            # Many APIs name another content type, so the body decides.
            document = Document(body)
            if len(body) <= self._room and document.kind == "json":
                self._room -= len(body)
                headers = {
                    name: value
                    for name, value in request.headers.items()
                    if not _SET_BY_BROWSER.fullmatch(name) and (name, value) != ("accept", "*/*")
                }
                sent = (request.post_data_buffer or b"").decode(errors="replace")
                return JsonRequest(
                    request.method, request.url, headers, sent, response.status, body
                )
        return None
