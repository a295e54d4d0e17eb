"""What our Scrapy components share."""

from typing import TYPE_CHECKING, cast

from scrapy.crawler import Crawler

if TYPE_CHECKING:
    from scrapai.crawling.spider import DatabaseSpider


def spider_of(crawler: Crawler) -> "DatabaseSpider":
    return cast("DatabaseSpider", crawler.spider)
