"""Running Scrapy on a run, in this process, until the run ends or something stops it."""

import asyncio
import gc
from contextlib import ExitStack

import uvloop
from scrapy.crawler import Crawler

from scrapai.addresses import AddressGuard
from scrapai.config.reach import check_addresses
from scrapai.config.spider import SpiderConfig
from scrapai.crawling.settings import needs_plugins, needs_session, scrapy_settings
from scrapai.crawling.spider import DatabaseSpider
from scrapai.crawling.work import Work
from scrapai.errors import ScrapaiError
from scrapai.navigation.router import Router
from scrapai.processes import stopping_on_signal
from scrapai.store.database import StoreError
from scrapai.store.run_start import RunOptions
from scrapai.store.shift import Shift


def begin(shift: Shift, guard: AddressGuard, options: RunOptions) -> str | None:
    """Start or resume the spider's run. Returns what the user should be told about that."""
    check_addresses(shift.config, guard)
    _check_ready(shift.config, guard)
    return shift.begin(options, Router(shift.config).starts)


def run(work: Work) -> None:
    """Work on the run that the shift has begun or joined, and then leave it."""
    # What is loaded by now stays to the end, so the collector need not walk it again and again.
    gc.freeze()
    # Responses are in reference cycles, so collections must still come often enough to free them.
    gc.set_threshold(20_000, 10, 10)
    try:
        # A worker that joins a run may be on another machine than the one that began it.
        _check_ready(work.shift.config, work.guard)
        with stopping_on_signal(lambda name: work.stop("signal", f"stopped by {name}")):
            uvloop.run(_crawl(work))
        if isinstance(work.error, StoreError):
            raise ScrapaiError(
                f"{work.error}\nNothing is lost: once that is mended, the same command resumes."
            )
        if work.error:
            raise work.error
        work.shift.leave(work.note)
    finally:
        work.shift.abandon()


def _check_ready(config: SpiderConfig, guard: AddressGuard) -> None:
    if needs_session(config):
        from scrapai.crawling.access.readiness import check_ready

        check_ready(config, guard)


async def _crawl(work: Work) -> None:
    if work.timeout:
        note = f"stopped after {work.timeout:g} s"
        asyncio.get_running_loop().call_later(work.timeout, work.stop, "timeout", note)
    with ExitStack() as stack:
        if needs_plugins(config := work.shift.config):
            from scrapai.crawling.access.reactor import reactor_installed

            stack.enter_context(reactor_installed())
        await Crawler(DatabaseSpider, scrapy_settings(config)).crawl_async(work)
