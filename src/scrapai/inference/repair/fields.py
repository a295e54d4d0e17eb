"""The fields of one level of a callback: its page, its rows, or a nested list's records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from scrapai.config.base import validate
from scrapai.config.fields import Field
from scrapai.config.references import referent
from scrapai.extraction.fields import CompiledField
from scrapai.extraction.results import Values
from scrapai.extraction.scope import Scope, is_empty
from scrapai.inference.candidates import Candidate
from scrapai.inference.examples import Example, key_of
from scrapai.inference.places import Spec
from scrapai.inference.repair.baseline import Group, last_good_era
from scrapai.inference.repair.evidence import Sample, UnsureError, judge
from scrapai.inference.repair.pairing import Row, is_telling, pair
from scrapai.inference.repair.replacements import View, replacements
from scrapai.inference.rows import Rows
from scrapai.inference.trial import with_variants

BROKEN = 0.8
"""The share of its values that a field must have lost to count as broken, mended or not."""

_MOST_ROWS = 600
_SEEDS = 8
_MOST_TRIED = 60


@dataclass
class Finding:
    path: str
    """From the callback's name down, dotted."""
    old: Spec
    compared: int
    """How many pages or rows had a value, and have lost it."""
    unit: str
    new: Spec | None = None
    agreeing: int = 0
    reason: str | None = None
    """Why there is nothing `new`."""


class Level:
    """It changes `fields` as it mends them."""

    def __init__(self, fields: dict[str, Spec], groups: Sequence[Group], rows: Rows | None) -> None:
        self._fields, self._repeats = fields, rows is not None
        self._rows: list[Row] = []
        self._groups: list[Group] = []
        for group in groups:
            if len(self._rows) < _MOST_ROWS:
                scopes = rows.scopes(group.scope) if rows else [group.scope]
                self._rows += [(group, *one) for one in enumerate(scopes[:_MOST_ROWS])]
                self._groups.append(group)
        self._readings: dict[str, list[Any]] = {}
        self._junk: dict[str, set[Any]] = {}
        for name, spec in fields.items():
            if (
                spec.keys() & {"css", "xpath", "json_path", "keys", "column"}
                and "extract" not in spec
            ):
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

    def _stored_as(self, name: str) -> tuple[str, View]:
        for other, spec in self._fields.items() if self._fields[name].get("hidden") else ():
            if (
                "path" in spec
                and not spec.get("hidden")
                and referent(spec["path"], {name: 0}) == name
            ):
                derived = CompiledField(other, validate(Field, spec))
                return other, lambda v, s: derived.read(replace(s, values={name: v}))[1]  # noqa: B023
        return name, lambda value, _: value

    def _records(self, era: int, telling: bool = False) -> list[list[Values]]:
        """For each row, the records that it may have been."""
        if self._repeats and (paired := pair(self._rows, self._readings, era)):
            return paired
        return [
            group.eras[era][index : index + 1] if self._repeats and not telling else group.eras[era]
            for group, index, _ in self._rows
        ]

    def _mend(self, name: str) -> Finding | None:
        (stored, view), junk = self._stored_as(name), self._junk[name]

        def is_good(record: Values) -> bool:
            return not is_empty(value := record.get(stored)) and key_of(value) not in junk

        if (era := last_good_era(self._groups, is_good)) is None:
            return None
        telling = is_telling([r.get(stored) for group in self._groups for r in group.eras[era]])
        lost: list[Sample] = []
        kept: list[tuple[Scope, Any]] = []
        working = 0
        for index, records in enumerate(self._records(era, telling)):
            scope, now = self._rows[index][2], self._readings[name][index]
            earlier = [record[stored] for record in records if is_good(record)]
            if records and now is None:
                others = {n: (records[0].get(n), r[index]) for n, r in self._readings.items()}
                lost.append(Sample(scope, earlier, {n: v for n, v in others.items() if n != name}))
            working += bool(earlier) and now is not None
            kept += [(scope, key_of(now))] * (key_of(now) in map(key_of, earlier))
        due = sum(bool(sample.earlier) for sample in lost)
        share = due / max(due + working, 1)
        if share < BROKEN and (due < 3 or share < 0.05):
            return None
        unit = "rows" if self._repeats else "pages"
        finding = Finding(name, self._fields[name], due, unit)
        try:
            finding.new, finding.agreeing = self._replace(name, stored, view, lost, kept)
        except UnsureError as error:
            # Values come and go, as offers do. Only a field that was always there is missed.
            is_missed = share >= BROKEN or (share >= 0.5 and due >= 0.9 * len(lost))
            return replace(finding, reason=str(error)) if is_missed else None
        self._fields[name] = finding.new
        self._read(name)
        return finding

    def _replace(
        self, name: str, stored: str, view: View, lost: list[Sample], kept: list[tuple[Scope, Any]]
    ) -> tuple[Spec, int]:
        old, due = self._fields[name], [sample for sample in lost if sample.earlier]
        if old.keys() & {"keys", "column"}:
            raise UnsureError("a field with 'keys' or 'column' must be mended by hand")
        found: dict[str, Candidate] = {}
        for sample in due[:: len(due) // _SEEDS + 1]:
            for value in sample.earlier[:25]:
                some = [*replacements(old, sample.scope, Example(stored, value), view)]
                found = {str(one.spec): one for one in some} | found
                if some:
                    break
        candidates = sorted(found.values(), key=lambda one: one.cost)[:_MOST_TRIED]
        trials = with_variants(candidates, [sample.scope for sample in lost])
        for trial in trials:
            seen = (view(v, sample.scope) for v, sample in zip(trial.values, lost, strict=True))
            trial.values = [None if key_of(v) in self._junk[name] else v for v in seen]
        evidence = judge(stored, trials, lost)
        best = evidence.trial.candidate
        known = [*kept, *((s.scope, key_of(view(best.read(s.scope), s.scope))) for s in due)]
        for one in (best, _beside(old, best)):
            if one and all(key_of(view(one.read(scope), scope)) == key for scope, key in known):
                return one.field.dump(), len(evidence.agreeing)
        raise UnsureError("some pages still need the old selector, and no one field reads both")


def _beside(old: Spec, new: Candidate) -> Candidate | None:
    """Both selectors, for a site that has both layouts."""
    if "css" in old and new.field.dump() | {"css": old["css"]} == old:
        return new.changed(css=f"{old['css']}, {new.field.css}")
    return None


def _nested(records: list[Values], name: str) -> list[Values]:
    value = next((r[name] for r in records if not is_empty(r.get(name))), None)
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]
