"""Labels matched with their values by where they stand, so that a gap shifts nothing."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from turbohtml import Element, Node, XPath

from scrapai.markup.selectors import Selector
from scrapai.markup.tables import distinct
from scrapai.markup.text import all_text, squish

_IN_PAGE_ORDER = XPath("$elements | $elements")


class _Part(NamedTuple):
    element: Element
    text: str
    label: int | None
    """Its number among the labels; None for a value."""


def read_pairs(
    scopes: Iterable[Element], keys: Selector, values: Selector, units: Selector | None
) -> dict[str, str | None]:
    """Raises ValueError where the layout does not say which value is whose."""
    pairs: dict[tuple[str, str | None], None] = {}
    for scope in scopes:
        labels = [
            _Part(element, squish(all_text(match)), number)
            for number, (element, match) in enumerate(keys.located(scope))
        ]
        found = _assign(labels, values, scope)
        suffixes = _assign(labels, units, scope) if units else {}
        for number, label in enumerate(labels):
            value = found.get(number)
            if value and (unit := suffixes.get(number)) and not value.endswith(unit):
                value = f"{value} {unit}"
            if name := label.text.rstrip(":： "):
                pairs[name, value] = None
    names = distinct(name for name, _ in pairs)
    return {name: value for name, (_, value) in zip(names, pairs, strict=True)}


def _assign(labels: list[_Part], selector: Selector, scope: Element) -> dict[int, str]:
    """The text of each label's values, by the label's number."""
    own = {(label.element, label.text) for label in labels}
    parts = (_Part(element, all_text(match), None) for element, match in selector.located(scope))
    values = [part for part in parts if (part.element, part.text) not in own]
    if not labels or not values:
        return {}
    # A label and its value share the smallest element that holds both kinds.
    holders = _lineage(labels) & _lineage(values)
    elements = _IN_PAGE_ORDER(scope, elements=[part.element for part in labels + values])
    assert isinstance(elements, list)
    rank = {element: index for index, element in enumerate(elements)}
    groups: dict[Node, list[_Part]] = defaultdict(list)
    for part in sorted(labels + values, key=lambda part: rank[part.element]):
        holder: Node = part.element
        while holder not in holders and holder.parent is not None:
            holder = holder.parent
        groups[holder].append(part)
    texts: dict[int, str] = {}
    for group in groups.values():
        for label, found in _pair(group):
            if found and label.label is not None:
                texts[label.label] = ", ".join(filter(None, (_without(label, v) for v in found)))
    return texts


def _lineage(parts: list[_Part]) -> set[Node]:
    seen: set[Node] = set()
    for part in parts:
        node: Node | None = part.element
        while node is not None and node not in seen:
            seen.add(node)
            node = node.parent
    return seen


def _pair(group: list[_Part]) -> list[tuple[_Part, list[_Part]]]:
    labels = [part for part in group if part.label is not None]
    values = [part for part in group if part.label is None]
    if len(labels) <= 1:
        return [(label, values) for label in labels]
    runs = [list(run) for _, run in groupby(group, lambda part: part.label is None)]
    if len(runs) == 2 and not {p.element.parent for p in labels} & {
        p.element.parent for p in values
    }:
        # The labels in one row or column, the values in another.
        if len(values) % len(labels) == 0:
            return [(label, values[index :: len(labels)]) for index, label in enumerate(labels)]
        if len(values) > 1:
            raise ValueError(f"{len(labels)} labels stand apart from {len(values)} values")
    if group[0].label is None and group[-1].label is not None:
        return [(runs[i][0], runs[i - 1]) for i in range(1, len(runs), 2)]
    return [
        (runs[i][-1], runs[i + 1])
        for i in range(len(runs) - 1)
        if runs[i][-1].label is not None and _adjoin(runs[i][-1], runs[i + 1][0])
    ]


def _adjoin(label: _Part, value: _Part) -> bool:
    """Not so for a heading and a stray value with finished pairs between them."""
    around = {label.element, *label.element.ancestors}
    branch: Node = value.element
    while branch.parent is not None and branch.parent not in around:
        branch = branch.parent
    for sibling in branch.previous_siblings:
        if sibling in around:
            break
        if isinstance(sibling, Element) and sibling.tag == "tr":
            return False
    return True


def _without(label: _Part, value: _Part) -> str:
    """In `<li><b>Size:</b> 4</li>` the value's element holds the label too."""
    if value.element in label.element.ancestors:
        return value.text.removeprefix(label.text).lstrip(":： \n")
    return value.text
