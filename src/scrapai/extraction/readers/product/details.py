"""A product's brand, description and images."""

import re
from collections.abc import Iterator, Sequence

from scrapai.extraction.readers.meta import Meta
from scrapai.extraction.readers.product.labels import Labels
from scrapai.extraction.readers.product.stated import Statement
from scrapai.extraction.readers.product.view import View
from scrapai.extraction.readers.product.words import BRAND_LABEL
from scrapai.extraction.readers.text import letters
from scrapai.markup import Element
from scrapai.markup.display import as_shown
from scrapai.markup.parsing import parse_html
from scrapai.markup.text import all_text, squish
from scrapai.processors.values import json_ready
from scrapai.urls import resolve

_DESCRIPTIONS = (
    ":is([id*=description i], [class*=description i]):is([id*=product i], [class*=product i]),"
    "#description, #tab-description, .description"
)
_GALLERIES = (
    ":is([class*=gallery i], [id*=gallery i],"
    " [class*=product-image i], [class*=product__media]) img"
)
_NOT_A_PHOTO = re.compile(
    r"placeholder|no[-_]?(?:image|photo)|not[-_]found|logo|sprite|spacer|\.svg\b", re.I
)
_LONGEST_BRAND = 50
_SHORTEST_DESCRIPTION = 30
_MOST_IMAGES = 50


def read_brand(labels: Labels, statements: Sequence[Statement]) -> str | None:
    stated = (statement.brand for statement in statements)
    shown = (text for text, _ in labels.values(BRAND_LABEL) if not text.endswith(":"))
    names = (name for name in (*stated, *shown) if name and "://" not in name)
    return next((name for name in names if len(name) <= _LONGEST_BRAND), None)


def read_description(view: View, meta: Meta, statements: Sequence[Statement]) -> str | None:
    return next(filter(None, _descriptions(view, meta, statements)), None)


def _descriptions(view: View, meta: Meta, statements: Sequence[Statement]) -> Iterator[str]:
    for statement in statements:
        if text := json_ready(statement.description):
            # Shops paste their HTML into JSON-LD, escaped once or twice.
            for _ in range(2):
                text = (
                    all_text(parse_html(text))
                    if re.search(r"</?\w+[^<>]*>|&#?\w+;", text)
                    else text
                )
            yield "\n".join(filter(None, map(squish, text.splitlines())))
    for element in view.body.select(_DESCRIPTIONS)[:10]:
        if (
            view.is_own(element)
            and not element.closest("a, button")
            and not element.select_one("h1")
        ):
            lines = all_text(element).splitlines()
            title = element.select_one("h2, h3, h4")
            text = "\n".join(lines[1:] if title and lines[:1] == [squish(title.text)] else lines)
            yield text if len(text) >= _SHORTEST_DESCRIPTION else ""
    # Many shops give every page the same summary, so it counts only if it is about this product.
    shown = letters(view.text)
    for summary, *_ in meta.each("og:description", "description"):
        if letters(summary)[:40] in shown or (view.name and letters(view.name) in letters(summary)):
            yield summary


def read_images(view: View, statements: Sequence[Statement], base: str | None) -> list[str]:
    """The images of the first source that has any, as absolute URLs."""
    for written in (*(statement.images for statement in statements), _shown_images(view)):
        urls = (resolve(text, base) for text in written if not _NOT_A_PHOTO.search(text))
        if found := list(dict.fromkeys(filter(None, urls))):
            return found[:_MOST_IMAGES]
    return []


def _shown_images(view: View) -> Iterator[str]:
    name = letters(view.name or "")
    named = (one for one in view.body.select("img[alt]") if letters(one.attr("alt") or "") == name)
    for image in view.body.select(_GALLERIES)[:_MOST_IMAGES] or (named if name else ()):
        if view.is_own(image) and isinstance(shown := as_shown(image, images=True), Element):
            yield from filter(None, [shown.attr("src")])
