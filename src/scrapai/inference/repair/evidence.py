"""How well one replacement gives the values that a field had earlier."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import Candidate
from scrapai.inference.conversions import CURRENCY, Steps
from scrapai.inference.examples import key_of
from scrapai.inference.memo import remembered
from scrapai.inference.old_prices import is_undercut
from scrapai.inference.trial import Trial
from scrapai.inference.words import is_named, words_around, words_in
from scrapai.markup import Element
from scrapai.processors.values import is_number

AGREEMENT = 2 / 3
AGREEMENT_IF_NAMED = 1 / 2
"""This is enough where the page calls the value what the config does."""

_TELLING_VALUES = 5
_ATTRIBUTE = re.compile(r"::attr\(|(?:^|/)@[\w-]+$", re.MULTILINE)


class Sample(NamedTuple):
    """A page or a row, with what a field gave there then and now."""

    scope: Scope
    earlier: list[Any]
    """The values that it may have had: one, unless rows cannot be told apart; none if empty."""
    others: Mapping[str, tuple[Any, Any]]
    """Each other field's value then and now."""
    now: Any = None
    """What the field gives today."""

    @property
    def is_kept(self) -> bool:
        return key_of(self.now) in map(key_of, self.earlier)


def names(name: str, words: frozenset[str]) -> bool:
    """Tell whether `words` name the field, in the singular or the plural."""
    return is_named(f"{name} {name.removesuffix('s')} {name}s", words)


def described(candidate: Candidate) -> str:
    attribute = get if (get := candidate.field.get or "").startswith("@") and candidate.css else ""
    return f"'{candidate.css or candidate.source or 'the URL'}{attribute}'"


def _is_undercut(element: Element, value: Any, scope: Scope) -> bool:
    key = "undercut", element, key_of(value)
    return remembered(scope, key, lambda: is_undercut(element, value, scope.context))


@dataclass(eq=False)
class Evidence:
    name: str
    trial: Trial
    samples: Sequence[Sample]
    kept_steps: Steps
    """The broken field's own processors."""

    @property
    def candidate(self) -> Candidate:
        return self.trial.candidate

    @cached_property
    def due(self) -> list[int]:
        """The indexes of the samples that had a value."""
        return [index for index, sample in enumerate(self.samples) if sample.earlier]

    @cached_property
    def agreeing(self) -> list[int]:
        keys = self.trial.keys
        return [i for i in self.due if keys[i] in map(key_of, self.samples[i].earlier)]

    @cached_property
    def differing(self) -> list[int]:
        """The indexes of the samples where it gives another value than before."""
        rest = sorted(set(self.due) - set(self.agreeing))
        return [index for index in rest if self.trial.values[index] is not None]

    @cached_property
    def filled(self) -> int:
        return len(self.agreeing) + len(self.differing)

    @cached_property
    def first(self) -> Sample:
        """A sample where it agrees."""
        return self.samples[self.agreeing[0]]

    @cached_property
    def value(self) -> Any:
        """What it gives for the `first` sample."""
        return self.trial.values[self.agreeing[0]]

    @cached_property
    def elements(self) -> list[Element]:
        """What it reads in the `first` sample."""
        found = self.candidate.elements(self.first.scope)
        return found if isinstance(self.value, list) else found[:1]

    @property
    def is_visible(self) -> bool:
        """Whether it reads text that a visitor sees. Data behind the page may be out of date."""
        field = self.candidate.field
        in_attribute = _ATTRIBUTE.search(f"{field.css or field.xpath or ''}\n{field.get or ''}")
        return self.candidate.reads_elements and not in_attribute

    @property
    def is_amount(self) -> bool:
        text = str(self.value)
        is_price = isinstance(self.value, dict) and "amount" in self.value
        return is_number(self.value) or is_price or bool(len(text) < 80 and CURRENCY.search(text))

    @cached_property
    def is_named(self) -> bool:
        candidate = self.candidate
        written = candidate.source
        # A list is often named only by what holds it.
        written += f" {candidate.css}" * isinstance(self.value, list)
        return names(self.name, words_in(written).union(*map(words_around, self.elements[:1])))

    @cached_property
    def unusual(self) -> set[int]:
        """The samples that had another value than the commonest, which any constant would give."""
        keys = {index: key_of(self.samples[index].earlier[0]) for index in self.due}
        keys |= {index: self.trial.keys[index] for index in self.agreeing}
        ((usual, count),) = Counter(keys.values()).most_common(1)
        return {index for index, key in keys.items() if key != usual or count == 1}

    @property
    def is_telling(self) -> bool:
        """Whether it agrees on enough different values to rule out chance."""
        return len(self.unusual.intersection(self.agreeing)) >= _TELLING_VALUES

    @cached_property
    def former(self) -> list[int]:
        """The samples where it reads what the value used to be."""
        trial = self.trial
        undercut = [
            index
            for index, scope in ((i, self.samples[i].scope) for i in self.agreeing)
            for element in trial.candidate.elements(scope)[:1]
            if _is_undercut(element, trial.values[index], scope)
        ]
        return [index for index, former in enumerate(trial.former) if former] + undercut

    def reaches(self, share: float) -> bool:
        unusual = len(self.unusual.intersection(self.agreeing))
        return len(self.agreeing) >= share * len(self.due) and unusual >= share * len(self.unusual)

    @property
    def is_enough(self) -> bool:
        return self.reaches(AGREEMENT_IF_NAMED if self.is_named else AGREEMENT)
