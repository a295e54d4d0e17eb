"""The one private part of Scrapy that we use."""

import asyncio

from scrapy import Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler


class Counting(BaseScheduler):
    asked = 0

    def has_pending_requests(self):
        return True

    def enqueue_request(self, request):
        return True

    def next_request(self):
        self.asked += 1


def test_scheduling_the_slots_next_call_makes_an_idle_engine_ask_again():
    async def asks():
        settings = {"TWISTED_REACTOR_ENABLED": False, "SCHEDULER": Counting, "EXTENSIONS_BASE": {}}
        crawler = Crawler(Spider, settings)
        crawl = asyncio.create_task(crawler.crawl_async(name="idle"))
        await asyncio.sleep(0.3)
        scheduler = crawler.engine.scheduler
        before = scheduler.asked
        crawler.engine._slot.nextcall.schedule()
        await asyncio.sleep(0.05)
        await crawler.engine.stop_async(mode="fast")
        await crawl
        return scheduler.asked - before

    assert asyncio.run(asks()) >= 1
