"""Measuring and comparing text."""

import html
import re
from itertools import takewhile
from typing import Any
from urllib.parse import urlsplit

from turbohtml import Element

from scrapai.markup.display import is_hidden
from scrapai.markup.text import squish
from scrapai.markup.tree import lineage
from scrapai.processors.values import json_ready

_NO_VALUE = ("", "null", "none", "undefined", "n/a", "-")
_UNSPACED = re.compile("[\u0e01-\u0e4e\u3041-\u30ff\u3400-\u9fff]+")
_DENSE = re.compile("[\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3]")


def listed(value: Any) -> list[Any]:
    """JSON-LD may give one value or a list of them under any key."""
    return value if isinstance(value, list) else [] if value is None else [value]


def plain_text(value: Any) -> str | None:
    """A string or whole number from a page's data, as tidy text."""
    if type(value) not in (str, int):
        return None
    text = squish(html.unescape(json_ready(str(value))))
    return None if text.lower() in _NO_VALUE else text


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def letters(text: str) -> str:
    """What two spellings of one phrase share, whatever their case, spacing and punctuation."""
    return "".join(words(text))


def overlap(text: str, other: str) -> float:
    """The share of the words of `text` that `other` has too."""
    ours = _terms(text)
    if ours and letters(text) in letters(other):
        return 1
    return len(ours & _terms(other)) / (len(ours) or 1)


def _terms(text: str) -> set[str]:
    """Where a script puts no spaces between words, each pair of characters stands for one."""
    runs = _UNSPACED.findall(text)
    pairs = {run[at : at + 2] for run in runs for at in range(max(len(run) - 1, 1))}
    return pairs.union(words(_UNSPACED.sub(" ", text)))


def outermost_wrapper(element: Element) -> Element:
    """The element, or the outermost of the few around it that add no text."""
    length = size(element)
    *_, wrapper = (
        element,
        *takewhile(lambda box: len(box) < 10 and size(box) == length, lineage(element, 4)),
    )
    return wrapper


def hidden_in(box: Element) -> list[Element]:
    """The elements that their own attributes hide."""
    return list(filter(is_hidden, box.select("[hidden], [style], [class*=hid], .d-none")))


def names_of(element: Element) -> str:
    """What the page's author calls an element."""
    keys = ("class", "id", "itemprop", "data-testid", "data-test")
    return " ".join(filter(None, map(element.attr, keys)))


def visible_length(text: str) -> int:
    """Count all but white space. Splitting a long text would cost far more."""
    return len(text) - text.count(" ") - text.count("\n") - text.count("\t") - text.count("\xa0")


def density(text: str) -> int:
    """How many Latin letters one character says as much as: more in Chinese, Japanese or Korean."""
    return 3 if not text.isascii() and 2 * len(_DENSE.findall(text[:200])) > len(text[:200]) else 1


def size(element: Element) -> int:
    return visible_length(element.text)


def unlinked_size(element: Element) -> int:
    return size(element) - sum(map(size, element.select("a[href]")))


def site(url: str | None) -> str:
    """The host without `www.`; empty for a relative or broken URL."""
    try:
        return (urlsplit(url or "").hostname or "").removeprefix("www.")
    except ValueError:
        return ""
