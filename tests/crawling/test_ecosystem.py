"""Scrapy components of the operator's, run unmodified."""

import csv
import json
import re
from pathlib import Path
from textwrap import dedent

import pytest

from tests.crawling.pages import TITLE, fill, given_up, last_run, titled, titles
from tests.sites.site import Reply, links, redirect

STATS = """
import json
from scrapy import signals

class SaveStats:
    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.crawler = crawler
        crawler.signals.connect(self.save, signals.engine_stopped)
        return self

    def save(self):
        json.dump(self.crawler.stats.get_stats(), open("stats.json", "w"), default=str)

EXTENSIONS = {SaveStats: 0}
"""


@pytest.fixture
def operator(cli):
    """`operator(source)` makes that the settings module of the commands that follow."""

    def write(source):
        (cli.folder / "my_settings.py").write_text(STATS + dedent(source))
        cli.env |= {"PYTHONPATH": str(cli.folder), "PYTHONDONTWRITEBYTECODE": "1"}
        cli.env["SCRAPAI_SCRAPY_SETTINGS"] = "my_settings"

    return write


def stats(cli):
    return json.loads((cli.folder / "stats.json").read_text())


def feed(cli, name="feed.jsonl"):
    return [json.loads(line) for line in (cli.folder / name).read_text().splitlines()]


def plain(cli):
    """Commands run in this process again, which is quicker."""
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "SCRAPAI_SCRAPY_SETTINGS"):
        del cli.env[name]
    return cli


def test_pipelines_of_each_kind_change_drop_or_fail_items_before_the_commit(cli, site, operator):
    fill(site, 8)
    cli.add(titled(site))
    operator("""
        import asyncio, dataclasses, decimal
        from scrapy.exceptions import DropItem
        from twisted.internet.defer import Deferred

        class Sync:
            def process_item(self, item, spider):
                if item["title"] == "0":
                    raise DropItem("the first")
                if item["title"] == "1":
                    raise KeyError("price")
                return {**item, "price": decimal.Decimal("1.50"), "page": item["_url"][-1]}

        class Async:
            async def process_item(self, item):
                await asyncio.sleep(0.01)
                item["title"] += "!"
                return item

        class Late:
            def process_item(self, item):
                later = Deferred()
                asyncio.get_running_loop().call_later(0.01, later.callback, {**item, "late": True})
                return later

        ITEM_PIPELINES = {Sync: 1, Async: 2, Late: 3}
        FEEDS = {"feed.jsonl": {"format": "jsonlines"}, "feed.csv": {"format": "csv"}}
    """)
    cli("crawl", "site", status=3)
    items = plain(cli).items()
    assert titles(items) == titles(feed(cli)) == [f"{n}!" for n in range(2, 8)]
    assert titles(csv.DictReader((cli.folder / "feed.csv").read_text().splitlines())) == titles(
        items
    )
    assert all((i["price"], i["late"], i["page"]) == ("1.50", True, i["title"][0]) for i in items)
    assert given_up(cli, site) == {"/p/1": ("failed", "an item pipeline failed: KeyError: 'price'")}
    assert last_run(cli)["counts"]["dropped_items"] == 1
    expected = {"item_scraped_count": 6, "item_dropped_count": 1, "response_received_count": 10}
    assert stats(cli).items() >= (expected | {"finish_reason": "finished"}).items()


def test_a_feed_holds_exactly_the_limit_and_a_preview_writes_none(cli, site, operator):
    site["/"] = "".join(f"<li>{n}</li>" for n in range(20))
    rows = {"rows": {"iterate": {"selector": "li"}, "extract": {"title": {"xpath": "text()"}}}}
    cli.add(site.config(callbacks=rows))
    operator('FEEDS = {"%(name)s-%(run)s.jsonl": {"format": "jsonlines"}}')
    cli("preview", "site")
    assert not list(cli.folder.glob("*.jsonl"))
    cli("crawl", "site", "--limit", 5)
    assert titles(feed(cli, "site-1.jsonl")) == titles(plain(cli).items()) == list("01234")
    assert stats(cli)["finish_reason"] == "closespider_itemcount"


def test_the_http_cache_fills_beside_stored_pages_and_then_serves_the_crawl(cli, site, operator):
    site["/"] = links("/p/0", "/p/1")
    for n in range(2):
        site[f"/p/{n}"] = lambda call: (
            Reply("", 304)
            if call.headers["If-None-Match"]
            else Reply(f"<h1>{call.path}</h1>", headers={"ETag": '"1"'})
        )
    cli.scrape(titled(site))
    operator('HTTPCACHE_ENABLED = True\nHTTPCACHE_DIR = __file__ + ".cache"')
    cli("crawl", "site")
    site.calls.clear()
    cli.env["SCRAPAI_DATABASE_URL"] += "2"
    cli.add(titled(site))
    cli("crawl", "site")
    assert (site.calls, stats(cli)["httpcache/hit"]) == ([], 4)
    assert titles(plain(cli).items()) == ["/p/0", "/p/1"]


def test_middlewares_work_but_cannot_pass_the_guard(cli, site, barred_site, operator):
    fill(site, 7)
    site["/p/6"] = redirect("/unwanted")
    site["/elsewhere"], site["/there"] = redirect("/there"), "<h1>moved</h1>"
    cli.add(titled(site, settings={"RETRY_TIMES": 0}))
    operator(f"""
        from scrapy import Request
        from scrapy.exceptions import IgnoreRequest

        class Meddle:
            @classmethod
            def from_crawler(cls, crawler):
                crawler.signals.connect(cls.scheduled, signals.request_scheduled)
                return cls()

            @staticmethod
            def scheduled(request):
                if request.url.endswith("/unwanted"):
                    raise IgnoreRequest

            def process_request(self, request):
                request.headers["X-Signed"] = "yes"
                if request.url.endswith("/p/0"):
                    raise IgnoreRequest
                if request.url.endswith("/p/1"):
                    return Request("{site.url}/elsewhere")
                if request.url.endswith("/p/2"):
                    return request.replace(url="{barred_site.url}/")
                if request.url.endswith("/p/3"):
                    request.meta["proxy"] = "{barred_site.url}"

            def process_response(self, request, response):
                if response.url.endswith("/p/4"):
                    return response.replace(body=f"<h1>{{response.css('h1::text').get()}}+</h1>")
                return response

        DOWNLOADER_MIDDLEWARES = {{Meddle: 543}}
    """)
    cli("crawl", "site", status=3)
    assert titles(plain(cli).items()) == ["4+", "5", "moved"]
    assert barred_site.calls == [] and all(call.headers["X-Signed"] for call in site.calls)
    assert "/unwanted" not in site.paths
    failed = given_up(cli, site)
    assert failed.keys() == {"/p/2", "/p/3"} and "PROXY" in failed["/p/3"][1]


def test_the_crawl_goes_by_the_spiders_rules(cli, site, operator):
    fill(site, 4)
    site["/"] = links("/p/0", "/p/1", "/p/2", "/list", "/extra", "/extra?action=delete")
    site["/list"], site["/extra"] = links("/p/9"), "<h1>extra</h1>"
    rules = [{"allow": "/list"}, {"allow": "/p/", "callback": "parse_page"}]
    cli.add(site.config(rules=rules, callbacks=TITLE))
    operator("""
        from scrapy.linkextractors import LinkExtractor
        from scrapy.spiders import CrawlSpider, Rule

        class Rewire:
            @classmethod
            def from_crawler(cls, crawler):
                spider = crawler.spider
                assert isinstance(spider, CrawlSpider)
                listings, pages = spider.rules
                assert type(pages) is Rule and pages.callback == "parse_page"
                pages.process_links = lambda found: [f for f in found if f.url[-1] != "0"]
                pages.process_request = lambda request, response: (
                    None if request.url[-1] == "1" else request.replace(url=request.url[:-1] + "3")
                )
                spider.rules = [pages, Rule(LinkExtractor("extra"), "parse_page")]
                return cls()

        class Addon:
            def update_settings(self, settings):
                settings["EXTENSIONS"][Rewire] = 1

        ADDONS = {Addon: 1}
    """)
    cli("crawl", "site")
    assert sorted(site.paths) == ["/", "/extra", "/p/3"]
    assert titles(plain(cli).items()) == ["3", "extra"]


def test_spidermon_validates_items_and_runs_its_monitors(cli, site, operator):
    fill(site, 5)
    site["/p/4"] = "<h1>not a digit</h1>"
    cli.add(titled(site))
    operator("""
        from spidermon import MonitorSuite
        from spidermon.contrib.scrapy.monitors import FinishReasonMonitor, ItemCountMonitor
        from spidermon.core.actions import Action

        class Record(Action):
            def run_action(self):
                passed, failed = self.result.monitors_passed_results, self.result.failures
                json.dump([len(passed), [why for _, why in failed]], open("monitors.json", "w"))

        class Suite(MonitorSuite):
            monitors = [ItemCountMonitor, FinishReasonMonitor]
            monitors_finished_actions = [Record]

        SPIDERMON_ENABLED = True
        EXTENSIONS["spidermon.contrib.scrapy.extensions.Spidermon"] = 500
        ITEM_PIPELINES = {"spidermon.contrib.scrapy.pipelines.ItemValidationPipeline": 800}
        SPIDERMON_VALIDATION_SCHEMAS = [{"properties": {"title": {"pattern": "^[0-9]$"}}}]
        SPIDERMON_VALIDATION_DROP_ITEMS_WITH_ERRORS = True
        SPIDERMON_SPIDER_CLOSE_MONITORS = ["my_settings.Suite"]
        SPIDERMON_MIN_ITEMS = 5
    """)
    # Spidermon logs a failed monitor with its traceback.
    assert "FAIL: Extracted Items Monitor" in cli.start("crawl", "site").communicate(timeout=120)[1]
    assert titles(plain(cli).items()) == list("0123")
    passed, (failure,) = json.loads((cli.folder / "monitors.json").read_text())
    assert passed == 1 and "Current value: '4.0'" in failure


def test_an_extension_that_closes_the_spider_leaves_a_run_to_resume(cli, site, operator):
    fill(site, 30)
    cli.add(titled(site, settings={"DOWNLOAD_DELAY": 0.03}))
    operator("CLOSESPIDER_ITEMCOUNT = 1")
    cli("crawl", "site")
    assert last_run(plain(cli))["state"] == "interrupted"
    cli("crawl", "site")
    assert len(cli.items()) == 30


def test_settings_that_cannot_apply_are_refused_by_name_before_a_run(cli, site, operator):
    cli.add(titled(site))
    operator("""
        class Addon:
            def update_settings(self, settings):
                settings["DOWNLOAD_HANDLERS"]["https"] = "some.Handler"

        ADDONS = {Addon: 1}
        DOWNLOAD_DELAY = 2
        ROBOTSTXT_OBEY = False
        DOWNLOAD_VERIFY_CERTIFICATES = False
        SCHEDULER = "scrapy.core.scheduler.Scheduler"
        SPIDER_MIDDLEWARES = {"some.Middleware": 1}
        DOWNLOADER_MIDDLEWARES = {"scrapy.downloadermiddlewares.retry.RetryMiddleware": 1}
        ITEM_PIPELINES = {"no.such.Pipeline": 1}
        FEEDS = {"feed.jsonl": {"format": "jsonlines"}}
        TELNETCONSOLE_ENABLED = False
        COOKIES_ENABLED = True
        SOME_PLUGINS_OPTION = 1
    """)
    named = re.findall(r"• (\w+):", cli("crawl", "site", "--workers", 2, status=1).err)
    assert sorted(named) == [
        *("DOWNLOADER_MIDDLEWARES", "DOWNLOAD_DELAY", "DOWNLOAD_HANDLERS"),
        *("DOWNLOAD_VERIFY_CERTIFICATES", "FEEDS", "ITEM_PIPELINES", "ROBOTSTXT_OBEY"),
        *("SCHEDULER", "SPIDER_MIDDLEWARES"),
    ]
    assert plain(cli)("runs", "--json").json == [] and site.calls == []


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("from twisted.internet import reactor", "without a Twisted reactor"),
        ('FEEDS = {"feed.x": {"format": "nonesuch"}}', "FEEDS: a feed has an unknown format"),
        (
            "class P:\n def open_spider(self): raise OSError('no broker')\nITEM_PIPELINES = {P: 1}",
            "could not start: OSError: no broker",
        ),
    ],
)
def test_a_component_that_cannot_start_is_an_error(cli, site, operator, source, message):
    cli.add(titled(site))
    operator(source)
    assert message in cli("crawl", "site", status=1).err


def test_the_example_in_the_docs(cli, site, operator):
    page = (Path(__file__).parents[2] / "docs/scrapy.md").read_text()
    site["/"] = links("/p/1", "/p/2")
    site["/p/1"], site["/p/2"] = "<h1>Sencha</h1><b>4.5</b>", "<h1>Assam</h1>"
    price = {"css": "b::text", "processors": [{"type": "cast", "to": "float"}]}
    cli.add(titled(site, callbacks={"parse_page": {"extract": {"title": "h1", "price": price}}}))
    operator(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    cli("crawl", "site")
    assert [item["price_cents"] for item in feed(cli, "feeds/site-1.jsonl")] == [450]
