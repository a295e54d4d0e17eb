"""Telling a value from what it used to be, such as a price from the struck-out one beside it."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from scrapai.inference.conversions import CURRENCY, convert, step
from scrapai.inference.words import label_of, word_set, words_in, words_on
from scrapai.markup import Element, Node, Text
from scrapai.markup.text import squish
from scrapai.markup.tree import lineage
from scrapai.processors import Context
from scrapai.processors.numbers.old_prices import (
    ENDS_IN_FORMER_LABEL,
    FORMER_AMOUNT,
    is_struck,
    says_former,
    striking_selectors,
)

_CURRENT = word_set("now only sale price offer special our your usd eur gbp chf kr zł")
_OTHER_AMOUNTS = word_set("shipping delivery save saving savings discount unit tax vat net monthly")
_AMOUNT = re.compile(r"\D*\d[\d.,]*(?:\s?[^\w\s](?!\d))?")
_SHORT = 80


def is_former(element: Element) -> bool:
    text = squish(element.text)
    if len(text) > _SHORT or not re.search(r"\d", text):
        return False
    *_, root = around = list(lineage(element))
    # A wrapper speaks for it only if there is little else in it.
    near = [one for one in around[:4] if len(squish(one.text)) <= len(text) + 15]
    return any(
        is_struck(one)
        or says_former(f"{one.attr('class') or ''} {one.attr('id') or ''}")
        or any(map(one.matches, striking_selectors(root)))
        or (squish(one.text) == text and ENDS_IN_FORMER_LABEL.search(label_of(one)))
        for one in near
    )


def reads_former(element: Element, value: Any, context: Context) -> bool:
    """Whether `value` is former, though `element` may hold the present one as well."""
    if is_former(element):
        return True
    if len(text := squish(element.text)) > _SHORT:
        return False
    struck = [one.text for one in islice(element.iter_elements(), 20) if is_former(one)]
    amounts = [amount_in(one, context) for one in (*struck, *FORMER_AMOUNT.findall(text))]
    return any(one and one == amount_in(value, context) for one in amounts)


def is_undercut(element: Element, value: Any, context: Context) -> bool:
    """Whether a lower price stands right beside it, with nothing to say that it is another sum."""
    if not CURRENCY.search(element.text) or not (own := amount_in(value, context)):
        return False
    for text, words in _beside(element):
        is_bare = CURRENCY.search(text) and words_in(text) <= _CURRENT
        amount = amount_in(text, context) if is_bare and not words & _OTHER_AMOUNTS else None
        if amount and own / 5 <= amount < int(own):
            return True
    return False


def amount_in(value: Any, context: Context) -> float | None:
    value = value.get("amount") if isinstance(value, dict) else value
    found = convert([step("parse_float")], value, context)
    return found if isinstance(found, float) else None


def _beside(element: Element) -> Iterator[tuple[str, frozenset[str]]]:
    text = squish(element.text)
    for node in islice(element, 8):
        yield from ((one, _words(node)) for one in _AMOUNT.findall(node.text)[:4])
    *_, outer = (one for one in lineage(element, 4) if squish(one.text) == text)
    for side in (outer.previous_siblings, outer.next_siblings):
        nodes = (one for one in side if isinstance(one, Element | Text) and one.text.strip())
        for node in islice(nodes, 2):
            yield node.text, _words(node)


def _words(node: Node) -> frozenset[str]:
    return words_on(node) if isinstance(node, Element) else frozenset()
