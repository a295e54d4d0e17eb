"""Telling which of the visible amounts are prices that a lower one has replaced."""

import re
from collections.abc import Container, Sequence

from scrapai.extraction.readers.product.shown import Shown
from scrapai.extraction.readers.product.view import View
from scrapai.extraction.readers.text import names_of
from scrapai.markup import Element
from scrapai.markup.tree import lineage

DEEPEST_CUT = 20
"""A price is never less than a twentieth of the one that it replaced."""
_NEARBY = 12
"""How many pieces of text may lie between the two."""
_WORD = re.compile(r"[^\W\d]{4}")
_PERCENTAGE = re.compile(r"(?<![\d.,])(\d\d?)(?:[.,]\d+)? ?%")
_TAX = re.compile(r"vat|tax|mwst|ust|tva|iva|btw|moms|dph|ddv|pdv|kdv|ндс", re.I)


def replaced_prices(
    view: View, shown: Sequence[Shown], stated: Container[float | None]
) -> list[Shown]:
    """`stated` holds the prices in the page's data. It takes more to call one of those former."""
    return [
        old
        for at, old in enumerate(shown)
        if old.is_struck
        or any(
            _replaces(view, new, old, old.amount in stated)
            for new in shown[max(at - 3, 0) : at + 4]
            if old.amount / DEEPEST_CUT <= new.amount < old.amount and is_beside(new, old)
        )
    ]


def is_beside(one: Shown, other: Shown) -> bool:
    is_near = abs(one.line.position - other.line.position) <= _NEARBY
    return is_near and one.line.is_hidden == other.line.is_hidden


def _replaces(view: View, new: Shown, old: Shown, is_stated: bool) -> bool:
    is_converted = len({new.currency, old.currency} - {None}) > 1
    if new.is_struck or is_converted or new.is_other_sum > old.is_other_sum:
        return False
    if _is_discounted(view, new, old):
        return True
    if new.is_former:
        return False
    if old.is_surely_former:
        return True
    is_preferred = new.is_current and not old.is_current
    if (is_stated and not is_preferred) or new.amount < old.amount / 4:
        return False
    return old.is_former or (not old.is_current and _stand_side_by_side(view, old, new))


def _is_discounted(view: View, new: Shown, old: Shown) -> bool:
    """Whether a badge such as "-25%" fits the two amounts. That holds in any language."""
    first, last = sorted((old.line.position, new.line.position))
    texts = (line.text for line in view.lines[max(first - 2, 0) : last + 4] if len(line.text) < 40)
    badges = (
        found for text in texts if not _TAX.search(text) for found in _PERCENTAGE.findall(text)
    )
    return any(abs(int(badge) - 100 * (1 - new.amount / old.amount)) < 1 for badge in badges)


def _stand_side_by_side(view: View, old: Shown, new: Shown) -> bool:
    """A style sheet that we do not have may strike out the first of two bare amounts."""
    between = view.lines[old.line.position + 1 : new.line.position + 1]
    return (
        0 < len(between) <= 5
        and not old.line.is_hidden
        and not new.line.element.closest("small")
        and not any(_WORD.search(line.text) for line in between)
        and _style(old.line.element) != _style(new.line.element)
    )


def _style(element: Element) -> list[tuple[str, str]]:
    return [(one.tag, names_of(one)) for one in lineage(element, 3)]
