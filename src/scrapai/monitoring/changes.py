"""What the site changed between two times."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import orjson

from scrapai.config.base import suggest
from scrapai.config.references import referent
from scrapai.config.watch import field_names
from scrapai.errors import UsageError
from scrapai.extraction.results import Values
from scrapai.monitoring.values import Comparison, differ
from scrapai.records import digest
from scrapai.routing.reader import Reader
from scrapai.store.database import Database
from scrapai.store.items.history import Life, Version, read_lives
from scrapai.store.items.sameness import listing_of
from scrapai.store.run_times import latest_ends, reparse_times
from scrapai.store.runs import Run
from scrapai.store.spiders import Spider, load_config

BEGINNING = datetime(1970, 1, 1, tzinfo=UTC)
END = datetime(9999, 1, 1, tzinfo=UTC)


class Change(NamedTuple):
    change: Literal["added", "changed", "gone"]
    spider: str
    url: str
    callback: str
    item: Values
    """As it was last seen in the period."""
    fields: Sequence[tuple[str, Any, Any]] = ()
    """Each name, old value and new value."""

    def rows(self) -> Iterator[dict[str, Any]]:
        """One row for an item that was added or is gone, and one for each field that changed."""
        details = [{"field": name, "old": old, "new": new} for name, old, new in self.fields]
        for detail in details or [{}]:
            yield {"change": self.change, **detail, "item": self.item}


def complete_crawls(db: Database, spider: Spider) -> list[Run]:
    """The last two, in the order of their ends. One that came to nothing is none."""
    ends: list[Run] = []
    accepted_at = None
    with db.read() as connection:
        for run in latest_ends(connection, spider.id):
            counts = run.stats.counts
            if run.kind == "accept":
                accepted_at = accepted_at or run.updated_at
            elif run.is_complete_crawl and (counts.items or counts.known or run.stats.holds):
                # What is accepted after a crawl is that crawl's news.
                run.updated_at, accepted_at = accepted_at or run.updated_at, None
                ends.insert(0, run)
                if len(ends) == 2:
                    break
    return ends


def period_of(
    db: Database, spider: Spider, since: datetime | None
) -> tuple[str, datetime, datetime]:
    """Words, start and end for the time since a moment, or between the last two complete crawls."""
    if since:
        return f"Since {since:%Y-%m-%d %H:%M} UTC", since, END
    match complete_crawls(db, spider):
        case [first, last]:
            return f"From run {first.id} to run {last.id}", first.updated_at, last.updated_at
        case [only]:
            return f"Up to run {only.id}, the only complete one", BEGINNING, only.updated_at
    return "No crawl is complete yet", END, END


def check_fields(db: Database, spiders: Sequence[Spider], paths: Collection[str]) -> None:
    """Refuse a misspelt field. A name that is like no other may be one that a config once had."""
    known: dict[str, None] = {}
    for spider in spiders if paths else ():
        config = load_config(db, spider.id)
        if (names := field_names(map(config.callback, config.callback_names()))) is None:
            return
        known |= names
    for path in paths:
        if (name := referent(path, known)) not in known and (hint := suggest(name, known)):
            raise UsageError(f"`ignore=`: there is no field '{name}'{hint}")


def read_changes(
    db: Database,
    spider: Spider,
    start: datetime,
    end: datetime = END,
    only: Collection[int] | None = None,
    *,
    ignore: Collection[str] = (),
    ignore_order: bool = False,
) -> Iterator[Change]:
    """`only` lists item ids. `ignore` names fields, with dots for nested ones."""
    config, start = load_config(db, spider.id), max(start, BEGINNING)
    comparison = Comparison(frozenset(ignore) | Reader(config).volatile, ignore_order)
    with db.read() as connection:
        period = _Period(
            spider, start, end, reparse_times(connection, spider.id, start), comparison
        )

        def read() -> Iterator[Change]:
            return filter(None, map(period.change, read_lives(connection, spider.id, start, only)))

        callbacks = config.callbacks.items()
        unnamed = {name for name, one in callbacks if one.lists_rows and not one.id}
        if unnamed and (ignore or ignore_order):
            yield from _without_twins(read, unnamed, comparison)
        else:
            yield from read()


def _without_twins(
    read: Callable[[], Iterator[Change]], callbacks: set[str], comparison: Comparison
) -> Iterator[Change]:
    """A row with no `id` is known by its content, so an ignored edit made it `gone` and `added`."""

    def twin_key(change: Change) -> bytes | None:
        if change.change == "changed" or change.callback not in callbacks:
            return None
        return digest(change.callback, listing_of(change.url), comparison.text(change.item))

    counts = Counter((twin_key(change), change.change) for change in read())
    skipped: Counter[tuple[bytes, str]] = Counter()
    for change in read():
        key = twin_key(change)
        if key and skipped[key, change.change] < min(counts[key, "added"], counts[key, "gone"]):
            skipped[key, change.change] += 1
        else:
            yield change


@dataclass(frozen=True, slots=True)
class _Period:
    spider: Spider
    start: datetime
    end: datetime
    reparses: dict[datetime | None, int]
    """A reparse does all that it does at one instant."""
    comparison: Comparison

    def change(self, life: Life) -> Change | None:
        if life.created_at > self.end:
            return None
        over = len(
            [one for one in life.versions if one.replaced_at and one.replaced_at <= self.end]
        )
        versions = life.versions[: over + 1]
        first, last = versions[0], versions[-1]
        # What a reparse finds was on the site already.
        existed = life.created_at <= self.start or life.created_at in self.reparses
        was_there = existed and (not first.gone or (over > 0 and self._is_reparsed(first)))
        if not was_there and last.gone:
            return None
        item = orjson.loads(last.data)
        subject = self.spider.name, life.url, life.callback, item
        if last.gone or not was_there:
            return Change("gone" if last.gone else "added", *subject)
        if first.data == last.data:
            return None
        old = self._as_read_now(versions)
        fields = [
            (name, before, now)
            for name in item | old
            if self.comparison.differs(name, before := old.get(name), now := item.get(name))
        ]
        return Change("changed", *subject, fields) if fields else None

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
                    if name not in after or not differ(base.get(name), before.get(name)):
                        base[name] = after.get(name)
        return base
