"""Built-in readers, which find a page's fields without selectors.

`config.callbacks.READERS` names each reader and its fields. A reader's code is imported when it
first runs, so that other spiders do not pay for it.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from scrapai.extraction.page import Page
from scrapai.extraction.results import Problem


class Options(NamedTuple):
    """The spider's settings that bear on the readers."""

    locale: str | None
    extractor_order: Sequence[str]


def _article(page: Page, options: Options, problems: list[Problem]) -> Mapping[str, Any]:
    if page.kind == "pdf":
        from scrapai.extraction.readers.pdf import read_pdf

        body = page.body
        return read_pdf(body if isinstance(body, bytes) else body.encode(), problems)
    from scrapai.extraction.readers.article import read_article

    return read_article(page, options.extractor_order)


def _product(page: Page, options: Options, problems: list[Problem]) -> Mapping[str, Any]:
    from scrapai.extraction.readers.product import read_product

    return read_product(page, options.locale)


READ: dict[str, Callable[[Page, Options, list[Problem]], Mapping[str, Any]]] = {
    "article": _article,
    "product": _product,
}
