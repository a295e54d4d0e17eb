"""What a page says about itself: JSON-LD, <meta> tags and marked-up elements."""

import html
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from turbohtml import Document, Element

from scrapai.extraction.readers.article.pruning import COMMENTS
from scrapai.markup.text import squish
from scrapai.processors.structured import documents
from scrapai.processors.values import json_ready

JSON_LD = "script[type*='ld+json' i]"
_ARTICLE_TYPES = ("Article", "Posting", "Report", "Review", "Recipe")
_ELSEWHERE = (
    f"nav, aside, {COMMENTS}, .comment, [itemprop=comment], [itemtype$=Comment],"
    ".sidebar, #sidebar, [class^=related], [class*=' related'], [id^=related],"
    "footer:not(article *), header:not(article *, main *),"
    "[role=banner], #masthead, .masthead, .site-header"
)
_MOST_CANDIDATES = 30


class Declared:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._story = document.select_one("article:has(h1)")
        self._meta: defaultdict[str, list[str]] = defaultdict(list)
        for tag in document.iter_elements("meta"):
            if content := squish(tag.attr("content") or ""):
                for name in {tag.attr("name"), tag.attr("property")}:
                    self._meta[(name or "").lower()].append(content)
        nodes = list(_nodes(document))
        self._by_id = {str(node["@id"]): node for node in nodes if "@id" in node and "name" in node}
        # Only the first of each kind: further articles are other stories.
        self._subjects = [
            next((node for node in nodes if _is(node, kinds)), {})
            for kinds in (_ARTICLE_TYPES, ("WebPage",))
        ]

    def meta(self, *names: str) -> Iterator[list[str]]:
        """For each name in turn that the page has, its values."""
        return (self._meta[name] for name in names if name in self._meta)

    def linked(self, key: str) -> Iterator[list[str]]:
        """JSON-LD values of the article, then of the page. A person or a reference is its name."""
        for subject in self._subjects:
            names = (self._name(value) for value in _listed(subject.get(key)))
            yield [
                squish(html.unescape(json_ready(name))) for name in names if isinstance(name, str)
            ]

    def elements(self, selector: str) -> list[Element]:
        """Matches that belong to this story, and not to a comment, a teaser or the site."""
        return self._select(self._document, selector)

    def near_headline(self, selector: str) -> list[Element]:
        """For hints so weak that elsewhere they may mean today's date or another story's writer."""
        headline = next(iter(self.elements("h1")), None)
        if headline is None:
            box = self._document.select_one("article")
        else:
            around = (node for node in headline.ancestors if isinstance(node, Element))
            boxes = [node for node in islice(around, 3) if node.tag not in ("body", "html")]
            box = self._story or (boxes[-1] if boxes else headline.closest("body"))
        return self._select(box, selector) if box else []

    def _select(self, scope: Document | Element, selector: str) -> list[Element]:
        return list(filter(self._belongs, scope.select(selector)[:_MOST_CANDIDATES]))

    def _belongs(self, element: Element) -> bool:
        box = element.closest(_ELSEWHERE)
        if box and box.tag != "body" and not box.select_one("h1"):
            return False
        story = element.closest("article")
        return self._story is None or story is None or story == self._story

    def _name(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        known = self._by_id.get(str(value.get("@id")), {})
        return value.get("name") or value.get("@value") or known.get("name")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is(node: dict[str, Any], kinds: tuple[str, ...]) -> bool:
    return any(
        isinstance(kind, str) and kind.endswith(kinds) for kind in _listed(node.get("@type"))
    )


def _nodes(document: Document) -> Iterator[dict[str, Any]]:
    """The page's own subjects; the entries of its lists describe other pages."""
    waiting: deque[Any] = deque()
    for script in document.select(JSON_LD):
        with suppress(ValueError, RecursionError):
            waiting.extend(documents(script.text))
    while waiting:
        value = waiting.popleft()
        if isinstance(value, list):
            waiting.extend(value)
        elif isinstance(value, dict):
            yield value
            waiting.extend(value.get(key) for key in ("@graph", "mainEntity", "author"))
