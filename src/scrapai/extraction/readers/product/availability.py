"""Whether a product is in stock."""

import re
from collections.abc import Sequence

from scrapai.extraction.readers.product import words
from scrapai.extraction.readers.product.stated import Statement
from scrapai.extraction.readers.product.view import Line, View
from scrapai.extraction.readers.text import lineage, names_of
from scrapai.markup import Element

_STOCK_NAME = re.compile(r"stock|availab|sold|inventory", re.I)
# One size or colour may be sold out while the product is not.
_VARIANT_NAME = re.compile(r"swatch|(?<![a-z])sizes?(?![a-z]|-(?:base|medium|small|large))|variant|variation|option", re.I)
_BUTTONS = "button, a, [role=button]"
_CART_BUTTONS = "button:is([class*=cart i][class*=add i], [id*=cart i][id*=add i], [name=add])"
_DISABLED = "[disabled], [aria-disabled=true], [class*=disabled i]"
_LONGEST_NOTICE = 80
_NEAR = 0.2
_BUTTON = 1.8


def is_available(view: View, statements: Sequence[Statement], is_product: bool) -> bool | None:
    """Weigh what the page states, its notices about stock, and whether it has a way to buy.

    Unless `is_product`, nothing else has shown that there is a product, and vague notices are ignored.
    """
    stated = next(filter(None, map(_vote, statements)), 0)
    notices = [_notice(view, line, is_product) for line in view.lines if len(line.text) <= _LONGEST_NOTICE]
    for_it, against = max([0, *notices]), min([0, *notices])
    votes = stated + for_it + against
    buttons = buy_buttons(view)
    if any(_works(view, button) for button in buttons):
        votes += _BUTTON
    elif against and not (stated > 0 and any(not view.is_hidden(one) for one in buttons)):
        # A button may only be disabled until a size is chosen.
        votes -= _BUTTON
    if abs(votes) < 1:
        return stated > 0 if stated else None
    return votes > 0


def buy_buttons(view: View) -> list[Element]:
    """The buttons that put this product in the cart, whether or not they work."""
    labelled = (
        line.element
        for line in view.lines
        if len(line.text) < 40 and words.BUY.search(line.text) and line.element.closest(_BUTTONS)
    )
    inputs = (
        one
        for one in view.body.select("input:is([type=submit], [type=button], [type=image])")
        if words.BUY.search(one.attr("value") or one.attr("alt") or "")
    )
    named = (
        one
        for one in view.body.select(_CART_BUTTONS)[:50]
        if not words.OUT_OF_STOCK.search(one.text) and not words.WAITING_LIST.search(one.text)
    )
    return [button for button in (*labelled, *inputs, *named) if view.is_own(button)]


def _vote(statement: Statement) -> float:
    """A product is in stock if any of its variants is."""
    known = [offer.in_stock for offer in statement.offers if offer.in_stock is not None]
    return statement.weight * (any(known) - (bool(known) and not any(known)))


def _works(view: View, button: Element) -> bool:
    is_disabled = any(one.matches(_DISABLED) for one in lineage(button, 3))
    return not is_disabled and not view.is_hidden(button)


def _notice(view: View, line: Line, is_product: bool = True) -> float:
    """How strongly a line says that the product is in stock (above 0) or out of stock (below)."""
    if line.is_hidden:
        return 0
    if words.WAITING_LIST.search(line.text):
        return -0.5 * (view.closeness(line) > _NEAR and view.is_own(line.element))
    sign = -1 if words.OUT_OF_STOCK.search(line.text) else 1 if words.IN_STOCK.search(line.text) else 0
    if not sign or not view.is_own(line.element):
        return 0
    clause = re.split(r"[.!,;(] ?| [-–] ", line.text)
    pattern = words.OUT_OF_STOCK if sign < 0 else words.IN_STOCK
    if all(words.NOT_ABOUT_THE_PRODUCT.search(one) for one in clause if pattern.search(one)):
        return 0
    names = " ".join(map(names_of, lineage(line.element, 3)))
    if sign < 0 and (_VARIANT_NAME.search(names) or line.element.closest("label")):
        return 0
    closeness = view.closeness(line)
    is_marked = bool(_STOCK_NAME.search(names) or line.element.closest("button"))
    is_vague = not is_product and words.UNAVAILABLE.search(line.text)
    if (closeness < _NEAR or is_vague) and not is_marked:
        return 0
    return sign * (1 + 1.5 * closeness + is_marked)
