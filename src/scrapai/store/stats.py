"""A run's counts, committed with the items that they count."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from operator import attrgetter
from typing import Any

from scrapai.records import Item, PageResult, Verdict

GIVEN_UP: tuple[Verdict, ...] = ("failed", "blocked", "missing", "suspect")
_MOST_REASONS = 20
# Whole JSON objects may be stored as items, and those can have any number of keys.
_MOST_FIELDS = 500
_TYPES = {
    str: "text",
    int: "number",
    float: "number",
    bool: "boolean",
    list: "list",
    dict: "object",
}


@dataclass(slots=True)
class Counts:
    """A run's totals. Each verdict on a page is counted under its own name."""

    queued: int = 0
    done: int = 0
    not_modified: int = 0
    known: int = 0
    incomplete: int = 0
    failed: int = 0
    blocked: int = 0
    missing: int = 0
    suspect: int = 0
    skipped: int = 0
    retry: int = 0
    dropped_links: int = 0
    items: int = 0
    added: int = 0
    changed: int = 0
    gone: int = 0
    removed: int = 0
    duplicates: int = 0
    rejected: int = 0
    dropped_items: int = 0
    shared_ids: int = 0
    files_downloaded: int = 0
    files_unchanged: int = 0

    def of(self, verdict: Verdict) -> int:
        count: int = getattr(self, verdict)
        return count

    def dump(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in self.__slots__}


@dataclass(slots=True)
class Stats:
    counts: Counts = field(default_factory=Counts)
    reasons: dict[str, dict[str, int]] = field(default_factory=dict)
    """By verdict: why pages were not read, and how many for each reason."""
    rules: Counter[str] = field(default_factory=Counter)
    """By position in the config: how many of the URLs that a rule matched were taken up."""
    items: Counter[str] = field(default_factory=Counter)
    """By callback."""
    fields: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)
    """By callback and field: how many filled values there were of each type."""
    problems: dict[str, dict[str, dict[str, dict[str, Any]]]] = field(default_factory=dict)
    """By callback, field and kind: a `count`, and one sample's `reason`, `value` and `url`.

    `varied` is set where some had another reason.
    """
    actions: Counter[str] = field(default_factory=Counter)
    """By name: how many links were not followed because they act."""
    traps: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By spent budget: its `shape`, a `deny` for it, an `example`, and the `links` left."""
    budgets: dict[str, list[int]] = field(default_factory=dict)
    """The running counts of `TrapBudgets`."""
    holds: list[str] = field(default_factory=list)
    """What the last review held, in words."""
    unlinked: Counter[str] = field(default_factory=Counter)
    """By callback: how many of the items were asked for although nothing linked to them."""
    endings: list[str] = field(default_factory=list)
    """The shapes of the pages with which its listings have ended."""
    starts: list[int] = field(default_factory=list)
    """How many pages were waiting each time that it was started or resumed."""
    next_start: int | None = None
    """How many of the start URLs are queued, for as long as there may be more."""
    retired: bool = False
    """A later run has taken its place, so what is left of its frontier is only to be deleted."""
    fresh: bool = False
    compares: bool = False
    """The spider has items from earlier runs, so what differs from them waits for a review."""
    pending: int = 0
    waiting: int = 0
    """How many items are pending now, and how many were after the last review."""
    asked_again: bool = False
    """The pages of the unseen items have been queued."""
    partial: bool = False
    """Some page hid a part of the site, so an item's absence from this run says nothing."""
    deaths: int = 0
    """How many workers have died since a page was last committed."""

    @classmethod
    def load(cls, data: dict[str, Any]) -> "Stats":
        counts = dict(data["counts"])
        state = {"partial": bool(counts.pop("partial", 0)), "deaths": counts.pop("deaths", 0)}
        counters: dict[str, Counter[str]] = {
            name: Counter(data.get(name)) for name in ("rules", "items", "actions", "unlinked")
        }
        return cls(**{**data, **state, **counters, "counts": Counts(**counts)})

    def dump(self) -> dict[str, Any]:
        data = {name: getattr(self, name) for name in self.__slots__}
        state = {name: int(data.pop(name)) for name in ("partial", "deaths")}
        return data | {"counts": self.counts.dump() | state}

    def count_result(self, result: PageResult) -> None:
        self.counts.not_modified += result.not_modified
        self.counts.known += result.known
        self.counts.incomplete += result.incomplete
        self.counts.dropped_links += result.dropped_links
        self.counts.dropped_items += result.dropped_items
        self.counts.files_downloaded += result.files_downloaded
        self.counts.files_unchanged += result.files_unchanged
        self.partial |= result.partial
        if result.actions:
            self.actions.update(result.actions)

    def count_page(self, verdict: Verdict, reason: str | None) -> None:
        setattr(self.counts, verdict, self.counts.of(verdict) + 1)
        if reason:
            reasons = self.reasons.setdefault(verdict, {})
            if reason not in reasons and len(reasons) >= _MOST_REASONS:
                reason = "other reasons"
            reasons[reason] = reasons.get(reason, 0) + 1

    def count_item(self, callback: str, data: dict[str, Any], step: int = 1) -> None:
        """A `step` of -1 takes back an item that has turned out to be none."""
        self._count_rows(callback, [data], step)

    def count_items(self, found: Iterable[Item]) -> None:
        for callback, items in groupby(found, attrgetter("callback")):
            self._count_rows(callback, [item.data for item in items], 1)

    def _count_rows(self, callback: str, rows: Sequence[dict[str, Any]], step: int) -> None:
        self.counts.items += step * len(rows)
        self.items[callback] += step * len(rows)
        fields = self.fields.setdefault(callback, {})
        values = [*chain.from_iterable(map(dict.values, rows))]
        names = chain.from_iterable(rows)
        alike = Counter(zip(names, map(type, values), map(bool, values), strict=True))
        for (name, kind, is_true), count in alike.items():
            if name not in fields and len(fields) >= _MOST_FIELDS:
                continue
            types = fields.setdefault(name, {})
            # Zero and false are values.
            if is_true or issubclass(kind, int | float):
                word = _TYPES.get(kind, "text")
                types[word] = types.get(word, 0) + step * count
        if not self.items[callback]:
            del self.items[callback], self.fields[callback]

    def count_problems(
        self, callback: str, url: str, problems: Iterable[tuple[str, Any, str, str | None]]
    ) -> None:
        for name, kind, reason, value in problems:
            kinds = self.problems.setdefault(callback, {}).setdefault(name, {})
            sample = {"reason": reason, "value": value, "url": url}
            found = kinds.setdefault(kind, {"count": 0, **sample})
            if reason != found["reason"]:
                found["varied"] = True
            if found["value"] is None and value is not None:
                found.update(sample)
            found["count"] += 1
            self.counts.rejected += kind == "rejected"

    def fill_rates(self) -> dict[str, dict[str, float]]:
        """By callback and field: the share of items that have a value."""
        return {
            callback: {
                name: sum(types.values()) / self.items[callback] for name, types in fields.items()
            }
            for callback, fields in self.fields.items()
        }

    @property
    def lost_pages(self) -> int:
        """Pages that may hold items, and were given up on."""
        return self.counts.failed + self.counts.blocked

    @property
    def settled(self) -> int:
        return self.counts.done + self.counts.skipped + sum(map(self.counts.of, GIVEN_UP))
