"""Scrapy's redirects, kept within the spider's domains and limits."""

from typing import Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from scrapai.fetching.context import context_of
from scrapai.fetching.errors import FetchError
from scrapai.records import Lease
from scrapai.routing.router import Router
from scrapai.urls import host_of


def destination(router: Router, location: str, lease: Lease | None) -> str:
    """Where a redirect leads, if the lease may go there."""
    url = router.resolve(location)
    if url is None or len(url) > router.config.settings.URLLENGTH_LIMIT:
        raise FetchError("redirects to an invalid or overlong URL", "failed")
    # robots.txt, sitemaps and files may live anywhere, such as on a CDN.
    kind = lease.task.kind if lease else "robots"
    if kind not in ("robots", "sitemap", "file") and not router.on_site(url):
        reason = f"redirects to {host_of(url)}, outside allowed_domains"
        raise FetchError(reason, "skipped" if kind == "link" else "failed")
    if lease and (name := router.redirect_action(lease.task, url)):
        raise FetchError(f"redirects to a link that acts ({name})", "skipped")
    return url


class Redirects(RedirectMiddleware):
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Without the hook by which Scrapy warns that its Referer middleware is off."""
        middleware = cls(crawler.settings)
        middleware.crawler = crawler
        return middleware

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        if not 300 <= response.status < 400:
            return response
        lease: Lease | None = request.meta.get("lease")
        try:
            result: Request | Response = super().process_response(request, response)
        except IgnoreRequest:
            if lease is None:
                # RFC 9309 counts a robots.txt behind endless redirects as not there.
                return response
            raise FetchError(f"more than {self.max_redirect_times} redirects", "failed") from None
        except ValueError:
            raise FetchError("redirects to an invalid URL", "failed") from None
        if isinstance(result, Response):
            return result
        return result.replace(url=destination(context_of(self.crawler).router, result.url, lease))

    def handle_referer(self, request: Request, response: Response) -> None:
        """The Referer middleware sets it anew for the next URL."""
        request.headers.pop(b"Referer", None)
