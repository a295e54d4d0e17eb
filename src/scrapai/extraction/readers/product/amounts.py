"""Amounts of money, read from a page's data or its text."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from scrapai.processors.characters import plain
from scrapai.processors.numbers.currencies import currencies
from scrapai.processors.numbers.prices import Amount, amounts, read_price

_MACHINE_NUMBER = re.compile(r"\d{1,15}(?:\.\d{1,20})?")
_LONGEST = 80


class Written(NamedTuple):
    amount: float
    currency: str | None
    """The ISO code, where the sign and the locale leave no doubt."""
    has_sign: bool


def stated_amount(value: Any, locale: str | None) -> float | None:
    """Shops state a price of 0 for what they do not sell, so that is no price."""
    if type(value) not in (str, int, float) or len(text := str(value).strip()) > 4 * _LONGEST:
        return None
    if _MACHINE_NUMBER.fullmatch(text):
        return float(text) or None
    found = written_amount(" ".join(text.split()), locale)
    return found.amount if found else None


@lru_cache(maxsize=1024)
def written_amount(text: str, locale: str | None) -> Written | None:
    text = plain(text)
    try:
        amount, currency = read_price(text, locale)
    except (ValueError, ArithmeticError):
        return None
    has_sign = any(_is_money(one, locale) for one in amounts(text, locale))
    return Written(float(amount), currency, has_sign) if 0 < amount < 10**15 else None


def _is_money(amount: Amount, locale: str | None) -> bool:
    """A sign that is also a word, such as `ft`, needs cents or its own country to be one."""
    if not amount.sign or not amount.sign.is_word:
        return bool(amount.sign)
    code, has_cents = amount.sign.code, amount.numeral.digits[-3:-2] in (".", ",")
    # Pounds are a weight even there.
    return code != "GBP" and (code == currencies(locale).home or (has_cents and code != "HUF"))
