"""A product's price: the amount that the visible page and the stated data best agree on."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from scrapai.extraction.readers.product.former import DEEPEST_CUT, is_beside, replaced_prices
from scrapai.extraction.readers.product.shown import Shown
from scrapai.extraction.readers.product.stated import Statement
from scrapai.extraction.readers.product.view import View

_CODE = re.compile("[A-Za-z]{3}")
_ABSENT, _MENTIONED = 0.8, 2
"""What a stated price starts from, by whether its digits are on the visible page."""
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
    replaced = replaced_prices(view, shown, stated)
    places: defaultdict[float, list[Shown]] = defaultdict(list)
    for one in sorted(set(shown) - set(replaced), key=lambda one: (-one.score, one.line.position)):
        places[one.amount].append(one)
    # A repeat, as in a second box for small screens, adds a little.
    scores = {
        amount: first.score + 0.1 * sum(max(one.score, 0) for one in others[:2])
        for amount, (first, *others) in places.items()
    }
    outdated = {one.amount for one in replaced if not one.line.is_hidden} - scores.keys()
    visible = [(amount, found[0]) for amount, found in places.items()]
    absent = []
    for statement in statements:
        amounts = dict.fromkeys(offer.price for offer in statement.offers if offer.price)
        for rank, amount in enumerate(one for one in amounts if one not in outdated):
            if amount not in scores and not (rank < 3 and _is_mentioned(amount, view)):
                scores[amount] = _ABSENT
                absent.append(amount)
            least = _ABSENT if amount in absent else _MENTIONED
            scores[amount] = (
                max(scores.get(amount, 0), least) + statement.weight - 0.01 * min(rank, 9)
            )
    # Where the page shows a like amount in place of the stated one, that is stale or without tax.
    if absent and stated <= {*absent, None}:
        for amount, place in visible:
            if absent[0] / 2 <= amount <= 2 * absent[0] and not place.is_other_sum:
                scores[amount] += 1.5
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or scores[best] < _CONVINCING:
        return None
    agreeing = [offer for offer in offers if offer.price == best]
    regular = [
        *(old.amount for place in places[best][:2] for old in replaced if is_beside(old, place)),
        *(offer.regular_price for offer in agreeing[:3]),
    ]
    currencies = [
        *(offer.currency for offer in agreeing),
        *(place.currency for place in places[best]),
        *(offer.currency for offer in offers),
    ]
    return Price(
        best,
        next((one for one in regular if one and best < one <= DEEPEST_CUT * best), None),
        next((code.upper() for code in currencies if code and _CODE.fullmatch(code)), None),
        best in stated or scores[best] >= _CERTAIN,
    )


def _is_mentioned(amount: float, view: View) -> bool:
    """Whether the digits are on the page, though they were not recognised as a price."""
    units, cents = f"{amount:,.2f}".split(".")
    ending = r"(?:\D{1,3}00)?" if cents == "00" else rf"\D{{0,3}}{cents}"
    digits = units.replace(",", r"\D?") + ending
    return bool(re.search(rf"(?<![\d.,]){digits}(?![.,]?\d)", view.text))
