"""Whether a product is in stock."""

import re
from collections.abc import Container, Sequence

from scrapai.extraction.readers.product import words
from scrapai.extraction.readers.product.shown import Shown
from scrapai.extraction.readers.product.stated import Statement
from scrapai.extraction.readers.product.view import Line, View
from scrapai.extraction.readers.text import names_of
from scrapai.markup import Element
from scrapai.markup.text import squish
from scrapai.markup.tree import lineage

_STOCK_NAME = re.compile(r"stock|availab|sold|inventory", re.I)
# A theme may keep a box for each state in every page, and show one of them by its styles.
_STATE_NAME = re.compile(
    r"(?<!lay)out|sold|unavail|no[nt]?[-_]?(?:in[-_]?)?(?:stock|avail)|oos|alert|error|notif", re.I
)
# One size or colour may be sold out while the product is not.
_VARIANT_NAME = re.compile(
    r"swatch|(?<![a-z])sizes?(?![a-z]|-(?:base|medium|small|large))|variant|variation|option", re.I
)
_CLAUSE = re.compile(r"[.!,;(] ?| [-–] ")
# Not `disabled:opacity-50`, which only says how the button would look.
_DISABLED_NAME = re.compile(r"(?<!\S)[\w-]*disabled[\w-]*(?!\S)", re.I)
# These classes say it in any language.
_CLASSED_OUT = ".stock:is(.out-of-stock, .unavailable), .availability.out-of-stock"
_LABEL_CELL = "dt, tr > :first-child:nth-last-child(2)"
_ROW = "tr, li"
_WORDINGS = ((True, words.TO_ORDER), (False, words.OUT_OF_STOCK), (True, words.IN_STOCK))
_LONGEST_NOTICE = 80
_LONGEST_APOLOGY = 160
_NEAR = 0.2
_BESIDE, _FAR = 30, 80
"""Distances in pieces of text."""
# Themes keep a "Sold out" badge in every page and hide it with styles, so a button outweighs one.
_WORKING_BUTTON = 2.6
# Many themes state `InStock` of everything, so a notice with no way to buy outweighs that.
_NO_BUTTON = -2.3


def is_available(
    view: View,
    statements: Sequence[Statement],
    priced: Sequence[Line],
    others: Container[Element | None],
    is_product: bool,
) -> bool | None:
    """Weigh what the page states, its notices about stock, and whether it has a way to buy.

    `priced` holds the lines that show the product's price, and `others` the rows of other offers.
    Unless `is_product`, the page may have no product, and a bare "unavailable" is ignored.
    """
    stated = next(filter(None, map(_vote, statements)), 0) or _classed(view)
    lines = filter(_may_be_notice, (*view.lines, *view.captions))
    notices = [(0.0, 0)]
    for line in lines:
        strength = _notice(view, line, priced, is_product)
        if strength > 0 or (strength and line.element.closest(_ROW) not in others):
            notices.append((strength, line.position))
    against, position = min(notices)
    votes = stated + max(notices)[0] + against
    buttons = {one: at for one, at in view.buy_buttons.items() if not view.is_hidden(one)}
    if working := [at for one, at in buttons.items() if not _is_disabled(one)]:
        # A button far below the notice sells something else.
        votes += _WORKING_BUTTON * (not against or min(working) < position + _FAR)
    # A button may only be disabled until a size is chosen.
    elif against and not (stated > 0 and buttons):
        votes += _NO_BUTTON
    if abs(votes) < 1:
        return stated > 0 if stated else None
    return votes > 0


def other_offers(view: View, shown: Sequence[Shown], priced: Sequence[Line]) -> set[Element]:
    """In a table of sellers or variants, the rows with another price than the product's."""
    own = {line.element.closest(_ROW) for line in priced}
    asked = (one for one in shown if not (one.is_former or one.is_other_sum))
    rows = {one.line.element.closest(_ROW) for one in asked}
    return {row for row in rows - own if priced and row and not view.holds_heading(row)}


def _vote(statement: Statement) -> float:
    """A product is in stock if any of its variants is."""
    known = [offer.in_stock for offer in statement.offers if offer.in_stock is not None]
    return 0 if not known else statement.weight if any(known) else -statement.weight


def _classed(view: View) -> float:
    """Shop software names the state in a class of the box around the product's heading."""
    box = view.heading and view.heading.closest(".outofstock, .instock, .onbackorder")
    return 0 if not box else -2 if box.has_class("outofstock") else 2


def _may_be_notice(line: Line) -> bool:
    if line.is_hidden or len(line.text) > _LONGEST_APOLOGY:
        return False
    return len(line.text) <= _LONGEST_NOTICE or bool(words.THIS_PRODUCT.search(line.text))


def _is_disabled(button: Element) -> bool:
    return any(
        one.matches("[disabled], [aria-disabled=true]")
        or _DISABLED_NAME.search(one.attr("class") or "")
        for one in lineage(button, 3)
    )


def _notice(view: View, line: Line, priced: Sequence[Line], is_product: bool) -> float:
    """How strongly a line says that the product is in stock (above 0) or out of stock (below)."""
    text, closeness = line.text, view.closeness(line)
    # The box for buying may be a column of its own, far from the heading.
    if any(abs(line.position - one.position) < _BESIDE for one in priced):
        closeness = max(closeness, 0.5)
    is_near = closeness > _NEAR
    answer = _answer(view, line) if is_product else None
    in_stock = _wording(view, line) if answer is None else answer
    if in_stock is None:
        if words.WAITING_LIST.search(text):
            return -0.5 * (is_near and is_product and view.is_own(line.element))
        if not (is_near and line.element.matches(_CLASSED_OUT)):
            return 0
    if not view.is_own(line.element):
        return 0
    names = " ".join(map(names_of, lineage(line.element, 3)))
    if not in_stock and (_VARIANT_NAME.search(names) or line.element.closest("label")):
        return 0
    is_named = bool(_STOCK_NAME.search(names))
    is_marked = is_named or bool(line.element.closest("button"))
    is_labelled = answer is not None or any(map(_has_label, (text, view.beside(line, -1))))
    is_vague = not is_product and words.UNAVAILABLE.search(text)
    if (not is_near or is_vague) and not (is_marked or is_labelled):
        return 0
    # A box that is named for stock, and not for one state of it, holds what is true now.
    is_filled_in = is_labelled or (is_named and is_near and not _STATE_NAME.search(names))
    strength = 1 + 1.5 * closeness + (2 if is_filled_in else is_marked)
    return strength if in_stock else -strength


def _has_label(text: str) -> bool:
    return bool((label := words.STOCK_LABEL.match(text)) and label[0].rstrip()[-1] in ":：")


def _answer(view: View, line: Line) -> bool | None:
    """Read "In stock: no" or "Stock: 12", which may be two cells of a table."""
    if not (label := words.STOCK_LABEL.match(line.text)):
        return None
    if not (_has_label(line.text) or line.element.closest(_LABEL_CELL)):
        return None
    value = line.text[label.end() :] or view.beside(line, 1)
    if words.NONE_LEFT.fullmatch(value):
        return False
    return True if words.SOME_LEFT.fullmatch(value) else None


def _wording(view: View, line: Line) -> bool | None:
    """What the words of a line say of the product's stock."""
    text = line.text
    for in_stock, phrases in _WORDINGS:
        if found := phrases.search(text):
            clauses = filter(phrases.search, _CLAUSE.split(text))
            if all(map(words.NOT_ABOUT_THE_PRODUCT.search, clauses)):
                return None
            return in_stock and not words.NOT.search(_lead(view, line) + text[: found.start()])
    return None


def _lead(view: View, line: Line) -> str:
    """The start of the line's phrase, if that has an element of its own: `<b>0</b> in stock`."""
    lead = f"{view.beside(line, -1)} "
    return lead if len(lead) < 8 and squish(line.element.text) == lead + line.text else ""
