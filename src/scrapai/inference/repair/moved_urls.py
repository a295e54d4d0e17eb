"""Tells which earlier URL a new one stands for, by the name or number that both have."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from scrapai.inference.url_patterns import Address

_MOST_WORDS = 40


class Moves:
    def __init__(self, earlier: Iterable[str]) -> None:
        self._by_name = {_name(url): url for url in earlier}

    def origin(self, url: str) -> str | None:
        """The earlier URL with the longest name that is a part of this one."""
        words = _words(url.split("/", 3)[-1])[-_MOST_WORDS:]
        for size in range(len(words), 0, -1):
            for start in reversed(range(len(words) - size + 1)):
                if (found := self._by_name.get(words[start : start + size])) and found != url:
                    return found
        return None


def _name(url: str) -> tuple[str, ...]:
    """What tells a page from its siblings: its query's values, or else its last segment."""
    address = Address.of(url)
    stem = re.sub(r"\.[a-z]{2,5}$", "", address.segments[address.name])
    return _words(" ".join(value for _, value in address.query[-1:]) or stem)


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\d+|[^\W\d_]+", unquote(text).casefold()))
