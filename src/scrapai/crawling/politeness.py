"""What each host may be asked for, and how often."""

import asyncio
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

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


class Traffic:
    """The requests to one host, from all the crawls on one event loop."""

    def __init__(self) -> None:
        self.active = 0
        self.not_before = 0.0
        self.users: dict[Host, Callable[[], None]] = {}
        """Each crawl's view of the host, and what wakes that crawl. The next in turn is first."""

    @classmethod
    def to(cls, name: str) -> "Traffic":
        return _traffic.setdefault((id(asyncio.get_running_loop()), name), cls())

    def others(self, host: "Host") -> list["Host"]:
        """The other crawls that have pages to fetch here."""
        return [one for one in self.users if one is not host and (one.active or one.waiting)]

    def pass_on(self, host: "Host") -> None:
        """Offer a free connection to another crawl first, so that they take turns."""
        for other in self.users:
            if other is not host and other.waiting:
                self.users[other] = wake = self.users.pop(other)
                self.users[host] = self.users.pop(host)
                wake()
                return


_traffic: WeakValueDictionary[tuple[int, str], Traffic] = WeakValueDictionary()


@dataclass(slots=True, eq=False)
class Host:
    """A host as one crawl sees it. Of the crawls that share it, the strictest sets the pace."""

    name: str
    settings: Settings
    traffic: Traffic = field(default_factory=Traffic)
    most_active: int = 0
    """This worker's part of the requests that the spider may have at the host at once."""
    waiting: list[tuple[int, int, Lease]] = field(default_factory=list)
    """A heap: best priority first, then oldest."""
    active: int = 0
    crawl_delay: float = 0.0
    silent_since: float | None = None
    """From when the host has had a request to answer, and answered none."""
    outage: Outage | None = None
    _false_alarms: int = 0
    _answered: str | None = None
    _throttle: float | None = None

    @property
    def not_before(self) -> float:
        return self.traffic.not_before

    @property
    def is_full(self) -> bool:
        traffic = self.traffic
        if traffic.active >= self.most_active or len(traffic.users) < 2:
            return traffic.active >= self.most_active
        return any(traffic.active >= one.most_active for one in traffic.others(self))

    def count_request(self, step: int) -> None:
        self.active += step
        self.traffic.active += step
        if step < 0 and len(self.traffic.users) > 1 and self in self.traffic.users:
            self.traffic.pass_on(self)

    def leave(self) -> None:
        self.count_request(-self.active)
        self.traffic.users.pop(self, None)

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
        gap = self.delay * spread
        if len(self.traffic.users) < 2:
            return gap
        return max([gap, *(one.delay for one in self.traffic.others(self))])

    def back_off_until(self, moment: float) -> None:
        self.traffic.not_before = max(self.not_before, moment)

    def obey(self, robots: Robots, longest_wait: float) -> None:
        self.crawl_delay = max(self.crawl_delay, robots.delay)
        self.pause_for_robots(longest_wait)

    def pause_for_robots(self, longest_wait: float) -> None:
        """Fetching the file is a request too; but a run must get at least one page."""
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
