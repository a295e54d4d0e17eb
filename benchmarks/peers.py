"""Each workload's job, written by hand for the other crawlers.

    peers.py JOB URLS.json OUT.jsonl

Every peer gets 32 connections, no delay, robots.txt on, quiet logs, uvloop and a queue in
memory, and only appends its items to a file. Two do other work than ours: crawlberg has no
selectors, so it gives each page as Markdown, and silkworm is run without robots.txt.
"""

import json
import logging
import os
import re
import sys
from pathlib import Path

import uvloop
from dateutil.parser import parse as parse_date

PRODUCT, LISTING = r"/product/\d+$", r"/(category|help)/"


def product(page, url):
    css = page.css
    return {
        "url": url,
        "sku": css("article::attr(data-sku)").get(),
        "name": css("h1.product-name::text").get().strip(),
        "price": float(css("span.price::text").re_first(r"\$([\d,.]+)").replace(",", "")),
        "rating": float(css("div.rating::attr(data-rating)").get()),
        "stock": int(css("div.quantity::text").re_first(r"\d+")),
        "added": parse_date(css("span.date::text").get()).isoformat(),
        "features": ", ".join(css("li.feature::text").getall()),
        "description": " ".join(css("div.description::text").getall()),
        "reviews": [
            {
                "author": review.css("span.author::text").get(),
                "stars": int(review.css("span.stars::attr(data-rating)").get()),
                "text": review.xpath("./p/text()").get(),
            }
            for review in css("div.review")
        ],
    }


def run_scrapy(spider):
    from scrapy.crawler import AsyncCrawlerProcess

    process = AsyncCrawlerProcess(
        {
            "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
            "CONCURRENT_REQUESTS": 32,
            "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
            "ROBOTSTXT_OBEY": True,
            "LOG_LEVEL": "WARNING",
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
        }
    )
    process.crawl(spider, name="peer", allowed_domains=["127.0.0.1"])
    process.start()


def scrapy(urls, save):
    from scrapy.linkextractors import LinkExtractor
    from scrapy.spiders import CrawlSpider, Rule

    class Shop(CrawlSpider):
        start_urls = urls
        rules = (
            Rule(LinkExtractor(allow=PRODUCT), "parse_product", follow=True),
            Rule(LinkExtractor(allow=LISTING)),
        )

        def parse_product(self, response):
            save(product(response, response.url))

    run_scrapy(Shop)


def scrapy_manual(urls, save):
    from scrapy.linkextractors import LinkExtractor
    from scrapy.spiders import CrawlSpider, Rule

    class Manual(CrawlSpider):
        start_urls = urls
        links = LinkExtractor(allow=r"\.html$", process_value=lambda url: url.partition("#")[0])
        rules = (Rule(links, "parse_page", follow=True),)

        def parse_page(self, response):
            title, sections = response.css("title::text"), response.css("h2::attr(id)")
            save({"url": response.url, "title": title.get(), "sections": sections.getall()})

    run_scrapy(Manual)


def scrapy_each(urls, read):
    from scrapy import Spider

    class Each(Spider):
        start_urls = urls

        def parse(self, response):
            read(response)

    run_scrapy(Each)


def scrapy_list(urls, save):
    scrapy_each(urls, lambda response: save(product(response, response.url)))


def scrapy_json(urls, save):
    def read(response):
        for row in response.json()["data"]:
            save({"sku": row["sku"], "name": row["name"].strip(), "price": row["offer"]["price"]})

    scrapy_each(urls, read)


def scrapy_articles(urls, save):
    import trafilatura

    def read(response):
        found = trafilatura.bare_extraction(
            response.text, with_metadata=True, include_comments=False
        )
        if found:
            fields = {"title": found.title, "author": found.author, "published_date": found.date}
            save({"url": response.url, "content": found.text, **fields})

    scrapy_each(urls, read)


def crawlee(urls, save):
    from crawlee import ConcurrencySettings
    from crawlee.crawlers import ParselCrawler
    from crawlee.storage_clients import MemoryStorageClient

    async def run():
        crawler = ParselCrawler(
            storage_client=MemoryStorageClient(),
            concurrency_settings=ConcurrencySettings(32, 32, desired_concurrency=32),
            respect_robots_txt_file=True,
            configure_logging=False,
        )
        wanted = [re.compile(".*" + PRODUCT), re.compile(".*" + LISTING)]

        @crawler.router.default_handler
        async def handle(context):
            if re.search(PRODUCT, context.request.url):
                save(product(context.selector, context.request.url))
            await context.enqueue_links(include=wanted)

        await crawler.run(urls)

    uvloop.run(run())


def scrapling(urls, save):
    from scrapling.spiders import CrawlRule, CrawlSpider, LinkExtractor

    class Shop(CrawlSpider):
        name, start_urls, robots_txt_obey = "shop", urls, True
        concurrent_requests, logging_level = 32, logging.WARNING

        def rules(self):
            return [
                CrawlRule(LinkExtractor(allow=PRODUCT), self.parse_product),
                CrawlRule(LinkExtractor(allow=LISTING), self.parse),
            ]

        async def parse_product(self, response):
            save(product(response, response.url))
            async for request in self.parse(response):
                yield request

    Shop().start(use_uvloop=True)


def silkworm(urls, save):
    os.environ["SILKWORM_LOG_LEVEL"] = "ERROR"
    from silkworm import Spider, run_spider_uvloop

    async def read(node, css, attribute=None):
        found = await node.select_first(css)
        return found.attr(attribute) if attribute else found.text

    async def review(node):
        return {
            "author": await read(node, "span.author"),
            "stars": int(await read(node, "span.stars", "data-rating")),
            "text": await read(node, "p"),
        }

    async def fields(page):
        price = re.search(r"\$([\d,.]+)", await read(page, "span.price"))[1]
        return {
            "url": page.url,
            "sku": await read(page, "article", "data-sku"),
            "name": (await read(page, "h1.product-name")).strip(),
            "price": float(price.replace(",", "")),
            "rating": float(await read(page, "div.rating", "data-rating")),
            "stock": int(re.search(r"\d+", await read(page, "div.quantity"))[0]),
            "added": parse_date(await read(page, "span.date")).isoformat(),
            "features": ", ".join(node.text for node in await page.select("li.feature")),
            "description": await read(page, "div.description"),
            "reviews": [await review(node) for node in await page.select("div.review")],
        }

    class Shop(Spider):
        name, start_urls = "shop", tuple(urls)

        async def parse(self, response):
            if re.search(PRODUCT, response.url):
                save(await fields(response))
            for link in await response.select("a[href]"):
                href = link.attr("href").partition("#")[0]
                # It leaves out /help/, which robots.txt bars for the others.
                if href.isdigit() or re.search(f"{PRODUCT}|/category/", href):
                    await response.follow(href, callback=self.parse)

    run_spider_uvloop(Shop, concurrency=32)


def crawlberg(urls, save):
    from crawlberg import CrawlConfig, crawl_stream, create_engine

    unlimited = {"max_depth": 100, "max_pages": 10**6, "rate_limit_ms": 0}
    config = CrawlConfig(
        **unlimited,
        max_concurrent=32,
        respect_robots_txt=True,
        stay_on_domain=True,
        # The site is on loopback.
        ssrf_deny_private_explicit=False,
    )

    async def run():
        async for event in crawl_stream(create_engine(config), urls[0]):
            page = json.loads(str(event)).get("result")
            if page and re.search(PRODUCT, page["url"]):
                save({"url": page["url"], "markdown": page["markdown"]["content"]})

    uvloop.run(run())


if __name__ == "__main__":
    job, source, target = sys.argv[1:]
    with Path(target).open("w", encoding="utf-8") as out:
        starts = json.loads(Path(source).read_text())
        globals()[job](starts, lambda item: print(json.dumps(item), file=out))
