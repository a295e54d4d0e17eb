"""What the parts of a session ask of a response."""

from collections.abc import Awaitable, Callable

from scrapy import Request
from scrapy.http import Response

from scrapai.extraction.page import Page

Fetch = Callable[[Request], Awaitable[Response]]


def page_of(response: Response, encoding: str | None = None) -> Page:
    kind = (response.headers.get("Content-Type") or b"").decode("latin-1")
    return Page(response.body, response.url, content_type=kind, encoding=encoding)
