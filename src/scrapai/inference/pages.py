"""Reads the page that a user names: a URL, a file or an open stream."""

import re
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.markup.text import all_text

MAX_BYTES = 100 * 2**20

EMPTY_SHELL = "The page is an empty shell that scripts fill in. To run them, use `browser=True`."

_APP_ROOTS = "#root, #app, #__next, #__nuxt, #svelte, app-root, [data-reactroot], [ng-app], main"
_WAITING = re.compile(r"loading|please wait|(?:enable|requires?|needs?) javascript", re.IGNORECASE)
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*://")
_TYPES = {".json": "application/json", ".xml": "application/xml", ".html": "text/html"}


class RenderedPage(Page):
    """A page as its scripts left it."""

    def __init__(self, page: Page, json_requests: list[dict[str, Any]]) -> None:
        """`json_requests` describes each request that they made for JSON."""
        super().__init__(
            page.body, page.url, content_type=page.content_type, encoding=page.encoding
        )
        self.json_requests = json_requests


def is_url(source: object) -> bool:
    return isinstance(source, str) and bool(_SCHEME.match(source))


def read_page(
    source: str | Path | BinaryIO,
    fetch: Callable[[str], Page],
    url: str | None,
    encoding: str | None,
) -> Page:
    name = str(source) if isinstance(source, str | Path) else "The input"
    if is_url(name):
        if not name.lower().startswith(("http://", "https://")):
            raise ScrapaiError(f"Cannot read {name}: give an http or https URL, or a file's path.")
        fetched = fetch(name)
        body, content_type, url = fetched.body, fetched.content_type, url or fetched.url
        page = Page(body, url, content_type=content_type, encoding=encoding)
        if isinstance(fetched, RenderedPage):
            page = RenderedPage(page, fetched.json_requests)
    else:
        body, content_type = _read(source, name), _TYPES.get(Path(name).suffix.lower(), "")
        page = Page(body, url, content_type=content_type, encoding=encoding)
    if not body.strip():
        raise ScrapaiError(f"{name} is empty.")
    if page.kind == "other" and not content_type.startswith("text/"):
        raise ScrapaiError(f"{name} is not HTML, XML or JSON.")
    return page


def _read(source: str | Path | BinaryIO, name: str) -> bytes:
    try:
        with (
            Path(source).open("rb")
            if isinstance(source, str | Path)
            else nullcontext(source) as file
        ):
            body = file.read(MAX_BYTES + 1)
    except OSError as error:
        bare_host = re.match(r"www\.|[\w-]+(\.[\w-]+)+(:\d+)?/|[\w.-]+\.(com|org|net)$", name)
        hint = f" For a web page, write https://{name}" if bare_host else ""
        raise ScrapaiError(f"Cannot read {name}: {error.strerror}.{hint}") from None
    if len(body) > MAX_BYTES:
        raise ScrapaiError(f"{name} is larger than {MAX_BYTES >> 20} MB, the limit for a page.")
    return body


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
