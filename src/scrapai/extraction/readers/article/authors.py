"""Who wrote an article."""

import re
from collections.abc import Iterator
from itertools import chain

from turbohtml import Element

from scrapai.extraction.readers.article.byline import byline
from scrapai.extraction.readers.article.declared import Declared
from scrapai.extraction.readers.text import names_of, size
from scrapai.markup.text import squish
from scrapai.markup.tree import lineage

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
_NAMED = "[class*=author i][class*=name i]"
_AUTHOR = re.compile(r"author|byline|writer|contributor", re.I)
_OTHER_ROLE = re.compile(r"(?:review|edit|check|photo|image|illustrat|sponsor|power)\w* by", re.I)
_NOT_A_BYLINE = re.compile(
    r"[\d:?!]|\b(?:by|authors?|about|written|posted|published|updated|share|follow|subscribe|read"
    r"|more|comments?|our|experts?|contributors?|view|bio|edited|reviewed|print|save|listen)\b",
    re.I,
)
_LEAD_IN = re.compile(r"^(?:(?:written |posted |story )?by|von|par|por|authors?)\b:?\s+", re.I)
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
    yield from declared.meta.each(*_META)
    for elements in chain(map(declared.elements, _MARKED), map(declared.near_headline, _LIKELY)):
        if elements:
            # Co-authors stand side by side; a match further on belongs to something else.
            holder = elements[0].parent
            texts = [_name(element) for element in elements if element.parent == holder]
            yield [
                text for text in texts if not re.search(r"\d", _TAIL.sub("", text[:_LONGEST_NAME]))
            ]
    yield from ([name] for name in _in_byline(declared) if _looks_like_names(name))
    for element in declared.elements(_NAMED):
        if not element.closest("[class*=comment i], blockquote") and _looks_like_names(
            name := next(iter(element.stripped_strings), "")
        ):
            yield [squish(name)]


def _in_byline(declared: Declared) -> Iterator[str]:
    """Text near the headline that follows "By", or that stands in a box named for the author."""
    for text, element, before in byline(declared):
        is_named = any(
            _AUTHOR.search(names_of(box)) for box in lineage(element, 3) if size(box) < 200
        )
        is_credit = element.closest(
            "figure, [class*=caption i], [class*=credit i]"
        ) or _OTHER_ROLE.search(before)
        if not is_credit and (_LEAD_IN.match(text) or _LEAD_IN.fullmatch(f"{before} ") or is_named):
            yield _TAIL.sub("", _LEAD_IN.sub("", text))


def _looks_like_names(text: str) -> bool:
    parts = text.split()
    capitals = sum(part[0].isupper() for part in parts)
    return 0 < len(parts) <= 8 and 2 * capitals > len(parts) and not _NOT_A_BYLINE.search(text)


def _name(element: Element) -> str:
    element = element.select_one("[itemprop~=name], .fn") or element
    return squish(element.attr("content") or element.to_text())
