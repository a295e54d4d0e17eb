"""How a listing goes on to its next page."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, urlencode

from scrapai.extraction.scope import Scope
from scrapai.inference.search import json_leaves
from scrapai.inference.selectors import quoted, steps_for, tag_of
from scrapai.inference.url_patterns import PAGING_KEY, Address
from scrapai.inference.words import words_in, words_on
from scrapai.markup import Element
from scrapai.markup.selectors import compile_css
from scrapai.markup.text import squish
from scrapai.urls import resolve

Paging = tuple[dict[str, Any], str]
"""A value for `paginate`, and the URL that it gives."""

_NEXT = re.compile(
    r"\W*(?:next|older|(?:load|show) more|weiter|nächste|suivante?|siguiente|successiva|próxima"
    r"|volgende|次へ|下一页)(?: \w+)?\W*|[›»→>]",
    re.IGNORECASE,
)
_CURSOR_KEYS = ("cursor", "after", "page_token", "pageToken")


def pagings(page: Scope, rows: list[Scope]) -> Iterator[Paging]:
    """The likeliest first. Only fetching the URL can tell."""
    if page.page.kind == "json":
        yield from _in_json(page, len(rows))
    else:
        yield from _in_markup(page, {row.element for row in rows})


def _in_markup(page: Scope, rows: set[Element | None]) -> Iterator[Paging]:
    root = page.node()
    links = [a for a in root.select("a[href], link[rel~=next]") if rows.isdisjoint(a.ancestors)]
    ways = [(cost, css, link) for link in links for cost, css in _ways(link)]
    for _, css, link in sorted(ways, key=lambda way: way[0]):
        url = resolve(link.attr("href") or "", page.context.url)
        first = compile_css(css).elements(root)[:1]
        if url and first and first[0].attr("href") == link.attr("href"):
            yield {"next": css}, url


def _ways(link: Element) -> Iterator[tuple[int, str]]:
    if "next" in (link.attr("rel") or "").split():
        yield 0, f'{link.tag}[rel~="next"]'
    for element, ending in ((link, ""), (link.parent, " > a")):
        if isinstance(element, Element) and "next" in words_on(element):
            named = (css for css in steps_for(element) if "next" in css.lower())
            yield from ((1, css + ending) for css in named)
    for name in ("aria-label", "title"):
        if _NEXT.fullmatch(label := link.attr(name) or ""):
            yield 2, f"{tag_of(link)}[{name}={quoted(label)}]"
    if _NEXT.fullmatch(text := squish(link.text)):
        parent = steps_for(link.parent)[0] if isinstance(link.parent, Element) else "*"
        words = quoted(text if text in link.text else max(text.split(), key=len))
        # A bare arrow may as well lead to the last page.
        yield 3 + (len(text) == 1) + (text == "»"), f"{parent} > a:contains({words})"


def _in_json(page: Scope, count: int) -> Iterator[Paging]:
    url = str(page.page.url)
    query = dict(Address.of(url).query)
    leaves = [leaf for leaf in json_leaves(page.data, sample=True) if "*" not in leaf[0]]
    for path, value in leaves:
        if not words_in(path) & {"next", "cursor", "after"} or type(value) not in (str, int):
            continue
        if re.match(r"https?://|[/?]", str(value)):
            yield {"next": {"json_path": path}}, resolve(value, url) or url
            continue
        own = re.sub(r"^(?:next|end)_?", "", path.rpartition(".")[2])
        usual = ("page", "offset") if isinstance(value, int) else _CURSOR_KEYS
        for key in dict.fromkeys(filter(None, (own[:1].lower() + own[1:], *usual))):
            yield {"next": {"json_path": path}, "param": key}, _with(url, key, value)
    named = [*query, *(path.rpartition(".")[2] for path, _ in leaves), "page", "offset"]
    for key in dict.fromkeys(filter(PAGING_KEY.fullmatch, named)):
        if words_in(key) & {"size", "count", "pages"}:
            continue
        by_rows = key.lower() in ("offset", "start", "skip")
        start, stride = (0, count) if by_rows else (1, 1)
        current = int(query[key]) if query.get(key, "").isdecimal() else start
        counting = {"start": start, "step": stride} if by_rows else {}
        yield {"param": key, **counting}, _with(url, key, current + stride)


def _with(url: str, key: str, value: Any) -> str:
    path, _, query = url.partition("?")
    return f"{path}?{urlencode({**dict(parse_qsl(query)), key: value})}"
