"""A run's counts, committed with the items that they count."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from scrapai.records import Verdict

GIVEN_UP: tuple[Verdict, ...] = ("failed", "blocked", "missing")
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
class Stats:
    counts: Counter[str] = field(default_factory=Counter)
    """Entries `queued` and by verdict; `items`, `added`, `changed`, `gone`, and more."""
    reasons: dict[str, dict[str, int]] = field(default_factory=dict)
    """By verdict: why pages were not read, and how many for each reason."""
    rules: Counter[str] = field(default_factory=Counter)
    """By position in the config: how many of the URLs that a rule matched were taken up."""
    items: Counter[str] = field(default_factory=Counter)
    """By callback."""
    fields: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)
    """By callback and field: how many filled values there were of each type."""
    problems: dict[str, dict[str, dict[str, dict[str, Any]]]] = field(default_factory=dict)
    """By callback, field and kind: a `count`, and one sample's `reason`, `value` and `url`."""

    @classmethod
    def load(cls, data: dict[str, Any]) -> "Stats":
        counters = {name: Counter(data[name]) for name in ("counts", "rules", "items")}
        return cls(**{**data, **counters})

    def dump(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}

    def count_page(self, verdict: Verdict, reason: str | None) -> None:
        self.counts[verdict] += 1
        if reason:
            reasons = self.reasons.setdefault(verdict, {})
            if reason not in reasons and len(reasons) >= _MOST_REASONS:
                reason = "other reasons"
            reasons[reason] = reasons.get(reason, 0) + 1

    def count_item(self, callback: str, data: dict[str, Any]) -> None:
        self.counts["items"] += 1
        self.items[callback] += 1
        fields = self.fields.setdefault(callback, {})
        for name, value in data.items():
            if name not in fields and len(fields) >= _MOST_FIELDS:
                continue
            types = fields.setdefault(name, {})
            # Zero and false are values.
            if value or isinstance(value, int | float):
                kind = _TYPES.get(type(value), "text")
                types[kind] = types.get(kind, 0) + 1

    def count_problems(
        self, callback: str, url: str, problems: Iterable[tuple[str, Any, str, str | None]]
    ) -> None:
        for name, kind, reason, value in problems:
            kinds = self.problems.setdefault(callback, {}).setdefault(name, {})
            sample = {"reason": reason, "value": value, "url": url}
            found = kinds.setdefault(kind, {"count": 0, **sample})
            if found["value"] is None and value is not None:
                found.update(sample)
            found["count"] += 1
            self.counts["rejected"] += kind == "rejected"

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
        return self.counts["failed"] + self.counts["blocked"]

    @property
    def settled(self) -> int:
        return sum(self.counts[verdict] for verdict in ("done", "skipped", *GIVEN_UP))
