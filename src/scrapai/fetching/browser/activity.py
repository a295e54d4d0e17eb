"""The requests that a page has under way, and those for its data that failed."""

import re
import time
from collections.abc import Callable
from typing import Any

from playwright.async_api import Request, Response

from scrapai.fetching.errors import describe
from scrapai.routing.router import Router

_DATA = ("document", "fetch", "script", "xhr")
_PASSING = re.compile("CONNECTION|EMPTY_RESPONSE|TIMED_OUT|INCOMPLETE|LENGTH_MISMATCH")


class Activity:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._open: dict[Request, float] = {}
        self._workers: set[str] = set()
        self.changed_at = time.monotonic()
        self.fault: str | None = None
        """How a script's request to the site last failed, in a way that might not recur."""

    def handlers(self) -> dict[str, Callable[[Any], None]]:
        """By the name of the page's event."""
        return {
            "request": self._started,
            "response": self._answered,
            "requestfinished": self._ended,
            "requestfailed": self._failed,
        }

    def open_since(self, moment: float, *, own: bool = False) -> bool:
        """Whether one begun after `moment` is unfinished; with `own`, one for the site's data."""
        recent = (request for request, at in self._open.items() if at >= moment)
        return any(r.url not in self._workers and (not own or self._own(r)) for r in recent)

    def note_worker(self, sent: dict[str, Any]) -> None:
        """Takes `Network.requestWillBeSent`. The end of a shared worker's script is never told."""
        if sent.get("type") == "Script" and not sent["loaderId"]:
            self._workers.add(sent["request"]["url"])

    def _own(self, request: Request) -> bool:
        url = self._router.resolve(request.url)
        return url is not None and self._router.on_site(url)

    def _started(self, request: Request) -> None:
        if request.resource_type in _DATA:
            self._open[request] = self.changed_at = time.monotonic()

    def _ended(self, request: Request) -> None:
        if self._open.pop(request, None):
            self.changed_at = time.monotonic()

    def _answered(self, response: Response) -> None:
        if response.status >= 500 or response.status == 429:
            self._note(response.request, describe(response.status))
        elif "event-stream" in response.headers.get("content-type", ""):
            self._ended(response.request)

    def _failed(self, request: Request) -> None:
        if _PASSING.search(request.failure or ""):
            self._note(request, request.failure or "")
        self._ended(request)

    def _note(self, request: Request, fault: str) -> None:
        is_page = request.resource_type == "document" and not request.frame.parent_frame
        if request in self._open and not is_page and self._own(request):
            self.fault = f"a request that the page made failed ({fault})"
