"""Each private or undocumented part of Scrapy that we use, and what we count on it to do."""

import ast
import asyncio
import inspect
from contextlib import asynccontextmanager
from functools import cache
from importlib import import_module
from pathlib import Path

from scrapy import Request, Spider
from scrapy.core.downloader import Downloader
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
from scrapy.http import Headers, HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor
from scrapy.settings import Settings
from scrapy.spiders import CrawlSpider, Rule

import scrapai
from scrapai.config.spider import SpiderConfig
from scrapai.crawling.downloader import DirectDownloader
from scrapai.crawling.scraper import DirectScraper
from scrapai.fetching.headers import ReceivedHeaders
from scrapai.fetching.settings import fetch_settings

SOURCE = Path(scrapai.__file__).parent
PINNED = {
    *("_slot", "_requests_to_follow"),
    *("DatabaseSpider._build_request", "DatabaseSpider._compile_rules"),
    *("scrapy.core.downloader.Downloader", "scrapy.utils.conf.build_component_list"),
    *("scrapy.utils.python.global_object_name", "scrapy.responsetypes.responsetypes"),
    *("scrapy.core.scraper.Scraper", "ReceivedHeaders._normkey"),
    "scrapy.utils.reactorless.ReactorImportHook",
    "scrapy.utils.reactorless.install_reactor_import_hook",
}
DOCUMENTED = ("scrapy.core.scheduler", "scrapy.core.downloader.handlers.base")
DOCUMENTED += ("scrapy.utils.defer", "scrapy.utils.misc")
INTERNAL = ("scrapy.core", "scrapy.utils", "scrapy.responsetypes")


def private(name):
    return name.startswith("_") and not name.endswith("__")


def private_uses(path):
    if "from scrapy" not in (source := path.read_text()):
        return
    nodes = list(ast.walk(ast.parse(source)))
    imports = [n for n in nodes if isinstance(n, ast.ImportFrom)]
    if not (imports := [n for n in imports if n.module.partition(".")[0] == "scrapy"]):
        return
    for node in imports:
        internal = node.module.startswith(INTERNAL) and node.module not in DOCUMENTED
        for name in (f"{node.module}.{alias.name}" for alias in node.names):
            if internal or "._" in name:
                yield name
    module = import_module(".".join(path.relative_to(SOURCE.parent).with_suffix("").parts))
    ours = set()
    for _, cls in inspect.getmembers(module, inspect.isclass):
        for base in cls.__mro__:
            if base.__module__.startswith("scrapai."):
                ours |= own_names(base)
        if cls.__module__ == module.__name__:
            theirs = [base for base in cls.__mro__ if base.__module__.startswith("scrapy.")]
            for name in filter(private, vars(cls).keys() - {"_abc_impl", "_is_protocol"}):
                if any(name in vars(base) for base in theirs):
                    yield f"{cls.__name__}.{name}"
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    yield from filter(private, used - ours)


@cache
def own_names(cls):
    nodes = list(ast.walk(ast.parse(inspect.getsource(cls))))
    stored = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    names = {getattr(node, "attr", None) or getattr(node, "id", None) for node in stored}
    return names | {getattr(node, "name", None) for node in nodes}


def test_the_source_uses_nothing_private_but_what_is_pinned_here():
    assert {use for path in SOURCE.rglob("*.py") for use in private_uses(path)} == PINNED


class Counting(BaseScheduler):
    asked = 0

    def has_pending_requests(self):
        return True

    def enqueue_request(self, request):
        return True

    def next_request(self):
        self.asked += 1


class Hanging:
    """A download handler that answers `/ok`, and nothing else."""

    lazy = True

    async def download_request(self, request):
        return Response(request.url) if request.url.endswith("/ok") else await asyncio.Future()

    async def close(self):
        pass


class Doubling:
    def process_item(self, item):
        return {"n": item["n"] * 2}


@asynccontextmanager
async def running(**others):
    settings = {
        "TWISTED_REACTOR_ENABLED": False,
        "SCHEDULER": Counting,
        "DOWNLOADER": DirectDownloader,
        "DOWNLOAD_HANDLERS": {"http": Hanging},
        "ITEM_PIPELINES": {Doubling: 1},
        "EXTENSIONS_BASE": {},
    }
    crawler = Crawler(Spider, settings | others)
    crawl = asyncio.create_task(crawler.crawl_async(name="idle"))
    await asyncio.sleep(0.1)
    yield crawler.engine
    await crawler.engine.close_spider_async(reason="done", mode="fast")
    await asyncio.wait_for(crawl, 10)


def test_scheduling_the_slots_next_call_makes_an_idle_engine_ask_again():
    async def asks():
        async with running() as engine:
            before = engine.scheduler.asked
            engine._slot.nextcall.schedule()
            await asyncio.sleep(0.05)
            return engine.scheduler.asked - before

    assert asyncio.run(asks()) >= 1


def test_the_engine_fetches_through_our_downloader_and_a_fast_close_calls_its_stop():
    async def download():
        async with running() as engine:
            assert isinstance(engine.downloader, Downloader)
            hanging = asyncio.create_task(engine.download_async(Request("http://127.0.0.1/hang")))
            response = await engine.download_async(Request("http://127.0.0.1/ok"))
        await asyncio.wait([hanging], timeout=10)
        return response.status, hanging.cancelled()

    assert asyncio.run(download()) == (200, True)


def test_the_scrapers_item_processor_runs_the_pipelines():
    async def process():
        async with running() as engine:
            return await engine.scraper.itemproc.process_item_async({"n": 2})

    assert asyncio.run(process()) == {"n": 4}


def test_the_engine_hands_each_response_to_our_scraper():
    class Once(Counting):
        def next_request(self):
            return waiting.pop() if waiting else None

    async def crawl():
        async with running(SCHEDULER=Once) as engine:
            engine.scraper, own = DirectScraper(engine.crawler), engine.scraper
            engine.scraper.slot, seen = own.slot, asyncio.Queue()
            waiting.append(Request("http://127.0.0.1/ok", seen.put_nowait))
            engine._slot.nextcall.schedule()
            return (await asyncio.wait_for(seen.get(), 10)).request.url

    waiting = []
    assert asyncio.run(crawl()) == "http://127.0.0.1/ok"


def test_our_middlewares_need_nothing_that_the_plain_downloader_leaves_out():
    config = SpiderConfig(name="a", allowed_domains=["a.test"], start_urls=["http://a.test/"])
    for middleware in fetch_settings(config)["DOWNLOADER_MIDDLEWARES"]:
        assert not hasattr(middleware, "process_exception")
        assert not inspect.getmembers(middleware, inspect.iscoroutinefunction)


def test_a_crawl_spider_compiles_its_rules_and_builds_a_request_for_each_link():
    class Ruled(CrawlSpider):
        def _build_request(self, rule_index, link):
            return Request(link.url, meta={"ours": rule_index})

    spider = Ruled("ruled")
    spider.rules = [Rule(LinkExtractor("b")), Rule()]
    spider._compile_rules()
    page = HtmlResponse("http://x.test/", body=b"<a href=/a></a><a href=/b></a>")
    found = [
        (request.url[-1], request.meta["ours"]) for request in spider._requests_to_follow(page)
    ]
    assert found == [("b", 0), ("a", 1)]


def test_a_verbatim_url_is_left_as_it_is():
    url = "http://x.test/a^b?c={d}"
    assert Request(url, meta={"verbatim_url": True}).url == url != Request(url).url


def test_headers_are_a_dict_of_lists_of_bytes():
    headers = Headers([(b"ETag", b"1"), (b"Link", b"a"), (b"Link", b"b")])
    sent = {name.lower(): values for name, values in dict.items(headers)}
    assert sent == {b"etag": [b"1"], b"link": [b"a", b"b"]}


def test_headers_find_every_name_through_normkey_and_a_response_keeps_ours():
    response = Response("http://x.test/")
    response.headers = headers = ReceivedHeaders.of([(b"Link", b"a"), (b"LINK", b"b")])
    headers["ETag"] = "1"
    headers.appendlist("liNK", "c")
    assert response.headers is headers
    assert (headers.getlist(b"Link"), "etag" in headers) == ([b"a", b"b", b"c"], True)
    assert (headers.pop("ETAG"), [*response.copy().headers]) == ([b"1"], [b"link"])


def test_a_redirect_keeps_the_meta_and_asks_handle_referer_about_its_referer():
    class Redirects(RedirectMiddleware):
        def handle_referer(self, request, response):
            request.headers["Referer"] = "ours"

    middleware = Redirects(Settings())
    middleware.crawler = Crawler(Spider)
    request = Request("http://x.test/a", meta={"lease": 1})
    result = middleware.process_response(request, Response(request.url, 302, {"Location": "/b"}))
    assert (result.meta["lease"], result.headers["Referer"]) == (1, b"ours")
