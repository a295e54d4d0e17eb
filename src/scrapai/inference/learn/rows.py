"""The repeated rows that a value lies in."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from scrapai.extraction.fields import as_list
from scrapai.extraction.scope import Scope
from scrapai.inference.analyze.blocks import NOT_BLOCKS, selector_for_all
from scrapai.inference.analyze.selectors import meaningful_classes
from scrapai.inference.learn.candidates import holders
from scrapai.inference.learn.examples import Example
from scrapai.inference.learn.words import lineage
from scrapai.jsonpath import compile_path
from scrapai.markup import Element
from scrapai.markup.selectors import compile_selector

_MOST_PLACES = 8
_MOST_LEVELS = 8


@dataclass(frozen=True)
class Rows:
    key: str
    """`selector` or `json_path`, as in `iterate`."""
    text: str

    def scopes(self, parent: Scope) -> list[Scope]:
        if self.key == "json_path":
            found = as_list(compile_path(self.text)(parent.data))
            return [parent.inside(parent.element, item) for item in found]
        elements = compile_selector(self.text).elements(parent.node())
        return [parent.inside(element, parent.data) for element in elements]


def rows_around(scope: Scope, example: Example) -> Iterator[tuple[Rows, int]]:
    """Each set of rows, with the index of one that holds the value; the innermost first."""
    for place, _ in holders(scope, example)[:_MOST_PLACES]:
        if place.element is not None:
            yield from _blocks(place.element, scope)
        elif place.spec.keys() == {"json_path"}:
            path = place.spec["json_path"]
            for index in reversed([*re.finditer(r"(?:^|\.)(\d+)(?=\.)", path)]):
                outer = re.sub(r"(?<![^.])\d+(?![^.])", "*", path[: index.start()])
                rows = Rows("json_path", f"{outer}.*".lstrip("."))
                item = compile_path(path[: index.end()])(scope.data)
                data = [row.data for row in rows.scopes(scope)]
                yield from ((rows, i) for i, one in enumerate(data) if one is item)


def _blocks(element: Element, scope: Scope) -> Iterator[tuple[Rows, int]]:
    root = scope.node()
    for block in islice(lineage(element), _MOST_LEVELS):
        if block == root or block.tag in ("body", "head"):
            return
        if block.tag not in NOT_BLOCKS and (members := _peers(block, root)):
            rows = Rows("selector", selector_for_all(members, root))
            found = [row.element for row in rows.scopes(scope)]
            if block in found:
                yield rows, found.index(block)


def _peers(block: Element, root: Element) -> list[Element]:
    """Its siblings and cousins of the same make, and itself."""

    def setting(element: Element) -> Any:
        above = islice(lineage(element), 1, 3)
        return [one.tag for one in above], meaningful_classes(_parent(element))[:1]

    wanted = setting(block)
    alike = [one for one in root.iter_elements(block.tag) if setting(one) == wanted]
    counts = Counter(name for one in alike for name in meaningful_classes(one))
    if name := max(meaningful_classes(block), key=counts.__getitem__, default=None):
        return [one for one in alike if one.has_class(name)]
    siblings = [one for one in alike if one.parent == block.parent]
    if not meaningful_classes(_parent(block)) and len(siblings) > 2:
        # Plain tags under nameless parents have nothing in common but those parents.
        return siblings
    return alike


def _parent(element: Element) -> Element:
    return element.parent if isinstance(element.parent, Element) else element


def make_of(scope: Scope) -> set[Any]:
    """The kinds of parts that it has."""
    if isinstance(scope.data, dict):
        return set(scope.data)
    parts = scope.node().iter_elements(include_self=True)
    return {(one.tag, *meaningful_classes(one)[:1]) for one in islice(parts, 20_000)}


def likeness(one: set[Any], other: set[Any]) -> float:
    return len(one & other) / max(len(one | other), 1)
