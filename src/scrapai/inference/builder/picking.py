"""From an element that a user points at, to the field that reads it best on like pages."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Literal

from scrapai.errors import UsageError
from scrapai.extraction.scope import Scope
from scrapai.inference.builder.snapshot import image_source
from scrapai.inference.candidates import Candidate, find_candidates, selectors
from scrapai.inference.examples import Example
from scrapai.inference.learn.choice import Choice
from scrapai.inference.learn.discovery import full_text, typed_column
from scrapai.inference.learn.naming import field_name, name_of
from scrapai.inference.learn.target import Wanted
from scrapai.inference.places import Spec
from scrapai.inference.search import own_text
from scrapai.inference.words import label_of
from scrapai.markup import Element
from scrapai.markup.selectors import compile_css
from scrapai.markup.text import all_text, squish
from scrapai.markup.tree import lineage
from scrapai.urls import resolve

Take = Literal["value", "link", "list"]
"""An element's text or image, the URL that it leads to, or the values of it and all its like."""

_LABELLED = re.compile(r"([^\W\d][^\d:\n]{1,24}):\s+(.{1,60})")
_SHORT = 100


def target_of(element: Element, take: Take) -> Element:
    if take != "link":
        return element
    if link := element.closest("a[href]") or element.select_one("a[href]"):
        return link
    raise UsageError("That is not a link.")


def values_of(element: Element, take: Take, scope: Scope) -> list[str]:
    def value(one: Element) -> str | None:
        if take == "link" or one.tag == "img":
            written = one.attr("href") if take == "link" else image_source(one)
            return resolve(written, scope.context.url) if written else None
        return _label_and_text(one)[1]

    if not value(element):
        raise UsageError("That element has no text, image or link to read.")
    alike = _alike(element, scope.node()) if take == "list" else [element]
    return list(islice(filter(None, map(value, alike)), 50))


def suggest_name(element: Element, take: Take, scope: Scope, taken: Sequence[str]) -> str:
    if take == "link" or element.tag == "img":
        return "url" if take == "link" else "images" if take == "list" else "image"
    label, text = _label_and_text(element)
    if name := field_name(label):
        return name
    is_cell = element.tag in ("td", "dd") and scope.node().tag != "tr"
    if is_cell and (name := field_name(label_of(element))):
        return name
    return name_of(element, scope.node(), [text], [(one, None) for one in taken])


def choose_field(
    name: str, element: Element, take: Take, home: Scope, others: Sequence[Scope]
) -> Choice:
    """`home` is the page or row that holds the element, and `others` are its like."""
    texts = values_of(element, take, home)
    typed = [example.value for _, example in typed_column(name, [(home, text) for text in texts])]
    readings = [typed, texts] if take == "list" else [typed[0], texts[0]]
    for value in readings:
        found = find_candidates(home, Example(name, value))
        # Another place may say the same by chance, as two prices do until one of them changes.
        own = [one for one in found if _reads(one, element, home)]
        if own := [one for one in own if one.field.get_all or take != "list"]:
            return Wanted(home, own).choose(name, others)
    attribute = "href" if take == "link" else "src" if element.tag == "img" else ""
    rest: Spec = {"get": "all_text", **({"get_all": True} if take == "list" else {})}
    if attribute:
        rest |= {"get": f"@{attribute}", "processors": [{"type": "absolute_url"}]}
    ways = selectors(element, home.node(), take == "list")
    plain = [Candidate({"css": css, **rest}, cost, element) for css, cost in ways]
    if not plain:
        raise UsageError("No selector finds that element. Try the one around it.")
    return Wanted(home, plain).choose(name, others)


def _label_and_text(element: Element) -> tuple[str, str]:
    """A click on a card's loose text means that text, and one on `Size: XL` means the size."""
    own = squish(own_text(element))
    if 0 < len(own) <= _SHORT and "\n" in all_text(element):
        blocks = element.select("p, div, ul, table, h1, h2, h3, h4, h5, h6")
        text = own if any(one.text.strip() for one in blocks) else full_text(element)
    else:
        text = full_text(element)
    # A title may have a colon too.
    found = None if element.closest("a, h1, h2, h3, h4") else _LABELLED.fullmatch(text)
    return (found[1], found[2]) if found else ("", text)


def _reads(candidate: Candidate, element: Element, home: Scope) -> bool:
    read = candidate.elements(home)
    read = read if candidate.field.get_all else read[:1]
    if isinstance(candidate.origin, Element):
        read = [*read, candidate.origin]
    return any(one in lineage(element) or element in lineage(one) for one in read)


def _alike(element: Element, root: Element) -> list[Element]:
    """The element and its peers: those at the same path in the nearest list around it."""
    path: list[str] = []
    for one in lineage(element, 5):
        if one == root or not isinstance(one.parent, Element) or not one.tag.isalnum():
            break
        path.insert(0, one.tag)
        found = compile_css(" > ".join([":scope", *path])).elements(one.parent)
        if len(found) > 1:
            return found
    return [element]
