"""The amounts on the visible page, each scored for how much it looks like the product's price."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scrapai.extraction.amounts import amount_text
from scrapai.extraction.readers.product import words
from scrapai.extraction.readers.product.amounts import written_amount
from scrapai.extraction.readers.product.view import Line, View
from scrapai.extraction.readers.text import names_of
from scrapai.markup import Element
from scrapai.markup.text import squish
from scrapai.markup.tree import lineage
from scrapai.processors.numbers.old_prices import (
    ENDS_IN_FORMER_LABEL,
    FORMER_AMOUNT,
    SURE_LABEL,
    is_struck,
    says_former,
)

_CURRENT_NAME = re.compile(
    r"sale|special|final|current|actual|offer|deal|main|(?<![a-z])(?:now|our)|new", re.I
)
_OTHER_NAME = re.compile(
    r"shipping|delivery|saving|(?<![a-z])save|per-?_?unit|month|instal|financ|credit|subtotal|tier"
    r"|warrant|swatch",
    re.I,
)
_NET_NAME = re.compile(r"exc?l?(?:uding)?[-_]?(?:tax|vat)|without[-_]?tax|netto", re.I)
_SURE = re.compile(SURE_LABEL, re.I)
_INSTALMENTS = re.compile(r"\D{0,12}\d\d? ?(?:x|×|cuotas|parcelas|rate|payments)\D{0,25}$", re.I)
_DIGIT = re.compile(r"\d")
_CENTS = re.compile(r"\W{0,2}(?:\d\d)?\W{0,2}")
# It may end in a currency that we do not know, or in one that is also a word.
_BARE_NUMBER = re.compile(
    r"[\d\s.,'’*–-]+(?:(?<=[.,]\d\d )\D{1,5}|pounds|[рr]\.?|ft|kn|lei)?", re.I
)
_LONGEST_TEXT = 60
_LONGEST_PRICE = 24
_LONGEST_LABEL = 35
_MOST_NUMBERS = 300


class Shown(NamedTuple):
    amount: float
    currency: str | None
    line: Line
    score: float
    """About 4.5 for an amount that has a currency, is called a price, and follows the heading."""
    is_other_sum: bool
    """Whether it is postage, a saving, a price without tax or the like."""
    is_struck: bool
    is_former: bool
    """Struck out, or named or labelled as a former price. The last two may be the only price."""
    is_surely_former: bool
    """False for a name such as "regular price", which shops also give to the only price."""
    is_current: bool
    """Whether it is named as the price to pay, as in `sale-price`."""


def shown_amounts(view: View, locale: str | None) -> list[Shown]:
    """List them in the order of the page."""
    lines = [
        one for one in view.lines if len(one.text) <= _LONGEST_TEXT and _DIGIT.search(one.text)
    ]
    lines = sorted(lines, key=view.closeness, reverse=True)[:_MOST_NUMBERS]
    found: list[Shown] = []
    seen: set[Element] = set()
    for line in sorted(lines, key=lambda line: line.position):
        # The cents of an amount that was read whole are not a second amount.
        if seen.isdisjoint(lineage(line.element, 3)) or len(line.element) > 1:
            box, text = _whole_amount(view, line, locale)
            if amounts := list(_judge(view, line, box, text, locale)):
                found += amounts
                seen.update([box] if text != line.text else [])
    return found


def _whole_amount(view: View, line: Line, locale: str | None) -> tuple[Element, str]:
    """Shops put the sign, the units and the cents in elements of their own. Join them."""
    box, text, has_sign = line.element, line.text, False
    if not (_BARE_NUMBER.fullmatch(text) or written_amount(text, locale)):
        return box, text
    digits = "".join(_DIGIT.findall(text)).lstrip("0")
    for outer in lineage(line.element, 4):
        whole = squish(outer.text)
        if whole != text and len(whole) > _LONGEST_PRICE:
            break
        if has_sign and not _CENTS.fullmatch(whole.replace(squish(box.text), "", 1)):
            break
        joined = text if whole == line.text else _joined(outer)
        found = written_amount(joined, locale)
        is_same = found and digits in f"{found.amount:.3f}".replace(".", "")
        if found and is_same and (found.has_sign or _BARE_NUMBER.fullmatch(joined)):
            box, text, has_sign = outer, joined, found.has_sign
        if is_struck(outer):
            break
    if not has_sign and _BARE_NUMBER.fullmatch(text):
        before, after = view.beside(line, -1), view.beside(line, 1)
        for sign, joined in ((after, f"{text} {after}"), (before, f"{before} {text}")):
            is_sign = len(sign) <= 4 and not _DIGIT.search(sign)
            found = written_amount(joined, locale) if is_sign else None
            if found and found.has_sign and sign in (box.parent or box).text:
                return box, joined
    return box, text


def _joined(element: Element) -> str:
    try:
        return squish(amount_text(element, is_price=True))
    except ValueError:
        return ""


def _label(view: View, line: Line, box: Element) -> str:
    """The words before an amount, if a colon or a small box around both ties them to it."""
    before = view.beside(line, -1)
    if len(before) <= 3 and not before.isalpha():
        before = f"{view.beside(line, -2)} {before}".strip()
    if not before or len(before) > _LONGEST_LABEL or _DIGIT.search(before):
        return ""
    texts = (squish(one.text) for one in lineage(box, 4) if not view.holds_heading(one))
    is_tied = any(before.split()[0] in text and len(text) <= _LONGEST_TEXT for text in texts)
    return before if is_tied or ":" in before[-4:] or box.closest("td, dd") else ""


def _judge(view: View, line: Line, box: Element, text: str, locale: str | None) -> Iterator[Shown]:
    found = written_amount(text, locale)
    if not found or not (found.has_sign or _BARE_NUMBER.fullmatch(text)):
        return
    # An element speaks for the amount only if it holds little else, and no other number.
    length, digits = len(squish(box.text)), len(_DIGIT.findall(box.text))
    tight = [one for one in lineage(line.element, 6) if len(squish(one.text)) <= length + 25]
    alone = [one for one in tight if len(_DIGIT.findall(one.text)) <= digits]
    names, label = " ".join(map(names_of, alone)), _label(view, line, box)
    is_named = bool(
        words.PRICE.search(" ".join([names, label, text, *map(names_of, lineage(box, 3))]))
    )
    if not (found.has_sign or is_named) or not view.is_own(box):
        return
    around = squish(alone[-1].text) if alone else text
    lead = f"{label} {around[: max(around.find(line.text), 0)]} {text}"
    is_net = bool(words.WITHOUT_TAX.search(f"{label} {around}") or _NET_NAME.search(names))
    following = view.beside(line, 1)[:20]
    unit = following if following.lower().startswith(("/", "per ", "pro ", "a month")) else ""
    is_other = bool(
        words.OTHER_SUM.search(f"{lead} {unit}")
        or words.PER_UNIT.search(f"{around} {unit}")
        or _OTHER_NAME.search(names)
        or any(_INSTALMENTS.match(squish(one.text).partition(line.text)[0]) for one in tight)
    )
    is_current = bool(_CURRENT_NAME.search(names))
    score = (
        3 * view.closeness(line)
        + (0.7 if found.has_sign else -0.5)
        + 1.0 * is_named
        + 0.3 * is_current
        - 2.5 * is_other
        - 1.0 * is_net
        - 1.0 * (len(text) > _LONGEST_PRICE)
        - 1.5 * line.is_hidden
    )
    is_other |= is_net
    struck = any(is_struck(one) or any(map(one.matches, view.striking)) for one in tight)
    is_former = struck or says_former(names) or bool(ENDS_IN_FORMER_LABEL.search(label))
    if (inside := FORMER_AMOUNT.search(text)) and (was := written_amount(inside[1], locale)):
        if was.amount == found.amount:
            is_former = True
        else:
            yield Shown(was.amount, was.currency, line, score, is_other, False, True, True, False)
    is_sure = struck or says_former(names, surely=True) or bool(_SURE.search(f"{label} {text}"))
    score -= 0.3 * is_former
    yield Shown(
        found.amount,
        found.currency,
        line,
        score,
        is_other,
        struck,
        is_former,
        is_former and is_sure,
        is_current,
    )
