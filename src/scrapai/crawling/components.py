"""What our Scrapy components share."""

from typing import TYPE_CHECKING, Self, cast

from scrapy.crawler import Crawler

if TYPE_CHECKING:
    from scrapai.crawling.spider import DatabaseSpider


def spider_of(crawler: Crawler) -> "DatabaseSpider":
    return cast("DatabaseSpider", crawler.spider)


class Component:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.spider = crawler, spider_of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
