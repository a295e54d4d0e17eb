"""Processors that read the first number in a text."""

import re
from decimal import Decimal
from typing import Any

from scrapai.processors.characters import plain
from scrapai.processors.definition import Step, processor
from scrapai.processors.locales import check_locale, decimal_mark, group_mark
from scrapai.processors.numbers.numerals import Numeral, minus_after, minus_before, numerals
from scrapai.processors.numbers.old_prices import FORMER_LABEL
from scrapai.processors.numbers.prices import FROM, past_former_price, with_raised_cents
from scrapai.processors.values import is_number, text_to_parse
from scrapai.regexes import lazy_regex

_SIGN = r"[$£¥€₠-₿]"
_HAS_SIGN = lazy_regex(_SIGN)
_SIGN_BEFORE = lazy_regex(rf"(?:[A-Z]{{0,3}}{_SIGN} ?[-−(]?|\b[A-Z]{{3}} )\Z")
_SIGN_AFTER = lazy_regex(rf" ?[a-zA-Z]? ?{_SIGN}")
_PRICE_LABEL = lazy_regex(rf"\D{{0,40}}?(?:{FORMER_LABEL}|{FROM})", re.I)
_IN_BRACKETS = lazy_regex(rf"{_SIGN}? ?\( ?[A-Z]{{0,3}}{_SIGN}? ?[\d.,' ]+{_SIGN}?\)")


@processor()
def parse_int(locale: str | None = None) -> Step:
    """Read the first number in a text, and drop its fraction."""
    check_locale(locale)
    return lambda value, context: int(_first(value, locale or context.locale, whole=True))


@processor()
def parse_float(locale: str | None = None) -> Step:
    """Read the first number in a text."""
    check_locale(locale)
    return lambda value, context: float(_first(value, locale or context.locale, whole=False))


def _first(value: Any, tag: str | None, whole: bool) -> Decimal:
    if is_number(value):
        return Decimal(value)
    text = plain(text_to_parse(value))
    if not text.isascii() and _HAS_SIGN.search(text):
        text = with_raised_cents(text)
    if _PRICE_LABEL.match(text):
        text = past_former_price(text, tag)
    if not (numeral := next(numerals(text), None)):
        raise ValueError("no number in the text")
    sign = _SIGN_BEFORE.search(text, max(numeral.start - 6, 0), numeral.start)
    is_money = bool(
        (sign and not sign[0].strip().isalpha()) or _SIGN_AFTER.match(text, numeral.end)
    )
    numeral.scale(tag, is_money)
    number = numeral.value(_decimal_mark(numeral, tag, whole or is_money))
    # "(12)" and "(4.5)" are counts and ratings; a ledger has a currency, or groups and cents.
    is_ledger = is_money or {".", ","} <= set(numeral.digits)
    is_negative = (
        minus_before(text, numeral.start)
        or (sign and minus_before(text, sign.start()))
        or minus_after(numeral)
        or (is_ledger and len(text) < 60 and _IN_BRACKETS.fullmatch(text))
    )
    return -number if is_negative else number


def _decimal_mark(numeral: Numeral, tag: str | None, likely_whole: bool) -> str | None:
    """For `1.299` and `1,299`."""
    if not numeral.is_open:
        return None
    if numeral.digits[-4] in (decimal_mark(tag), group_mark(tag)):
        return decimal_mark(tag)
    return None if likely_whole and numeral.factor == 1 else "."
