"""Finds a value by what stands around it: its label, its column's header, or its breadcrumb."""

import re
from collections.abc import Iterator
from typing import Any

from scrapai.inference.search import fold
from scrapai.inference.selectors import selectors_for, steps_for, tag_of
from scrapai.inference.words import CATEGORY, TRAIL, words_in, words_on
from scrapai.markup import Element, Node, Text
from scrapai.markup.tables import cells_of
from scrapai.markup.text import UNSEEN, all_text, squish
from scrapai.markup.tree import lineage

_MAX_LABEL = 40
_PLAIN_TAG = re.compile(r"[a-z][a-z0-9]*")


def label_paths(node: Element | Text, root: Element) -> Iterator[str]:
    """Yield XPaths that reach `node` from the whole text of the label before it.

    Unlike `:contains("Price")` in CSS, these do not also match "List price" or an outer cell.
    """
    down = ""
    for _ in range(4):
        if node == root or not isinstance(parent := node.parent, Element):
            return
        before = (one for one in node.previous_siblings if _has_words(one))
        if (label := next(before, None)) is not None:
            yield from _from_label(label, node, down)
            return
        down = f"/{_test(node)}{down}" + "[normalize-space()]" * isinstance(node, Text)
        node = parent


def _from_label(label: Any, node: Element | Text, down: str) -> Iterator[str]:
    text = normalized(label.text)
    if (
        len(text) > _MAX_LABEL
        or re.search(r"\d\d|^\W*\d", text)
        or not (quoted := xpath_literal(text))
    ):
        return
    # A menu is no label, and neither is a link that only happens to come before.
    is_link = isinstance(label, Element) and (label.tag == "a" or label.select_one("a"))
    if is_link and label.tag not in ("th", "dt") and not text.endswith(":"):
        return
    # Counting all that follows, not only the value's kind, keeps a missing value from shifting.
    kind = "*" if isinstance(node, Element) else "node()"
    after = [one for one in label.next_siblings if kind != "*" or isinstance(one, Element)]
    tail = f"/following-sibling::{kind}[{after.index(node) + 1}]/self::{_test(node)}{down}"
    test = f"normalize-space()={quoted}"
    yield f".//{_test(label)}[{test}]{tail}"
    # A page with two authors often says "Authors:".
    if found := re.fullmatch(r"(.*[a-zA-Z]{3}?)(s?)(\W*)", text):
        stem = (found[1] + found[2]).removesuffix("s")
        other = stem + "s" * (stem == found[1] + found[2]) + found[3]
        yield f".//{_test(label)}[{test} or normalize-space()={xpath_literal(other)}]{tail}"


def column_fields(element: Element, root: Element, outer: Element | None) -> Iterator[Any]:
    """Yield fields that reach `element` by the header of its table column.

    `root` is a row of the table, or else the table has one row of values somewhere in `root`.
    """
    cell = element.closest("td, th")
    row = cell.parent if cell else None
    if cell is None or not isinstance(row, Element) or not (head := header_row(row)):
        return
    cells, names = cells_of(row), cells_of(head)
    if len(cells) != len(names) or cell not in cells or root not in lineage(row):
        return
    header = names[cells.index(cell)]
    text, table = normalized(header.text), row.closest("table")
    is_unique = sum(normalized(one.text) == text for one in names) == 1
    if not (
        is_unique and table and len(text) <= 2 * _MAX_LABEL and (quoted := xpath_literal(text))
    ):
        return
    is_whole = squish(cell.text) == squish(element.text)
    if root == row and outer is not None and is_whole:
        css = selectors_for(table, outer, 1)[0]
        if ":" not in css and len(outer.select(css)) == 1:
            yield {"column": squish(header.text), "header": f"{css} tr:first"}
    named = f"*[normalize-space()={quoted}]"
    own = f"(ancestor::table[1]//tr)[1]/{named}"
    path = f"*[{own}][count({own}/preceding-sibling::*) + 1]"
    down = "" if element == cell else f"//{_test(element)}"
    if root == row:
        yield {"xpath": f"./{path}{down}"}
    elif sum(one.select_one("td") is not None for one in table.select("tr") if one != head) == 1:
        yield {"xpath": f"(.//tr[{named}]/following::tr)[1]/{path}{down}"}


def header_row(row: Element) -> Element | None:
    """The first row of a row's table, if it names the columns."""
    table = row.closest("table")
    first = table.select_one("tr") if table else None
    if first is None or first == row or len(cells := cells_of(first)) < 2:
        return None
    is_bold = all(
        (bold := one.select_one("b, strong")) and squish(bold.text) == squish(one.text)
        for one in cells
    )
    is_named = bool(words_on(first) & {"header", "head", "heading", "colhead"})
    only_th = all(one.tag == "th" or not one.text.strip() for one in cells)
    return first if only_th or is_bold or is_named or first.closest("thead") else None


def trail_selectors(element: Element, root: Element, name: str) -> Iterator[tuple[str, float]]:
    """Yield selectors, with their costs, for a step of a breadcrumb trail.

    Trails differ in length, so the deepest category is counted from the end.
    """
    around = list(lineage(element, 6))
    is_trail = any(words_on(one) & TRAIL for one in around)
    if not is_trail and not (words_in(name) & CATEGORY and element.closest("nav, ol")):
        return
    for depth, step in enumerate(around[:3]):
        trail = step.parent
        if step == root or not isinstance(trail, Element):
            return
        steps = [one for one in trail if isinstance(one, Element) and one.tag == step.tag]
        if len(steps) < 2 and sum(bool(words_on(one) & TRAIL) for one in around[depth + 1 :]) != 1:
            continue
        if len(steps) < 2 and (trail.tag == "li" or not words_on(trail) & TRAIL):
            continue
        subject = fold(" ".join(one.text for one in root.select("h1, title")))
        later = steps[steps.index(step) + 1 :]
        deeper = [one for one in later if fold(all_text(one)).strip("/>›».") not in subject]
        down = f" {steps_for(element)[-1]}" if depth else ""
        for outer in selectors_for(trail, root, 1):
            start = f"{outer} > {tag_of(step)}"
            yield f"{start}:nth-last-of-type({len(later) + 1}){down}", 4.5 if deeper else 1.4
            yield f"{start}:nth-of-type({steps.index(step) + 1}){down}", 2.8 if deeper else 5
        return


def _has_words(node: Node) -> bool:
    is_seen = isinstance(node, Text) or (isinstance(node, Element) and node.tag not in UNSEEN)
    return is_seen and any(map(str.isalnum, node.text))


def _test(node: Node) -> str:
    if not isinstance(node, Element):
        return "text()"
    return node.tag if _PLAIN_TAG.fullmatch(node.tag) else "*"


def normalized(text: str) -> str:
    """As XPath's `normalize-space` does it, which leaves a no-break space alone."""
    return re.sub(r"[ \t\r\n]+", " ", text).strip(" ")


def xpath_literal(text: str) -> str | None:
    """XPath cannot escape a quote."""
    quote = next((one for one in "\"'" if one not in text), None)
    return f"{quote}{text}{quote}" if quote and text.strip() else None
