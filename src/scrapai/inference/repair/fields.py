"""The fields of one level of a callback: its page, its rows, or a nested list's records."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from scrapai.config.base import validate
from scrapai.config.fields import Field
from scrapai.config.references import referent
from scrapai.extraction.fields import CompiledField
from scrapai.extraction.results import Values
from scrapai.extraction.scope import is_empty
from scrapai.inference.candidates import Candidate
from scrapai.inference.conversions import CURRENCY
from scrapai.inference.examples import key_of
from scrapai.inference.places import Spec
from scrapai.inference.repair.absence import still_shown
from scrapai.inference.repair.baseline import Alarms, Group, last_good_era, without_files
from scrapai.inference.repair.evidence import Evidence, Sample
from scrapai.inference.repair.findings import Finding, UnsureError
from scrapai.inference.repair.misreading import NEARLY_ALL, shows_misreading
from scrapai.inference.repair.pairing import Row, is_telling, pair
from scrapai.inference.repair.replacements import View
from scrapai.inference.repair.search import Search
from scrapai.inference.rows import Rows
from scrapai.wording import quoted

BROKEN = 0.8
"""The share of its values that a field must have lost to count as broken, mended or not."""

_MOST_ROWS = 600
_FEWEST_DISPLACED = 5
_READING_KEYS = {"css", "xpath", "json_path", "keys", "column", "first_of"}


class Level:
    """Compares the fields' readings with their earlier values, and mends them in `fields`."""

    def __init__(
        self, fields: dict[str, Spec], groups: Sequence[Group], rows: Rows | None, alarms: Alarms
    ) -> None:
        self._fields, self._repeats, self._alarms = fields, rows is not None, alarms
        self._rows: list[Row] = []
        self._groups: list[Group] = []
        for group in groups:
            if len(self._rows) < _MOST_ROWS:
                scopes = rows.scopes(group.scope) if rows else [group.scope]
                self._rows += [(group, *one) for one in enumerate(scopes[:_MOST_ROWS])]
                self._groups.append(group)
        self._readings: dict[str, list[Any]] = {}
        self._paired: dict[int, list[list[Values]] | None] = {}
        self._junk: dict[str, set[Any]] = {}
        for name, spec in fields.items():
            if spec.keys() & _READING_KEYS and "extract" not in spec:
                self._read(name)

    def mend(self, path: str) -> Iterator[Finding]:
        """Those with the most telling values first: once mended, they tell the rows apart."""
        records = [record for group in self._groups for era in group.eras for record in era][:2000]
        variety = {name: len({str(r.get(name)) for r in records}) for name in self._readings}
        for name in sorted(self._readings if self._rows else (), key=lambda one: -variety[one]):
            if finding := self._mend(name):
                yield replace(finding, path=f"{path}.{name}")

    def inner_groups(self, name: str | None) -> list[Group]:
        """Each row with its own records, or with those of its nested field `name`."""
        eras = [self._records(era) for era in range(len(self._groups[0].eras))]
        groups = []
        for index, (_, _, scope) in enumerate(self._rows):
            own = [era[index] for era in eras]
            if name is not None:
                own = [_nested(records, name) for records in own]
            groups.append(Group(scope, own))
        return groups

    def _read(self, name: str) -> None:
        """What a miss or a failure gives, such as a default, is no value, now or in the past."""
        field = CompiledField(name, validate(Field, self._fields[name]))
        view, values, junk = self._stored_as(name)[1], [], self._junk.setdefault(name, set())
        for _, _, scope in self._rows:
            scope.problems.clear()
            raw, value = field.read(scope)
            failed = is_empty(raw) or (bool(scope.problems) and not isinstance(value, list))
            value = view(value, scope)
            junk.update([key_of(value)] * failed)
            values.append(None if failed or is_empty(value) else value)
        self._readings[name] = values
        self._paired.clear()

    def _stored_as(self, name: str) -> tuple[str, View]:
        for other, spec in self._fields.items() if self._fields[name].get("hidden") else ():
            if (
                "path" in spec
                and not spec.get("hidden")
                and referent(spec["path"], {name: 0}) == name
            ):
                derived = CompiledField(other, validate(Field, spec))
                return other, lambda v, s: derived.read(replace(s, values={name: v}))[1]  # noqa: B023
        return name, lambda value, _: without_files(value)

    def _records(self, era: int, telling: bool = False) -> list[list[Values]]:
        """For each row, the records that it may have been."""
        if self._repeats and era not in self._paired:
            self._paired[era] = pair(self._rows, self._readings, era)
        if paired := self._paired.get(era):
            return paired
        return [
            group.eras[era][index : index + 1] if self._repeats and not telling else group.eras[era]
            for group, index, _ in self._rows
        ]

    def _mend(self, name: str) -> Finding | None:
        (stored, _), junk = self._stored_as(name), self._junk[name]

        def is_good(record: Values) -> bool:
            return not is_empty(value := record.get(stored)) and key_of(value) not in junk

        if (era := last_good_era(self._groups, is_good)) is None:
            return None
        samples = self._samples(name, era, is_good)
        finding = self._mend_empty(name, samples)
        if finding and finding.new:
            return finding
        for earlier in range(era, self._alarms.comparable):
            samples = self._samples(name, earlier, is_good)
            if _is_mostly_changed(samples) or self._alarms.holds(stored):
                # A value that changes from crawl to crawl is expected to have changed again.
                is_lively = not self._alarms.holds(stored) and self._is_lively(stored, earlier)
                wrong = None if is_lively else self._mend_wrong(name, samples)
                return wrong if wrong and (wrong.new or not finding) else finding
        return finding

    def _samples(self, name: str, era: int, is_good: Callable[[Values], bool]) -> list[Sample]:
        """One for each row that gave a record in that era."""
        stored = self._stored_as(name)[0]
        telling = is_telling([r.get(stored) for group in self._groups for r in group.eras[era]])
        samples = []
        for index, records in enumerate(self._records(era, telling)):
            if records:
                earlier = [record[stored] for record in records if is_good(record)]
                others = {n: (records[0].get(n), r[index]) for n, r in self._readings.items()}
                now = others.pop(name)[1]
                samples.append(Sample(self._rows[index][2], earlier, others, now))
        return samples

    def _is_lively(self, stored: str, era: int) -> bool:
        if era + 1 >= len(self._groups[0].eras):
            return False
        then, before = (
            {(id(g), key_of(r.get(stored))) for g in self._groups for r in g.eras[one]}
            for one in (era, era + 1)
        )
        return 2 * len(before - then) > len(before)

    def _mend_empty(self, name: str, samples: list[Sample]) -> Finding | None:
        lost = [one for one in samples if one.now is None]
        due = sum(bool(one.earlier) for one in lost)
        share = due / max(sum(bool(one.earlier) for one in samples), 1)
        if share < BROKEN and not _is_several(due, share):
            return None
        finding = self._replace(name, "it has lost its values", lost, samples, lambda _: True)
        # Values come and go, as offers do. Only a field that was always there is missed.
        is_missed = share >= BROKEN or (share >= 0.5 and due >= 0.9 * len(lost))
        is_held = self._alarms.holds(self._stored_as(name)[0])
        return finding if finding.new or is_missed or is_held else None

    def _mend_wrong(self, name: str, samples: list[Sample]) -> Finding | None:
        is_held = self._alarms.holds(self._stored_as(name)[0])
        if not (example := next(filter(_is_changed, samples), None)):
            return None
        old = Candidate(self._fields[name], 0, None)

        is_doubted = self._alarms.is_redesigned and not is_held and _is_displaced(samples)

        def admits(one: Evidence) -> bool:
            if is_held or (is_doubted and one.is_telling and one.reaches(NEARLY_ALL)):
                return True
            return one.first.now is not None and shows_misreading(old, one)

        problem = f"it gives {quoted(example.now)} where it gave {quoted(example.earlier[0])}"
        broken = [one for one in samples if one.earlier and not one.is_kept]
        finding = self._replace(name, problem, broken, samples, admits)
        if finding.new or is_held:
            return finding
        return replace(finding, kind="doubt") if is_doubted else None

    def _replace(
        self,
        name: str,
        problem: str,
        broken: list[Sample],
        samples: list[Sample],
        admits: Callable[[Evidence], bool],
    ) -> Finding:
        old, (stored, view) = self._fields[name], self._stored_as(name)
        due = sum(bool(one.earlier) for one in broken)
        finding = Finding(name, "field", problem, old, due, "rows" if self._repeats else "pages")
        try:
            search = Search(stored, old, view, self._junk[name])
            best, agreeing = search.best(broken, admits)
            finding.new, finding.agreeing = search.for_all(best, broken, samples), agreeing
        except UnsureError as error:
            finding.reason = str(error)
        else:
            self._fields[name] = finding.new
            self._read(name)
        return finding


def _is_several(count: int, share: float) -> bool:
    return count >= 3 and share >= 0.05


def _is_changed(sample: Sample) -> bool:
    return bool(sample.earlier) and sample.now is not None and not sample.is_kept


def _is_mostly_changed(samples: list[Sample]) -> bool:
    changed = sum(map(_is_changed, samples))
    return bool(changed) and 2 * changed >= sum(bool(one.earlier) for one in samples)


def _is_displaced(samples: list[Sample]) -> bool:
    """Whether many texts gave way to other ones at once, and yet are still on the pages."""
    changed = [
        one
        for one in filter(_is_changed, samples)
        if isinstance(one.now, str) and not CURRENCY.search(one.now) and not one.now.isdigit()
        if str(key_of(one.earlier[0])) not in key_of(one.now)
    ]
    return len(changed) >= _FEWEST_DISPLACED and still_shown(changed) is not None


def _nested(records: list[Values], name: str) -> list[Values]:
    value = next((r[name] for r in records if not is_empty(r.get(name))), None)
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]
