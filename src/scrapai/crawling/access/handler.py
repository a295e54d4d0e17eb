"""Scrapy's way into the session."""

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response

from scrapai.crawling.access.session import Session
from scrapai.crawling.components import spider_of


class SessionHandler(BaseDownloadHandler):
    """Scrapy makes one for each scheme, and they share the spider's session."""

    # scrapy-playwright must be there to hear that the engine has started.
    lazy = False

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        spider = spider_of(crawler)
        try:
            self._session = spider.session = spider.session or Session(crawler)
        except Exception as error:
            # Scrapy would log this, and fail every page.
            spider.work.fail(error)
            raise

    async def download_request(self, request: Request) -> Response:
        return await self._session.download(request)

    async def close(self) -> None:
        await self._session.close()
