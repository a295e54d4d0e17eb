"""Running Scrapy on a run, in this process, until the run ends or something stops it."""

import asyncio
import gc
from contextlib import ExitStack

import uvloop
from scrapy.crawler import Crawler

from scrapai.addresses import AddressGuard
from scrapai.config.address_checks import check_addresses
from scrapai.config.spider import SpiderConfig
from scrapai.crawling.context import CrawlContext
from scrapai.crawling.settings import scrapy_settings
from scrapai.crawling.spider import DatabaseSpider
from scrapai.errors import ScrapaiError
from scrapai.fetching.settings import needs_plugins, needs_session
from scrapai.processes import stopping_on_signal
from scrapai.routing.router import Router
from scrapai.store.database import StoreError
from scrapai.store.frontier.client import FrontierClient
from scrapai.store.run_start import RunOptions


def begin(frontier: FrontierClient, guard: AddressGuard, options: RunOptions) -> str | None:
    """Start or resume the spider's run. Returns what the user should be told about that."""
    check_addresses(frontier.config, guard)
    _check_ready(frontier.config, guard)
    return frontier.begin(options, Router(frontier.config).starts)


def run(context: CrawlContext) -> None:
    """Work on the run that the shift has begun or joined, and then leave it."""
    # What is loaded by now stays to the end, so the collector need not walk it again and again.
    gc.freeze()
    # Responses are in reference cycles, so collections must still come often enough to free them.
    gc.set_threshold(20_000, 10, 10)
    try:
        # A worker that joins a run may be on another machine than the one that began it.
        _check_ready(context.frontier.config, context.guard)
        with stopping_on_signal(lambda name: context.stop("signal", f"stopped by {name}")):
            uvloop.run(_crawl(context))
        if isinstance(context.error, StoreError):
            raise ScrapaiError(
                f"{context.error}\nNothing is lost: once that is mended, the same command resumes."
            )
        if context.error:
            raise context.error
        context.frontier.leave(context.note)
    finally:
        context.frontier.abandon()


def _check_ready(config: SpiderConfig, guard: AddressGuard) -> None:
    if needs_session(config):
        from scrapai.fetching.readiness import check_ready

        check_ready(config, guard)


async def _crawl(context: CrawlContext) -> None:
    if context.timeout:
        note = f"stopped after {context.timeout:g} s"
        asyncio.get_running_loop().call_later(context.timeout, context.stop, "timeout", note)
    with ExitStack() as stack:
        if needs_plugins(config := context.frontier.config):
            from scrapai.fetching.reactor import reactor_installed

            stack.enter_context(reactor_installed())
        await Crawler(DatabaseSpider, scrapy_settings(config)).crawl_async(context)
