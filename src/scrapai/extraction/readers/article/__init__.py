"""The built-in article reader: a page's title, text, author and date, without selectors."""

from collections.abc import Sequence

from scrapai.extraction.page import Page
from scrapai.extraction.readers.article.authors import read_author
from scrapai.extraction.readers.article.declared import Declared
from scrapai.extraction.readers.article.extractors import read_content
from scrapai.extraction.readers.article.published import read_published
from scrapai.extraction.readers.article.titles import read_title


def read_article(page: Page, order: Sequence[str]) -> dict[str, str | None]:
    """`order` names the extractors to try for the text. What the page does not say is null."""
    if page.kind not in ("html", "xml"):
        return dict.fromkeys(("title", "content", "author", "published_date"))
    declared = Declared(page.html)
    title, heading = read_title(page, declared)
    declared.headline = heading or declared.headline
    return {
        "title": title,
        "content": read_content(page, order, title),
        "author": read_author(declared),
        "published_date": read_published(page, declared),
    }
