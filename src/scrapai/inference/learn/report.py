"""What `learn` tells its user: the config, sample values, and what is in doubt."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from scrapai.inference.examples import key_of, resembles
from scrapai.inference.learn.choice import Choice
from scrapai.inference.learn.draft import Draft
from scrapai.inference.learn.naming import key_name
from scrapai.inference.learn.target import Kind
from scrapai.wording import quoted

_FEW = 3
"""Fewer pages or rows than this show nothing about a field."""


@dataclass
class Learned:
    config: dict[str, Any]
    kind: Kind
    pages: int
    """How many pages the fields were tried on, besides the example."""
    values: dict[str, list[Any]]
    """Each field's value on every page or row that it was tried on."""
    doubts: dict[str, list[str]]
    """Why each doubtful field may be wrong."""
    warnings: list[str]
    """What is in doubt about the spider as a whole, or needs doing before it can run."""
    notes: list[str]
    """What `learn` did that the user did not ask for."""


def report(config: dict[str, Any], draft: Draft) -> Learned:
    values = draft.read | {name: choice.values for name, choice in draft.choices.items()}
    found = {name: list(_doubts(name, one, draft)) for name, one in draft.choices.items()}
    doubts = {name: reasons for name, reasons in found.items() if reasons}
    warnings = list(draft.warnings)
    if not draft.pages and draft.kind == "detail":
        warnings.append("No other page like it was found, so the fields are unchecked.")
    lists = (name for name, one in draft.choices.items() if one.became_list)
    notes = [*draft.notes, *(f"{name} is a list, since some pages have several." for name in lists)]
    return Learned(config, draft.kind, draft.pages, values, doubts, warnings, notes)


def _doubts(name: str, choice: Choice, draft: Draft) -> Iterator[str]:
    candidate, values = choice.candidate, choice.values
    filled = [value for value in values if value is not None]
    keys = [key_of(value) for value in values]
    for value in choice.misses[:1]:
        yield f"it does not give the example {quoted(value)}"
    if choice.rival:
        yield f"{quoted(choice.rival.spec, 200)} also gives the example, but other values elsewhere"
    if candidate.is_positional:
        yield "it is found by position alone, which another layout would shift"
    elif choice.crowded and len(values) >= _FEW:
        yield "it takes the first of several matches"
    if candidate.is_incidental:
        yield "it is cut out of the page's title, URL or description, which may only coincide"
    if odd := [value for value in filled if not resembles(values[0], value)]:
        yield f"some values look unlike the example, such as {quoted(odd[0])}"
    if len(values) < _FEW:
        return
    # A column or a key that has the field's own name gives what the site means by it.
    if key_name(candidate.source) == name and not candidate.css:
        return
    if 4 * len(filled) <= 3 * len(values):
        yield f"it is empty on {len(values) - len(filled)} of {len(values)}"
    if len(filled) > _FEW and len(set(keys) - {None}) == 1:
        yield "it has the same value everywhere"
    for other, its in draft.choices.items():
        pairs = zip(keys, map(key_of, its.values), strict=False)
        same = sum(a == b and isinstance(a, str) for a, b in pairs)
        if other != name and keys[0] != key_of(its.values[0]) and same > len(values) / 10:
            yield f"it sometimes has the value of {other}"
