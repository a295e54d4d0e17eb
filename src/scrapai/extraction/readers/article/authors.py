"""Who wrote an article."""

import re
from collections.abc import Iterator
from itertools import chain

from turbohtml import Element

from scrapai.extraction.readers.article.declared import Declared
from scrapai.markup.text import squish

_META = (
    "citation_author",
    "parsely-author",
    "author",
    "article:author",
    "dc.creator",
    "dcterms.creator",
    "sailthru.author",
    "byl",
)
_MARKED = (
    "[itemprop~=author]",
    "a[rel~=author]",
    ":is([class*=byline i], [class*=author i]):not(body, article, main) a[href*='/author']",
    ".author-name, .author__name, .byline-name, .byline__name, .byline-author, .author .fn",
    ".author, .byline, .post-author, .entry-author, .article-author",
)
_LIKELY = ("a[href*='/author/'], a[href*='/authors/']", "[class*=byline i]:not(:has(div, p))")
_LEAD_IN = re.compile(r"^(?:(?:written |posted |story )?by|von|par|por|author)\b:?\s+", re.I)
# What follows a name in a byline: a separator, or the date.
_TAIL = re.compile(r"\s[|•·–—-]\s.*|,?\s(?:on|published|updated|posted)\b.*\d.*", re.I)
_NOT_A_NAME = re.compile(r"://|^www\.|^/|@|^\W*$")
_LONGEST_NAME = 120


def read_author(declared: Declared) -> str | None:
    """Several authors are joined by commas."""
    for texts in _candidates(declared):
        names = (
            _TAIL.sub("", _LEAD_IN.sub("", text)) for text in texts if len(text) <= _LONGEST_NAME
        )
        if kept := {name.casefold(): name for name in names if not _NOT_A_NAME.search(name)}:
            return ", ".join(kept.values())
    return None


def _candidates(declared: Declared) -> Iterator[list[str]]:
    yield from declared.linked("author")
    yield from declared.meta(*_META)
    for elements in chain(map(declared.elements, _MARKED), map(declared.near_headline, _LIKELY)):
        if elements:
            # Co-authors stand side by side; a match further on belongs to something else.
            byline = elements[0].parent
            texts = [_name(element) for element in elements if element.parent == byline]
            yield [
                text for text in texts if not re.search(r"\d", _TAIL.sub("", text[:_LONGEST_NAME]))
            ]


def _name(element: Element) -> str:
    element = element.select_one("[itemprop~=name], .fn") or element
    return squish(element.attr("content") or element.to_text())
