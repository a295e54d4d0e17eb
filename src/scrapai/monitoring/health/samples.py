"""How many of a run's rows had a real value in each field."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from scrapai.config.fields import Field
from scrapai.config.spider import SpiderConfig
from scrapai.store.runs import Run
from scrapai.store.stats import Stats

ROWS = ""
"""In place of a field's name: the rows that had anything to store."""


@dataclass(frozen=True, slots=True)
class Sample:
    filled: int = 0
    rows: int = 0

    @property
    def rate(self) -> float:
        return self.filled / self.rows if self.rows else 0.0

    @property
    def empty(self) -> int:
        return self.rows - self.filled

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(self.filled + other.filled, self.rows + other.rows)


def is_whole(run: Run) -> bool:
    """Whether it read the whole site, or nearly, so that its items are no chance selection."""
    counts = run.stats.counts
    ended = run.state == "complete" and not counts.known
    return ended and 10 * run.stats.lost_pages <= counts.done


def rejections(stats: Stats, callback: str) -> dict[str, int]:
    """By the field that was lacking."""
    problems = stats.problems.get(callback, {})
    return {name: one["rejected"]["count"] for name, one in problems.items() if "rejected" in one}


class Fields:
    """The fields that each callback's items have now: its own, and those carried to it."""

    def __init__(self, config: SpiderConfig) -> None:
        self._config = config
        self.callbacks = config.callback_names()
        self._own = {name: dict(self._defined(name)) for name in self.callbacks}
        self._lines = {name: self._line(name) for name in self.callbacks}

    def _defined(self, name: str) -> Iterator[tuple[str, Field | None]]:
        callback = self._config.callback(name)
        yield from dict.fromkeys(callback.reader_fields()).items()
        for scope in callback.walk():
            yield from dict.fromkeys(scope.names()).items()
            yield from _flattened(scope.extract)

    def _line(self, name: str) -> list[str]:
        """The callback, then those that lead to it."""
        line = [name]
        for target in line:
            leading = (c for c in self.callbacks if target in self._config.callback(c).targets())
            line += sorted(set(leading) - set(line))
        return line

    def owners(self, callback: str, name: str) -> list[str]:
        """The callbacks that supply a field, nearest first; none if the config has dropped it."""
        line = self._lines.get(callback, [])
        if name == ROWS:
            return line[:1]
        return [one for one in line if name in self._own[one]] or [
            one for one in line if any(s.keeps_objects for s in self._config.callback(one).walk())
        ]

    def definition(self, callback: str, name: str) -> Field | None:
        return next((self._own[one].get(name) for one in self.owners(callback, name)), None)

    def is_nested(self, callback: str, name: str) -> bool:
        own = (self._own[one] for one in self.owners(callback, name))
        return "." in name and any(name.rpartition(".")[0] in fields for fields in own)

    def hands_on(self, callback: str) -> bool:
        """Whether its rows are counted in the items of the pages that they lead to."""
        return any(s.iterate and s.iterate.follow for s in self._config.callback(callback).walk())

    def names(self, callback: str) -> list[str]:
        return list(self._own.get(callback, ()))

    def sample(self, run: Run, callback: str, name: str) -> Sample | None:
        """None where the run says nothing about the field."""
        stats, items = run.stats, run.stats.items[callback]
        rejected = rejections(stats, callback)
        rows = items + sum(rejected.values())
        if name == ROWS:
            return Sample(items, items + rejected.get("item", 0) + rejected.get("json", 0))
        field, types = self.definition(callback, name), stats.fields.get(callback, {}).get(name)
        faults = self._faults(run, callback, name, bool(types and "list" in types))
        if self.is_nested(callback, name):
            # Faults are counted by record, and records are not counted: only extremes tell.
            telling = items and (faults >= rows or 10 * faults <= rows)
            return Sample(0 if faults >= rows else items, items) if telling else None
        if not items:
            return Sample(0, rows) if max(faults, rejected.get(name, 0)) >= rows else None
        if field and field.hidden:
            return Sample(max(0, min(items, rows - faults)), items)
        if types is None and field:
            return None  # The field is newer than the run.
        # A `default`, or a `regex` that keeps its input, fills the field with no real value.
        filled = max(0, min(sum((types or {}).values()), rows - faults))
        return Sample(filled, items + rejected.get(name, 0))

    def _faults(self, run: Run, callback: str, name: str, is_list: bool) -> int:
        """A field that several callbacks supply is lost only where all of them miss it."""
        # A run that stops early has read listing rows that never became items.
        owners = [one for one in self.owners(callback, name) if one == callback or is_whole(run)]
        if len(owners) < len(self.owners(callback, name)):
            return 0
        counts = []
        for owner in owners:
            kinds = _faults_of(run.stats, owner, name)
            # One value can miss a regex and then fail a cast, so the kinds are not added up.
            count = max((one["count"] for one in kinds), default=0)
            by_element = is_list and any(one["value"] is not None for one in kinds)
            counts.append(0 if by_element and count < run.stats.items[callback] else count)
        return min(counts, default=0)

    def cause(self, run: Run, callback: str, name: str) -> str | None:
        found = [f for one in self.owners(callback, name) for f in _faults_of(run.stats, one, name)]
        if not found:
            return None
        worst = max(found, key=lambda one: int(one["count"]))
        value = "" if worst["value"] is None else f" in {worst['value']!r}"
        return f"{worst['reason']}{value} at {worst['url']}"


def _faults_of(stats: Stats, callback: str, name: str) -> list[dict[str, Any]]:
    kinds = stats.problems.get(callback, {}).get(name, {})
    return [kinds[kind] for kind in ("miss", "failure") if kind in kinds]


def _flattened(fields: dict[str, Field], prefix: str = "") -> Iterator[tuple[str, Field]]:
    for name, field in fields.items():
        yield prefix + name, field
        yield from _flattened(field.extract or {}, f"{prefix}{name}.")
