"""Which leased page goes out next: the best one whose host and robots.txt allow it now.

Pages wait here and not in Scrapy's downloader, so that a resting host holds up no other, and a
Retry-After also stops the requests that were already in line.
"""

import time
from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count

from scrapai.crawling.jobs import Job
from scrapai.crawling.pacing import Host, share
from scrapai.crawling.robots import Robots
from scrapai.records import Outcome
from scrapai.store.shift import Shift
from scrapai.urls import origin_of

LONGEST_WAIT = 300.0
_MOST_WAITING = 256
_PER_HOST = 64


class Dispatcher:
    def __init__(self, shift: Shift, load_robots: Callable[[str], None]) -> None:
        """`load_robots` starts fetching an origin's file, and ends by calling `learn`."""
        self._shift, self._settings = shift, shift.config.settings
        self._load_robots = load_robots
        self._robots: dict[str, Robots] = {}
        self._loading: set[str] = set()
        self._hosts: dict[str, Host] = {}
        self._busy: dict[Host, None] = {}
        self._arrivals = count()
        self.waiting = self.active = 0
        self.refused: list[Outcome] = []
        self.rests: dict[str, float] = {}
        """Hosts' rests that the store does not know yet."""
        self.next_due: float | None = None
        self.reseat()

    def reseat(self) -> None:
        """Take up the seat and the rests that the store last gave."""
        place = self._shift.seat, self._shift.run.seats
        self._most_active = share(self._settings.CONCURRENT_REQUESTS, *place)
        self._per_host = share(self._settings.CONCURRENT_REQUESTS_PER_DOMAIN, *place)
        for name, moment in self._shift.resting.items():
            self._host(name).rest_until(moment)

    @property
    def has_capacity(self) -> bool:
        return self.active + len(self._loading) < self._most_active

    @property
    def most_wanted(self) -> int:
        return max(0, _MOST_WAITING - self.waiting)

    def room(self, name: str) -> int:
        """How many more of a host's pages to lease. Leasing ahead saves commits."""
        host = self._hosts.get(name) or Host(name, self._settings)
        if host.not_before > time.time() + 1:
            return 0
        # Few where order matters more than speed, so that priorities hold.
        careful = self._shift.run.item_limit or self._settings.CLOSESPIDER_PAGECOUNT
        if careful or self._settings.CONCURRENT_REQUESTS == 1 or host.delay > 0.05:
            return min(self._per_host, self._most_active) - len(host.waiting)
        return _PER_HOST - len(host.waiting)

    def add(self, job: Job) -> None:
        host = self._host(job.host)
        first = -(2**31) if job.redirect or job.offline else -job.lease.entry.task.priority
        heappush(host.waiting, (first, next(self._arrivals), job))
        self._busy[host] = None
        self.waiting += 1

    def take(self) -> Job | None:
        """When there is none yet, `next_due` tells when a delay will end."""
        self.next_due = None
        if self.has_capacity:
            for host in [*self._busy]:
                if job := self._take_from(host):
                    host.active += 1
                    self.active += 1
                    return job
        return None

    def release(self, job: Job, *, succeeded: bool) -> None:
        host = self._hosts[job.host]
        host.active -= 1
        self.active -= 1
        if not job.offline:
            host.observe(time.time() - job.started, succeeded=succeeded)

    def rest(self, name: str, until: float) -> None:
        self._host(name).rest_until(until)
        self.rests[name] = max(until, self.rests.get(name, 0))

    def learn(self, origin: str, name: str, robots: Robots) -> None:
        self._loading.discard(origin)
        self._robots[origin] = robots
        host = self._host(name)
        host.crawl_delay = max(host.crawl_delay, robots.delay)
        # Fetching the file was a request too; but a run must get at least one page.
        if host.delay < LONGEST_WAIT:
            host.rest_until(time.time() + host.delay)

    def long_rest(self) -> Host | None:
        """A host whose rest is too long to sit out."""
        limit = time.time() + LONGEST_WAIT
        return next((host for host in self._hosts.values() if host.not_before > limit), None)

    def _host(self, name: str) -> Host:
        if name not in self._hosts:
            self._hosts[name] = Host(name, self._settings)
        return self._hosts[name]

    def _take_from(self, host: Host) -> Job | None:
        while host.waiting and host.active < self._per_host:
            job = host.waiting[0][2]
            if job.offline:
                return self._pop(host)
            job.started = time.time()
            if host.not_before > job.started:
                return self._wait_for(host)
            if self._settings.ROBOTSTXT_OBEY:
                if (robots := self._robots_for(job)) is None:
                    return None
                if robots.problem:
                    self.refused.append(Outcome(self._pop(host).lease, "failed", robots.problem))
                    continue
                if not robots.allows(job.url):
                    reason = "barred by robots.txt"
                    self.refused.append(Outcome(self._pop(host).lease, "skipped", reason))
                    continue
            return self._pop(host) if self._take_turn(host) else self._wait_for(host)
        return None

    def _robots_for(self, job: Job) -> Robots | None:
        origin = origin_of(job.url)
        robots = self._robots.get(origin)
        if robots and robots.expires > job.started:
            return robots
        if origin not in self._loading and self.has_capacity:
            self._loading.add(origin)
            self._load_robots(origin)
        return None

    def _take_turn(self, host: Host) -> bool:
        if not (gap := host.next_gap()):
            return True
        if self._shift.run.seats > 1 and (later := self._shift.take_turn(host.name, gap)):
            host.rest_until(later)
            return False
        host.rest_until(time.time() + gap)
        if gap > LONGEST_WAIT:
            self.rest(host.name, host.not_before)
        return True

    def _wait_for(self, host: Host) -> Job | None:
        self.next_due = min(host.not_before, self.next_due or host.not_before)
        return None

    def _pop(self, host: Host) -> Job:
        job = heappop(host.waiting)[2]
        self.waiting -= 1
        # To the back of the line, so that hosts take turns.
        del self._busy[host]
        if host.waiting:
            self._busy[host] = None
        return job
