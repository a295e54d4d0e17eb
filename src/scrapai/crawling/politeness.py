"""What each host may be asked for, and how often."""

import random
import time
from dataclasses import dataclass, field

from scrapy.crawler import Crawler
from scrapy.http import Response

from scrapai.config.settings import Settings
from scrapai.crawling.outages import Outage
from scrapai.fetching.robots import Robots, read_robots, robots_request
from scrapai.records import Lease, Outcome


def share(total: int, slot: int, slots: int) -> int:
    """One worker's part of a limit that holds for the whole run."""
    return total // slots + (slot < total % slots)


async def download_robots(crawler: Crawler, origin: str, retries: int) -> Robots:
    async def download(url: str) -> Response:
        return await crawler.engine.download_async(robots_request(url))

    return await read_robots(download, origin, crawler.settings["ROBOTSTXT_USER_AGENT"], retries)


def refusal(robots: Robots, lease: Lease) -> Outcome | None:
    """The outcome of a page that robots.txt does not let us fetch."""
    if robots.problem:
        return Outcome(lease, "failed", robots.problem)
    return (
        None if robots.allows(lease.url) else Outcome(lease, "skipped", "disallowed by robots.txt")
    )


@dataclass(slots=True, eq=False)
class Host:
    name: str
    settings: Settings
    waiting: list[tuple[int, int, Lease]] = field(default_factory=list)
    """A heap: best priority first, then oldest."""
    active: int = 0
    not_before: float = 0.0
    crawl_delay: float = 0.0
    silent_since: float | None = None
    """From when the host has had a request to answer, and answered none."""
    outage: Outage | None = None
    _false_alarms: int = 0
    _answered: str | None = None
    _throttle: float | None = None

    @property
    def delay(self) -> float:
        """The least time between two requests."""
        settings = self.settings
        least = max(settings.DOWNLOAD_DELAY, self.crawl_delay)
        if not settings.AUTOTHROTTLE_ENABLED:
            return least
        throttle = settings.AUTOTHROTTLE_START_DELAY if self._throttle is None else self._throttle
        return max(least, min(throttle, settings.AUTOTHROTTLE_MAX_DELAY))

    def next_gap(self) -> float:
        """Randomizing only ever lengthens it."""
        spread = random.uniform(1, 1.5) if self.settings.RANDOMIZE_DOWNLOAD_DELAY else 1
        return self.delay * spread

    def back_off_until(self, moment: float) -> None:
        self.not_before = max(self.not_before, moment)

    def obey(self, robots: Robots, longest_wait: float) -> None:
        self.crawl_delay = max(self.crawl_delay, robots.delay)
        # Fetching the file was a request too; but a run must get at least one page.
        if self.delay < longest_wait:
            self.back_off_until(time.time() + self.delay)

    def observe(self, lease: Lease, outcome: Outcome | None) -> None:
        """Take note of how a request ended. A redirect has no outcome."""
        if lease.task.kind != "file":
            succeeded = not outcome or outcome.verdict == "done"
            self._adjust_throttle(time.time() - lease.started, succeeded)
        if outcome and Outage.shown_by(outcome):
            if lease.task.unlinked:
                return
            self.outage = self.outage or Outage(
                self.settings.RETRY_TIMES, self._false_alarms, self._answered
            )
            self.back_off_until(self.outage.note(outcome))
            return
        if self.outage:
            self._false_alarms += self.outage.was_taken_for_dead
            self.outage = None
        self._answered, self.silent_since = lease.url, time.time() if self.active else None

    def _adjust_throttle(self, latency: float, succeeded: bool) -> None:
        """Slow down at once, and speed up by halves. An error is quick, yet no sign of health."""
        if self.settings.AUTOTHROTTLE_ENABLED:
            target, now = latency / self.settings.AUTOTHROTTLE_TARGET_CONCURRENCY, self.delay
            self._throttle = max(target, (now + target) / 2 if succeeded else now)
