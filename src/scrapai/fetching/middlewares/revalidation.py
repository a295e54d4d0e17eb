"""Asking only for what has changed since the stored copy."""

from scrapy import Request
from scrapy.http import Response

from scrapai.records import Lease

_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class Revalidation:
    def process_request(self, request: Request) -> Response | None:
        lease: Lease | None = request.meta.get("lease")
        if lease and lease.offline:
            return Response(request.url, status=304)
        if lease and (stored := lease.stored):
            # A redirect copies the headers, and they describe only the URL that it ends at.
            applies = request.url == stored.url and request.method == "GET"
            for name, condition in _VALIDATORS.items():
                if applies and stored.headers.get(name, "\0").isprintable():
                    request.headers[condition] = stored.headers[name]
                else:
                    request.headers.pop(condition, None)
        return None
