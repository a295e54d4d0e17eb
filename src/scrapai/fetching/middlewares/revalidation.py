"""Asking only for what has changed since the stored copy."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from scrapai.config.spider import SpiderConfig
from scrapai.fetching.context import context_of
from scrapai.records import Lease, digest
from scrapai.secrets import names_in

_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_SHAPE_REQUESTS = ("DEFAULT_REQUEST_HEADERS", "COOKIES", "USER_AGENT", "IMPERSONATE")


class Revalidation:
    """A 304 speaks only for a request like the one that the stored copy answered (see `Vary`)."""

    def __init__(self, config: SpiderConfig) -> None:
        settings = config.settings
        given = {name: value for name, value in settings.dump().items() if name in _SHAPE_REQUESTS}
        if config.login:
            given["login"] = config.login.dump()
        self._variant = digest(given).hex() if given else ""
        # The values of these headers can change while the config stays the same.
        headers = settings.DEFAULT_REQUEST_HEADERS.items()
        self._unknown = {b"*", *(name.lower().encode() for name, text in headers if names_in(text))}
        if config.login or any(map(names_in, settings.COOKIES.values())):
            self._unknown.add(b"cookie")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(context_of(crawler).config)

    def process_request(self, request: Request) -> Response | None:
        lease: Lease | None = request.meta.get("lease")
        if lease and lease.offline:
            return Response(request.url, status=304)
        request.meta["variant"] = self._variant
        if lease and (stored := lease.stored):
            # A redirect copies the headers, and they describe only the URL that it ends at.
            applies = request.url == stored.url and request.method == "GET"
            applies &= stored.headers.get("variant", "") == self._variant
            for name, condition in _VALIDATORS.items():
                if applies and name in stored.headers and stored.headers[name].isprintable():
                    request.headers[condition] = stored.headers[name]
                else:
                    request.headers.pop(condition, None)
        return None

    def process_response(self, request: Request, response: Response) -> Response:
        """Removes the validators that could not be trusted next time, so that none is stored."""
        if varies := response.headers.getlist(b"Vary"):
            names = {name.strip() for name in b",".join(varies).lower().split(b",")}
            unknown = not names.isdisjoint(self._unknown)
            if unknown:
                response.headers.pop(b"ETag", None)
            # The site's own cookies may differ next time. A date cannot tell variants apart.
            if unknown or (b"cookie" in names and b"Cookie" in request.headers):
                response.headers.pop(b"Last-Modified", None)
        return response
