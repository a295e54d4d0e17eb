"""The jobs that run spiders on this machine."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypedDict, Unpack

from scrapai.client.base import check_range
from scrapai.client.outputs import OutputJobs
from scrapai.errors import UsageError

if TYPE_CHECKING:
    from scrapai.crawling.report import CrawlResult
    from scrapai.processes import StopCheck
    from scrapai.store.run_start import RunOptions
    from scrapai.store.runs import Run

log = logging.getLogger(__name__)


class CrawlOptions(TypedDict, total=False):
    limit: int | None
    """Stop at exactly this many items."""
    fresh: bool
    """Start over, even if there is an interrupted run to resume."""
    only_new: bool
    """Skip the pages that already gave an item."""
    retry_failed: bool
    """Try again the pages that the last run gave up on."""
    workers: int
    """How many processes share the run."""


def run_options(options: CrawlOptions, timeout: float | None = None) -> RunOptions:
    from scrapai.store.run_start import RunOptions

    chosen = RunOptions(**options)
    check_range("limit", chosen.limit, 1, 10**15)
    check_range("workers", chosen.workers, 1, 32)
    check_range("timeout", timeout, 0, 10**9)
    for other in ("fresh", "only_new", "limit"):
        if chosen.retry_failed and options.get(other):
            raise UsageError(f"`retry_failed=` cannot go with `{other}=`.")
    return chosen


class CrawlJobs(OutputJobs):
    def crawl(
        self,
        spider: str,
        project: str | None = None,
        *,
        timeout: float | None = None,
        on_progress: Callable[[Run], None] = lambda run: None,
        on_remark: Callable[[str], None] = log.info,
        second_core: bool = False,
        should_stop: StopCheck = lambda: None,
        **options: Unpack[CrawlOptions],
    ) -> CrawlResult:
        """Run a spider, or resume its interrupted run, and wait for the end.

        The crawl stops early after `timeout` seconds, or once `should_stop` gives a reason. The
        next call then resumes it. `on_progress` is called after each commit, from the crawl's own
        thread. `on_remark` is told, for example, that a run is being resumed. With `second_core`,
        the process may fork a second worker if the processor is what holds the crawl back.
        """
        from scrapai.crawling.context import CrawlContext
        from scrapai.crawling.local_workers import crawl
        from scrapai.monitoring.results import judged
        from scrapai.store.frontier.client import FrontierClient
        from scrapai.store.spiders import load_config

        chosen, found = run_options(options, timeout), self._find(spider, project)
        frontier = FrontierClient(self._db, found, load_config(self._db, found.id))
        context = CrawlContext(frontier, self._guard, timeout, on_progress, should_stop)
        try:
            return judged(self._db, crawl(context, chosen, on_remark, second_core=second_core))
        finally:
            self._send_outbox([found])

    async def acrawl(
        self,
        spider: str,
        project: str | None = None,
        *,
        timeout: float | None = None,
        on_progress: Callable[[Run], None] = lambda run: None,
        **options: Unpack[CrawlOptions],
    ) -> CrawlResult:
        """`crawl` without blocking the event loop. Cancelling it leaves a run to be resumed."""
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        cancelled = threading.Event()
        # Not the loop's own executor, whose few threads long crawls would use up.
        thread = ThreadPoolExecutor(1)
        crawl = asyncio.wrap_future(
            thread.submit(
                self.crawl,
                spider,
                project,
                timeout=timeout,
                on_progress=on_progress,
                should_stop=lambda: "cancelled" if cancelled.is_set() else None,
                **options,
            )
        )
        thread.shutdown(wait=False)
        try:
            return await asyncio.shield(crawl)
        except asyncio.CancelledError:
            cancelled.set()
            await asyncio.wait([crawl])
            raise

    def crawl_all(
        self,
        project: str | None = None,
        *,
        jobs: int | None = None,
        timeout: float | None = None,
        on_result: Callable[[CrawlResult], None] = lambda result: None,
        should_stop: StopCheck = lambda: None,
        **options: Unpack[CrawlOptions],
    ) -> list[CrawlResult]:
        """Run every spider that is not paused, or those of a project, `jobs` at a time.

        By default, 100 run at once, but only 4 that need a browser or Scrapy components.
        One that fails stops no other: its result has the status `error`. `on_result` is called as
        each ends.
        """
        from scrapai.monitoring.results import judged
        from scrapai.scheduling.batch import crawl_all

        check_range("jobs", jobs, 1, 256)
        chosen, found = run_options(options, timeout), self._select_some(None, project)
        found = [one for one in found if one.active]
        results = crawl_all(self._db, found, self._guard, chosen, timeout, jobs, should_stop)
        try:
            return collect((judged(self._db, one) for one in results), on_result)
        finally:
            self._send_outbox(found)


def collect(
    arriving: Iterator[CrawlResult], on_result: Callable[[CrawlResult], None]
) -> list[CrawlResult]:
    results = []
    for result in arriving:
        on_result(result)
        results.append(result)
    return sorted(results, key=lambda result: (result.spider.project, result.spider.name))
