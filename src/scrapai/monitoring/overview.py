"""Every spider at a glance: its verdict, its trend, and its last and next run."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple, Self

from scrapai.errors import ConfigError, ScrapaiError, StoreError
from scrapai.monitoring.health import Finding, Health, assess
from scrapai.store.database import Database
from scrapai.store.overview import SpiderState, count_items, spider_states
from scrapai.store.queued import scheduled_spiders
from scrapai.store.runs import Run, list_runs
from scrapai.store.spiders import Spider, load_config

_WORST_FIRST = ("broken", "needs attention", "never run", "ok")
_TREND_RUNS = 20
# Some findings come with time alone, such as a schedule that is overdue.
_FRESH_SECONDS = 300.0
_RENEWALS_PER_CALL = 2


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
        ended = (run.kind, run.state) == ("crawl", "complete")
        return cls(
            *(run.id, run.kind, run.state, ended and not (run.item_limit or run.only_new)),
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


class _Judged(NamedTuple):
    mark: tuple[object, ...]
    at: float
    summary: SpiderStatus


class StatusCache:
    """Keeps each spider's summary until its runs, config, holds or outbox change."""

    def __init__(self) -> None:
        self._judged: dict[int, _Judged] = {}
        self._lock = threading.Lock()

    def of(self, db: Database, spiders: Sequence[Spider]) -> list[SpiderStatus]:
        """The worst first. Paused spiders come last among their like."""
        states = spider_states(db, spiders[0].id if len(spiders) == 1 else None)
        aged = (one for one in spiders if self._age(one.id) > _FRESH_SECONDS)
        renewed = sorted(aged, key=lambda one: -self._age(one.id))[:_RENEWALS_PER_CALL]
        found = []
        for spider in spiders:
            try:
                if state := states.get(spider.id):
                    is_stale = spider in renewed or self._age(spider.id) > 3 * _FRESH_SECONDS
                    found.append(self._summary(db, spider, state, is_stale))
            except ScrapaiError as error:
                # One that is deleted meanwhile is left out.
                if isinstance(error, StoreError) or spider_states(db, spider.id):
                    raise
        return sorted(found, key=lambda one: (_WORST_FIRST.index(one.status), not one.active))

    def _age(self, spider_id: int) -> float:
        judged = self._judged.get(spider_id)
        return time.monotonic() - judged.at if judged else 0

    def _summary(
        self, db: Database, spider: Spider, state: SpiderState, is_stale: bool
    ) -> SpiderStatus:
        mark = (state.mark, spider)
        judged = self._judged.get(spider.id)
        if judged is None or judged.mark != mark or is_stale:
            # Two callers that find the same spider changed would both do the work.
            with self._lock:
                if (latest := self._judged.get(spider.id)) is judged or not latest:
                    latest = _Judged(mark, time.monotonic(), _summarise(db, assess(db, spider)))
                judged = self._judged[spider.id] = latest
        if state.open_run:
            return replace(judged.summary, last_run=RunSummary.of(state.open_run))
        return judged.summary


def _summarise(db: Database, health: Health) -> SpiderStatus:
    spider, url, schedule = health.spider, health.spider.source_url, None
    try:
        config = load_config(db, spider.id)
        first, schedule = config.start_urls[0], config.schedule
        url = url or (first if isinstance(first, str) else first.url)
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
