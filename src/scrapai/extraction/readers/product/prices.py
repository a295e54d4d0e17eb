"""A product's price: the amount that the visible page and the stated data best agree on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from scrapai.extraction.amounts import amount_text
from scrapai.extraction.readers.product import words
from scrapai.extraction.readers.product.amounts import written_amount
from scrapai.extraction.readers.product.stated import Statement
from scrapai.extraction.readers.product.view import Line, View
from scrapai.extraction.readers.text import lineage, names_of
from scrapai.markup import Element
from scrapai.markup.text import squish
from scrapai.processors.numbers.old_prices import FORMER_LABEL, is_struck, says_former, striking_classes

_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[^\W\d]{4}")
_FORMER_BEFORE = re.compile(rf"(?:{FORMER_LABEL})\W*$", re.I)
_FORMER_INSIDE = re.compile(rf"(?:{FORMER_LABEL})(\D{{0,8}}\d[\d.,]*\s?[^\w\s]?)", re.I)
_CURRENT_NAME = re.compile(r"sale|special|final|current|now|new|our|actual|offer|deal|main", re.I)
_OTHER_NAME = re.compile(
    r"shipping|delivery|saving|(?<![a-z])save|unit|month|instal|financ|credit|total|tier|warrant"
    r"|swatch",
    re.I,
)
_NET_NAME = re.compile(r"exc?l?(?:uding)?[-_]?(?:tax|vat)|without[-_]?tax|netto", re.I)
_CENTS = re.compile(r"\W{0,2}(?:\d\d)?\W{0,2}")
_BARE_NUMBER = re.compile(r"[\d\s.,'’*–-]+(?:(?<=[.,]\d\d )\D{1,5}|pounds|[рr]\.?|ft|kn|lei)?", re.I)
_LONGEST_TEXT = 60
_LONGEST_PRICE = 24
_MOST_NUMBERS = 300
_NEARBY = 12
"""How many pieces of text may lie between a price and the one that it replaced."""
_CONVINCING = 2.2


class Price(NamedTuple):
    amount: float
    regular: float | None
    currency: str | None


class Shown(NamedTuple):
    """An amount on the visible page."""

    amount: float
    currency: str | None
    line: Line
    score: float
    is_other_sum: bool
    is_struck: bool
    is_former: bool
    """Struck out, or named or labelled as a former price. The last two may be the only price."""


def shown_prices(view: View, locale: str | None) -> list[Shown]:
    lines = [line for line in view.lines if len(line.text) <= _LONGEST_TEXT and _DIGIT.search(line.text)]
    lines = sorted(lines, key=view.closeness, reverse=True)[:_MOST_NUMBERS]
    found: list[Shown] = []
    seen: set[Element] = set()
    for line in sorted(lines, key=lambda line: line.position):
        if seen.isdisjoint(lineage(line.element, 3)) or len(line.element) > 1:
            box, text = _whole_price(view, line, locale)
            if prices := list(_judge(view, line, box, text, locale)):
                found += prices
                seen.update([box] if text != line.text else [])
    return found


def choose_price(view: View, shown: Sequence[Shown], statements: Sequence[Statement]) -> Price | None:
    offers = [offer for statement in statements for offer in statement.offers]
    stated = {offer.price for offer in offers}
    replaced = [one for one in shown if _is_replaced(one, shown)]
    replaced += [old for old, new in pairwise(shown) if old.amount not in stated and _looks_replaced(view, old, new)]
    current = [one for one in shown if one not in replaced]
    scores: defaultdict[float, float] = defaultdict(float)
    repeats: Counter[float] = Counter()
    for one in sorted(current, key=lambda one: -one.score):
        # A repeat, as in a second box for small screens, adds a little.
        repeats[one.amount] += 1
        count = repeats[one.amount]
        scores[one.amount] += one.score if count == 1 else 0.1 * max(one.score, 0) * (count <= 3)
    visible = set(scores)
    only_former = {one.amount for one in replaced if not one.line.is_hidden} - visible
    for statement in statements:
        amounts = dict.fromkeys(offer.price for offer in statement.offers if offer.price)
        for rank, amount in enumerate(amounts):
            if amount not in only_former:
                if amount not in scores:
                    scores[amount] = 0.8 + 1.2 * (rank < 3 and _is_mentioned(amount, view))
                scores[amount] = max(scores[amount], 0.8) + statement.weight - 0.01 * min(rank, 9)
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or scores[best] < _CONVINCING:
        return None
    places = sorted((one for one in current if one.amount == best), key=lambda one: -one.score)
    agreeing = [offer for offer in offers if offer.price == best]
    regular = [
        *(one.amount for place in places[:2] for one in replaced if _is_beside(one, place)),
        *(offer.regular_price for offer in agreeing[:3]),
    ]
    currencies = [
        *(offer.currency for offer in agreeing),
        *(place.currency for place in places),
        *(offer.currency for offer in offers),
    ]
    return Price(
        best,
        next((amount for amount in regular if amount and best < amount <= 20 * best), None),
        next((code.upper() for code in currencies if re.fullmatch("[A-Za-z]{3}", code or "") and code), None),
    )


def _is_beside(one: Shown, other: Shown) -> bool:
    is_near = abs(one.line.position - other.line.position) <= _NEARBY
    return is_near and one.line.is_hidden == other.line.is_hidden


def _is_replaced(old: Shown, shown: Sequence[Shown]) -> bool:
    """Whether it is struck out, or a lower price beside it has taken its place."""
    lower = (
        one
        for one in shown
        if old.amount / 20 <= one.amount < old.amount
        and not (one.is_former or one.is_other_sum)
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
        and not _CURRENT_NAME.search(names_of(old.line.element))
    )


def _style(element: Element) -> list[tuple[str, str]]:
    return [(one.tag, names_of(one)) for one in lineage(element, 3)]


def _is_mentioned(amount: float, view: View) -> bool:
    """Whether the digits are on the page, though they were not recognised as a price."""
    units, cents = f"{amount:,.2f}".split(".")
    pattern = units.replace(",", r"\D?") + (r"(?:\D{1,3}00)?" if cents == "00" else rf"\D{{0,3}}{cents}")
    return bool(re.search(rf"(?<![\d.,]){pattern}(?![.,]?\d)", " ".join(line.text for line in view.lines)))


def _whole_price(view: View, line: Line, locale: str | None) -> tuple[Element, str]:
    """Shops put the sign, the units and the cents in elements of their own."""
    box, text, has_sign = line.element, line.text, False
    if not (_BARE_NUMBER.fullmatch(text) or written_amount(text, locale)):
        return box, text
    digits = "".join(_DIGIT.findall(text))
    for outer in lineage(line.element, 4):
        whole = squish(outer.text)
        if whole != text and len(whole) > _LONGEST_PRICE:
            break
        if has_sign and not _CENTS.fullmatch(whole.replace(squish(box.text), "", 1)):
            break
        joined = text if whole == line.text else _price_text(outer)
        found = written_amount(joined, locale)
        is_same = found and digits.lstrip("0") in f"{found[0]:.3f}".replace(".", "")
        if found and is_same and (found[2] or _BARE_NUMBER.fullmatch(joined)):
            box, text, has_sign = outer, joined, found[2]
        if is_struck(outer):
            break
    if not has_sign and _BARE_NUMBER.fullmatch(text):
        before, after = view.beside(line, -1), view.beside(line, 1)
        for sign, joined in ((after, f"{text} {after}"), (before, f"{before} {text}")):
            found = len(sign) <= 4 and not _DIGIT.search(sign) and written_amount(joined, locale)
            if found and found[2] and sign in (box.parent or box).text:
                return box, joined
    return box, text


def _price_text(element: Element) -> str:
    try:
        return squish(amount_text(element))
    except ValueError:
        return ""


def _judge(view: View, line: Line, box: Element, text: str, locale: str | None) -> Iterator[Shown]:
    if not (found := written_amount(text, locale)):
        return
    amount, currency, has_sign = found
    # An element speaks for the amount only if it holds little else.
    length = len(squish(box.text))
    tight = [one for one in lineage(line.element, 6) if len(squish(one.text)) <= length + 25]
    alone = [one for one in tight if len(_DIGIT.findall(one.text)) <= len(_DIGIT.findall(box.text))]
    names = " ".join(map(names_of, alone))
    before = view.beside(line, -1)
    if len(before) <= 3 and not before.isalpha():
        before = f"{view.beside(line, -2)} {before}"
    label = before if len(before) <= 35 and not _DIGIT.search(before) else ""
    is_named = any(words.PRICE.search(names_of(one)) for one in lineage(box, 3))
    is_named = is_named or bool(words.PRICE.search(f"{names} {label} {text}"))
    if not (has_sign or (is_named and _BARE_NUMBER.fullmatch(text))) or not view.is_own(box):
        return
    around = squish(alone[-1].text) if alone else text
    lead = f"{label} {around[: max(around.find(line.text), 0)]} {text}"
    is_net = bool(words.WITHOUT_TAX.search(f"{label} {around}") or _NET_NAME.search(names))
    is_other = bool(words.OTHER_SUM.search(lead) or words.PER_UNIT.search(around) or _OTHER_NAME.search(names))
    score = (
        3 * view.closeness(line)
        + (0.7 if has_sign else -0.5)
        + 1.0 * is_named
        + 0.3 * bool(_CURRENT_NAME.search(names))
        - 2.5 * is_other
        - 1.0 * is_net
        - 1.0 * (len(text) > _LONGEST_PRICE)
        - 1.5 * line.is_hidden
    )
    is_other |= is_net
    striking = striking_classes(view.root)
    struck = any(is_struck(one) or any(map(one.has_class, striking)) for one in tight)
    is_former = struck or says_former(names) or bool(_FORMER_BEFORE.search(label))
    if (inside := _FORMER_INSIDE.search(text)) and (was := written_amount(inside[1], locale)):
        if was[0] == amount:
            is_former = True
        else:
            yield Shown(was[0], was[1], line, score, is_other, False, True)
    yield Shown(amount, currency, line, score - 0.3 * is_former, is_other, struck, is_former)
