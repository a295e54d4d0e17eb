"""Whether a product is in stock."""

import re
from collections.abc import Sequence

from scrapai.extraction.readers.product import words
from scrapai.extraction.readers.product.stated import Statement
from scrapai.extraction.readers.product.view import Line, View
from scrapai.extraction.readers.text import names_of
from scrapai.markup import Element
from scrapai.markup.tree import lineage

_STOCK_NAME = re.compile(r"stock|availab|sold|inventory", re.I)
# One size or colour may be sold out while the product is not.
_VARIANT_NAME = re.compile(
    r"swatch|(?<![a-z])sizes?(?![a-z]|-(?:base|medium|small|large))|variant|variation|option", re.I
)
_CLAUSE = re.compile(r"[.!,;(] ?| [-–] ")
_DISABLED = "[disabled], [aria-disabled=true], [class*=disabled i]"
# These classes say it in any language.
_CLASSED_OUT = ".stock:is(.out-of-stock, .unavailable), .availability.out-of-stock"
_LONGEST_NOTICE = 80
_LONGEST_APOLOGY = 160
_NEAR = 0.2
# Themes keep a "Sold out" badge in every page and hide it with styles, so a button outweighs one.
_WORKING_BUTTON = 2.6
_NO_BUTTON = -1.8


def is_available(view: View, statements: Sequence[Statement], is_product: bool) -> bool | None:
    """Weigh what the page states, its notices about stock, and whether it has a way to buy.

    Unless `is_product`, the page may have no product, and a bare "unavailable" is ignored.
    """
    stated = next(filter(None, map(_vote, statements)), 0)
    lines = filter(_may_be_notice, (*view.lines, *view.captions))
    notices = [0, *(_notice(view, line, is_product) for line in lines)]
    votes = stated + max(notices) + min(notices)
    buttons = [button for button in view.buy_buttons if not view.is_hidden(button)]
    if not all(map(_is_disabled, buttons)):
        votes += _WORKING_BUTTON
    # A button may only be disabled until a size is chosen.
    elif min(notices) < 0 and not (stated > 0 and buttons):
        votes += _NO_BUTTON
    if abs(votes) < 1:
        return stated > 0 if stated else None
    return votes > 0


def _vote(statement: Statement) -> float:
    """A product is in stock if any of its variants is."""
    known = [offer.in_stock for offer in statement.offers if offer.in_stock is not None]
    return 0 if not known else statement.weight if any(known) else -statement.weight


def _may_be_notice(line: Line) -> bool:
    if line.is_hidden or len(line.text) > _LONGEST_APOLOGY:
        return False
    return len(line.text) <= _LONGEST_NOTICE or bool(words.THIS_PRODUCT.search(line.text))


def _is_disabled(button: Element) -> bool:
    return any(one.matches(_DISABLED) for one in lineage(button, 3))


def _notice(view: View, line: Line, is_product: bool) -> float:
    """How strongly a line says that the product is in stock (above 0) or out of stock (below)."""
    text, closeness = line.text, view.closeness(line)
    if words.WAITING_LIST.search(text):
        return -0.5 * (closeness > _NEAR and is_product and view.is_own(line.element))
    is_out = bool(words.OUT_OF_STOCK.search(text))
    phrases = words.OUT_OF_STOCK if is_out else words.IN_STOCK
    if found := phrases.search(text):
        clauses = filter(phrases.search, _CLAUSE.split(text))
        if all(map(words.NOT_ABOUT_THE_PRODUCT.search, clauses)):
            return 0
        is_out = is_out or bool(words.NOT.search(text, 0, found.start()))
    elif not (is_out := closeness > _NEAR and line.element.matches(_CLASSED_OUT)):
        return 0
    if not view.is_own(line.element):
        return 0
    names = " ".join(map(names_of, lineage(line.element, 3)))
    if is_out and (_VARIANT_NAME.search(names) or line.element.closest("label")):
        return 0
    is_marked = bool(_STOCK_NAME.search(names) or line.element.closest("button"))
    is_labelled = any(map(words.STOCK_LABEL.match, (text, view.beside(line, -1))))
    is_vague = not is_product and words.UNAVAILABLE.search(text)
    if (closeness < _NEAR or is_vague) and not (is_marked or is_labelled):
        return 0
    strength = 1 + 1.5 * closeness + (2 if is_labelled else is_marked)
    return -strength if is_out else strength
