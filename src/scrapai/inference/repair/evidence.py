"""Whether a replacement is surely the field that broke. A wrong repair is worse than none."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from scrapai.extraction.scope import Scope
from scrapai.inference.conversions import CURRENCY
from scrapai.inference.examples import key_of
from scrapai.inference.old_prices import is_undercut, says_former
from scrapai.inference.trial import Trial
from scrapai.inference.words import is_named, lineage, words_around, words_in
from scrapai.processors.values import is_number

AGREEMENT = 2 / 3
AGREEMENT_IF_NAMED = 1 / 2
"""Where the page calls the value what the config does."""

_COVERAGE = 0.8
_SLACK = 0.02
_TELLING_CHARACTERS, _TELLING_VALUES = 12, 5


class Sample(NamedTuple):
    scope: Scope
    earlier: list[Any]
    """The values that it may have had: one, unless rows cannot be told apart; none if empty."""
    others: Mapping[str, tuple[Any, Any]]
    """Each other field's value then and now."""


class UnsureError(Exception):
    """Why no replacement is proposed."""


@dataclass(eq=False)
class Evidence:
    name: str
    trial: Trial
    samples: Sequence[Sample]

    @cached_property
    def due(self) -> list[int]:
        return [index for index, sample in enumerate(self.samples) if sample.earlier]

    @cached_property
    def agreeing(self) -> list[int]:
        keys = self.trial.keys
        return [i for i in self.due if keys[i] in map(key_of, self.samples[i].earlier)]

    @cached_property
    def filled(self) -> int:
        return sum(self.trial.values[index] is not None for index in self.due)

    @cached_property
    def is_named(self) -> bool:
        candidate = self.trial.candidate
        found = candidate.elements(self.samples[self.agreeing[0]].scope)[:1]
        words = words_in(candidate.source)
        return is_named(self.name, words.union(*map(words_around, found)))

    @cached_property
    def unusual(self) -> set[int]:
        """The samples that had another value than the commonest, which any constant would give."""
        keys = {index: key_of(self.samples[index].earlier) for index in self.due}
        ((usual, count),) = Counter(keys.values()).most_common(1)
        return {index for index, key in keys.items() if key != usual or count == 1}

    @cached_property
    def former(self) -> list[int]:
        """The samples where it reads what the value used to be."""
        trial = self.trial
        undercut = [
            index
            for index, scope in ((i, self.samples[i].scope) for i in self.agreeing)
            for element in trial.candidate.elements(scope)[:1]
            if is_undercut(element, trial.values[index], scope.context)
        ]
        return [index for index, former in enumerate(trial.former) if former] + undercut

    def reaches(self, share: float) -> bool:
        unusual = len(self.unusual.intersection(self.agreeing))
        return len(self.agreeing) >= share * len(self.due) and unusual >= share * len(self.unusual)


def judge(name: str, trials: Sequence[Trial], samples: Sequence[Sample]) -> Evidence:
    """The best replacement. Raises UnsureError."""
    found = [Evidence(name, trial, samples) for trial in trials]
    found = sorted((one for one in found if one.agreeing), key=lambda one: -len(one.agreeing))
    if not found:
        raise UnsureError("its earlier values are no longer on the pages")
    struck = {(index, one.trial.keys[index]) for one in found for index in one.former}
    objections = {one: _objection(one, struck) for one in found}
    sound = [one for one in found if not objections[one]]
    if not sound:
        raise UnsureError(f"{_named(found[0])} comes closest, but {objections[found[0]]}")
    slack = _SLACK * len(found[0].due)
    close = [one for one in sound if len(one.agreeing) >= len(sound[0].agreeing) - slack]
    close = [one for one in close if one.filled >= max(o.filled for o in close) - slack]
    best = min(close, key=lambda one: one.trial.candidate.cost + 3 * one.trial.crowded)
    # A price that is only higher than its neighbour may yet be the right one.
    marked = {(i, t.keys[i]) for t in trials for i, former in enumerate(t.former) if former}
    for other in found:
        if _is_rival(other, best, other in close) and not _echoes(other, marked):
            raise UnsureError(f"{_named(best)} and {_named(other)} both fit, but they differ")
    return best


def _named(evidence: Evidence) -> str:
    candidate = evidence.trial.candidate
    return f"'{candidate.css or candidate.source or 'the URL'}'"


def _objection(one: Evidence, struck: set[tuple[int, Any]]) -> str | None:
    values, agreeing, due = one.trial.values, len(one.agreeing), len(one.due)
    if not says_former(one.name) and (one.former or _echoes(one, struck)):
        return "it reads a former value, such as a struck-out price"
    if not one.reaches(AGREEMENT_IF_NAMED if one.is_named else AGREEMENT):
        chance = ", mostly by chance" * (agreeing >= AGREEMENT * due)
        return f"it agrees with only {agreeing} of {due} earlier values{chance}"
    if one.filled < _COVERAGE * due:
        return f"it finds a value for only {one.filled} of {due}"
    characters = sum(map(len, {str(values[index]) for index in one.agreeing}))
    is_telling = len(one.unusual.intersection(one.agreeing)) >= _TELLING_VALUES
    if not (one.is_named or is_telling or characters >= _TELLING_CHARACTERS):
        return "the earlier values are too few or too alike to rule out chance"
    empty = [value for value, s in zip(values, one.samples, strict=True) if not s.earlier]
    if len(empty) > due / 5 and 2 * empty.count(None) < len(empty):
        return "it also gives values where there were none"
    if twin := _twin(one):
        return f"that is the field '{twin}'"
    return None


def _echoes(one: Evidence, struck: set[tuple[int, Any]]) -> bool:
    """An attribute, or a script, may repeat what the page strikes out."""
    count = sum((index, one.trial.keys[index]) in struck for index in one.agreeing)
    return count > _SLACK * len(one.due)


def _twin(one: Evidence) -> str | None:
    """A field that it now always equals, though the two used to differ."""
    rows = [(one.samples[index], one.trial.keys[index]) for index in one.due]
    for name in rows[0][0].others:
        same_now = all(key_of(sample.others[name][1]) == key for sample, key in rows)
        if same_now and any(key_of(s.others[name][0]) != key_of(s.earlier[0]) for s, _ in rows):
            return name
    return None


def _is_rival(other: Evidence, best: Evidence, is_close: bool) -> bool:
    """Of two amounts, the one that agrees more may only be the one that is out of date."""
    trial = other.trial
    scope = best.samples[best.agreeing[0]].scope
    own = best.trial.candidate.elements(scope)[:1]
    for place in trial.candidate.elements(scope)[:1] if own else ():
        # A worse reading of the same place, or of what is around it, is no second opinion.
        is_same = place in lineage(own[0]) and trial.candidate.source == best.trial.candidate.source
        if is_same and not is_close:
            return False
    sample = best.trial.values[best.agreeing[0]]
    is_amount = is_number(sample) or bool(len(str(sample)) < 80 and CURRENCY.search(str(sample)))
    if trial.crowded or trial.candidate.is_positional or any(trial.former):
        return False
    if not (is_close or (is_amount and other.reaches(0.3))):
        return False
    pairs = zip(trial.keys, best.trial.keys, strict=True)
    return sum(a != b and None not in (a, b) for a, b in pairs) > _SLACK * len(best.due)
