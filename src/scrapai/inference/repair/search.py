"""The search for one field's replacement."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import Candidate
from scrapai.inference.examples import Example, key_of
from scrapai.inference.places import Spec
from scrapai.inference.repair.absence import why_absent
from scrapai.inference.repair.choice import best_of
from scrapai.inference.repair.evidence import Evidence, Sample
from scrapai.inference.repair.findings import NoMatchError, UnsureError
from scrapai.inference.repair.replacements import View, replacements
from scrapai.inference.repair.reworded import find_reworded
from scrapai.inference.trial import with_variants
from scrapai.processors.values import as_list

_SEEDS = 8
_MOST_TRIED = 60
_MARKUP = re.compile(r"</?[a-z][^<>]*>|&#?\w+;|\A\s|\s\Z")
_OF_THE_WHOLE = ("hidden", "required", "check", "download")


@dataclass
class Search:
    name: str
    """The name that its value is stored under."""
    old: Spec
    view: View
    junk: set[Any]
    """The keys of what the field gives where it finds nothing, such as its default."""

    def best(
        self, broken: Sequence[Sample], admits: Callable[[Evidence], bool]
    ) -> tuple[Candidate, int]:
        """Give the field that suits the broken samples, and on how many it agrees."""
        if "keys" in self.old:
            raise UnsureError("a field with 'keys' must be mended by hand")
        trials = with_variants(self._candidates(broken), [one.scope for one in broken])
        for trial in trials:
            seen = (self.view(v, one.scope) for v, one in zip(trial.values, broken, strict=True))
            trial.values = [None if key_of(v) in self.junk else v for v in seen]
        steps = self.old.get("processors", [])
        try:
            best = best_of([Evidence(self.name, one, broken, steps) for one in trials], admits)
        except NoMatchError as error:
            is_empty = all(one.now is None for one in broken)
            if is_empty and (found := find_reworded(self.name, self.old, broken, self.view)):
                return _without_markup(found[0], broken), found[1]
            raise UnsureError(str(error) or why_absent(broken)) from None
        return _without_markup(best.candidate, broken), len(best.agreeing)

    def for_all(self, best: Candidate, broken: Sequence[Sample], samples: Sequence[Sample]) -> Spec:
        """Give a field that also keeps the values of the samples that were not broken."""
        wanted = [(one.scope, self._key(best, one.scope)) for one in broken if one.earlier]
        for one in samples:
            if one.is_kept:
                wanted.append((one.scope, key_of(one.now)))
            elif (key := self._key(best, one.scope)) in map(key_of, one.earlier):
                wanted.append((one.scope, key))
        for field in (best, self._beside(best)):
            if all(self._key(field, scope) == key for scope, key in wanted):
                return field.field.dump()
        raise UnsureError("some pages still need the old selector, and no one field reads both")

    def _candidates(self, broken: Sequence[Sample]) -> list[Candidate]:
        due = [one for one in broken if one.earlier]
        found: dict[str, Candidate] = {}
        seeds: Counter[str] = Counter()
        for sample in due[:: len(due) // _SEEDS + 1]:
            for value in sample.earlier[:25]:
                some = [*replacements(self.old, sample.scope, Example(self.name, value), self.view)]
                found = {one.written: one for one in some} | found
                seeds.update({one.written for one in some})
                if some:
                    break
        # Those that only one page suggests are often made of that page's own words.
        ranked = sorted(found, key=lambda spec: (seeds[spec] == 1, found[spec].cost))
        return [found[spec] for spec in ranked[:_MOST_TRIED]]

    def _key(self, field: Candidate, scope: Scope) -> Any:
        return key_of(self.view(field.read(scope), scope))

    def _beside(self, new: Candidate) -> Candidate:
        """Both selectors, for a site that has both layouts."""
        if "css" in self.old and new.field.dump() | {"css": self.old["css"]} == self.old:
            return new.changed(css=f"{self.old['css']}, {new.field.css}")
        own = {key: value for key, value in self.old.items() if key in _OF_THE_WHOLE}
        parts = [{k: v for k, v in one.items() if k not in own} for one in (self.old, new.spec)]
        return Candidate({"first_of": parts, **own}, new.cost, new.origin)


def _without_markup(field: Candidate, samples: Sequence[Sample]) -> Candidate:
    """Text in a page's data may hold tags and entities, which the earlier values did not."""
    if field.reads_elements:
        return field
    now = [one for sample in samples for one in as_list(field.read(sample.scope))]
    then = (one for sample in samples for value in sample.earlier for one in as_list(value))
    is_text = all(isinstance(one, str | None) for one in now)
    if not is_text or not any(_MARKUP.search(one or "") for one in now):
        return field
    if any(_MARKUP.search(str(one)) for one in then):
        return field
    return field.as_plain_text()
