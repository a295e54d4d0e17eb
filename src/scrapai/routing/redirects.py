"""Finds where a page sends its visitors, and judges whether that is still the page asked for."""

import re

from scrapai.extraction.page import Page
from scrapai.records import Task
from scrapai.regexes import lazy_regex
from scrapai.routing.router import Router
from scrapai.urls import SCRIPT_NAME, segments_and_pairs

# A slower refresh gives time to read the page, so the page is what is wanted.
_MOST_SECONDS = 5
_META = "meta[http-equiv=refresh i][content]:not(noscript *, template *)"
_REFRESH = lazy_regex(
    r"""\s*(?=[\d.])(\d*+)[\d.]*+(?:$|(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?"""
    r"""(?:"([^"]*)|'([^']*)|(.*)))""",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_LOCALE = lazy_regex(r"[a-z]{2}(?:[-_][a-z]{2,4})?", re.IGNORECASE)
_INDEX = lazy_regex(r"(?:index|default|home)\.\w+|amp", re.IGNORECASE)


def refresh_target(page: Page) -> str | None:
    """The URL of the `Refresh` header or element, as written. The first valid one decides."""
    if page.kind != "html":
        return None
    metas = (meta.attr("content") or "" for meta in page.html.select(_META))
    for text in (page.headers.get("refresh", ""), *metas):
        if found := _REFRESH.match(text):
            is_prompt = float(found[1] or 0) <= _MOST_SECONDS
            return (found[2] or found[3] or found[4] or None) if is_prompt else None
    return None


def has_moved_away(router: Router, task: Task, url: str) -> bool:
    """Whether a request for one thing ended at another kind of page, such as its category.

    A move to an address that the config says nothing about is taken for a new address.
    """
    if url == task.url or not task.callback or router.lists(task.callback):
        return False
    (asked, query), (reached, kept) = _place(router, task.url), _place(router, url)
    if asked == reached:
        # Without its query, `/product.php?id=3` is no product, but `/p/3?colour=red` still is.
        is_script = not asked or bool(SCRIPT_NAME.search(asked[-1]))
        return is_script and bool(query) and not kept and task.kind != "start"
    if not reached and not kept:
        return task.kind != "start" or len(router.config.start_urls) > 1
    routes = [route for route in router.routes if route.allow and route.matches(url)]
    is_own = any(route.rule.callback == task.callback for route in routes)
    if asked[: len(reached)] == reached and not kept:
        # `/p/7/old-name` may lose its name, but not its number.
        dropped = asked[len(reached) :]
        keeps_id = any(map(str.isdigit, reached[-1])) and not any(map(str.isdigit, dropped))
        return not (keeps_id and (is_own or not routes))
    if is_own:
        return False
    is_start = router.canonical(url) in router.start_urls
    if is_start and router.start_task(url).callback != task.callback:
        return True
    # A broad rule such as `/shop/`, which takes the page asked for too, says nothing about kinds.
    return any(not route.matches(task.url) or task.rule is not None for route in routes)


def _place(router: Router, url: str) -> tuple[list[str], list[str]]:
    """The segments of the path and the query, without what a redirect merely tidies up."""
    segments, query = segments_and_pairs(router.canonical(url).lower())
    if segments and _LOCALE.fullmatch(segments[0]):
        del segments[0]
    if segments and _INDEX.fullmatch(segments[-1]):
        del segments[-1]
    return segments, query
