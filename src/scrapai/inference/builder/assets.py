"""The styles, images and fonts of the pages that are shown, fetched through the address guard."""

import re
import threading
from typing import NamedTuple

from scrapai.addresses import AddressGuard
from scrapai.crawling.fetch import FetchSession
from scrapai.errors import NotFoundError, ScrapaiError
from scrapai.extraction.page import Page
from scrapai.inference.builder.snapshot import relink_css
from scrapai.urls import resolve

MAX_ASSETS = 10_000
MAX_BYTES = 10 * 2**20
_NOTHING = "data:,"
_SHOWN = re.compile(r"(?:image|font)/[\w.+-]+|application/(?:x-)?font-[\w.+-]+")


class Asset(NamedTuple):
    body: bytes
    media_type: str


class Assets:
    """Only what a page or its styles name can be fetched, and without the page's cookies."""

    def __init__(self, guard: AddressGuard) -> None:
        self._session = FetchSession(guard)
        self._numbers: dict[str, int] = {}
        self._urls: list[str] = []
        self._lock = threading.Lock()
        self._fetching, self._is_closed = 0, False

    def relink(self, reference: str, base: str | None) -> str:
        """A relative URL, which is right for pages and assets that are served side by side."""
        reference = reference.strip()
        if reference[:11].lower() == "data:image/":
            return reference
        if not reference or (url := resolve(reference, base)) is None:
            return _NOTHING
        with self._lock:
            if url not in self._numbers and len(self._urls) < MAX_ASSETS:
                self._numbers[url] = len(self._urls)
                self._urls.append(url)
        return f"asset-{self._numbers[url]}" if url in self._numbers else _NOTHING

    def get(self, number: int) -> Asset:
        if not 0 <= number < len(self._urls):
            raise NotFoundError(f"There is no asset {number}.")
        page = self._fetch(self._urls[number])
        body = page.body if isinstance(page.body, bytes) else page.body.encode()
        if len(body) > MAX_BYTES:
            raise ScrapaiError(f"The asset is larger than {MAX_BYTES >> 20} MB, the limit.")
        media_type = page.content_type.partition(";")[0].strip().lower()
        if media_type == "text/css":
            css = relink_css(page.text, page.url, self.relink)
            return Asset(css.encode(), "text/css; charset=utf-8")
        # Browsers know images and fonts by their first bytes, and will not display anything else.
        is_shown = media_type.isascii() and _SHOWN.fullmatch(media_type)
        return Asset(body, media_type if is_shown else "application/octet-stream")

    def close(self) -> None:
        """The last fetch that is under way closes the session, so that none is cut off."""
        with self._lock:
            self._is_closed = True
            is_idle = not self._fetching
        if is_idle:
            self._session.close()

    def _fetch(self, url: str) -> Page:
        with self._lock:
            if self._is_closed:
                raise NotFoundError("The page has been closed.")
            self._fetching += 1
        try:
            return self._session.fetch([url])[0]
        finally:
            with self._lock:
                self._fetching -= 1
            if self._is_closed:
                self.close()
