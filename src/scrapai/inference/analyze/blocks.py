"""The blocks that a page repeats, such as products or results: candidates for `iterate`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from turbohtml.query import escape_identifier

from scrapai.inference.analyze.selectors import (
    meaningful_classes,
    position_of,
    selectors_for,
    steps_for,
    tag_of,
)
from scrapai.markup import Element, Text
from scrapai.markup.selectors import compile_css
from scrapai.markup.text import UNSEEN, squish

MIN_REPEATS = 3
_SAMPLE = 5
NOT_BLOCKS = UNSEEN | {"br", "td", "th", "option", "meta", "link", "b", "i", "em", "strong"}


class Block(NamedTuple):
    selector: str
    """Matches all of `elements`, and nothing else."""
    elements: list[Element]
    fields: dict[str, str]
    """Selectors that work inside a block, each with its value in one of them."""


def repeated_blocks(root: Element, limit: int = 8) -> list[Block]:
    """The most record-like first. Menus come last."""
    groups: dict[str, list[Element]] = defaultdict(list)
    for parent in root.iter_elements(include_self=True):
        if len(parent) >= 2:
            for key, members in _alike_children(parent):
                groups[key] += members
    scored = ((_score(one), one) for one in groups.values() if len(one) >= MIN_REPEATS)
    blocks: list[Block] = []
    for score, members in sorted(scored, key=lambda pair: -pair[0]):
        if len(blocks) == limit or not score:
            break
        selector = selector_for_all(members, root)
        if all(selector != block.selector for block in blocks):
            elements = compile_css(selector).elements(root)
            blocks.append(Block(selector, elements, _fields(members)))
    return blocks


def _alike_children(parent: Element) -> Iterator[tuple[str, list[Element]]]:
    """Groups of children, each under a key that unites the rows of one grid."""
    children = [one for one in parent if isinstance(one, Element) and one.tag not in NOT_BLOCKS]
    if len(children) < 2:
        return
    classes = [meaningful_classes(child) for child in children]
    counts = Counter(name for names in classes for name in names)
    groups: dict[tuple[str, str], list[Element]] = defaultdict(list)
    for child, names in zip(children, classes, strict=True):
        groups[child.tag, max(names, key=counts.__getitem__, default="")].append(child)
    for (tag, name), members in groups.items():
        if len(members) >= 2:
            # Plain tags under nameless parents have nothing in common but those parents.
            outer = meaningful_classes(parent)[:1] or hash(parent)
            yield f"{tag}.{name}" if name else f"{outer} > {tag}", members


def _spread(members: list[Element]) -> list[Element]:
    return members[:: max(1, len(members) // _SAMPLE)][:_SAMPLE]


def _parts(block: Element) -> Iterator[Element]:
    """The elements that have text of their own."""
    for element in islice(block.iter_elements(include_self=True), 200):
        texts = (child.data for child in element if isinstance(child, Text))
        if element.tag not in UNSEEN and any(map(str.strip, texts)):
            yield element


def _score(members: list[Element]) -> float:
    """Many blocks that each have the same several parts."""
    sample = _spread(members)
    kinds = Counter(
        kind
        for block in sample
        for kind in {
            (part.tag, part.attr("class"), _column(part))
            for part in (*_parts(block), *block.select("img")[:1])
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
    steps = [f"{tag}.{escape_identifier(name)}" for name in shared[:3]] or [tag]
    parent = first.parent if isinstance(first.parent, Element) else root
    parents = [*steps_for(parent), *selectors_for(parent, root), position_of(parent, root)]
    candidates = [*steps, *(f"{outer} > {steps[0]}" for outer in parents)]
    # The closest fit: a class often also marks a lone block elsewhere, which belongs with these.
    return min(candidates, key=lambda css: len(wanted ^ set(compile_css(css).elements(root))))


def _fields(members: list[Element]) -> dict[str, str]:
    sample = _spread(members)
    block = sample[len(sample) // 2]
    places: list[tuple[Element, str | None]] = [(part, None) for part in islice(_parts(block), 8)]
    for tag, attribute in (("a", "href"), ("img", "src")):
        found = compile_css(f"{tag}[{attribute}]").elements(block)
        places += [(element, attribute) for element in found[:1]]
    fields = {}
    for element, name in places:
        for css in (*selectors_for(element, block), position_of(element, block)):
            if 2 * sum(compile_css(css).first(one) is not None for one in sample) > len(sample):
                value = element.attr(name) if name else squish(element.text)
                fields[f"{css}@{name}" if name else css] = value or ""
                break
    return fields
