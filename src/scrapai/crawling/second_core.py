"""Telling when a crawl would end sooner with a second worker."""

import time

from scrapai import processes
from scrapai.config.spider import SpiderConfig
from scrapai.fetching.settings import needs_session
from scrapai.store.files import has_downloads
from scrapai.store.runs import Run

_WINDOW_SECONDS = 0.1
_BUSY = 0.75
# A second worker takes some of this to start.
_WORTH_SECONDS = 0.4
_MOST_SECONDS_TO_HAND_OVER = 0.5


def could_use_second_core(config: SpiderConfig) -> bool:
    """Not where two workers would act otherwise than one, as by logging in twice."""
    settings = config.settings
    room = min(settings.CONCURRENT_REQUESTS, settings.CONCURRENT_REQUESTS_PER_DOMAIN)
    paced = settings.DOWNLOAD_DELAY or settings.AUTOTHROTTLE_ENABLED
    special = paced or needs_session(config) or has_downloads(config)
    return room > 1 and processes.cores() > 1 and not special


class CpuWatch:
    """It must be used on the crawl's own thread."""

    def __init__(self) -> None:
        self._before: tuple[float, float, int] | None = None
        self._hand_over_by = 0.0

    @property
    def wants_help(self) -> bool:
        """While it does, the worker leases no more, so that it can stop with none in flight."""
        return time.monotonic() < self._hand_over_by

    def observe(self, run: Run) -> None:
        now, settled = time.monotonic(), run.stats.settled
        if self._hand_over_by or not settled:
            return
        if self._before:
            since, used, earlier = self._before
            if (elapsed := now - since) < _WINDOW_SECONDS or settled <= earlier:
                return
            left = (run.stats.counts.queued - settled) * elapsed / (settled - earlier)
            if time.thread_time() - used > _BUSY * elapsed and left > _WORTH_SECONDS:
                self._hand_over_by = now + _MOST_SECONDS_TO_HAND_OVER
        self._before = now, time.thread_time(), settled
