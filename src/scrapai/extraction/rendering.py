"""Pages whose scripts have run, and pages that are empty until they do."""

import re
from typing import Any

from scrapai.extraction.page import Page
from scrapai.markup.text import all_text

EMPTY_SHELL = "The page is an empty shell that scripts fill in. To run them, use `browser=True`."

_APP_ROOTS = "#root, #app, #__next, #__nuxt, #svelte, app-root, [data-reactroot], [ng-app], main"
_WAITING = re.compile(r"loading|please wait|(?:enable|requires?|needs?) javascript", re.IGNORECASE)


class RenderedPage(Page):
    """A page as its scripts left it."""

    def __init__(self, page: Page, json_requests: list[dict[str, Any]]) -> None:
        """`json_requests` describes each request that they made for JSON."""
        super().__init__(
            page.body, page.url, content_type=page.content_type, encoding=page.encoding
        )
        self.json_requests = json_requests


def is_empty_shell(page: Page) -> bool:
    """Whether a page has scripts, and next to nothing to read outside its menus."""
    if isinstance(page, RenderedPage):
        return False
    if page.kind != "html" or not (body := page.html.select_one("body")):
        return False
    if not any("json" not in (one.attr("type") or "") for one in page.html.select("script")):
        return False
    text = all_text(body)
    for part in body.select("nav, header, footer, noscript"):
        text = text.replace(all_text(part), "", 1)
    holders = body.select(f"{_APP_ROOTS}, ul, tbody, div[id]")
    has_gap = any(not one.text.strip() and not one.select_one("img, input") for one in holders)
    size = len(text.strip())
    return not size or (size < 200 and bool(_WAITING.search(text))) or (size < 60 and has_gap)
