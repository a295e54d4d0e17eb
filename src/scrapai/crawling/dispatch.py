"""Which leased page goes out next: the best one whose host and robots.txt allow it now.

Pages wait here and not in Scrapy's downloader, so that a host in backoff holds up no other, and a
Retry-After also stops the requests that were already in line.
"""

import time
from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count

from scrapai.crawling.politeness import Host, Traffic, refusal, share
from scrapai.fetching.robots import Robots
from scrapai.records import Lease, Outcome
from scrapai.store.frontier.client import FrontierClient
from scrapai.urls import origin_of

LONGEST_WAIT = 300.0
_MOST_WAITING = 256
_PER_HOST = 64
# The requests to a host that is silent for so long do not count against CONCURRENT_REQUESTS.
_STALLED_AFTER = 5.0
_MOST_CONNECTIONS = 200
_MOST_PARKED = 32


class Dispatcher:
    def __init__(
        self, frontier: FrontierClient, load_robots: Callable[[str], None], wake: Callable[[], None]
    ) -> None:
        """`load_robots` starts fetching an origin's file, and ends by calling `learn`.

        `wake` is called when another crawl has made room at a host.
        """
        self._wake, self._per_host = wake, 0
        self._frontier, self._settings = frontier, frontier.config.settings
        self._load_robots = load_robots
        self._robots: dict[str, Robots] = {}
        self._loading: set[str] = set()
        self._hosts: dict[str, Host] = {}
        self._busy: dict[Host, None] = {}
        self._asked: set[Host] = set()
        self._stalled: set[Host] = set()
        self._parked: set[int] = set()
        self._arrivals = count()
        self.waiting = self.active = 0
        self.refused: list[Outcome] = []
        self.backoffs: dict[str, float] = {}
        """Hosts' backoffs that the store does not know yet."""
        self.next_due: float | None = None
        self.refresh_limits()

    def refresh_limits(self) -> None:
        """Take up the slot and the backoffs that the store last gave."""
        place = self._frontier.slot, self._frontier.run.slots
        self._most_active = share(self._settings.CONCURRENT_REQUESTS, *place)
        per_host = share(self._settings.CONCURRENT_REQUESTS_PER_DOMAIN, *place)
        if self._per_host != (per_host := min(per_host, self._most_active)):
            self._per_host = per_host
            for host in self._hosts.values():
                host.most_active = per_host
        for name in self._frontier.backoffs.keys() & self._hosts.keys():
            self._hosts[name].back_off_until(self._frontier.backoffs[name])

    def close(self) -> None:
        for host in self._hosts.values():
            host.leave()

    @property
    def has_capacity(self) -> bool:
        if self.active < self._most_active or not self._stalled:
            return self.active < self._most_active
        stalled = sum(host.active for host in self._stalled)
        return self.active < min(self._most_active + stalled, _MOST_CONNECTIONS)

    @property
    def ready(self) -> int:
        """How many pages are waiting for hosts that answer."""
        if not self._stalled:
            return self.waiting
        return self.waiting - sum(len(host.waiting) for host in self._stalled)

    @property
    def most_wanted(self) -> int:
        return max(0, _MOST_WAITING - self.ready)

    @property
    def idle(self) -> bool:
        """Whether it holds no lease."""
        return not (self.active or self.waiting or self._parked)

    def find_stalled(self) -> bool:
        """Look for hosts that have stopped answering, and tell whether there is a new one."""
        limit, before = time.time() - _STALLED_AFTER, self._stalled
        self._asked = {host for host in self._asked if host.silent_since}
        self._stalled = {host for host in self._asked if (host.silent_since or limit) < limit}
        return not self._stalled <= before

    def room(self, name: str) -> int:
        """How many more of a host's pages to lease. Leasing ahead saves commits."""
        host = self._host(name)
        if host.not_before > time.time() + 1:
            return 0
        # Few where order matters more than speed, so that priorities hold.
        careful = self._frontier.run.item_limit or self._settings.CLOSESPIDER_PAGECOUNT
        slow = host.delay > 0.05 or host in self._stalled
        if host.outage and host.outage.was_taken_for_dead:
            careful = slow = False
        if careful or slow or self._settings.CONCURRENT_REQUESTS == 1:
            return self._per_host - len(host.waiting)
        return _PER_HOST - len(host.waiting)

    def add(self, lease: Lease) -> None:
        host = self._host(lease.host)
        first = -(2**31) if lease.redirect or lease.offline else -lease.task.priority
        first -= lease.task.kind == "file"
        heappush(host.waiting, (first, next(self._arrivals), lease))
        self._busy[host] = None
        self.waiting += 1

    def take(self) -> Lease | None:
        """When there is none yet, `next_due` tells when a delay will end."""
        self.next_due = None
        if self.has_capacity:
            for host in [*self._busy]:
                # The slots that stalled hosts leave are for the others.
                if self.active >= self._most_active and host in self._stalled:
                    continue
                if lease := self._take_from(host):
                    self._count_request(host, offline=lease.offline)
                    return lease
        return None

    def release(self, lease: Lease, outcome: Outcome | None = None) -> None:
        """Free the lease's slot. If its host is down, a failed outcome may become a retry."""
        if id(lease) in self._parked:
            self._parked.remove(id(lease))
            return
        host = self._hosts[lease.host]
        host.count_request(-1)
        self.active -= 1
        if not lease.offline:
            host.observe(lease, outcome)

    def park(self, outcome: Outcome) -> None:
        """Free the slot of a page that waits for its files. `release` ends the wait."""
        self.release(outcome.lease, outcome)
        self._parked.add(id(outcome.lease))

    def back_off(self, name: str, until: float) -> None:
        self._host(name).back_off_until(until)
        self.backoffs[name] = max(until, self.backoffs.get(name, 0))

    def learn(self, origin: str, name: str, robots: Robots) -> None:
        self._loading.discard(origin)
        self._robots[origin] = robots
        host = self._host(name)
        host.count_request(-1)
        host.silent_since = None
        self.active -= 1
        host.obey(robots, LONGEST_WAIT)

    def long_backoff(self) -> Host | None:
        """A host whose backoff is too long to sit out."""
        limit = time.time() + LONGEST_WAIT
        return next((host for host in self._hosts.values() if host.not_before > limit), None)

    def _host(self, name: str) -> Host:
        if name not in self._hosts:
            host = self._hosts[name] = Host(name, self._settings, Traffic.to(name), self._per_host)
            host.traffic.users[host] = self._wake
            host.back_off_until(self._frontier.backoffs.get(name, 0))
        return self._hosts[name]

    def _count_request(self, host: Host, *, offline: bool = False) -> None:
        host.count_request(1)
        self.active += 1
        if host.silent_since is None and not offline:
            host.silent_since = time.time()
            self._asked.add(host)

    def _take_from(self, host: Host) -> Lease | None:
        while host.waiting and not host.is_full:
            lease = host.waiting[0][2]
            if self._parked and lease.task.kind != "file" and self._enough_parked():
                return None
            if lease.offline:
                return self._pop(host)
            is_last = len(host.waiting) == 1
            if host.outage and (spared := host.outage.instead_of_request(lease, is_last=is_last)):
                self.refused.append(spared)
                self._pop(host)
                continue
            lease.started = time.time()
            if host.not_before > lease.started:
                return self._wait_for(host)
            if self._settings.ROBOTSTXT_OBEY:
                if (robots := self._robots_for(lease)) is None:
                    return None
                if refused := refusal(robots, lease):
                    self.refused.append(refused)
                    self._pop(host)
                    continue
            return self._pop(host) if self._take_turn(host) else self._wait_for(host)
        return None

    def _enough_parked(self) -> bool:
        return len(self._parked) >= (1 if self._frontier.run.item_limit else _MOST_PARKED)

    def _robots_for(self, lease: Lease) -> Robots | None:
        origin = origin_of(lease.url)
        robots = self._robots.get(origin)
        if robots and robots.expires > lease.started:
            return robots
        if origin not in self._loading and self.has_capacity:
            self._loading.add(origin)
            self._count_request(host := self._hosts[lease.host])
            host.pause_for_robots(LONGEST_WAIT)
            self._load_robots(origin)
        return None

    def _take_turn(self, host: Host) -> bool:
        if not (gap := host.next_gap()):
            return True
        if later := self._frontier.take_turn(host.name, gap):
            host.back_off_until(later)
            return False
        host.back_off_until(time.time() + gap)
        return True

    def _wait_for(self, host: Host) -> Lease | None:
        self.next_due = min(host.not_before, self.next_due or host.not_before)
        return None

    def _pop(self, host: Host) -> Lease:
        lease = heappop(host.waiting)[2]
        self.waiting -= 1
        # To the back of the line, so that hosts take turns.
        del self._busy[host]
        if host.waiting:
            self._busy[host] = None
        return lease
