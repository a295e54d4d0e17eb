"""Runs a candidate field on other pages, or rows, of the same kind as the example."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import Candidate
from scrapai.inference.examples import key_of
from scrapai.inference.memo import remembered
from scrapai.inference.old_prices import reads_former
from scrapai.inference.selectors import escape, meaningful_classes
from scrapai.markup import Element
from scrapai.processors.numbers.old_prices import says_former


@dataclass(eq=False)
class Trial:
    candidate: Candidate
    values: list[Any]
    """On each of the scopes; the first is the example's own."""
    crowded: float
    """The share of the scopes with several matches that say different things."""
    former: list[bool]
    """Where it reads a struck-out value."""

    @cached_property
    def keys(self) -> list[Any]:
        return [key_of(value) for value in self.values]

    @cached_property
    def filled(self) -> int:
        return sum(value is not None for value in self.values)

    def contradicts(self, other: "Trial") -> bool:
        pairs = zip(self.keys, other.keys, strict=True)
        return any(a != b and a is not None and b is not None for a, b in pairs)


def run_trial(candidate: Candidate, scopes: Sequence[Scope]) -> Trial:
    matches = [candidate.elements(scope) for scope in scopes]
    is_list = candidate.field.get_all and candidate.field.get is not None
    crowded = 0 if is_list else sum(_differ(one, candidate.source) for one in matches) / len(scopes)
    values = [candidate.read(scope) for scope in scopes]
    is_called_so = says_former(candidate.source)
    former = [
        value is not None
        and (is_called_so or any(_reads_former(one, value, scope) for one in found[:1]))
        for found, value, scope in zip(matches, values, scopes, strict=True)
    ]
    return Trial(candidate, values, crowded, former)


def _differ(matches: list[Element], attribute: str) -> bool:
    said = (key_of(one.attr(attribute) or one.text) for one in matches)
    first = next(said, None) if len(matches) > 1 else None
    return len(matches) > 1 and any(one != first for one in said)


def _reads_former(element: Element, value: Any, scope: Scope) -> bool:
    key = "former", element, key_of(value)
    return remembered(scope, key, lambda: reads_former(element, value, scope.context))


def with_variants(candidates: Sequence[Candidate], scopes: Sequence[Scope]) -> list[Trial]:
    """The trials of the candidates, and of forms that step over a struck-out value."""
    trials = [run_trial(one, scopes) for one in candidates]
    variants = (one for trial in trials if any(trial.former) for one in _past_former(trial, scopes))
    return trials + [run_trial(one, scopes) for one in variants]


def _past_former(trial: Trial, scopes: Sequence[Scope]) -> Iterator[Candidate]:
    if (one := trial.candidate).css is None:
        return
    firsts = [found[0] for scope in scopes if len(found := one.elements(scope)) > 1]
    marks = {name for first in firsts for name in meaningful_classes(first) if says_former(name)}
    endings = [f":not(.{escape(name)})" for name in sorted(marks)] + [":last"] * bool(firsts)
    for extra, ending in enumerate(endings, 1):
        yield one.with_css(f"{one.css}{ending}", extra / 2)
