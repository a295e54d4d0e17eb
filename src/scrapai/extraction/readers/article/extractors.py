"""The libraries that turn a page into article text, and the order in which they are tried."""

import logging
import re
import warnings
from collections.abc import Callable, Sequence
from functools import cache

from turbohtml import Element

from scrapai import extras
from scrapai.extraction.page import Page
from scrapai.extraction.readers.article.clutter import without_clutter
from scrapai.extraction.readers.article.lines import story_text
from scrapai.extraction.readers.article.pruning import pruned_body
from scrapai.extraction.readers.article.region import Prose, article_region, widest_story
from scrapai.extraction.readers.meta import JSON_LD
from scrapai.extraction.readers.text import letters, site, unlinked_size, visible_length

logger = logging.getLogger(__name__)

_SHORT_TEXT = 250
_LONG_TEXT = 1500
_IMPRINT = re.compile(
    r"\W*(?:(?:last )?updated|published|posted)(?: on)?:? (?:\w+\.? )?\d[^.]{0,60}"
    r"|\W*(?:©|copyright ©? ?\d{4}).{0,200}",
    re.I,
)


def read_content(page: Page, order: Sequence[str], title: str | None) -> str | None:
    """The first text that an extractor finds, a block to a line, without the headline."""
    for name in [name for name in order if _available(name)] or ["trafilatura"]:
        try:
            text = _EXTRACTORS[name](page)
        except Exception as error:  # No page may end a crawl, whatever it does to a library.
            logger.warning("%s could not read %s: %r", name, page.url, error)
            continue
        lines = [line.rstrip() for line in text.splitlines() if line.strip()]
        headline = letters(title or "")
        lines[:3] = [line for line in lines[:3] if not headline or letters(line) != headline]
        for edge in (slice(3), slice(-3, None)):
            lines[edge] = [line for line in lines[edge] if not _IMPRINT.fullmatch(line)]
        if lines:
            return "\n".join(lines)
    return None


@cache
def _available(name: str) -> bool:
    if name == "trafilatura" or extras.installed(name):
        return True
    logger.warning(
        "Skipping the article extractor '%s', which is not installed. Install it with: %s",
        name,
        extras.install_command(name),
    )
    return False


@cache
def _load_trafilatura() -> Callable[..., str | None]:
    # Its downloader, which we never use, warns on import that it has no SOCKS support.
    with warnings.catch_warnings(action="ignore"):
        from trafilatura import extract
    return extract


def _trafilatura(page: Page) -> str:
    """A story whose region is clear is written out here. Trafilatura searches the other pages."""

    def text_of(markup: str, fast: bool = True) -> str:
        document = f"<html><body>{markup}</body></html>"
        return _load_trafilatura()(document, fast=fast, include_comments=False) or ""

    host = site(page.url)
    body = pruned_body(page.html, page.url)
    prose = Prose(body)
    region = article_region(body, prose)
    found = (region and story_text(without_clutter(region, host))) or text_of(body.inner_html)
    if visible_length(found) < unlinked_size(body) - prose.total:
        # The rest of the story may be lists and short lines, which do not count as prose.
        wider = text_of(body.inner_html, fast=len(found) > 2 * _SHORT_TEXT)
        if visible_length(wider) - prose.total > visible_length(found) and _holds(wider, found):
            found = wider
    story = None if region else widest_story(body, prose)
    if story and _is_fragment(found, story, prose):
        # Trafilatura takes the first of several <article>s, and drops boxes by their names.
        found = max(found, story_text(without_clutter(story, host)), key=len)
    if len(found) < _SHORT_TEXT and '"articleBody"' in page.text:
        # A page that scripts fill in may hold its text in JSON-LD, which pruning removed.
        scripts = "".join(script.html for script in page.html.select(JSON_LD))
        found = max(found, text_of(scripts), key=len)
    return found


def _is_fragment(found: str, story: Element, prose: Prose) -> bool:
    """Whether the text is only a part of the story, or a scrap from beside it."""
    if visible_length(found) >= 0.75 * (whole := prose.running_size(story)):
        return False
    is_scrap = whole > max(_LONG_TEXT, 4 * len(found))
    return is_scrap or _holds(story.text, found)


def _holds(text: str, part: str) -> bool:
    return letters(max(part.splitlines(), key=len, default="")) in letters(text)


def _newspaper(page: Page) -> str:
    from newspaper import Article

    class TextOnly(Article):  # type: ignore[misc]
        def fetch_images(self) -> None:
            """Newspaper downloads pictures to measure them, even when told not to fetch any."""

    article = TextOnly(page.url or "about:blank")
    article.html = page.text
    return str(article.parse().text)


_EXTRACTORS: dict[str, Callable[[Page], str]] = {
    "trafilatura": _trafilatura,
    "newspaper": _newspaper,
}
