"""Finds a list of texts again after a redesign has changed how its entries are written."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import Candidate
from scrapai.inference.examples import Example, bare
from scrapai.inference.places import Spec, graph_of
from scrapai.inference.repair.evidence import AGREEMENT, Sample, described, names
from scrapai.inference.repair.findings import UnsureError
from scrapai.inference.repair.replacements import View, replacements
from scrapai.inference.rows import sample_of
from scrapai.inference.search import json_leaves
from scrapai.inference.words import words_in
from scrapai.markup.text import squish

_ALIKE = 0.7
_FEWEST_WORDS = 12
_MOST_ANCHORS = 3
_LONGEST_ENTRY = 2000


def find_reworded(
    name: str, old: Spec, samples: Sequence[Sample], view: View
) -> tuple[Candidate, int] | None:
    """Give the field, and on how many samples it is alike. None means that nothing comes near."""
    due = [one for one in samples if len(one.earlier) == 1 and _is_wordy(one.earlier[0])]
    if not due or len(due) < AGREEMENT * sum(bool(one.earlier) for one in samples):
        return None
    seed = due[0]
    found = {
        one.written: one
        for entry in _anchors(seed.scope, sample_of(seed.earlier[0], _MOST_ANCHORS))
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


def _anchors(scope: Scope, entries: Sequence[str]) -> list[str]:
    """For each entry, the texts that are most like it: one in the markup, and one in the data."""
    data, visible = scope.data, []
    if scope.page.kind != "json":
        data = [data, graph_of(scope).nodes]
        parts = (one.text for one in scope.node().select("li, p, tr, div, span, label"))
        visible = [squish(text) for text in parts if len(text) < _LONGEST_ENTRY]
    found = []
    for texts in (visible, [one for _, one in json_leaves(data) if isinstance(one, str)]):
        worded = {text: _words([text]) for text in texts if len(text) < _LONGEST_ENTRY}
        for entry in entries:
            wanted = _words([entry])
            # Of texts with the same words, the one with the numbers too is the whole entry.
            ranks = {t: (_shared(w, wanted), -abs(len(t) - len(entry))) for t, w in worded.items()}
            best = max(ranks, key=ranks.__getitem__, default="")
            found += [best] * bool(best and ranks[best][0] >= _ALIKE)
    return list(dict.fromkeys(found))


def _is_wordy(value: Any) -> bool:
    is_texts = isinstance(value, list) and all(isinstance(one, str) for one in value)
    return is_texts and len(_words(value)) >= _FEWEST_WORDS


def _words(entries: list[Any]) -> Counter[str]:
    return Counter(re.findall(r"[^\W\d_]+", " ".join(map(str, entries)).casefold()))


def _bare(entries: Any) -> list[str]:
    """Each entry without its bullets and punctuation."""
    listed = entries if isinstance(entries, list) else []
    return [*map(bare, listed)]


def _likeness(value: Any, earlier: list[str]) -> float:
    if not isinstance(value, list) or not _ALIKE <= len(value) / len(earlier) <= 1 / _ALIKE:
        return 0
    return _shared(_words(value), _words(earlier))


def _shared(one: Counter[str], other: Counter[str]) -> float:
    return 2 * (one & other).total() / max(one.total() + other.total(), 1)
