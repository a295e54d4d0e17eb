"""Scrapy's way into the session."""

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response

from scrapai.fetching.context import context_of
from scrapai.fetching.session import Session


class SessionHandler(BaseDownloadHandler):
    """Scrapy makes one for each scheme, and they share the spider's session."""

    lazy = False

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        spider = context_of(crawler)
        try:
            self._session = spider.session = spider.session or Session(crawler)
        except Exception as error:
            # Scrapy would log this, and fail every page.
            spider.fail(error)
            raise

    async def download_request(self, request: Request) -> Response:
        return await self._session.download(request)

    async def close(self) -> None:
        await self._session.close()
