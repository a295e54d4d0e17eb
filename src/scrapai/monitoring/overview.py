"""Every spider at a glance: its verdict, its trend, and its last and next run."""

import math
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple, Self

from scrapai.config.start_urls import url_of
from scrapai.errors import ConfigError, ScrapaiError, StoreError
from scrapai.monitoring.health import WORST_FIRST, Finding, Health, assess
from scrapai.store.database import Database
from scrapai.store.overview import count_items, spider_states
from scrapai.store.queued import scheduled_spiders
from scrapai.store.runs import Run, list_runs
from scrapai.store.spiders import Spider, load_config

_TREND_RUNS = 20
# Some findings come with time alone, such as a schedule that is overdue.
_FRESH_SECONDS = 300.0
_RENEWALS_PER_CALL = 2
_BRIEF_SECONDS = 0.03

Mark = tuple[object, ...]


@dataclass(frozen=True, slots=True)
class RunSummary:
    id: int
    kind: str
    state: str
    is_full: bool
    """It is a crawl that ended, and was limited neither to some items nor to new ones."""
    started_at: datetime
    updated_at: datetime
    seconds: float
    pages_queued: int
    pages_settled: int
    pages_failed: int
    items: int
    added: int
    changed: int
    gone: int
    held: bool
    note: str | None

    @classmethod
    def of(cls, run: Run) -> Self:
        counts = run.stats.counts
        is_full = run.is_complete_crawl and not (run.item_limit or run.only_new)
        return cls(
            *(run.id, run.kind, run.state, is_full),
            *(run.started_at, run.updated_at, run.seconds),
            *(counts.queued, run.stats.settled, run.stats.lost_pages),
            *(counts.items, counts.added, counts.changed, counts.gone),
            *(bool(run.stats.holds), run.note),
        )


@dataclass(frozen=True, slots=True)
class SpiderStatus:
    id: int
    name: str
    project: str
    active: bool
    url: str | None
    """Its `source_url`, or else its first start URL."""
    status: str
    """`broken`, `needs attention`, `never run` or `ok`, as `health` judges it."""
    held: bool
    findings: list[Finding]
    items: int
    """How many were on the site when it was last judged."""
    gone: int
    trend: list[int]
    """How many items each of its latest full crawls found, oldest first."""
    last_run: RunSummary | None
    schedule: str | None
    next_run: datetime | None
    outdated: bool = False
    """There was no time to judge it, so this is its earlier status, or else `unknown`."""


class _Judged(NamedTuple):
    mark: Mark
    at: float
    status: SpiderStatus


class StatusCache:
    """Keeps each spider's status until its runs, config, holds or outbox change."""

    def __init__(self) -> None:
        self._judged: dict[int, _Judged] = {}
        self._judging: dict[int, threading.Lock] = {}

    def of(self, db: Database, spiders: Sequence[Spider], wait: bool = True) -> list[SpiderStatus]:
        """The worst first. Paused spiders come last among their like."""
        states = spider_states(db, spiders[0].id if len(spiders) == 1 else None)
        aged = (one for one in spiders if self._age(one.id) > _FRESH_SECONDS)
        renewed = sorted(aged, key=lambda one: -self._age(one.id))[:_RENEWALS_PER_CALL]
        deadline = time.monotonic() + (math.inf if wait else _BRIEF_SECONDS)
        found = []
        for spider in (one for one in spiders if one.id in states):
            state, judged = states[spider.id], self._judged.get(spider.id)
            mark = (state.mark, spider)
            is_old = spider in renewed or self._age(spider.id) > 3 * _FRESH_SECONDS
            if (not judged or judged.mark != mark or is_old) and time.monotonic() < deadline:
                try:
                    judged = self._judge(db, spider, mark, judged, wait)
                except ScrapaiError as error:
                    if isinstance(error, StoreError) or spider_states(db, spider.id):
                        raise
                    continue  # It was deleted meanwhile.
            status = judged.status if judged and judged.mark == mark else _pending(spider, judged)
            if run := state.open_run:
                items = max(status.items, run.stats.counts.added)
                status = replace(status, items=items, last_run=RunSummary.of(run))
            found.append(status)
        return sorted(found, key=lambda one: (WORST_FIRST.index(one.status), not one.active))

    def _age(self, spider_id: int) -> float:
        judged = self._judged.get(spider_id)
        return time.monotonic() - judged.at if judged else 0

    def _judge(
        self, db: Database, spider: Spider, mark: Mark, before: _Judged | None, wait: bool
    ) -> _Judged | None:
        """Two callers that find the same spider changed do the work once."""
        lock = self._judging.setdefault(spider.id, threading.Lock())
        if not lock.acquire(blocking=wait):
            return before
        try:
            latest = self._judged.get(spider.id)
            if latest is None or latest is before or latest.mark != mark:
                latest = _Judged(mark, time.monotonic(), _status_of(db, assess(db, spider)))
            self._judged[spider.id] = latest
            return latest
        finally:
            lock.release()


def _pending(spider: Spider, before: _Judged | None) -> SpiderStatus:
    if before:
        return replace(before.status, active=spider.active, outdated=True)
    known = (spider.id, spider.name, spider.project, spider.active, spider.source_url)
    return SpiderStatus(*known, "unknown", False, [], 0, 0, [], None, None, None, outdated=True)


def _status_of(db: Database, health: Health) -> SpiderStatus:
    spider, url, schedule = health.spider, health.spider.source_url, None
    try:
        config = load_config(db, spider.id)
        url, schedule = url or url_of(config.start_urls[0]), config.schedule
    except ConfigError:
        pass  # `health` reports it.
    runs = map(RunSummary.of, list_runs(db, spider_id=spider.id, limit=2 * _TREND_RUNS))
    trend = [run.items for run in runs if run.is_full][:_TREND_RUNS][::-1]
    due = next((one.next_time() for one in scheduled_spiders(db, spider.id)), None)
    return SpiderStatus(
        *(spider.id, spider.name, spider.project, spider.active, url),
        *(health.status, bool(health.holds), health.findings, *count_items(db, spider.id)),
        *(trend, RunSummary.of(health.last_run) if health.last_run else None, schedule, due),
    )
