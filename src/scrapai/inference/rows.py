"""Finds the rows that a page repeats, such as product cards, table rows or a JSON list."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any, TypeVar

from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import holders
from scrapai.inference.examples import Example
from scrapai.inference.places import INDEX
from scrapai.inference.search import json_leaves, own_text
from scrapai.inference.selectors import (
    escape,
    meaningful_classes,
    position_of,
    selectors_for,
    steps_for,
    tag_of,
)
from scrapai.jsonpath import compile_path
from scrapai.markup import Element
from scrapai.markup.selectors import compile_css, compile_selector
from scrapai.markup.text import UNSEEN
from scrapai.markup.tree import lineage
from scrapai.processors.values import as_list

T = TypeVar("T")

_MOST_PLACES = 8
_MOST_LEVELS = 8
_GOLDEN_RATIO = 0.618034
_MOST_LISTS = 50
_LISTED = re.compile(r"(?<![^.])\*(?=\.)")
_NOT_ROWS = UNSEEN | {"br", "td", "th", "option", "meta", "link", "b", "i", "em", "strong"}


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
        outer = parent if parent.element else replace(parent, element=parent.node())
        return [outer.inside(element, parent.data) for element in elements]


def rows_around(scope: Scope, example: Example) -> Iterator[tuple[Rows, int]]:
    """Each set of rows, with the index of one that holds the value; the innermost first."""
    for place, _ in holders(scope, example)[:_MOST_PLACES]:
        if place.element is not None:
            yield from _blocks(place.element, scope)
        elif place.spec.keys() == {"json_path"}:
            path = place.spec["json_path"]
            for index in reversed([*re.finditer(r"(?:^|\.)(\d+)(?=\.)", path)]):
                outer = INDEX.sub("*", path[: index.start()])
                rows = Rows("json_path", f"{outer}.*".lstrip("."))
                item = compile_path(path[: index.end()])(scope.data)
                data = [row.data for row in rows.scopes(scope)]
                yield from ((rows, i) for i, one in enumerate(data) if one is item)


def _blocks(element: Element, scope: Scope) -> Iterator[tuple[Rows, int]]:
    root = scope.node()
    for block in lineage(element, _MOST_LEVELS):
        if block == root or block.tag in ("body", "head"):
            return
        for members in (one for one in _peer_groups(root, block.tag) if block in one):
            rows = Rows("selector", selector_for_all(members, root))
            found = [row.element for row in rows.scopes(scope)]
            if block in found:
                yield rows, found.index(block)


def repeated_rows(root: Element) -> Iterator[tuple[str, list[Element]]]:
    """Yield each set of three or more rows with its selector. Records come first, menus last."""
    tags = dict.fromkeys(one.tag for one in root.iter_elements())
    groups = (one for tag in tags for one in _peer_groups(root, tag) if len(one) >= 3)
    siblings = (one for one in groups if len({member.parent for member in one}) < len(one))
    seen = set()
    for score, members in sorted(((_score(one), one) for one in siblings), key=lambda p: -p[0]):
        if score and (selector := selector_for_all(members, root)) not in seen:
            seen.add(selector)
            yield selector, members


def json_rows(data: Any) -> list[Rows]:
    """The lists of records in JSON, outer ones before those in their first record."""
    leaves = (path for path, _ in json_leaves(data, sample=True))
    lists = (path[: star.end()] for path in leaves for star in _LISTED.finditer(path))
    return [Rows("json_path", path) for path in islice(dict.fromkeys(lists), _MOST_LISTS)]


def _peer_groups(root: Element, tag: str) -> Iterator[list[Element]]:
    """Group the elements of one tag by their commonest class and by what is around them."""
    settings: dict[Any, list[Element]] = defaultdict(list)
    for one in () if tag in _NOT_ROWS else root.iter_elements(tag):
        above = list(islice(lineage(one), 1, 3))
        settings[(*meaningful_classes(above[0])[:1], *(one.tag for one in above))].append(one)
    for alike in settings.values():
        classes = [meaningful_classes(one) for one in alike]
        counts = Counter(name for names in classes for name in names)
        siblings = Counter(one.parent for one in alike)
        is_nameless = not meaningful_classes(next(islice(lineage(alike[0]), 1, 2)))
        groups: dict[Any, list[Element]] = defaultdict(list)
        for one, names in zip(alike, classes, strict=True):
            # Plain tags under nameless parents have nothing in common but those parents.
            parent = one.parent if is_nameless and siblings[one.parent] > 2 else None
            groups[max(names, key=counts.__getitem__) if names else parent].append(one)
        yield from groups.values()


def sample_of(items: Sequence[T], count: int) -> Sequence[T]:
    """Pick up to `count` of the items, in order and spread over them all.

    The steps are uneven, since even ones would miss what every second or third row has.
    """
    if len(items) <= count:
        return items
    bounds = pairwise(len(items) * n // count for n in range(count + 1))
    shares = ((0.5 + n * _GOLDEN_RATIO) % 1 for n in range(count))
    return [items[a + int((b - a) * share)] for (a, b), share in zip(bounds, shares, strict=True)]


def text_parts(row: Element) -> Iterator[Element]:
    """Yield the elements of a row that have text of their own."""
    elements = islice(row.iter_elements(include_self=True), 200)
    return (one for one in elements if one.tag not in UNSEEN and own_text(one).strip())


def _score(members: list[Element]) -> float:
    """Many blocks that each have the same several parts."""
    sample = sample_of(members, 5)
    kinds = Counter(
        kind
        for block in sample
        for kind in {
            (part.tag, part.attr("class"), _column(part))
            for part in (*text_parts(block), *block.select("img")[:1])
        }
    )
    shared = sum(2 * count > len(sample) for count in kinds.values())
    in_menu = members[0].closest("nav, header, footer, [role=navigation]")
    return float(len(members) ** 0.5 * min(shared, 6) ** 2 * (0.05 if in_menu else 1))


def _column(part: Element) -> int:
    return sum(1 for _ in part.previous_siblings) if part.tag == "td" else 0


def selector_for_all(members: list[Element], root: Element) -> str:
    """For elements of one tag. It may match a few more, or fewer."""
    first, wanted = members[0], set(members)
    shared = [name for name in meaningful_classes(first) if all(m.has_class(name) for m in members)]
    tag = tag_of(first)
    steps = [f"{tag}.{escape(name)}" for name in shared[:3]] or [tag]
    parent = first.parent if isinstance(first.parent, Element) else root
    parents = [*steps_for(parent), *selectors_for(parent, root), position_of(parent, root)]
    candidates = [*steps, *(f"{outer} > {steps[0]}" for outer in parents)]
    if first.tag == "tr":
        # A header row may stand among the others.
        wanted = {one for one in members if one.select_one("td")} or wanted
        table = first.closest("table")
        candidates[:0] = [f"{css} > tbody > {steps[0]}" for css in steps_for(table or root)[:-1]]
        candidates += [f"{css}:has(> td)" for css in candidates]
    # The closest fit: a class often also marks a lone block elsewhere, which belongs with these.
    return min(candidates, key=lambda css: len(wanted ^ set(compile_css(css).elements(root))))


def make_of(scope: Scope) -> set[Any]:
    """The kinds of parts that it has."""
    if isinstance(scope.data, dict):
        return set(scope.data)
    parts = scope.node().iter_elements(include_self=True)
    return {(one.tag, *meaningful_classes(one)[:1]) for one in islice(parts, 20_000)}


def likeness(one: set[Any], other: set[Any]) -> float:
    return len(one & other) / max(len(one | other), 1)


class Template:
    """The parts that make a page one of its kind, as against those that the whole site has."""

    def __init__(self, page: Scope, others: Sequence[Scope]) -> None:
        """`others` are pages of another kind, such as the home page."""
        self._parts = _nested_parts(page)
        self._own = self._parts.difference(*map(_nested_parts, others))

    def likeness(self, page: Scope) -> float:
        """From 0 for a page that shares nothing with it, to 1."""
        parts = _nested_parts(page)
        whole = likeness(self._parts, parts)
        if len(self._own) < 3:
            return whole
        return 0.75 * len(self._own & parts) / len(self._own) + 0.25 * whole


def _nested_parts(page: Scope) -> set[Any]:
    kinds = {
        one: (one.tag, *meaningful_classes(one)[:1])
        for one in islice(page.node().iter_elements(), 20_000)
        if one.tag not in UNSEEN
    }
    return {(kinds.get(one.parent), kind) for one, kind in kinds.items()}  # type: ignore[arg-type]
