"""The visible page around a product: its heading, and the text that is not about other products."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice, takewhile
from typing import NamedTuple

from scrapai.extraction.readers.product.words import (
    BUY,
    OTHER_PRODUCTS,
    OUT_OF_STOCK,
    WAITING_LIST,
)
from scrapai.extraction.readers.text import hidden_in, letters, outermost_wrapper, overlap
from scrapai.markup import Element, Node, Text
from scrapai.markup.display import is_hidden
from scrapai.markup.text import all_text, squish
from scrapai.markup.tree import lineage
from scrapai.processors.numbers.old_prices import striking_selectors

_HEADINGS = (
    "h1, h2, h3, [itemprop=name], [class*=product i]:is([class*=title i], [class*=name i]),"
    "[id*=product i]:is([id*=title i], [id*=name i])"
)
_NEVER_READ = "script, style, template, noscript, svg, select, textarea, iframe, nav"
_SURROUNDINGS = (
    "header:not(main *, article *), footer:has(li a):not(main *, article *), body > footer,"
    "[role=navigation], [role=banner], [role=contentinfo], #header, #footer"
)
_OTHERS = re.compile(
    r"related|recommend|similar|up-?_?sell|cross-?_?sell|recently|also-?_?(?:bought|like|view)"
    r"|mini-?_?(?:cart|basket)|breadcrumb|mega-?menu|newsletter",
    re.I,
)
# Hidden until a script opens it, by styles that are not in the page.
_CLOSED = (
    "dialog:not([open]), .modal, [role=dialog], [role=tooltip],"
    ":is(.hide, .ng-hide, [class*=-hidden], [class*=_hidden], [class*=popover])"
    ":not([class*=visual], [class*=overflow], [class*=mobile], [class*=tablet], [class*=print],"
    "[class*=xs-], [class*=sm-], [class*=small-], [class*=trigger])"
)
_BUTTONS = "button, a, [role=button]"
_INPUT_BUTTONS = "input:is([type=submit], [type=button], [type=image])"
_CART_BUTTONS = "button:is([class*=cart i][class*=add i], [id*=cart i][id*=add i], [name=add])"
_NOT_A_PAGE = re.compile(r"^(?:#|javascript:|mailto:|tel:|$)|\.(?:jpe?g|png|webp|gif|avif)\b", re.I)
_NOT_A_PRODUCT = re.compile(r"brand|manufacturer|vendor|seller|review", re.I)
_LONGEST_TEASER = 700
_LONGEST_NAME = 300
_LONGEST_CAPTION = 25
_MOST_BUTTONS = 100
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
        agreement = max(
            (overlap(text, title) * (1 + overlap(title, text)) for title in titles), default=0
        )
        is_link = element.closest("a[href]") or element.select_one("a[href]")
        is_aside = element.closest(f"{_SURROUNDINGS}, nav, [class*=logo i], {_CLOSED}") or any(
            map(is_hidden, lineage(element, 6))
        )
        opens_title = any(letters(title).startswith(letters(text)[:10]) for title in titles)
        rank = {"h1": 1, "h2": 0.2}.get(element.tag, 0) + 0.4 * opens_title
        return agreement + rank - 0.6 * bool(is_link) - bool(is_aside)

    found = body.select(_HEADINGS)
    candidates = [
        *found[:_MOST_HEADINGS],
        *(one for one in found[_MOST_HEADINGS:] if one.tag == "h1"),
    ]
    best = max(candidates, key=score, default=None)
    return best if best and score(best) >= 0.5 else _repeat_of_title(body, titles)


def _repeat_of_title(body: Element, titles: Sequence[str]) -> Element | None:
    """Where no heading is marked up, the text that the page's title opens with stands for one."""
    openings = [letters(title) for title in titles]
    for element in body.iter_elements(("div", "span", "td", "p", "b", "strong", "font", "h4")):
        text = (
            letters(element.text[:_LONGEST_NAME])
            if len(element) == 1 and isinstance(element[0], Text)
            else ""
        )
        is_opening = any(
            title.startswith(text) and 2 * len(text) > len(title) for title in openings
        )
        if is_opening and not element.closest("a, nav, [class*=breadcrumb i]"):
            return element
    return None


class View:
    def __init__(self, body: Element, heading: Element | None) -> None:
        self.body, self.heading = body, heading
        self._spine = {body, *(lineage(heading) if heading else ())}
        self._skipped = set(body.select(_NEVER_READ)) | ({*self._others()} - self._spine)
        self._hidden = {*hidden_in(body), *body.select(_CLOSED)} - self._spine
        self._is_teaser = cache(self._looks_like_teaser)
        self._destination = cache(partial(_destination, self.name or ""))
        self._origin = 0
        self._controls: dict[Element, int] = {}
        self.captions: list[Line] = []
        """The words on buttons and badges that an attribute gives."""
        self.lines = list(self._read())
        self.buy_buttons = self._find_buy_buttons()
        """The buttons that put this product in the cart, working or not, with their positions."""
        after = (
            at
            for one, at in self.buy_buttons.items()
            if at >= self._origin and not self.is_hidden(one)
        )
        self._buy_position = min(after, default=0)

    @cached_property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @cached_property
    def striking(self) -> list[str]:
        """The selectors by which the page's own styles strike text out."""
        return striking_selectors([*lineage(self.body)][-1])

    @property
    def name(self) -> str | None:
        return squish(all_text(self.heading)) if self.heading else None

    def closeness(self, line: Line) -> float:
        """1 at the heading, falling towards 0. A product's details mostly follow its name."""
        distance = line.position - self._origin
        # A long description may come between the heading and the price, but not the button.
        if distance >= 0 and line.position <= self._buy_position:
            distance = min(distance, 15 + 2 * (self._buy_position - line.position))
        return 30 / (30 + (distance if distance >= 0 else 5 - 2 * distance))

    def holds_heading(self, element: Element) -> bool:
        return element in self._spine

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
                if node.tag in ("button", "input"):
                    self._controls[node] = position
                is_hidden = is_hidden or node in self._hidden
                if node.tag in ("input", "img") and (caption := _caption(node)):
                    self.captions.append(Line(caption, node, position, is_hidden))
                waiting += [(child, node, is_hidden) for child in node][::-1]

    def _find_buy_buttons(self) -> dict[Element, int]:
        found = {
            line.element: line.position
            for line in self.lines
            if len(line.text) < 40 and BUY.search(line.text) and line.element.closest(_BUTTONS)
        }
        for control, position in self._controls.items():
            if control.matches(_INPUT_BUTTONS):
                buys = bool(BUY.search(control.attr("value") or control.attr("alt") or ""))
            else:
                refusals = (OUT_OF_STOCK, WAITING_LIST)
                buys = control.matches(_CART_BUTTONS) and not any(
                    one.search(control.text) for one in refusals
                )
            if buys:
                found[control] = position
        return {
            button: at for button, at in islice(found.items(), _MOST_BUTTONS) if self.is_own(button)
        }

    def _others(self) -> Iterator[Element]:
        """The parts of the page that are named or headed as something other than the product."""
        yield from self.body.select(_SURROUNDINGS)
        yield from filter(_opens_with_link, self.body.select("aside:not(:has(form))"))
        for box in self.body.iter_elements(("div", "section", "ul", "ol", "aside")):
            names = f"{box.attr('class')} {box.attr('id')}"
            if _OTHERS.search(names) and "price" not in names.lower():
                yield box
        for title in self.body.select("h2, h3, h4")[:_MOST_HEADINGS]:
            if title not in self._spine and OTHER_PRODUCTS.search(squish(title.text)[:80]):
                following = outermost_wrapper(title).next_siblings
                yield from islice((node for node in following if isinstance(node, Element)), 1)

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


def _caption(element: Element) -> str:
    is_button = element.tag == "input" and element.matches(_INPUT_BUTTONS)
    text = squish((is_button and element.attr("value")) or element.attr("alt") or "")
    return text if len(text) < _LONGEST_CAPTION else ""


def _opens_with_link(box: Element) -> bool:
    """A sidebar of other products names one before any amount. A box for buying does not."""
    for node in box.descendants:
        if isinstance(node, Text) and node.data.strip() and isinstance(node.parent, Element):
            link = node.parent.closest("a[href]")
            if link and not _NOT_A_PAGE.search(link.attr("href") or ""):
                return True
            if re.search(r"\d", node.data):
                return False
    return False


def _shape(link: Element, box: Element) -> list[str]:
    return [one.tag for one in takewhile(lambda one: one != box, lineage(link))]


def _kind(element: Element) -> tuple[str, list[str]]:
    return element.tag, (element.attr("class") or "").split()[:1]


def _destination(name: str, box: Element) -> _Destination | None:
    links = [box] if box.tag == "a" else box.select("a[href]")
    links = [link for link in links[:20] if not _NOT_A_PAGE.search(link.attr("href") or "")]
    if not 0 < len(links) < 20 or len(text := squish(all_text(box))) > _LONGEST_TEASER:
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
