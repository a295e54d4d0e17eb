"""Finds a value in a page: in its text, its attributes and its JSON."""

import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from scrapai.markup import Element, Text
from scrapai.markup.text import UNSEEN

Holds = Callable[[str], bool]
"""Tests whether a text may contain the value. It must then hold for any longer text too."""

_AS_TYPED = str.maketrans("‘’‚“”„‐–—−", "'''\"\"\"----", "\u00ad\u200b")


def fold(text: str) -> str:
    """Without what a keyboard or a style sheet changes: spacing, case, quotes and dashes."""
    # A field's values are compared again and again. A whole page's text is too large to keep.
    return _fold(text) if len(text) <= 2000 else _fold.__wrapped__(text)


@lru_cache(maxsize=4096)
def _fold(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_AS_TYPED)
    return "".join(text.split()).casefold()


def in_text(root: Element, holds: Holds) -> Iterator[tuple[Element, list[Element]]]:
    """Yield each visible element that holds the value, with those of its children that do too."""
    waiting = [root] if holds(root.text) else []
    while waiting:
        element = waiting.pop()
        children = (one for one in element if isinstance(one, Element) and one.tag not in UNSEEN)
        inner = [child for child in children if holds(child.text)]
        waiting += inner[::-1]
        yield element, inner


def own_text(element: Element) -> str:
    """The text that lies directly in the element, without that of its children."""
    return " ".join(one.data for one in element if isinstance(one, Text))


def in_attributes(root: Element, holds: Holds) -> Iterator[tuple[Element, str, str]]:
    """Yield the element, name and value of each attribute that holds the value."""
    for element in root.iter_elements(include_self=True):
        for name in element.attrs:
            if holds(value := element.attr(name) or ""):
                yield element, name, value


def in_json(data: Any, holds: Holds) -> Iterator[tuple[str, Any]]:
    """Yield the path and value of each text, number or truth value that holds the value."""
    plain = (one for one in json_leaves(data) if isinstance(one[1], str | int | float))
    return ((path, value) for path, value in plain if holds(str(value)))


def json_leaves(data: Any, *, sample: bool = False) -> Iterator[tuple[str, Any]]:
    """Yield each plain value with its path. With `sample`, read only each list's first item."""
    waiting = [("", data)]
    while waiting:
        path, value = waiting.pop()
        if isinstance(value, dict) and value:
            children = [(_escape(key), child) for key, child in value.items()]
        elif isinstance(value, list) and value:
            children = [("*", value[0])] if sample else [(str(i), v) for i, v in enumerate(value)]
        else:
            yield path, value
            continue
        waiting += [(f"{path}.{key}" if path else key, child) for key, child in children[::-1]]


def _escape(key: str) -> str:
    return "".join(f"\\{one}" if one in ".[\\*$" else one for one in key) or '[""]'
