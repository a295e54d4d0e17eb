"""The jobs that run crawls unattended: on a schedule, or on a fleet of workers."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Unpack

from scrapai.client.base import check_range
from scrapai.client.crawls import CrawlOptions, collect, run_options
from scrapai.client.outputs import OutputJobs
from scrapai.errors import ScrapaiError

if TYPE_CHECKING:
    from scrapai.crawling.report import CrawlResult
    from scrapai.scheduling.broker import Broker
    from scrapai.scheduling.service import Service
    from scrapai.store.spiders import Spider

log = logging.getLogger(__name__)


class SchedulingJobs(OutputJobs):
    def enqueue(
        self,
        spider: str | None = None,
        project: str | None = None,
        *,
        broker: str | None = None,
        **options: Unpack[CrawlOptions],
    ) -> list[CrawlResult]:
        """Begin a run of one spider, or of all that are not paused, for workers to carry out.

        `broker` is the URL of Redis, and defaults to `SCRAPAI_BROKER_URL`.
        """
        chosen, found = run_options(options), self._select_some(spider, project)
        queue = self._broker(broker)
        from scrapai.scheduling.submission import submit_all

        wanted = [one for one in found if one.active or spider is not None]
        return list(submit_all(self._db, queue, wanted, chosen))

    def start(
        self,
        spider: str,
        project: str | None = None,
        *,
        broker: str | None = None,
        **options: Unpack[CrawlOptions],
    ) -> CrawlResult:
        """Begin a run for `serve` to carry out, and return at once. It needs no Redis.

        If `broker` or `SCRAPAI_BROKER_URL` is set, the run goes to the fleet's workers instead.
        """
        from scrapai.scheduling.submission import NoBroker, submit

        chosen, found = run_options(options), self._find(spider, project)
        return submit(self._db, self._fleet(broker) or NoBroker(), found, chosen)

    def wait(
        self,
        queued: list[CrawlResult],
        on_result: Callable[[CrawlResult], None] = lambda result: None,
    ) -> list[CrawlResult]:
        """Wait for the runs that `enqueue` or `start` began, calling `on_result` as each ends."""
        from scrapai.scheduling.submission import wait_for

        return collect(wait_for(self._db, queued), on_result)

    def cancel(self, spider: str | None = None, project: str | None = None) -> list[Spider]:
        """Take spiders out of the queue, and list those that were in it. A later crawl resumes."""
        from scrapai.store.queued import withdraw_spider

        found = self._select_some(spider, project)
        return [one for one in found if withdraw_spider(self._db, one.id, "cancelled")]

    def serve(
        self,
        *,
        jobs: int | None = None,
        broker: str | None = None,
        on_remark: Callable[[str], None] = log.info,
    ) -> Service:
        """Run schedules and send the outbox, in the background, for the length of a `with` block.

        Crawls run on this machine, `jobs` at a time: by default 100, of which four may use a
        browser. If `broker` or `SCRAPAI_BROKER_URL` is set, they go to the fleet's workers instead.
        `on_remark` is called from other threads.
        """
        from scrapai.scheduling.process_pool import JOBS
        from scrapai.scheduling.service import Service
        from scrapai.store.queued import scheduled_spiders

        check_range("jobs", jobs, 1, 256)
        fleet = self._fleet(broker)
        where = f"on the workers of {fleet}" if fleet else f"here, up to {jobs or JOBS} at a time"
        count = len(scheduled_spiders(self._db))
        on_remark(f"Schedules in {self._db}: {count:,}. Crawls run {where}.")
        return Service(self._db, self._guard, on_remark, broker=fleet, jobs=jobs)

    def worker(
        self,
        *,
        broker: str | None = None,
        jobs: int = 4,
        beat: bool = False,
        on_remark: Callable[[str], None] = log.info,
    ) -> int:
        """Become a Celery worker until SIGINT or SIGTERM, and return its exit status.

        Unlike the other methods, this one takes over the process and its signals. With `beat`, it
        also queues the spiders that have a schedule.
        """
        opened = self._broker(broker)
        from scrapai.scheduling.worker import run_worker

        return run_worker(self._db, opened, self._guard, jobs=jobs, beat=beat, remark=on_remark)

    def _fleet(self, url: str | None) -> Broker | None:
        return self._broker(url) if url or os.environ.get("SCRAPAI_BROKER_URL") else None

    def _broker(self, url: str | None) -> Broker:
        from scrapai import extras

        extras.require("queue", "The queue")
        if self._db.path:
            raise ScrapaiError(
                f"The queue needs PostgreSQL, and {self._db} is SQLite. "
                "Move to it with `scrapai db copy URL`, and set SCRAPAI_DATABASE_URL."
            )
        if not (url := url or os.environ.get("SCRAPAI_BROKER_URL")):
            raise ScrapaiError("The queue needs Redis. Give `broker=` or set SCRAPAI_BROKER_URL.")
        from scrapai.scheduling.broker import Broker

        return Broker(url)
