"""Running Scrapy on a run, in this process, until the run ends or something stops it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import uvloop

from scrapai.addresses import AddressGuard
from scrapai.config.address_checks import check_addresses
from scrapai.config.spider import SpiderConfig
from scrapai.crawling.context import CrawlContext
from scrapai.crawling.crawler import run_crawler
from scrapai.crawling.settings import check_operator_settings
from scrapai.errors import ScrapaiError, StoreError
from scrapai.fetching.settings import needs_session
from scrapai.routing.router import Router
from scrapai.store.frontier.client import FrontierClient, NoSlotError
from scrapai.store.run_start import RunOptions


def begin(frontier: FrontierClient, guard: AddressGuard, options: RunOptions) -> str | None:
    """Start or resume the spider's run. Returns what the user should be told about that."""
    with _noting_failure(frontier):
        check_addresses(frontier.config, guard)
        _check_ready(frontier.config, guard)
        check_operator_settings(frontier.config, shared=options.workers > 1 or options.queue)
    return frontier.begin(options, Router(frontier.config).starts)


def run(context: CrawlContext) -> None:
    """`run_async` on a thread and a loop of its own, so the caller's are left as they were."""
    with ThreadPoolExecutor(1, "scrapai-crawl") as thread:
        try:
            thread.submit(uvloop.run, run_async(context)).result()
        except BaseException:
            context.stop("signal", "interrupted")
            raise


async def run_async(context: CrawlContext) -> None:
    """Work on the run that the frontier client has begun or joined, and then leave it."""
    frontier = context.frontier
    frontier.site = router = Router(frontier.config)
    frontier.starts = router.starts
    with ExitStack() as leaving, _noting_failure(frontier):
        leaving.callback(frontier.close)
        # A worker that joins a run may be on another machine than the one that began it.
        _check_ready(frontier.config, context.guard)
        await run_crawler(context)
        if isinstance(context.error, StoreError):
            raise StoreError(
                f"{context.error}\nNothing is lost: once that is mended, the same command resumes."
            )
        if context.error:
            raise context.error
        if context.stopped == "help":
            leaving.pop_all()
        else:
            frontier.leave(context.note)


@contextmanager
def _noting_failure(frontier: FrontierClient) -> Iterator[None]:
    try:
        yield
    except (StoreError, NoSlotError):
        raise
    except Exception as error:
        # Only our own messages are known to hold no secret.
        frontier.note_failure(
            str(error) if isinstance(error, ScrapaiError) else type(error).__name__
        )
        raise


def _check_ready(config: SpiderConfig, guard: AddressGuard) -> None:
    if needs_session(config):
        from scrapai.fetching.readiness import check_ready

        check_ready(config, guard)
