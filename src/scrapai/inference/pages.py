"""Reads the page that a user names: a URL, a file or an open stream."""

import re
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.extraction.rendering import RenderedPage

MAX_BYTES = 100 * 2**20


_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*://")
_TYPES = {".json": "application/json", ".xml": "application/xml", ".html": "text/html"}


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
