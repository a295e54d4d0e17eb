"""The text of an element as a number or price processor should read it.

Plain text runs `$24<sup>95</sup>` together as 2495, and starts `<del>$40</del> $32` with the price
that no longer holds. Here the markup settles both.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from scrapai.extraction.amounts.cents import Joiner
from scrapai.extraction.amounts.pieces import DIGIT, UNREAD, Role, names_of, pieces_of
from scrapai.markup import Element, Text
from scrapai.markup.display import as_shown, is_hidden
from scrapai.markup.text import text
from scrapai.processors.numbers.old_prices import FORMER_LABEL, is_struck, says_former
from scrapai.processors.numbers.prices import FREE, Amount, amounts, is_saving, likeliest, successor
from scrapai.regexes import lazy_regex

_LABELLED = lazy_regex(FORMER_LABEL, re.I)
_PERCENTAGE = lazy_regex(r"[-−]? ?\d{1,2}(?:[.,]\d)? ?%")


def amount_text(element: Element, *, is_price: bool = False) -> str:
    """Give the element's text with cents joined on, and without former prices and hidden parts.

    Raises ValueError where the markup leaves the amount in doubt. `is_price` says that the number
    is money even if no currency stands near it.
    """
    return respelled(element, is_price=is_price) or text(element)


def respelled(element: Element, *, is_price: bool) -> str | None:
    """Give `amount_text`, or None where the markup changes nothing."""
    if (len(element) == 1 and type(element[0]) is Text) or _is_plain(element):
        return None
    shown = as_shown(element)
    assert isinstance(shown, Element)
    pieces = pieces_of(shown, element, skip_hidden=True)
    if not any(piece.text.strip() for piece in pieces):
        # A hidden block that is all there is waits for a script to show it.
        pieces = pieces_of(shown, element, skip_hidden=False)
    joined = Joiner(element, is_price, pieces)
    return _without_former(element, joined.text, joined.roles).strip() or " "


def _is_plain(element: Element) -> bool:
    """Tell whether its digits are all in one run of text, which is neither hidden nor struck."""
    runs = [one for one in element.descendants if type(one) is Text and DIGIT.search(one.data)]
    if len(runs) != 1:
        return not runs and not element.select_one("template")
    around = takewhile(lambda one: one != element, runs[0].ancestors)
    return all(
        isinstance(one, Element)
        and one.tag not in UNREAD
        and not is_hidden(one)
        and not is_struck(one)
        for one in around
    )


def _without_former(element: Element, joined: str, roles: list[tuple[int, int, Role]]) -> str:
    if all(role < Role.USUAL for _, _, role in roles):
        return joined

    def role_of(amount: Amount) -> Role:
        at = amount.numeral.start
        return next((role for start, end, role in roles if start <= at < end), Role.PLAIN)

    cuts = [(start, end) for start, end, role in roles if role == Role.STRUCK]
    found = amounts(joined, None)
    first = likeliest(found) if found else None
    former = next(
        (one for one in found if role_of(one) >= Role.USUAL and (one is first or one is found[0])),
        None,
    )
    if former:
        surely = role_of(former) > Role.USUAL
        plain_ones = [one for one in found if role_of(one) == Role.PLAIN]
        others = [one for one in found if surely and role_of(one) in (Role.OTHER, Role.USUAL)]
        price = successor(former, plain_ones, surely=surely) or successor(
            former, others, surely=True
        )
        if price and price.start > former.start:
            # A currency that the two share may stand before the former price's element.
            start = min(start for start, end, _ in roles if end > former.start)
            cuts.append(
                (start if former.sign and not price.sign else min(start, former.start), price.start)
            )
            cuts += _badges(joined, found, former.start) if former.sign else []
        if price:
            return _cut(joined, cuts)
    rest = _cut(joined, cuts)
    is_lost = former and role_of(former) == Role.STRUCK and former.sign
    if not (is_lost or (DIGIT.search(joined) and not DIGIT.search(rest))):
        return rest
    # The selector asked for the former price itself.
    if (
        says_former(names_of(element))
        or is_struck(element)
        or (_LABELLED.search(rest) and not DIGIT.search(rest))
    ):
        return joined
    if FREE.fullmatch(rest.strip()):
        return rest
    raise ValueError("the only amount is struck out")


def _badges(joined: str, found: list[Amount], end: int) -> list[tuple[int, int]]:
    """The spans of "-20%" and "Save $10", which would be the first number of a reduced price."""
    savings = [(one.start, one.end) for one in found if one.end <= end and is_saving(one)]
    return savings + [one.span() for one in _PERCENTAGE.finditer(joined, 0, end)]


def _cut(whole: str, spans: list[tuple[int, int]]) -> str:
    def kept() -> Iterator[str]:
        position = 0
        for start, end in sorted(spans):
            if start > position:
                yield whole[position:start]
            position = max(position, end)
        yield whole[position:]

    return "\n".join(kept())
