"""Finds how a listing goes on to its next page."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from scrapai.extraction.scope import Scope
from scrapai.inference.labels import normalized, xpath_literal
from scrapai.inference.search import json_leaves
from scrapai.inference.selectors import quoted, steps_for, tag_of
from scrapai.inference.url_patterns import Address, unpaged
from scrapai.inference.words import word_set, words_in, words_on
from scrapai.jsonpath import compile_path
from scrapai.markup import Element
from scrapai.markup.selectors import compile_selector
from scrapai.markup.text import squish
from scrapai.markup.tree import lineage
from scrapai.routing.pagination import rel_next
from scrapai.urls import PAGING_KEY, resolve

Paging = tuple[Any, str]
"""A value for `paginate`, and the URL that it gives."""

_NEXT_WORDS = (
    r"next|older|earlier|forward|(?:load|show|view|see) more|more results|weiter|vorwärts"
    r"|nächste\w?|ältere|mehr laden|suivante?s?|siguientes?|seguinte|següent|successiv[aoi]|avanti"
    r"|prossim[ao]|pr[óo]xim[ao]|avançar|volgende|nästa|neste|næste|seuraava|następn[aey]|dalej"
    r"|další|ďalšia|ďalej|következő|următoa?r\w*|înainte|sonraki|ileri|sljedeća|sledeća|naslednja"
    r"|επόμεν\w+|впер[её]д|далее|дальше|след(?:\.|ующ\w+)|далі|наступн\w+|следващ\w+|напред"
    r"|berikutnya|selanjutnya|seterusnya|tiếp(?: theo)?|trang sau|التالية?|بعدی?|הבא|अगल[ाे]|आगे"
    r"|পরবর্তী|(?:หน้า)?ถัดไป|次へ?|次の\w{1,6}|下一?[页頁]|[后後]一?[页頁]|다음\w{0,3}"
)
_NEXT = re.compile(rf"\W*(?:\w+ ){{0,3}}?(?:{_NEXT_WORDS})(?: \w+){{0,2}}\W*", re.IGNORECASE)
_ARROW = re.compile(r"[›→>⟩❯▶►⇒»≫]|>>")
_PAGER = word_set("pagination pager paging pages paginator pagenav")
_CURRENT = word_set("current active selected")
_CURSOR_WORDS = word_set("next cursor after continue continuation marker scroll bookmark")
_CURSOR_KEYS = ("cursor", "after", "page_token", "pageToken", "continuation", "starting_after")


def pagings(page: Scope, rows: list[Scope], body: Any = None) -> Iterator[Paging]:
    """Yield the likeliest first; only fetching can tell. `body` is the JSON or form of a POST."""
    url = str(page.page.url)
    if found := resolve(rel_next(page.page) or "", page.context.url):
        yield from [(True, found)] * (found != url)
    if page.page.kind == "json":
        sent = dict(json_leaves(body)) if isinstance(body, dict) else {}
        yield from _in_json(page, len(rows), dict(Address.of(url).query) | sent)
        return
    links = _links(page, rows)
    yield from _by_link(page, [(*way, link) for link in links for way in _next_ways(link)])
    yield from _by_link(page, [(0, css, link) for link in links for css in _after_current(link)])
    for target in (resolve(link.attr("href") or "", page.context.url) for link in links):
        key, _, value = unpaged(target or "")[1].partition("=")
        if target and unpaged(target)[0] == unpaged(url)[0] and value.isdecimal():
            if key.lower() in ("offset", "start", "skip") and int(value) == len(rows):
                yield {"param": key, "start": 0, "step": len(rows)}, target
            elif int(value) == 2:
                yield from _counting(url, key)


def unnamed_pagings(page: Scope, rows: list[Scope]) -> Iterator[Paging]:
    """Yield the links right after the rows, one of which may say "next" in an unknown language.

    Such a link counts only if the page that it leads to has one like it, to a third page.
    """
    last = rows[-1].element if rows else None
    after: list[Element] = []
    for element in page.node().iter_elements():
        if after or element == last:
            after.append(element)
    links = set(_links(page, rows))
    near = [one for one in after if one in links and not one.closest("footer, aside")][:4]
    texts = ((link, normalized(link.text)) for link in near)
    ways = [(0, _by_text(text), link) for link, text in texts if re.fullmatch(r"\D{1,30}", text)]
    return _by_link(page, [way for way in ways if way[1]])


def _links(page: Scope, rows: list[Scope]) -> list[Element]:
    inside = {row.element for row in rows}
    return [one for one in page.node().select("a[href]") if inside.isdisjoint(lineage(one))]


def _by_link(page: Scope, ways: list[tuple[int, str, Element]]) -> Iterator[Paging]:
    for _, selector, link in sorted(ways, key=lambda way: way[0]):
        url = resolve(link.attr("href") or "", page.context.url)
        first = compile_selector(selector).elements(page.node())[:1]
        if url and url != page.page.url and first and first[0].attr("href") == link.attr("href"):
            yield {"next": selector}, url


def _next_ways(link: Element) -> Iterator[tuple[int, str]]:
    for element, ending in ((link, ""), (link.parent, " > a")):
        if isinstance(element, Element) and "next" in words_on(element):
            named = (css for css in steps_for(element) if "next" in css.lower())
            yield from ((1, css + ending) for css in named)
    for name in ("aria-label", "title"):
        if _NEXT.fullmatch(label := link.attr(name) or "") and not re.search(r"\d", label):
            yield 2, f"{tag_of(link)}[{name}={quoted(label)}]"
    for image in link.select("img[alt]")[:1]:
        if _NEXT.fullmatch(label := image.attr("alt") or ""):
            yield 2, f"a:has(img[alt={quoted(label)}])"
    text = squish(link.text)
    if len(text) <= 50 and (_NEXT.fullmatch(text) or _ARROW.fullmatch(text)):
        # An arrow, and a double one above all, may as well lead to the last page.
        cost = 3 + bool(_ARROW.fullmatch(text)) + (text in ("»", "≫", ">>"))
        if not re.search(r"\d", text) and (exact := _by_text(normalized(link.text))):
            yield cost, exact
        elif word := re.search(_NEXT_WORDS, text, re.IGNORECASE):
            parent = steps_for(link.parent)[0] if isinstance(link.parent, Element) else "*"
            yield cost, f"{parent} > a:contains({quoted(word[0])})"


def _by_text(text: str) -> str:
    literal = xpath_literal(text)
    return f"//a[normalize-space()={literal}]" if literal else ""


def _after_current(link: Element) -> Iterator[str]:
    """In a pager that has only numbers, the next page follows the one that is marked."""
    if not squish(link.text).isdecimal():
        return
    for element, ending in ((link, ""), (link.parent, " > a")):
        if not isinstance(element, Element) or not isinstance(pager := element.parent, Element):
            continue
        before = next((one for one in element.previous_siblings if isinstance(one, Element)), None)
        if before is None or not squish(before.text).isdecimal():
            continue
        marks = [f".{name}" for name in sorted(_CURRENT) if before.has_class(name)]
        marks += ["[aria-current]"] * (before.attr("aria-current") is not None)
        marks += [""] * (before.tag != element.tag and bool(words_on(pager) & _PAGER))
        for mark in marks:
            yield f"{steps_for(pager)[0]} > {tag_of(before)}{mark} + {tag_of(element)}{ending}"


def _in_json(page: Scope, count: int, sent: Mapping[str, Any]) -> Iterator[Paging]:
    url = str(page.page.url)
    leaves = [leaf for leaf in json_leaves(page.data, sample=True) if "*" not in leaf[0]]
    cursors = [
        (path, value)
        for path, value in leaves
        if words_in(path) & _CURSOR_WORDS and type(value) in (str, int) and value != ""
        if not words_in(path) & {"prev", "previous", "start", "before"}
    ]
    for path, value in cursors:
        if re.match(r"https?://|[/?]", str(value)):
            yield {"next": {"json_path": path}}, resolve(value, url) or url
    for path in dict.fromkeys(path.rpartition(".")[0] for path, _ in cursors):
        if words_in(path.rpartition(".")[2]) & _CURSOR_WORDS:
            found = compile_path(path)(page.data)
            if isinstance(found, dict) and all(type(one) in (str, int) for one in found.values()):
                yield {"next": {"json_path": path}}, _with(url, found)
    for path, value in cursors:
        name = path.rpartition(".")[2]
        own = re.sub(r"^(?:next|end)_?", "", name)
        usual = ("page", "offset") if isinstance(value, int) else _CURSOR_KEYS
        known = [key for key in sent if words_in(key) & _CURSOR_WORDS]
        for key in filter(None, dict.fromkeys((*known, own[:1].lower() + own[1:], name, *usual))):
            yield {"next": {"json_path": path}, "param": key}, _with(url, {key: value})
    named = [*sent, *(path.rpartition(".")[2] for path, _ in leaves), "page", "offset"]
    for key in dict.fromkeys(named):
        name = key.rpartition(".")[2]
        by_rows = name.lower() in ("offset", "start", "skip", "from")
        if not (by_rows or PAGING_KEY.fullmatch(name)) or words_in(name) & {
            "size",
            "count",
            "pages",
        }:
            continue
        start, stride = (0, count) if by_rows else (1, 1)
        current = int(sent[key]) if str(sent.get(key)).isdecimal() else start
        if not by_rows and key not in sent:
            yield from _counting(url, key)
            continue
        counting = {"start": start, "step": stride} if by_rows else {}
        yield {"param": key, **counting}, _with(url, {key: current + stride})


def _counting(url: str, key: str) -> Iterator[Paging]:
    """Where pages count from 0, going on to page 2 would skip one. So page 1 is tried first."""
    if key not in Address.of(url).keys:
        yield {"param": key, "start": 0}, _with(url, {key: 1})
    yield {"param": key}, _with(url, {key: 2})


def _with(url: str, values: Mapping[str, Any]) -> str:
    path, _, query = url.partition("?")
    return f"{path}?{urlencode({**dict(parse_qsl(query)), **values})}"
