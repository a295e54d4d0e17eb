"""Finds the numbers in a price text, each with the currency that stands beside it."""

import re
from copy import copy
from dataclasses import dataclass
from itertools import islice

from scrapai.processors.currencies import Currencies, Sign, currencies
from scrapai.processors.numerals import Numeral, numerals

MAX_NUMBERS = 100

_MEASURE = re.compile(r" ?(?:%|(?:[mk]?g|[mc]l|[mck]m|ft|oz|lbs?|pcs|[GT]B)\b)")
# "Free delivery on orders over $50" names no price.
_THRESHOLD = re.compile(r"\bon (?:all )?(?:orders|purchases) (?:over |above |of )?\S{0,4}\Z", re.I)
_DIGIT = re.compile(r"\.?(\s{0,20})\d")


@dataclass(slots=True)
class Amount:
    numeral: Numeral
    sign: Sign | None
    start: int
    end: int
    """The span takes in the currency."""


def amounts(text: str, tag: str | None) -> list[Amount]:
    known = currencies(tag)
    found: list[Amount] = []
    for numeral in islice(numerals(text), MAX_NUMBERS):
        is_threshold = _THRESHOLD.search(text, max(numeral.start - 30, 0), numeral.start)
        if is_threshold or _MEASURE.match(text, numeral.end):
            continue
        before = known.before(text, numeral.start)
        if before and found and before.start < found[-1].end:
            before = None
        after = known.after(text, numeral.end) or _scale(numeral, tag, known, bool(before))
        if after and _belongs_to_next(numeral, before, after):
            after = None
        signs = [sign for sign in (before, after) if sign]
        # Two signs may stand on one side: "CAD $20", "20 $ CAD".
        outer = (
            before and known.before(text, before.start),
            after and known.after(text, after.end),
        )
        floor = found[-1].end if found else 0
        signs += [s for s in outer if s and s.is_code and not s.is_word and s.start >= floor]
        found.append(
            Amount(
                numeral,
                min(signs, key=lambda sign: (sign.is_word, not sign.is_code), default=None),
                min([numeral.start, *(sign.start for sign in signs)]),
                max([numeral.end, *(sign.end for sign in signs)]),
            )
        )
    return found


def _scale(numeral: Numeral, tag: str | None, known: Currencies, is_money: bool) -> Sign | None:
    """Read a magnitude and the currency after it. `5m` is five million only beside one."""
    scaled = copy(numeral)
    scaled.scale(tag, money=True)
    after = known.after(scaled.text, scaled.end + scaled.text.startswith(".", scaled.end))
    numeral.scale(tag, money=is_money or bool(after))
    return after


def _belongs_to_next(numeral: Numeral, before: Sign | None, after: Sign) -> bool:
    """As the last sign does in `2 $18.50` and in `$ 20 $ 15`."""
    if not (digit := _DIGIT.match(numeral.text, after.end)):
        return False
    if before:
        return before.is_code or not after.is_code
    return after.start > numeral.end and not digit[1]
