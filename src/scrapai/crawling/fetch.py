"""Fetching a few pages with all of a crawl's guards and manners, and storing nothing for good."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from tempfile import TemporaryDirectory

from scrapai.addresses import AddressGuard
from scrapai.config.base import STORED, validate
from scrapai.config.spider import SpiderConfig
from scrapai.crawling import runner
from scrapai.crawling.context import CrawlContext
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.records import Task
from scrapai.routing.reader import Reader
from scrapai.store.database import Database
from scrapai.store.frontier.client import FrontierClient
from scrapai.store.pages import find_pages
from scrapai.store.run_start import RunOptions
from scrapai.store.spiders import save_spider
from scrapai.urls import host_of, port_of, resolve


@contextmanager
def scratch_crawl(
    config: SpiderConfig, guard: AddressGuard, options: RunOptions
) -> Iterator[FrontierClient]:
    """Crawl into a database that lasts as long as the `with` block."""
    with TemporaryDirectory() as folder, closing(Database(f"{folder}/scratch.db")) as db:
        frontier = FrontierClient(db, save_spider(db, config, "default")[0], config)
        runner.begin(frontier, guard, options)
        runner.run(context := CrawlContext(frontier, guard))
        if context.stopped == "signal":
            raise KeyboardInterrupt
        yield frontier


def fetch_pages(urls: Sequence[str], guard: AddressGuard) -> list[Page]:
    """Those that could be fetched, in order. It is an error if none could."""
    wanted = []
    for text in urls:
        if (url := resolve(text)) is None:
            raise ScrapaiError(f"Not an HTTP or HTTPS URL: {text}")
        guard.check(host_of(url), port_of(url))
        wanted.append(url)
    data = {
        "name": "fetch",
        "allowed_domains": [host_of(url).removeprefix("www.") for url in wanted],
        "start_urls": wanted,
        "rules": [{"deny": "^"}],
        "settings": {"CLOSESPIDER_PAGECOUNT": len(wanted), "RETRY_TIMES": 1},
    }
    reader = Reader(validate(SpiderConfig, data, STORED))
    keys = [reader.router.entry(Task(url, "start")).page_key for url in wanted]
    with (
        scratch_crawl(reader.config, guard, RunOptions()) as frontier,
        frontier.db.read() as connection,
    ):
        found = find_pages(connection, frontier.spider.id, keys)
    if not found:
        reasons = [reason for by in frontier.run.stats.reasons.values() for reason in by]
        raise ScrapaiError(
            f"Cannot fetch {urls[0]}: {reasons[-1] if reasons else frontier.run.note}"
        )
    pages = (found[key] for key in keys if key in found)
    return [reader.page(p.body, p.url, p.headers, p.fetched_at) for p in pages]
