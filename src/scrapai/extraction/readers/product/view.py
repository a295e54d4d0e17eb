"""The visible page around a product: its heading, and the text that is not about other products."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import islice, takewhile
from typing import NamedTuple

from scrapai.extraction.readers.product.words import OTHER_PRODUCTS
from scrapai.extraction.readers.text import letters, lineage, names_of, overlap
from scrapai.markup import Element, Node, Text
from scrapai.markup.text import all_text, squish

_HEADINGS = (
    "h1, h2, h3, [itemprop=name], [class*=product i]:is([class*=title i], [class*=name i]),"
    "[id*=product i]:is([id*=title i], [id*=name i])"
)
_NEVER_READ = "script, style, template, noscript, svg, select, textarea, iframe, nav"
_SURROUNDINGS = (
    "header:not(main *, article *), footer:not(main *, article *), [role=navigation],"
    "[role=banner], [role=contentinfo], #header, #footer, "
    "aside:has(a[href]):has(h2, h3, h4, img):not(:has(form))"
)
_OTHERS = re.compile(
    r"related|recommend|similar|up-?_?sell|cross-?_?sell|recently|also-?_?(?:bought|like|view)"
    r"|mini-?_?(?:cart|basket)|breadcrumb|mega-?menu|newsletter|cookie",
    re.I,
)
_HIDDEN = (
    "[hidden], [style*='display:none' i], [style*='display: none' i], dialog:not([open]), .modal,"
    "[style*='visibility:hidden' i], [style*='visibility: hidden' i], [role=dialog], [role=tooltip],"
    ":is(.hidden, .hide, .d-none, .ng-hide, [class*=-hidden], [class*=_hidden], [class*=preload])"
    ":not([class*=visual], [class*=-block], [class*=-flex], [class*=':block'], [class*=':flex'])"
)
_NOT_A_PAGE = re.compile(r"^(?:#|javascript:|mailto:|tel:|$)|\.(?:jpe?g|png|webp|gif|avif)\b", re.I)
_NOT_A_PRODUCT = re.compile(r"brand|manufacturer|vendor|seller|review", re.I)
_LONGEST_TEASER = 700
_LONGEST_NAME = 300
_MOST_HEADINGS = 200
_DEEPEST_TEASER = 10


class Line(NamedTuple):
    """One piece of text, with the element that directly holds it."""

    text: str
    element: Element
    position: int
    is_hidden: bool


class _Destination(NamedTuple):
    """The other page that a small box leads to."""

    href: str
    is_certain: bool
    """Whether the box alone shows that it is about that page."""
    shape: list[str]
    """The tags between the link and the box."""


def find_heading(body: Element, titles: Sequence[str]) -> Element | None:
    """The heading that best agrees with the titles that the page declares."""

    def score(element: Element) -> float:
        text = squish(element.text)
        if not letters(text) or len(text) > _LONGEST_NAME:
            return 0
        agreement = max((overlap(text, title) * (1 + overlap(title, text)) for title in titles), default=0)
        is_link = element.closest("a[href]") or element.select_one("a[href]")
        is_aside = element.closest(f"nav, footer, {_HIDDEN}")
        opens_title = any(letters(title).startswith(letters(text)[:10]) for title in titles)
        rank = {"h1": 1, "h2": 0.2}.get(element.tag, 0) + 0.4 * opens_title
        return agreement + rank - 0.6 * bool(is_link) - 0.5 * bool(is_aside)

    found = body.select(_HEADINGS)
    candidates = [*found[:_MOST_HEADINGS], *(one for one in found[_MOST_HEADINGS:] if one.tag == "h1")]
    best = max(candidates, key=score, default=None)
    return best if best and score(best) >= 0.5 else None


class View:
    def __init__(self, body: Element, heading: Element | None) -> None:
        self.body, self.heading = body, heading
        *_, self.root = lineage(body)
        self._spine = {body, *(lineage(heading) if heading else ())}
        self._skipped = set(body.select(_NEVER_READ)) | ({*self._others()} - self._spine)
        self._hidden = set(body.select(_HIDDEN)) - self._spine
        self._is_teaser = cache(self._looks_like_teaser)
        self._destination = cache(partial(_destination, self.name or ""))
        self._origin = 0
        self.lines = list(self._read())

    @property
    def name(self) -> str | None:
        return squish(all_text(self.heading)) if self.heading else None

    def closeness(self, line: Line) -> float:
        """1 at the heading, falling towards 0. A product's details mostly follow its name."""
        distance = line.position - self._origin
        return 30 / (30 + (distance if distance >= 0 else 5 - 2 * distance))

    def is_own(self, element: Element) -> bool:
        """Whether it is about this product, and not about the site or another product."""
        boxes = list(takewhile(lambda box: box not in self._spine, lineage(element)))
        if not self._skipped.isdisjoint(boxes):
            return False
        return not any(map(self._is_teaser, boxes[:_DEEPEST_TEASER]))

    def is_hidden(self, element: Element) -> bool:
        return not self._hidden.isdisjoint(lineage(element))

    def beside(self, line: Line, step: int) -> str:
        """The text before or after a line."""
        position = line.position + step
        return self.lines[position].text if 0 <= position < len(self.lines) else ""

    def _read(self) -> Iterator[Line]:
        position = 0
        waiting: list[tuple[Node, Element, bool]] = [(self.body, self.body, False)]
        while waiting:
            node, parent, is_hidden = waiting.pop()
            if isinstance(node, Text):
                if text := squish(node.data):
                    yield Line(text, parent, position, is_hidden)
                    position += 1
            elif isinstance(node, Element) and node not in self._skipped:
                if node == self.heading:
                    self._origin = position
                is_hidden = is_hidden or node in self._hidden
                waiting += [(child, node, is_hidden) for child in node][::-1]

    def _others(self) -> Iterator[Element]:
        """The parts of the page that are named or headed as something other than the product."""
        if self.heading:
            yield from self.body.select(_SURROUNDINGS)
        for box in self.body.iter_elements(("div", "section", "ul", "ol", "aside")):
            names = f"{box.attr('class')} {box.attr('id')}"
            if _OTHERS.search(names) and "price" not in names.lower():
                yield box
        for title in self.body.select("h2, h3, h4"):
            if title in self._spine or not OTHER_PRODUCTS.search(text := squish(title.text)[:80]):
                continue
            *_, wrapper = (box for box in lineage(title, 4) if squish(box.text)[:81] == text or box == title)
            following = (node for node in wrapper.next_siblings if isinstance(node, Element))
            yield from islice(following, 1)

    def _looks_like_teaser(self, box: Element) -> bool:
        """A teaser is a small box that leads to another page, often beside others like it."""
        if not (found := self._destination(box)):
            return False
        twins = (
            self._destination(node)
            for side in (box.next_siblings, box.previous_siblings)
            for node in islice(side, 4)
            if isinstance(node, Element) and _kind(node) == _kind(box) and node not in self._spine
        )
        return found.is_certain or any(
            twin and twin.href != found.href and twin.shape == found.shape for twin in twins
        )


def _shape(link: Element, box: Element) -> list[str]:
    return [one.tag for one in takewhile(lambda one: one != box, lineage(link))]


def _kind(element: Element) -> tuple[str, list[str]]:
    return element.tag, (element.attr("class") or "").split()[:1]


def _destination(name: str, box: Element) -> _Destination | None:
    links = [box] if box.tag == "a" else box.select("a[href]")
    links = [link for link in links[:20] if not _NOT_A_PAGE.search(link.attr("href") or "")]
    if not links or len(text := squish(all_text(box))) > _LONGEST_TEASER:
        return None
    pictured = {
        link.attr("href"): image.attr("alt") or ""
        for link in links
        if (image := link.select_one("img"))
    }
    for link in links:
        href, label = link.attr("href") or "", squish(link.text)
        is_headline = link.closest("h2, h3, h4, h5") or link.select_one("h2, h3, h4, h5")
        is_name = is_headline or (href in pictured and overlap(label, pictured[href]) > 0.5)
        # A maker's name, which the product's own name often holds, links to its range.
        if label and is_name and overlap(label, name) < 1 and not _NOT_A_PRODUCT.search(href):
            return _Destination(href, True, _shape(link, box))
    first = links[0]
    label = squish(first.text)
    if re.search(r"\d", text) and (pictured or (label and text.startswith(label[:20]))):
        return _Destination(first.attr("href") or "", False, _shape(first, box))
    return None
