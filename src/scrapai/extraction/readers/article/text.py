"""Measuring and comparing the text of elements."""

import re
from urllib.parse import urlsplit

from turbohtml import Element


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def letters(text: str) -> str:
    """What two spellings of one phrase share, whatever their case, spacing and punctuation."""
    return "".join(words(text))


def size(element: Element) -> int:
    return len("".join(element.text.split()))


def unlinked_size(element: Element) -> int:
    return size(element) - sum(map(size, element.select("a[href]")))


def site(url: str | None) -> str:
    """The host without `www.`; empty for a relative or broken URL."""
    try:
        return (urlsplit(url or "").hostname or "").removeprefix("www.")
    except ValueError:
        return ""
