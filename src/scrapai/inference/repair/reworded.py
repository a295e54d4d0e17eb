"""Finds a list of texts again after a redesign has changed how its entries are written."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from scrapai.inference.candidates import Candidate
from scrapai.inference.examples import Example
from scrapai.inference.places import Spec
from scrapai.inference.repair.evidence import AGREEMENT, Sample, described, names
from scrapai.inference.repair.findings import UnsureError
from scrapai.inference.repair.replacements import View, replacements
from scrapai.inference.rows import sample_of
from scrapai.inference.search import fold
from scrapai.inference.words import words_in

_ALIKE = 0.7
_FEWEST_WORDS = 12
_MOST_ANCHORS = 8


def find_reworded(
    name: str, old: Spec, samples: Sequence[Sample], view: View
) -> tuple[Candidate, int] | None:
    """Give the field, and on how many samples it is alike. None means that nothing comes near."""
    due = [one for one in samples if len(one.earlier) == 1 and _is_wordy(one.earlier[0])]
    if not due or len(due) < AGREEMENT * sum(bool(one.earlier) for one in samples):
        return None
    seed = due[0]
    found = {
        str(one.spec): one
        for entry in sample_of(seed.earlier[0], _MOST_ANCHORS)
        for one in replacements(old, seed.scope, Example(name, [entry]), view)
    }
    lists = {one: [view(one.read(s.scope), s.scope) for s in due] for one in found.values()}
    alike = {
        one: sum(_likeness(v, s.earlier[0]) >= _ALIKE for v, s in zip(values, due, strict=True))
        for one, values in lists.items()
    }
    near = [one for one in lists if alike[one] >= AGREEMENT * len(due)]
    near.sort(key=lambda one: one.cost)
    if not near:
        return None
    earlier = [_bare(one.earlier[0]) for one in due]
    named = [one for one in near if names(name, words_in(f"{one.source} {one.css}"))]
    sure = [one for one in near if [*map(_bare, lists[one])] == earlier]
    # Structured data has the entries alone, without the headings and notes of the visible list.
    sure += [one for one in named if one.css is None]
    sure += [one for one in named if [*map(len, map(_bare, lists[one]))] == [*map(len, earlier)]]
    if not sure:
        raise UnsureError(f"{described(near[0])} has much the same words, but in other entries")
    return sure[0], alike[sure[0]]


def _is_wordy(value: Any) -> bool:
    is_texts = isinstance(value, list) and all(isinstance(one, str) for one in value)
    return is_texts and len(_words(value)) >= _FEWEST_WORDS


def _words(entries: list[Any]) -> Counter[str]:
    return Counter(re.findall(r"[^\W\d_]+", " ".join(map(str, entries)).casefold()))


def _bare(entries: Any) -> list[str]:
    """Each entry without its bullets and punctuation."""
    listed = entries if isinstance(entries, list) else []
    return [re.sub(r"[\W_]+", "", fold(str(one))) for one in listed]


def _likeness(value: Any, earlier: list[str]) -> float:
    if not isinstance(value, list) or not _ALIKE <= len(value) / len(earlier) <= 1 / _ALIKE:
        return 0
    now, then = _words(value), _words(earlier)
    return 2 * (now & then).total() / (now.total() + then.total())
