"""Cookies, loaded only once there is one: they are slow to import and to run."""

from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.http import Response

if TYPE_CHECKING:
    from scrapai.fetching.cookies import Jar


class Cookies:
    _jar: "Jar | None" = None

    def process_request(self, request: Request) -> None:
        if self._jar:
            self._jar.attach(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers:
            from scrapai.fetching.cookies import Jar

            self._jar = self._jar or Jar()
            self._jar.receive(request, response)
        return response
