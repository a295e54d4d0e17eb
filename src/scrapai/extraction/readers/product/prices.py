"""A product's price: the amount that the visible page and the stated data best agree on."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from scrapai.extraction.readers.product.shown import CURRENT_NAME, Shown
from scrapai.extraction.readers.product.stated import Statement
from scrapai.extraction.readers.product.view import View
from scrapai.extraction.readers.text import lineage, names_of
from scrapai.markup import Element

_WORD = re.compile(r"[^\W\d]{4}")
_CODE = re.compile("[A-Za-z]{3}")
_NEARBY = 12
"""How many pieces of text may lie between a price and the one that it replaced."""
_DEEPEST_CUT = 20
"""A price is never less than a twentieth of the one that it replaced."""
_CONVINCING = 2.2
_CERTAIN = 3.2


class Price(NamedTuple):
    amount: float
    regular: float | None
    currency: str | None
    is_certain: bool


def choose_price(
    view: View, shown: Sequence[Shown], statements: Sequence[Statement]
) -> Price | None:
    offers = [offer for statement in statements for offer in statement.offers]
    stated = {offer.price for offer in offers}
    replaced = [one for one in shown if _is_replaced(one, shown)]
    for old, new in pairwise(shown):
        if old.amount not in stated and _looks_replaced(view, old, new):
            replaced.append(old)
    places: defaultdict[float, list[Shown]] = defaultdict(list)
    for one in sorted(set(shown) - set(replaced), key=lambda one: (-one.score, one.line.position)):
        places[one.amount].append(one)
    # A repeat, as in a second box for small screens, adds a little.
    scores = {
        amount: first.score + 0.1 * sum(max(one.score, 0) for one in others[:2])
        for amount, (first, *others) in places.items()
    }
    outdated = {one.amount for one in replaced if not one.line.is_hidden} - scores.keys()
    for statement in statements:
        amounts = dict.fromkeys(offer.price for offer in statement.offers if offer.price)
        for rank, amount in enumerate(one for one in amounts if one not in outdated):
            if amount not in scores:
                scores[amount] = 2 if rank < 3 and _is_mentioned(amount, view) else 0
            scores[amount] = max(scores[amount], 0.8) + statement.weight - 0.01 * min(rank, 9)
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or scores[best] < _CONVINCING:
        return None
    agreeing = [offer for offer in offers if offer.price == best]
    regular = [
        *(old.amount for place in places[best][:2] for old in replaced if _is_beside(old, place)),
        *(offer.regular_price for offer in agreeing[:3]),
    ]
    currencies = [
        *(offer.currency for offer in agreeing),
        *(place.currency for place in places[best]),
        *(offer.currency for offer in offers),
    ]
    return Price(
        best,
        next((one for one in regular if one and best < one <= _DEEPEST_CUT * best), None),
        next((code.upper() for code in currencies if code and _CODE.fullmatch(code)), None),
        best in stated or scores[best] >= _CERTAIN,
    )


def _is_beside(one: Shown, other: Shown) -> bool:
    is_near = abs(one.line.position - other.line.position) <= _NEARBY
    return is_near and one.line.is_hidden == other.line.is_hidden


def _is_replaced(old: Shown, shown: Sequence[Shown]) -> bool:
    """Whether it is struck out, or is called former and has a lower price beside it."""
    lower = (
        one
        for one in shown
        if old.amount / _DEEPEST_CUT <= one.amount < old.amount
        and not one.is_former
        and one.is_other_sum <= old.is_other_sum
        and _is_beside(one, old)
    )
    return old.is_struck or (old.is_former and any(lower))


def _looks_replaced(view: View, old: Shown, new: Shown) -> bool:
    """A style sheet that we do not have may strike out the first of two amounts side by side."""
    between = view.lines[old.line.position + 1 : new.line.position]
    return (
        old.amount / 4 <= new.amount < old.amount
        and not (new.is_former or new.is_other_sum or new.line.is_hidden or old.line.is_hidden)
        and len(between) <= 4
        and not any(_WORD.search(line.text) for line in (*between, new.line))
        and _style(old.line.element) != _style(new.line.element)
        and not CURRENT_NAME.search(names_of(old.line.element))
    )


def _style(element: Element) -> list[tuple[str, str]]:
    return [(one.tag, names_of(one)) for one in lineage(element, 3)]


def _is_mentioned(amount: float, view: View) -> bool:
    """Whether the digits are on the page, though they were not recognised as a price."""
    units, cents = f"{amount:,.2f}".split(".")
    ending = r"(?:\D{1,3}00)?" if cents == "00" else rf"\D{{0,3}}{cents}"
    digits = units.replace(",", r"\D?") + ending
    return bool(re.search(rf"(?<![\d.,]){digits}(?![.,]?\d)", view.text))
