"""Sending back the cookies that a site sets, for a spider that needs no session."""

from scrapy import Request
from scrapy.http import Response

from scrapai.fetching.cookies import Jar


class Cookies:
    _jar: Jar | None = None

    def process_request(self, request: Request) -> None:
        if self._jar:
            self._jar.attach(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers:
            self._jar = self._jar or Jar()
            self._jar.receive(request, response)
        return response
