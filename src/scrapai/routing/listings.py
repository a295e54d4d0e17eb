"""Digests of listing pages, which tell a repeated page from a new one and an end from a fault."""

import re
from collections.abc import Iterable

from scrapai.config.callbacks import Callback
from scrapai.extraction.page import Page
from scrapai.extraction.results import Values
from scrapai.jsonpath import compile_path
from scrapai.markup.parsing import root_of
from scrapai.records import digest

# With fewer kinds of element than this, two pages may differ in their words alone.
_TELLING_LAYOUT = 15
# The end of a path, from the wildcard, filter or slice that picks the rows out of their list.
_EVERY = re.compile(r"\.{0,2}\[\s*(?:\*|\?.*|[-\d\s]*:[-\d\s:]*)\s*\].*|(?:^|\.{1,2})\*.*")


def rows_digest(rows: Iterable[Values], page: Page) -> str:
    """Of what a page lists, in any order, since a site that repeats a page may shuffle it."""
    listed = [digest([one for one in row.values() if one != page.url]).hex() for row in rows]
    return digest(sorted(listed)).hex() if listed else ""


def empty_digest(callback: Callback, page: Page) -> str:
    """Of the form of a page that lists nothing. Empty if its JSON has the list, but no rows."""
    if page.kind == "json":
        scopes = (scope.iterate for scope in callback.walk() if scope.iterate)
        paths = (_EVERY.sub("", one.json_path) for one in scopes if one.json_path is not None)
        if any(compile_path(path)(page.json) in ([], {}) for path in paths) or page.json == []:
            return ""
        form: object = (
            sorted(page.json) if isinstance(page.json, dict) else type(page.json).__name__
        )
    else:
        kinds = {(one.tag, _masked(one.attr("class") or "")) for one in page.html.select("*")}
        is_telling = len(kinds) >= _TELLING_LAYOUT
        form = sorted(kinds) if is_telling else _masked(root_of(page.html).text).split()
    return digest(form).hex()[:16]


def _masked(text: str) -> str:
    return re.sub(r"\d+", "0", text)
