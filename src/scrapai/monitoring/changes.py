"""What the site changed between two times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import orjson

from scrapai.extraction.results import Values
from scrapai.routing.reader import Reader
from scrapai.store.database import Database
from scrapai.store.items.history import Life, Version, read_lives
from scrapai.store.runs import Run, list_runs
from scrapai.store.spiders import Spider, load_config

BEGINNING = datetime(1970, 1, 1, tzinfo=UTC)
END = datetime(9999, 1, 1, tzinfo=UTC)


class Change(NamedTuple):
    change: Literal["added", "changed", "gone"]
    url: str
    callback: str
    item: Values
    """As it was last seen in the period."""
    fields: Sequence[tuple[str, Any, Any]] = ()
    """Each name, old value and new value."""


def complete_crawls(db: Database, spider: Spider) -> list[Run]:
    """In the order of their ends. One that came to nothing, as when the site is down, is none."""
    runs = list_runs(db, spider_id=spider.id)
    found = [
        run
        for run in runs
        if (run.kind, run.state) == ("crawl", "complete")
        and (run.stats.counts.items or run.stats.counts.known or run.stats.holds)
    ]
    ends = sorted(found, key=lambda run: run.updated_at)
    # What is accepted after a crawl is that crawl's news.
    for run in reversed(runs):
        if run.kind == "accept" and (earlier := [e for e in ends if e.updated_at < run.updated_at]):
            earlier[-1].updated_at = run.updated_at
    return ends


def read_changes(
    db: Database, spider: Spider, start: datetime, end: datetime = END
) -> Iterator[Change]:
    reparses = [run for run in list_runs(db, spider_id=spider.id) if run.kind == "reparse"]
    period = _Period(
        max(start, BEGINNING),
        end,
        {run.updated_at: run.id for run in reparses},
        Reader(load_config(db, spider.id)).volatile,
    )
    with db.read() as connection:
        yield from filter(None, map(period.change, read_lives(connection, spider.id, period.start)))


@dataclass(frozen=True, slots=True)
class _Period:
    start: datetime
    end: datetime
    reparses: dict[datetime | None, int]
    """A reparse does all that it does at one instant."""
    volatile: frozenset[str]

    def change(self, life: Life) -> Change | None:
        if life.created_at > self.end:
            return None
        over = sum(one.replaced_at <= self.end for one in life.versions if one.replaced_at)
        versions = life.versions[: over + 1]
        first, last = versions[0], versions[-1]
        # What a reparse finds was on the site already.
        existed = life.created_at <= self.start or life.created_at in self.reparses
        was_there = existed and (not first.gone or (over > 0 and self._is_reparsed(first)))
        if not was_there and last.gone:
            return None
        item = orjson.loads(last.data)
        if last.gone or not was_there:
            return Change("gone" if last.gone else "added", life.url, life.callback, item)
        if first.data == last.data:
            return None
        old = self._as_read_now(versions)
        fields = [
            (name, old.get(name), item.get(name))
            for name in {**item, **old}
            if name not in self.volatile and _differ(old.get(name), item.get(name))
        ]
        return Change("changed", life.url, life.callback, item, fields) if fields else None

    def _is_reparsed(self, version: Version) -> bool:
        """Whether what replaced it is another reading of the same page."""
        return self.reparses.get(version.replaced_at) == version.run_id

    def _as_read_now(self, versions: list[Version]) -> Values:
        """The first version, with what reparses made of the values that the site left alone."""
        base: Values = orjson.loads(versions[0].data)
        for earlier, later in pairwise(versions):
            if earlier.replaced_at in self.reparses:
                before, after = orjson.loads(earlier.data), orjson.loads(later.data)
                # From a newer page, new values are the site's; only new names are the config's.
                names = {*before, *after} if self._is_reparsed(earlier) else {*before} ^ {*after}
                for name in names:
                    if name not in after or not _differ(base.get(name), before.get(name)):
                        base[name] = after.get(name)
        return base


def _differ(old: Any, new: Any) -> bool:
    return bool(old != new) or isinstance(old, bool) != isinstance(new, bool)
