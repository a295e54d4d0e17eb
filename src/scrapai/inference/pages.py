"""Reads the page that a user names: a URL, a file or an open stream."""

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page

Fetch = Callable[[Sequence[str]], list[Page]]
"""Gives the pages that could be fetched, in order. It raises ScrapaiError if none could."""

MAX_BYTES = 100 * 2**20

_TYPES = {".json": "application/json", ".xml": "application/xml", ".html": "text/html"}


def read_page(
    source: str | Path | BinaryIO, fetch: Fetch, url: str | None, encoding: str | None
) -> Page:
    name = str(source) if isinstance(source, str | Path) else "The input"
    if scheme := re.match(r"([a-zA-Z][\w+.-]*)://", name):
        if scheme[1].lower() not in ("http", "https"):
            raise ScrapaiError(f"Cannot read {name}: give an http or https URL, or a file's path.")
        (page,) = fetch([name])
        body, url, content_type = page.body, url or page.url, page.content_type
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
