"""Values that the visible page gives after a label, as in "Item no.: OS-204"."""

import re
from collections.abc import Iterator
from functools import cache

from scrapai.extraction.readers.product.view import View

_LONGEST_LINE = 100
_PUNCTUATION = " :：#.\u200e\u200f"


@cache
def _pattern(label: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?:^\W{{0,2}}|[|,(] ?)(?:{label})(?:(?<=#)|(?![^\W\d]))([\s.:：#\u200e\u200f]*)(.*)",
        re.I,
    )


class Labels:
    def __init__(self, view: View) -> None:
        self._view = view
        self._lines = [line for line in view.lines if len(line.text) <= _LONGEST_LINE]
        self.values = cache(self._values)

    def _values(self, label: str) -> list[tuple[str, float]]:
        """The text after each label that matches this pattern, and its closeness to the heading."""
        return list(self._find(_pattern(label)))

    def _find(self, pattern: re.Pattern[str]) -> Iterator[tuple[str, float]]:
        view = self._view
        for line in self._lines:
            if not (match := pattern.search(line.text)) or not view.is_own(line.element):
                continue
            following = (view.beside(line, step).lstrip(_PUNCTUATION) for step in (1, 2))
            value = match[2] or next(filter(None, following), "")
            # Without a colon, words after a label are a phrase that starts with it: "Brand new".
            is_phrase = (
                match[2][:1].isalpha() and not match[1].strip() and not re.match(r"\S*\d", value)
            )
            if value and not is_phrase:
                yield value, view.closeness(line)
