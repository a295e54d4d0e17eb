"""Labels matched with their values by where they stand, so that a gap shifts nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

from turbohtml import Element, Node, Text

from scrapai.markup.selectors import Selector
from scrapai.markup.tables import distinct
from scrapai.markup.text import all_text, squish


class _Part(NamedTuple):
    node: Node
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
            _Part(node, squish(text), number)
            for number, (node, text) in enumerate(_texts(keys, scope))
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


def _texts(selector: Selector, scope: Element) -> Iterator[tuple[Node, str]]:
    for node, match in selector.located(scope):
        # An empty element holds a place; the spacing between elements does not.
        if (text := all_text(match)) or not isinstance(node, Text):
            yield node, text


def _in_page_order(parts: list[_Part]) -> list[_Part]:
    indexes: dict[Node, int] = {}

    def address(part: _Part) -> list[int]:
        line = [part.node, *part.node.ancestors]
        for child, parent in pairwise(line):
            if child not in indexes:
                indexes.update((sibling, index) for index, sibling in enumerate(parent))
        return [indexes[node] for node in line[-2::-1]]

    return sorted(parts, key=address)


def _assign(labels: list[_Part], selector: Selector, scope: Element) -> dict[int, str]:
    """The text of each label's values, by the label's number."""
    own = {(label.node, label.text) for label in labels}
    values = [_Part(*found, None) for found in _texts(selector, scope) if found not in own]
    if not labels or not values:
        return {}
    # A label and its value share the smallest element that holds both kinds.
    holders = _lineage(labels) & _lineage(values)
    groups: dict[Node, list[_Part]] = defaultdict(list)
    for part in _in_page_order(labels + values):
        holder: Node = part.node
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
        node: Node | None = part.node
        while node is not None and node not in seen:
            seen.add(node)
            node = node.parent
    return seen


def _pair(group: list[_Part]) -> list[tuple[_Part, list[_Part]]]:
    """`group` is in page order."""
    labels = [part for part in group if part.label is not None]
    values = [part for part in group if part.label is None]
    runs = [list(run) for _, run in groupby(group, lambda part: part.label is None)]
    apart = {one.node.parent for one in labels}.isdisjoint(one.node.parent for one in values)
    if len(labels) > 1 and len(values) > 1 and len(runs) == 2 and apart:
        # The labels in one row or column, the values in another.
        if len(values) % len(labels):
            raise ValueError(f"{len(labels)} labels stand apart from {len(values)} values")
        return [(label, values[index :: len(labels)]) for index, label in enumerate(labels)]
    if group[0].label is None and group[-1].label is not None:
        return [(runs[index][0], runs[index - 1]) for index in range(1, len(runs), 2)]
    if len(labels) == 1 and group[0].label is None:
        return [(labels[0], values)]
    return [
        (run[-1], following)
        for run, following in pairwise(runs)
        if run[-1].label is not None and _adjoin(run[-1].node, following[0].node)
    ]


def _adjoin(label: Node, value: Node) -> bool:
    """Not so for a heading and a stray value with whole rows between them."""
    around = {label, *label.ancestors}
    while value.parent is not None and value.parent not in around:
        value = value.parent
    between = takewhile(lambda sibling: sibling not in around, value.previous_siblings)
    return not any(isinstance(one, Element) and one.tag == "tr" for one in between)


def _without(label: _Part, value: _Part) -> str:
    """In `<li><b>Size:</b> 4</li>` the value's element holds the label too."""
    if value.node in {*label.node.ancestors}:
        return value.text.removeprefix(label.text).lstrip(":： \n")
    return value.text
