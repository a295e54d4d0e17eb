"""What download handlers and middlewares know of the crawl that they serve."""

from typing import Any, Protocol

from scrapy.crawler import Crawler

from scrapai.addresses import AddressGuard
from scrapai.config.spider import SpiderConfig
from scrapai.routing.router import Router


class FetchContext(Protocol):
    config: SpiderConfig
    guard: AddressGuard
    router: Router
    session: Any
    """Shared by the handlers of both schemes, once one of them has opened it."""

    def fail(self, error: Exception) -> None:
        """Stop the crawl, and report this error."""


def context_of(crawler: Crawler) -> FetchContext:
    context: FetchContext = crawler.spider  # type: ignore[assignment]
    return context
