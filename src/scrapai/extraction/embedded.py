"""The data in a page's scripts: JSON, JavaScript literals, and Next.js and Nuxt payloads."""

import html
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from scrapai.extraction.page import Page
from scrapai.extraction.payloads import NEXT_MARK, is_nuxt, next_values, nuxt_value
from scrapai.processors.structured import documents
from scrapai.processors.values import DECODER

# Most data scripts assign one JSON value, which the JSON decoder reads many times faster.
_ASSIGNMENT = re.compile(r"""\s*+[\w$.\[\]'" ]{1,100}=\s*+(?=[{\[])""")
_READ: WeakKeyDictionary[Page, dict[tuple[str, bool] | None, list[Any]]] = WeakKeyDictionary()
_MAY_HOLD_DATA = re.compile(r"[{\[]|parse", re.I)


def embedded_values(text: str) -> Iterator[tuple[int, Any]]:
    """Give each outermost object or array written in `text`, after its length there.

    A script that is past a limit gives none.
    """
    with suppress(ValueError):
        yield from _values(text, inner=False)


def values_in(texts: Iterable[str], page: Page, *, inner: bool = False) -> Iterator[Any]:
    """Give the values in these scripts of the page, and then raise ValueError if one was unread.

    Any piece of a Next.js stream stands for the whole of it. `inner` is as for `literals`.
    """
    # Several fields of a page usually read the same scripts. The stream is kept under None.
    known = _READ.setdefault(page, {})
    has_stream, errors = False, []
    for text in texts:
        try:
            if NEXT_MARK in text and not has_stream:
                has_stream = True
                if None not in known:
                    known[None] = _stream(page)
                yield from known[None]
            if (text, inner) not in known:
                known[text, inner] = [value for _, value in _values(text, inner)]
            yield from known[text, inner]
        except ValueError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def page_values(page: Page) -> list[Any]:
    """List the data in all of a page's scripts. It is shared, so never change it."""
    found: list[Any] = []
    with suppress(ValueError):
        for value in values_in((one.text for one in page.html.select("script")), page):
            found.append(value)
    return found


def _stream(page: Page) -> list[Any]:
    try:
        return next_values(one.text for one in page.html.select("script"))
    except RecursionError:
        raise ValueError("the Next.js data is nested too deeply") from None


def _values(text: str, inner: bool) -> list[tuple[int, Any]]:
    with suppress(ValueError, RecursionError):
        if start := _ASSIGNMENT.match(text):
            value, end = DECODER.raw_decode(text, start.end())
            if not text[end:].strip("; \t\r\n"):
                return [(end - start.end(), value)]
    try:
        whole = documents(text)
    except (ValueError, RecursionError):
        if not _MAY_HOLD_DATA.search(text):
            return []
        from scrapai.processors.javascript import literals

        return [*literals(text, inner=inner)] or (
            [*literals(html.unescape(text))] if "&quot;" in text else []
        )
    try:
        return [(len(text), nuxt_value(one, len(text)) if is_nuxt(one) else one) for one in whole]
    except RecursionError:
        raise ValueError("the Nuxt data is nested too deeply") from None
