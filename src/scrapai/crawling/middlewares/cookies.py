"""Scrapy's cookies, loaded only once there is a cookie: they are slow to import and to run."""

from functools import cached_property
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.http import Response

from scrapai.crawling.components import Component

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares.cookies import CookiesMiddleware


class Cookies(Component):
    _in_use = False

    @cached_property
    def _jar(self) -> "CookiesMiddleware":
        from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

        self._in_use = True
        return CookiesMiddleware.from_crawler(self.crawler)

    def process_request(self, request: Request) -> None:
        if self._in_use or request.cookies:
            self._jar.process_request(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers:
            self._jar.process_response(request, response)
        return response
