"""Reads a price: which number is the amount, in what currency, and with what sign."""

import re
from copy import copy
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice, pairwise
from typing import Any
from unicodedata import normalize

from scrapai.processors.characters import plain
from scrapai.processors.definition import Context, Step, processor
from scrapai.processors.locales import check_locale, decimal_mark
from scrapai.processors.numbers.currencies import Currencies, Sign, currencies
from scrapai.processors.numbers.numerals import Numeral, minus_after, minus_before, numerals
from scrapai.processors.numbers.old_prices import SURE_LABEL, USUAL_LABEL
from scrapai.processors.values import as_text, is_number, text_to_parse
from scrapai.regexes import lazy_regex

# Cents set in their own element come apart from the amount: "119. 95", "35€ 99".
_LOOSE_CENTS = lazy_regex(r"(?<=\d)(?<![.,]\d\d)\s?([.,])\s{1,20}(?=\d\d(?! ?%|\d|[.,]\d| \d{3}))")
_EURO_CENTS = lazy_regex(r"(?<=\d)(?<![.,]\d\d) ?€\s{0,20}(\d\d)(?=\Z| ?(?:/|TTC|HT))")
_RAISED_CENTS = lazy_regex(r"(?<=\d)[.,]?([⁰¹²³⁴-⁹]{2})")
_NO_CENTS = lazy_regex(r"\d[,.:]-(?!\d)")
_DOLLARS_THEN_COMMA = lazy_regex(r"[$£]\d++, \d\d \w")
_DATE_OR_TELEPHONE = lazy_regex(r"(?<![\d.,])\d++(?:(?:[-/]\d++){2,}|:\d\d)")
FREE = lazy_regex(
    r"(?:\w+: ?)?(?:free|gr[aá]tis|gratuit[eo]?|kostenlos|бесплатно|無料|免费)[.!*]*", re.I
)
_SURELY_FORMER = lazy_regex(rf"{SURE_LABEL}\W{{0,20}}(?:from )?\Z", re.I)
# "De R$ 100 por R$ 80", "van € 100 voor € 80".
FROM = r"\b(?:de|van)\b"
_MAYBE_FORMER = lazy_regex(rf"(?:{USUAL_LABEL}|{FROM})\W{{0,20}}(?:from )?\Z", re.I)
_NOW = (
    r"now|jetzt|maintenant|ahora|agora|nu"
    r"|(?:sale|special|offer|our|your|current|deal|new|promo|final|discounted|reduced)"
    r" price(?: is)?"
    r"|verkaufspreis|sonderpreis|angebotspreis|aanbiedingsprijs|prezzo scontato"
    r"|(?:unser|ihr) preis|[nv]otre prix|(?:nuestro|tu) precio|nosso preço|nostro prezzo|onze prijs"
    r"|prix (?:soldé|promotionnel|réduit|spécial)|precio de (?:oferta|venta)|preço promocional"
)
_LEAD_IN = r"\W{0,20}(?:(?:from|only|just|nur|ab)\W{1,20})?\Z"
_CURRENT = lazy_regex(rf"(?:\b(?:{_NOW})|セール価格|特価|现价){_LEAD_IN}", re.I)
_BARE = lazy_regex(
    r"[^\w+(]*(?:\d+ ?%(?: off)?\W*)?(?:(?:price|sale|only|after|nur|por|voor)\W*){0,2}", re.I
)
_SAVING = lazy_regex(r"\b(?:sav(?:e|ings?)(?: up to)?|sparen|économisez|ahorras?)\W{0,3}\Z", re.I)
_DISCOUNT = lazy_regex(r" (?:off|sparen|gespart|rabatt|korting)\b", re.I)
_DELIVERY = r"(?:shipping|delivery|postage|versand(?:kosten)?|livraison|envío)"
_EXTRA = lazy_regex(
    rf"(?:\+|\bplus|\bzzgl|\b(?<!free ){_DELIVERY}:|\bpayments of|\d ?[x×])\W{{0,3}}\Z", re.I
)
_EXTRA_AFTER = lazy_regex(rf" (?:for )?{_DELIVERY}(?! \w)", re.I)
_RATE = lazy_regex(r"\s{0,20}(?:/|per\b|pro\b|each\b|ex(?:cl)?\b|net|HT\b)", re.I)
_RANGE = lazy_regex(r"[-—~〜]| [-—~] | (?:to|bis|à|a|до) ")
_SUBUNIT = lazy_regex(r" ?¢|(?<!\d{3})p\b(?!\.)")
# Where these are at home, a comma before three digits is the decimal mark.
_MILLIMES = ("TND", "LYD")
MAX_NUMBERS = 100

_MEASURE = lazy_regex(r" ?(?:%|(?:[mk]?g|[mc]l|[mck]m|ft|oz|lbs?|pcs|[GT]B)\b)")
# "Free delivery on orders over $50" names no price.
_THRESHOLD = lazy_regex(r"\bon (?:all )?(?:orders|purchases) (?:over |above |of )?\S{0,4}\Z", re.I)
_DIGIT = lazy_regex(r"\.?(\s{0,20})\d")
_CLOSING_SIGN = lazy_regex(r"[\d.,' ]{1,20}([^\w\s.,'])(?! ?\d)")


@dataclass(slots=True)
class Amount:
    numeral: Numeral
    sign: Sign | None
    start: int
    end: int
    """The span takes in the currency."""

    def follows(self, label: re.Pattern[str]) -> bool:
        return bool(label.search(self.numeral.text, max(self.start - 50, 0), self.start))

    def precedes(self, label: re.Pattern[str]) -> bool:
        return bool(label.match(self.numeral.text, self.end))


@processor()
def parse_price(locale: str | None = None) -> Step:
    """Read a price as its `amount`, ISO `currency` and `raw` text."""
    check_locale(locale)

    def step(value: Any, context: Context) -> dict[str, Any]:
        if is_number(value):
            return {"amount": float(value), "currency": None, "raw": as_text(value)}
        raw = text_to_parse(value)
        amount, code = read_price(raw, locale or context.locale, decimal_mark(locale))
        return {"amount": float(amount), "currency": code, "raw": raw}

    return step


def read_price(
    text: str, tag: str | None, given_mark: str | None = None
) -> tuple[Decimal, str | None]:
    """Give the amount and its currency's code, or raise ValueError. `tag` is the locale."""
    text = plain(text)
    if FREE.fullmatch(text):
        return Decimal(0), None
    text = _with_cents(_DATE_OR_TELEPHONE.sub("…", text))
    if not (found := amounts(text, tag)):
        raise ValueError("no amount in the text")
    amount = current(found)
    code = _code(amount)
    for low, high in pairwise(found):
        if amount in (low, high) and _is_range(low, high) and not low.follows(_SURELY_FORMER):
            amount = low
            # "$1-2 million" starts at a million; "$900-1.2k" does not start at 900,000.
            if low.numeral.factor == 1 and _leading(low) <= _leading(high):
                low.numeral.factor = high.numeral.factor
            break
    value = amount.numeral.value(given_mark or _decimal_mark(amount.numeral, code, tag))
    if not amount.sign and (subunit := _SUBUNIT.match(text, amount.end)):
        value, code = value / 100, currencies(tag).dollar if "¢" in subunit[0] else "GBP"
    return -value if _is_negative(amount) else value, code


def with_raised_cents(text: str) -> str:
    """Write `24⁹⁵` as `24.95`."""
    return _RAISED_CENTS.sub(lambda match: "." + normalize("NFKC", match[1]), text)


def _with_cents(text: str) -> str:
    text = with_raised_cents(text)
    if not _DOLLARS_THEN_COMMA.search(text):
        text = _LOOSE_CENTS.sub(r"\1", text)
    return _EURO_CENTS.sub(r",\1 €", text)


def past_former_price(text: str, tag: str | None) -> str:
    """Give the text from its current price on, where its first number is a former price."""
    found = amounts(text, tag)
    is_money = found and (found[0].sign or _NO_CENTS.search(text))
    if is_money and found[0] is likeliest(found) is not (price := current(found)):
        return text[price.start :]
    return text


def current(found: list[Amount]) -> Amount:
    """Choose the price among a text's amounts, passing over one that is labelled as former."""
    first = likeliest(found)
    if len(found) == 1:
        return first
    if first.follows(_SURELY_FORMER):
        return successor(first, found, surely=True) or first
    if not first.follows(_MAYBE_FORMER):
        found = [one for one in found if one.follows(_CURRENT) and not first.follows(_CURRENT)]
    return successor(first, found, surely=False) or first


def likeliest(found: list[Amount]) -> Amount:
    return min(found, key=_doubt)


def successor(former: Amount, found: list[Amount], *, surely: bool) -> Amount | None:
    """Find the amount that takes the place of a former price.

    Unless that is `surely` former, the new one must be lower, and be labelled or stand next to it.
    """
    text, passed = former.numeral.text, former
    for one in sorted(found, key=lambda one: _doubt(one)[:2]):
        if one is former or one.follows(_SURELY_FORMER) or is_saving(one):
            continue
        if one.start > passed.start and _is_range(passed, one) and _size(one) >= _size(former):
            passed = one
            continue
        is_labelled = one.follows(_CURRENT)
        if not is_labelled and (one.follows(_EXTRA) or one.precedes(_EXTRA_AFTER)):
            continue
        # In "was $40, 3 left" the 3 is no price.
        if former.sign and not one.sign and not is_labelled and text[one.end :].strip():
            continue
        if surely:
            return one
        is_next = one.start >= passed.end and _BARE.fullmatch(text, passed.end, one.start)
        is_alike = one.precedes(_RATE) <= former.precedes(_RATE) and _code(one) == _code(former)
        if (is_labelled or (is_next and is_alike)) and 0 < _size(one) < _size(former):
            return one
    return None


def _code(amount: Amount) -> str | None:
    return amount.sign.code if amount.sign else None


def _size(amount: Amount) -> Decimal:
    try:
        return amount.numeral.value(None)
    except ValueError:
        return Decimal(0)


def is_saving(amount: Amount) -> bool:
    return amount.follows(_SAVING) or amount.precedes(_DISCOUNT)


def _doubt(amount: Amount) -> tuple[bool, ...]:
    """Lowest for the number most likely to be the price; of equals, the first wins."""
    return (
        not amount.sign,
        bool(amount.sign and amount.sign.is_word),
        is_saving(amount),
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
    # Two elements may touch, as in `35,90 €28,72 €`, where the next number has a sign of its own.
    closing = _CLOSING_SIGN.match(numeral.text, after.end)
    has_own = closing and closing[1] == numeral.text[after.start : after.end]
    return after.start > numeral.end and not digit[1] and not has_own
