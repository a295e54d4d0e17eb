"""Reads a price: which number is the amount, in what currency, and with what sign."""

import re
from decimal import Decimal
from itertools import pairwise
from typing import Any
from unicodedata import normalize

from scrapai.processors.amounts import Amount, amounts
from scrapai.processors.characters import plain
from scrapai.processors.currencies import currencies
from scrapai.processors.definition import Context, Step, processor
from scrapai.processors.locales import check_locale, decimal_mark
from scrapai.processors.numerals import Numeral, minus_after, minus_before
from scrapai.processors.values import as_text, is_number, text_to_parse

# Cents set in their own element come apart from the amount: "119. 95", "35€ 99".
_LOOSE_CENTS = re.compile(r"(?<=\d)(?<![.,]\d\d)\s?([.,])\s{1,20}(?=\d\d(?! ?%|\d|[.,]\d| \d{3}))")
_EURO_CENTS = re.compile(r"(?<=\d)(?<![.,]\d\d) ?€\s{0,20}(\d\d)(?=\Z| ?(?:/|TTC|HT))")
_RAISED_CENTS = re.compile(r"(?<=\d)[.,]?([⁰¹²³⁴-⁹]{2})")
_DOLLARS_THEN_COMMA = re.compile(r"[$£]\d++, \d\d \w")
_DATE_OR_TELEPHONE = re.compile(r"(?<![\d.,])\d++(?:(?:[-/]\d++){2,}|:\d\d)")
_FREE = re.compile(
    r"(?:\w+: ?)?(?:free|gr[aá]tis|gratuit[eo]?|kostenlos|бесплатно|無料|免费)[.!*]*", re.I
)
_FORMER = re.compile(r"\b(?:was|save|saving|rrp|msrp|uvp|statt|antes|avant)\W{0,3}\Z", re.I)
_DISCOUNT = re.compile(r" off\b", re.I)
_RANGE = re.compile(r"[-—~〜]| [-—~] | (?:to|bis|à|a|до) ")
_SUBUNIT = re.compile(r" ?¢|(?<!\d{3})p\b(?!\.)")
# Where these are at home, a comma before three digits is the decimal mark.
_MILLIMES = ("TND", "LYD")


@processor()
def parse_price(locale: str | None = None) -> Step:
    """Read a price as its `amount`, ISO `currency` and `raw` text."""
    check_locale(locale)

    def step(value: Any, context: Context) -> dict[str, Any]:
        if is_number(value):
            return {"amount": float(value), "currency": None, "raw": as_text(value)}
        raw = text_to_parse(value)
        amount, code = _read(plain(raw), locale or context.locale, decimal_mark(locale))
        return {"amount": float(amount), "currency": code, "raw": raw}

    return step


def _read(text: str, tag: str | None, given_mark: str | None) -> tuple[Decimal, str | None]:
    if _FREE.fullmatch(text):
        return Decimal(0), None
    text = _with_cents(_DATE_OR_TELEPHONE.sub("…", text))
    if not (found := amounts(text, tag)):
        raise ValueError("no amount in the text")
    amount = min(found, key=_doubt)
    code = amount.sign.code if amount.sign else None
    for low, high in pairwise(found):
        if amount in (low, high) and _is_range(low, high):
            amount = low
            # "$1-2 million" starts at a million; "$900-1.2k" does not start at 900,000.
            if low.numeral.factor == 1 and _leading(low) <= _leading(high):
                low.numeral.factor = high.numeral.factor
            break
    value = amount.numeral.value(given_mark or _decimal_mark(amount.numeral, code, tag))
    if not amount.sign and (subunit := _SUBUNIT.match(text, amount.end)):
        value, code = value / 100, currencies(tag).dollar if "¢" in subunit[0] else "GBP"
    return -value if _is_negative(amount) else value, code


def _with_cents(text: str) -> str:
    text = _RAISED_CENTS.sub(lambda match: "." + normalize("NFKC", match[1]), text)
    if not _DOLLARS_THEN_COMMA.search(text):
        text = _LOOSE_CENTS.sub(r"\1", text)
    return _EURO_CENTS.sub(r",\1 €", text)


def _doubt(amount: Amount) -> tuple[bool, ...]:
    """Lowest for the number most likely to be the price; of equals, the first wins."""
    text = amount.numeral.text
    is_former = _FORMER.search(text, max(amount.start - 12, 0), amount.start)
    return (
        not amount.sign,
        bool(amount.sign and amount.sign.is_word),
        bool(is_former or _DISCOUNT.match(text, amount.end)),
        not amount.sign and amount.numeral.digits[-3:-2] not in (".", ","),
    )


def _is_range(low: Amount, high: Amount) -> bool:
    if not (link := _RANGE.fullmatch(low.numeral.text, low.end, high.start)):
        return False
    # "Size 8 - $20" and "2 a $5" are not ranges, though "8 - 20 $" is.
    return bool(low.sign) or high.start == high.numeral.start or link[0] == "-"


def _leading(amount: Amount) -> Decimal:
    return amount.numeral.value(".") / amount.numeral.factor


def _decimal_mark(numeral: Numeral, code: str | None, tag: str | None) -> str | None:
    """For `1.299` and `1,299`. Prices seldom have three decimals, so None: thousands."""
    if not numeral.is_open:
        return None
    if numeral.factor > 1:
        return decimal_mark(tag) or "."
    if not code:
        return decimal_mark(tag)
    from babel.numbers import get_currency_precision

    decimals = get_currency_precision(code)
    if decimals == 3 or code == "BTC":
        return "," if code in _MILLIMES and "," in numeral.digits else "."
    # A page's language says little of how it writes a foreign price.
    return decimal_mark(tag) if decimals and code == currencies(tag).home else None


def _is_negative(amount: Amount) -> bool:
    numeral, text = amount.numeral, amount.numeral.text
    if text.endswith(":-", 0, amount.start):  # "Price:-500" is punctuation.
        return False
    return (
        minus_before(text, amount.start)
        or (amount.start < numeral.start and text[numeral.start - 1] in "-−")
        or minus_after(numeral)
        or (text[: amount.start].strip(), text[amount.end :].strip()) == ("(", ")")
        or (text[numeral.start - 1 : numeral.start], text[numeral.end :]) == ("(", ")")
    )
