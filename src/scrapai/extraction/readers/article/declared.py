"""What a page says about itself: JSON-LD, <meta> tags and marked-up elements."""

import html
from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from turbohtml import Document, Element

from scrapai.extraction.readers.article.pruning import COMMENTS
from scrapai.extraction.readers.meta import JSON_LD, Meta
from scrapai.extraction.readers.text import listed
from scrapai.markup.text import squish
from scrapai.markup.tree import lineage
from scrapai.processors.ldjson import Graph, types_of
from scrapai.processors.values import json_ready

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
        self.meta = Meta(document)
        self.headline = next(iter(self.elements("h1")), None)
        """The first <h1>, until the title has been read."""
        nodes = list(_nodes(document))
        self._by_id = {str(node["@id"]): node for node in nodes if "@id" in node and "name" in node}
        # Only the first of each kind: further articles are other stories.
        self._subjects = [
            next((node for node in nodes if _is(node, kinds)), {})
            for kinds in (_ARTICLE_TYPES, ("WebPage",))
        ]

    @property
    def is_article(self) -> bool:
        """Whether its JSON-LD calls the page an article."""
        return bool(self._subjects[0])

    def linked(self, key: str) -> Iterator[list[str]]:
        """JSON-LD values of the article, then of the page. A person or a reference is its name."""
        for subject in self._subjects:
            names = (self._name(value) for value in listed(subject.get(key)))
            yield [
                squish(html.unescape(json_ready(name))) for name in names if isinstance(name, str)
            ]

    def elements(self, selector: str) -> list[Element]:
        """Matches that belong to this story, and not to a comment, a teaser or the site."""
        return self._select(self._document, selector)

    @property
    def head_box(self) -> Element | None:
        """The story, or else the few elements around its headline."""
        if self.headline is None:
            return self._document.select_one("article")
        boxes = [box for box in lineage(self.headline) if box.tag not in ("body", "html")]
        # Wrappers that add no text do not count.
        wider = [
            outer
            for inner, outer in pairwise(boxes[:12])
            if len(outer.text.strip()) > len(inner.text.strip())
        ]
        story = self.headline.closest("article")
        return story or (wider[:3][-1] if wider else self.headline.closest("body"))

    def near_headline(self, selector: str) -> list[Element]:
        """For hints so weak that elsewhere they may mean today's date or another story's writer."""
        box = self.head_box
        return self._select(box, selector) if box else []

    def _select(self, scope: Document | Element, selector: str) -> list[Element]:
        return list(filter(self.belongs, scope.select(selector)[:_MOST_CANDIDATES]))

    def belongs(self, element: Element) -> bool:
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


def _is(node: dict[str, Any], kinds: tuple[str, ...]) -> bool:
    return any(kind.endswith(kinds) for kind in types_of(node))


def _nodes(document: Document) -> Iterator[dict[str, Any]]:
    """The page's own subjects; the entries of its lists describe other pages."""
    waiting = deque(Graph([script.text for script in document.select(JSON_LD)]).roots)
    while waiting:
        value = waiting.popleft()
        if isinstance(value, list):
            waiting.extend(value)
        elif isinstance(value, dict):
            yield value
            waiting.extend(value.get(key) for key in ("@graph", "mainEntity", "author"))
