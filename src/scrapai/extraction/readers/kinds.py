"""Telling which built-in reader, if any, a page is for."""

from typing import Literal

from scrapai.extraction.page import Page
from scrapai.extraction.readers.article.declared import Declared
from scrapai.extraction.readers.article.pruning import pruned_body
from scrapai.extraction.readers.article.published import read_published
from scrapai.extraction.readers.article.region import Prose
from scrapai.extraction.readers.product import read_product

_LINKED_HEADINGS = ":is(h1, h2, h3) a[href]:not([href^='#']), a[href]:not([href^='#']) :is(h2, h3)"
_LONG_TEXT = 1000


def reader_for(page: Page, locale: str | None = None) -> Literal["article", "product"] | None:
    """Give None for a listing, a form or an error page. No text extractor is loaded."""
    if page.kind != "html":
        return "article" if page.kind == "pdf" else None
    declared = Declared(page.html)
    product = read_product(page, locale)
    signs = sum(product[name] is not None for name in ("price", "availability", "sku"))
    # A review names a price, and may have a button that leads to a shop.
    if signs >= 2 + declared.is_article:
        return "product"
    body = pruned_body(page.html, page.url)
    prose = Prose(body)
    if not prose.total:
        return None
    if declared.is_article:
        return "article"
    others = {link.closest("a") for link in body.select(_LINKED_HEADINGS)}
    if len(others) > 2 and prose.total < _LONG_TEXT * len(others):
        return None
    is_dated = declared.headline is not None and read_published(page, declared)
    return "article" if is_dated or prose.running_size(body) > _LONG_TEXT else None
