"""The page that was last analyzed, kept so that trying another selector needs no request."""

import json
from pathlib import Path
from tempfile import NamedTemporaryFile

from platformdirs import user_cache_path

from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.extraction.rendering import RenderedPage


def save_last_page(page: Page) -> None:
    """Keep `page` for `load_last_page`, readable by its owner alone."""
    path = _last_page_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    keys = ("url", "content_type", "encoding", "json_requests")
    facts = {key: getattr(page, key, None) for key in keys}
    body = page.body.encode() if isinstance(page.body, str) else page.body
    with NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(json.dumps(facts).encode() + b"\n" + body)
    Path(file.name).replace(path)


def load_last_page(url: str | None = None, encoding: str | None = None) -> Page:
    try:
        line, _, body = _last_page_file().read_bytes().partition(b"\n")
        facts = json.loads(line)
        kind, encoding = facts["content_type"], encoding or facts["encoding"]
        page = Page(body, url or facts["url"], content_type=kind, encoding=encoding)
        recorded = facts.get("json_requests")
        return page if recorded is None else RenderedPage(page, recorded)
    except (OSError, ValueError, LookupError, TypeError):
        raise ScrapaiError("No page has been analyzed yet. Name one: scrapai analyze URL") from None


def _last_page_file() -> Path:
    return user_cache_path("scrapai") / "last-page"
