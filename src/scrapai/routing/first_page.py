"""Recognises the first page of a listing, where a rule matches only its later pages.

A rule such as `page=\\d+` matches `/jobs?page=2` but not `/jobs`, which has the newest rows.
"""

import re

from scrapai.extraction.page import Page
from scrapai.routing.router import Router
from scrapai.urls import PAGE_LABELS, PAGING_KEY

_NEXT = ":is(a, link)[rel~=next i], a[class*=next i], [class*=next i] > a"
_INDEX = re.compile(r"(?:/index|/default)?\.(?:html?|php|aspx?)$|/$")
_PAGE_TWO = re.compile(rf"[/_-](?:{PAGE_LABELS}|index)[/_=-]?0*2(?!\d)", re.IGNORECASE)
_CURSORS = ("after", "before", "cursor", "from", "offset", "skip", "start")


def listing_callback(router: Router, page: Page) -> str | None:
    """The callback of the rule that takes this page's own second page, if there is one."""
    routes = router.listing_routes
    if not routes or page.kind != "html" or not page.url:
        return None
    here = router.canonical(page.url)
    for link in page.html.select("a[href], link[rel~=next i][href]"):
        url = router.link(link.attr("href") or "", page)
        if not url or not router.on_site(url) or not any(route.matches(url) for route in routes):
            continue
        route, there = router.route(url), router.canonical(url)
        if route in routes and (
            _is_second_page(here, there) or (link.matches(_NEXT) and _is_numbered(there))
        ):
            return route.rule.callback
    return None


def _is_second_page(first: str, second: str) -> bool:
    (path, pairs), (other_path, other_pairs) = _split(first), _split(second)
    if not pairs <= other_pairs:
        return False
    if other_path == path:
        return any(map(_asks_for_second_page, other_pairs - pairs))
    return other_path.startswith(path) and bool(_PAGE_TWO.fullmatch(other_path, len(path)))


def _is_numbered(url: str) -> bool:
    path, pairs = _split(url)
    return bool(re.search(r"(?<!\d)0*2$", path)) or any(map(_asks_for_second_page, pairs))


def _asks_for_second_page(pair: str) -> bool:
    key, _, value = pair.partition("=")
    # Some sites count their pages from zero.
    return key.lower() in _CURSORS or (value in ("1", "2") and bool(PAGING_KEY.fullmatch(key)))


def _split(url: str) -> tuple[str, set[str]]:
    path, _, query = url.partition("?")
    return _INDEX.sub("", path), set(filter(None, query.split("&")))
