"""Scrapy's scraper, for callbacks that yield nothing and never wait."""

from typing import Any

from scrapy import Request
from scrapy.core.scraper import Scraper
from scrapy.http import Response
from twisted.python.failure import Failure


class DirectScraper(Scraper):
    """Calls the callback at once. Scrapy's own starts three tasks for each response."""

    def enqueue_scrape(self, result: Response | Failure, request: Request) -> Any:
        if not isinstance(result, Response):
            return super().enqueue_scrape(result, request)
        assert request.callback
        return request.callback(result)
