"""What a spider is to take from a page: which fields, and whether from the page or its rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Literal

from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import Candidate, find_candidates
from scrapai.inference.examples import Example
from scrapai.inference.learn.choice import Choice, choose
from scrapai.inference.learn.template_paths import on_template_paths
from scrapai.inference.rows import Rows

Kind = Literal["listing", "detail"]
Shown = tuple[Scope, Example]
"""A page or a row, and the value that a field should give there."""

_BETWEEN_NAMES = r"(?:\s*[,;|/&·\n]\s*(?:and )?| and )"


@dataclass
class Wanted:
    """One field, known by its examples."""

    home: Scope
    """The page or row where the candidates were found."""
    candidates: list[Candidate]
    more: list[Shown] = field(default_factory=list)
    """Its examples on other pages or rows."""
    in_row: bool = False

    def choose(self, name: str, scopes: Sequence[Scope]) -> Choice:
        """Choose the field that does best on `scopes`, of those that give every example."""
        choice = self._best(name, self.candidates, scopes)
        if choice.is_shaky and not self.in_row and len(choice.values) > 3:
            more = on_template_paths(self.candidates, _led_by(self.home, scopes))
            is_right = (one for one in more if one.read(self.home) == choice.values[0])
            both = {one.written: one for one in (*is_right, *self.candidates)}.values()
            choice = self._best(name, sorted(both, key=lambda one: one.cost), scopes)
        for scope, example in self.more:
            if not _gives(choice, scope, example):
                self._add_layout(name, choice, (scope, example), scopes)
        choice.misses = [one.value for scope, one in self.more if not _gives(choice, scope, one)]
        choice.values = [choice.read(scope) for scope in _led_by(self.home, scopes)]
        if listed := _as_links(choice, _led_by(self.home, scopes)):
            choice.candidate, choice.became_list = listed, True
            choice.values = [choice.read(scope) for scope in _led_by(self.home, scopes)]
        return choice

    def _best(self, name: str, candidates: list[Candidate], scopes: Sequence[Scope]) -> Choice:
        right = [one for one in candidates if all(_gives(one, *shown) for shown in self.more)]
        return choose(name, right or candidates, _led_by(self.home, scopes))

    def _add_layout(self, name: str, choice: Choice, shown: Shown, scopes: Sequence[Scope]) -> None:
        """Join a field for another layout to the choice, in an order that spoils no example."""
        scope, example = shown
        known = [(self.home, Example(name, choice.values[0])), shown]
        known += [one for one in self.more if _gives(choice, *one)]
        found = find_candidates(scope, example)
        # One that finds nothing in the first layout can go first, whatever the others read here.
        quiet = [one for one in found if one.read(self.home) is None] or found
        others = [choose(name, quiet, _led_by(scope, scopes)).candidate] if quiet else []
        for first, *rest in permutations([choice.candidate, *choice.fallbacks[:3], *others]):
            if all(_gives(Choice(first, [], fallbacks=rest), *one) for one in known):
                choice.candidate, choice.fallbacks = first, rest
                return


@dataclass
class Target:
    fields: dict[str, Wanted]
    rows: Rows | None = None
    reader: Literal["product", "article"] | None = None
    probes: dict[str, Wanted] = field(default_factory=dict)
    """Some of a reader's fields. They only serve to tell which other pages are alike."""


def _as_links(choice: Choice, scopes: Sequence[Scope]) -> Candidate | None:
    """Where the example names one author and other pages link to several, read them as a list."""
    own = choice.candidate
    if choice.fallbacks or own.field.get != "all_text" or not isinstance(choice.values[0], str):
        return None
    if not (own.css or own.field.xpath) or any(len(own.elements(one)) > 1 for one in scopes):
        return None
    place = {"xpath": f"{own.field.xpath}//a"} if own.field.xpath else {"css": f"{own.css} a"}
    listed = own.changed(0, **place, get_all=True, processors=[])
    found = [listed.read(scope) or [] for scope in scopes]
    for names, text in zip(found, choice.values, strict=True):
        if not re.fullmatch(_BETWEEN_NAMES.join(map(re.escape, names)), text or ""):
            return None
    return listed if any(len(names) > 1 for names in found) else None


def _gives(field: Candidate | Choice, scope: Scope, example: Example) -> bool:
    return example.nearly(field.read(scope))


def _led_by(home: Scope, scopes: Sequence[Scope]) -> list[Scope]:
    def place(scope: Scope) -> object:
        return scope.page.url, scope.element, scope.data

    return [home, *(one for one in scopes if place(one) != place(home))]
