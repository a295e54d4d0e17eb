"""The Referer header, by the default policy of browsers: strict-origin-when-cross-origin."""

from scrapy import Request

from scrapai.records import Lease
from scrapai.urls import origin_of

_LONGEST = 4096


def referer_for(source: str, target: str) -> str:
    """Another origin learns only the origin, and nothing goes from HTTPS to HTTP."""
    origin = origin_of(source)
    if origin == origin_of(target) and len(source) <= _LONGEST:
        return f"{origin}/{source.partition('#')[0].split('/', 3)[3]}"
    return "" if source.startswith("https:") and target.startswith("http:") else f"{origin}/"


class Referer:
    def process_request(self, request: Request) -> None:
        lease: Lease | None = request.meta.get("lease")
        # A redirect can narrow what is told, but a later one cannot widen it again.
        if lease and (source := request.meta.get("referer", lease.task.referer)):
            request.meta["referer"] = referer = referer_for(source, request.url)
            if referer:
                request.headers[b"Referer"] = referer
