"""Compiled CSS and XPath selectors, which match what parsel's match."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from cssselect import SelectorError
from turbohtml import Document, Element, Node, Text, XPath, XPathString

from scrapai.markup import css, xpath
from scrapai.markup.parsing import is_xml, root_of
from scrapai.terminal import shorten

Match = Node | str
"""An element (rarely a comment), or the value of a text node, an attribute or a function."""

MAX_LENGTH = 10_000

_XPATH_START = re.compile(r"\s*(?:\(|\.{0,2}/|\.\.?\s*$|[a-z-]+\()")
_ENDS_IN_TEXT = re.compile(r"(?:text\(\)|@[\w*-]+)\s*$")
_NAME = r"-?[A-Za-z_][\w-]*"
_SIMPLE = re.compile(
    rf"""(?=[^:])(?P<css> (?:[a-z][a-z0-9-]*)? (?:\#(?P<id>{_NAME}))? (?P<classes>(?:\.{_NAME})*) )
         (?: (?P<text>::text) | ::attr\((?P<attribute>[a-z][a-z0-9-]*)\) )?""",
    re.VERBOSE | re.ASCII,
)


class _Shortcut:
    """Finds `tag.class#id` with turbohtml's CSS engine, which has an index and can stop early.

    That engine ignores case where parsel does not, so each hit is checked. Doubts go to XPath.
    """

    def __init__(self, parts: re.Match[str]) -> None:
        self._css, self._id = parts["css"], parts["id"]
        self._classes = parts["classes"].split(".")[1:]
        self._text, self._attribute = parts["text"], parts["attribute"]

    def first(self, scope: Element) -> Node | str | None:
        """The first match, if it is certain; else None."""
        css = self._css
        hit = scope if scope.matches(css) else scope.select_one(css)
        if hit is None or not self._fits(hit):
            return None
        if self._attribute:
            return hit.attr(self._attribute)
        if not self._text:
            return hit
        # After a child element, the text of a nested match could come first.
        for child in hit:
            return child.data if type(child) is Text else None
        return None

    def all(self, scope: Element) -> list[Node | str] | None:
        """The matches, if they are certain; else None."""
        hits = scope.select(self._css)
        if scope.matches(self._css):
            hits.insert(0, scope)
        if not all(map(self._fits, hits)):
            return None
        if name := self._attribute:
            return [value for hit in hits if (value := hit.attr(name)) is not None]
        if not self._text:
            return [*hits]
        texts: list[Node | str] = []
        for hit in hits:
            for child in hit:
                if type(child) is not Text:
                    return None
                texts.append(child.data)
        return texts

    def _fits(self, hit: Element) -> bool:
        for name in self._classes:
            if not hit.has_class(name):
                return False
        return not self._id or hit.attr("id") == self._id


class Selector:
    """Running one raises TimeoutError where a regex in it is too slow."""

    def __init__(self, text: str, *, is_css: bool) -> None:
        self.text = text
        self._shortcut = _Shortcut(parts) if is_css and (parts := _SIMPLE.fullmatch(text)) else None
        self._html, self._xml = (
            (css.to_xpath(text), css.to_xpath(text, xml=True)) if is_css else (text, text)
        )
        self._in_html = xpath.build(self._html)
        self._in_xml = xpath.build(self._xml, xml=True)
        self._differs = self._in_html.path != self._in_xml.path
        self.gives_text = bool(_ENDS_IN_TEXT.search(self._html))
        """Whether it ends in text or an attribute, and so cannot give elements."""

    def all(self, node: Node) -> list[Match]:
        """The matches in page order. Relative paths start at `node`, or at a document's root."""
        if type(node) is Document:
            node = root_of(node)
        if self._shortcut and type(node) is Element:
            certain = self._shortcut.all(node)
            if certain is not None:
                return certain
        found = (self._in_xml if self._differs and is_xml(node) else self._in_html)(node)
        if isinstance(found, list):
            return found
        return [str(int(found) if isinstance(found, bool) else found)]

    def first(self, node: Node) -> Match | None:
        if self._shortcut and type(node) is Element:
            certain = self._shortcut.first(node)
            if certain is not None:
                return certain
        found = self.all(node)
        return found[0] if found else None

    def elements(self, node: Node) -> list[Element]:
        return [match for match in self.all(node) if isinstance(match, Element)]

    def located(self, scope: Element) -> Iterator[tuple[Node, Match]]:
        """Each match, after its node; for an attribute, after its element."""
        found = self._locating[is_xml(scope)](scope)
        unread: dict[Element, Iterator[Node]] = {}
        for match in found if isinstance(found, list) else []:
            if isinstance(match, XPathString):
                parent = match.getparent()
                children = unread.setdefault(parent, iter(parent)) if match.is_text else ()
                texts = (one for one in children if isinstance(one, Text) and one.data == match)
                yield next(texts, parent), str(match)
            elif isinstance(match, Element):
                yield match, match

    @cached_property
    def _locating(self) -> list[XPath]:
        return [
            xpath.build(self._html, smart_strings=True),
            xpath.build(self._xml, xml=True, smart_strings=True),
        ]


def _compile(text: str, *, is_css: bool) -> Selector:
    try:
        if not text.strip():
            raise ValueError("it is empty")
        if len(text) > MAX_LENGTH:
            raise ValueError(f"it is over {MAX_LENGTH:,} characters long")
        return Selector(text, is_css=is_css)
    except RecursionError:
        reason = "it has too many parts"
    except (SelectorError, ValueError) as error:
        reason = str(error).removeprefix("xpath: ")
    if is_css and looks_like_xpath(text):
        reason = "it is XPath, which goes under the key 'xpath'"
    language = "CSS selector" if is_css else "XPath"
    raise ValueError(f"invalid {language} '{shorten(text, 120)}': {reason}")


@lru_cache(maxsize=4096)
def compile_css(text: str) -> Selector:
    return _compile(text, is_css=True)


@lru_cache(maxsize=4096)
def compile_xpath(text: str) -> Selector:
    return _compile(text, is_css=False)


def looks_like_xpath(text: str) -> bool:
    """No CSS selector starts with `/`, `./`, `../`, `(` or a function."""
    return bool(_XPATH_START.match(text))


def compile_selector(text: str) -> Selector:
    """CSS or XPath, whichever `text` is."""
    return compile_xpath(text) if looks_like_xpath(text) else compile_css(text)
