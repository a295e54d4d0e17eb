"""Splits an element into runs of text, each with what its markup says of the number in it."""

import re
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from scrapai.markup import Element, Node, Text
from scrapai.markup.display import BLOCKS, is_hidden
from scrapai.markup.text import UNSEEN
from scrapai.processors.characters import plain
from scrapai.processors.numbers.old_prices import (
    is_struck,
    says_former,
    striking_selectors,
    words_of,
)
from scrapai.processors.numbers.prices import amounts

MAX_PIECES = 1000
"""Runs of text that are read of one element."""

UNREAD = UNSEEN | {"noscript", "svg"}
_CENTS_NAMES = {
    *("cents", "cent", "decimal", "decimals", "dec", "fraction"),
    *("fractional", "frac", "minor", "mantissa", "pence", "pennies"),
    *("penny", "centavos", "centimes", "superscript", "sup", "super"),
}
_OTHER_SUMS = {
    *("save", "saving", "savings", "shipping", "delivery", "unit", "tax", "vat", "net", "excl"),
    *("excluding", "installment", "installments", "monthly", "member", "tier", "deposit"),
}
_SPOKEN = re.compile(r"sr-only|visually-?hidden|screen-?reader|offscreen", re.I)
_SPOKEN_FILLER = re.compile(r"(?:\s|\+|dollars?|euros?|and|cents?)*", re.I)
_RAISING_STYLE = re.compile(r"\balign(?:\s*:\s*|-)(?:super|top|text-top)")
DIGIT = re.compile(r"\d")
TAIL = 200


class Role(IntEnum):
    """What the markup says of an amount. From USUAL on, it is ever surer to be a former one."""

    PLAIN = 0
    OTHER = 1
    USUAL = 2
    FORMER = 3
    STRUCK = 4


class Piece(NamedTuple):
    """A run of text, and what the elements around it say of it."""

    text: str
    owner: Element
    role: Role = Role.PLAIN
    raised: str = ""
    """Why it is set apart: `cents` by a name, `note` as a link, or else `sup` or `small`."""


def pieces_of(shown: Element, original: Element, skip_hidden: bool) -> list[Piece]:
    pieces: list[Piece] = []
    # Style sheets are searched only where there are two numbers to choose between.
    has_choice = sum(bool(DIGIT.search(one)) for one in islice(shown.strings, 200)) > 1
    striking = striking_selectors([original, *original.ancestors][-1]) if has_choice else []
    waiting: list[tuple[Node | str, Piece]] = [(one, Piece("", shown)) for one in [*shown][::-1]]
    while waiting and len(pieces) < MAX_PIECES:
        node, around = waiting.pop()
        if isinstance(node, str | Text):
            data = plain(node if isinstance(node, str) else node.data)
            if pieces and pieces[-1][1:] == around[1:] and len(pieces[-1].text) < TAIL:
                data = pieces.pop().text + data
            pieces.append(around._replace(text=data))
        elif isinstance(node, Element) and node.tag not in UNREAD:
            if skip_hidden and is_hidden(node):
                continue
            is_spoken = _SPOKEN.search(node.attr("class") or "")
            if is_spoken and _SPOKEN_FILLER.fullmatch(node.text):
                waiting.append((" ", around))
                continue
            role = max(around.role, _role(node, striking))
            inner = Piece("", node, role, _raised(node, around.raised))
            is_apart = (
                node.tag in BLOCKS or node.tag in ("td", "th") or (is_spoken and len(node.text) > 1)
            )
            edge = [("\n", around)] if is_apart else []
            waiting += [*edge, *((one, inner) for one in [*node][::-1]), *edge]
    return pieces


def names_of(element: Element) -> str:
    keys = ("class", "id", "data-testid", "data-price-type")
    # A custom element, such as <compare-at-price>, is named by its tag.
    return " ".join(filter(None, [element.tag * ("-" in element.tag), *map(element.attr, keys)]))


def _role(element: Element, striking: list[str]) -> Role:
    if is_struck(element) or any(map(element.matches, striking)):
        return Role.STRUCK
    names = names_of(element)
    # A wrapper such as `price--compare` holds the present price as well.
    if (
        says_former(names)
        and len(amounts(plain(" ".join(islice(element.strings, 20))[:TAIL]), None)) < 3
    ):
        inner = (one for one in islice(element.iter_elements(), 20) if one != element)
        if not any(is_struck(one) and one.text.strip() != element.text.strip() for one in inner):
            return Role.FORMER if says_former(names, surely=True) else Role.USUAL
    return Role.OTHER if any(words & _OTHER_SUMS for words in words_of(names)) else Role.PLAIN


def _raised(element: Element, outer: str) -> str:
    words = frozenset().union(*words_of(names_of(element)))
    styles = f"{element.attr('style')} {element.attr('class')}"
    is_sup = element.tag in ("sup", "sub") or _RAISING_STYLE.search(styles)
    parent = element.parent
    is_link = element.tag == "a" or (
        isinstance(parent, Element) and parent.tag == "a" and len(parent) == 1
    )
    is_note = is_link or words & {"reference", "footnote", "note", "fn"}
    if outer == "note" or (is_note and (is_sup or outer == "sup")):
        return "note"
    if words & _CENTS_NAMES and len(DIGIT.findall(element.text)) <= 3:
        return "cents"
    return "sup" if is_sup and outer != "cents" else outer or "small" * (element.tag == "small")
