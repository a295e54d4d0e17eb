"""The places in a page that may hold an example's value."""

import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from itertools import islice, takewhile
from typing import Any, NamedTuple

from scrapai.extraction.amounts import amount_text
from scrapai.extraction.embedded import embedded_values, page_values
from scrapai.extraction.page import Page
from scrapai.extraction.readers.meta import JSON_LD
from scrapai.extraction.scope import Scope
from scrapai.inference.conversions import MAX_SURROUNDING, Steps, shape_of, step
from scrapai.inference.examples import Example
from scrapai.inference.memo import remembered
from scrapai.inference.old_prices import is_former
from scrapai.inference.search import fold, in_attributes, in_json, in_text, own_text
from scrapai.inference.selectors import selectors_for, steps_for
from scrapai.inference.words import (
    is_aside,
    is_elsewhere,
    is_named,
    words_around,
    words_in,
    words_on,
)
from scrapai.jsonpath import parse_path
from scrapai.markup import Element, Text
from scrapai.markup.text import all_text, squish
from scrapai.markup.tree import lineage
from scrapai.processors import Context
from scrapai.processors.ldjson import Graph, types_of
from scrapai.processors.numbers.old_prices import says_former
from scrapai.processors.values import is_number

Spec = dict[str, Any]
"""A field as a config writes it."""

NAMED = -2.0
"""The cost of a place that the page calls what the user calls the field."""

_DATA_ATTRIBUTES = ("content", "datetime", "href", "src", "value")
# These are written for search engines. A value in them often only coincides with the field's.
_ABOUT_PAGE = {"keywords": 6, "description": 2.5, "title": 2, "site": 2}
_ABOUT_SITE = {"Article": 0.5, "BlogPosting": 0.5, "WebPage": 2.2, "ItemPage": 2.2, "Person": 1}
_ABOUT_SITE |= dict.fromkeys(("Organization", "WebSite", "ImageObject", "VideoObject"), 2.5)
"""The costs of JSON-LD types that seldom are what a page is about, where it has a choice."""
_OF_ANY_THING = ("name", "url", "description", "image", "sameAs", "@id", "@type")
_LONGEST_CARD = 400
_PATH = "//[^/]+(/.*)"
_TAG = re.compile(r"<[^<>]*>")
INDEX = re.compile(r"(?<![^.])\d+(?![^.])")
"""A position in a JSON path."""


class Place(NamedTuple):
    raw: Any
    element: Element | None
    """What a selector must find; None where `spec` is complete."""
    spec: Spec
    steps: Steps
    """Those that come before any others, and give `raw`."""
    cost: float
    """How unlikely it is to be where the field belongs, before its `element_cost`."""
    text: Text | None = None
    """The one text node of `element` that holds the value, where it has several."""


def scope_of(page: Page, locale: str | None = None) -> Scope:
    context = Context(page.base_url, locale or page.lang, page.fetched_at, page.query_encoding)
    scope = Scope(page, context, [], None)
    scope.data = page.json if page.kind == "json" else None
    return scope


def places(scope: Scope, example: Example) -> Iterator[Place]:
    if scope.data is not None:
        yield from _in_json(scope.data, example, 0)
    if scope.page.kind == "json":
        return
    root = scope.node()
    yield from _in_text(root, example)
    yield from _in_attributes(root, example)
    yield from _in_scripts(scope, example)
    if scope.element is None and example.may_be_in(url := scope.page.url or ""):
        if example.is_url:
            yield Place(url, None, {"page": "url"}, [], 0)
        elif path := re.search(_PATH, url):
            yield Place(path[1], None, {"page": "url"}, [step("regex", pattern=_PATH)], 4)


def element_cost(element: Element, name: str, root: Element, attribute: str = "") -> float:
    cost = NAMED * is_named(name, words_around(element) | words_in(attribute))
    if element.tag == "meta" and (about := words_on(element) & _ABOUT_PAGE.keys()):
        is_asked_for = about & words_in(name) - {"title"} or ("keywords" in about and "tag" in name)
        cost += 0 if is_asked_for else max(_ABOUT_PAGE[word] for word in about)
    cost += 3 * (element.tag == "title") + 4 * is_aside(element, name, root)
    cost += 2.5 * _is_in_card(element, root)
    return cost + 5 * (not says_former(name) and (is_former(element) or says_former(attribute)))


def _is_in_card(element: Element, root: Element) -> bool:
    """Whether it is in one of several blocks that each picture something and link to it."""

    def is_card(one: Any, like: Element) -> bool:
        is_like = isinstance(one, Element) and steps_for(one)[-2:] == steps_for(like)[-2:]
        return is_like and one.select_one("a[href] img") is not None

    for one in islice(lineage(element), 1, 7):
        if one == root or len(squish(one.text)) > _LONGEST_CARD or one.select_one("h1") is not None:
            break
        if is_card(one, one) and sum(is_card(e, one) for e in islice(one.parent or (), 20)) >= 3:
            return True
    return False


def _in_text(root: Element, example: Example) -> Iterator[Place]:
    size = len(str(example.value))
    has_shape = isinstance(example.value, str) and shape_of(example.value) is not None
    for element, inner in in_text(root, example.may_be_in):
        if element.tag in ("html", "head", "body") or _is_far_wrapper(element):
            continue
        is_own = example.may_be_in(own := own_text(element))
        spare = MAX_SURROUNDING if is_own or not inner else 80 if has_shape else 12
        if is_number(example.value) and inner and len(squish(element.text)) <= 80:
            yield from _in_price_box(element)
        fits = example.is_start or len(squish(element.text)) <= size + spare
        if not (fits or is_own):
            continue
        text = all_text(element)
        if fits or ("\n" in text and len(text) <= size + 10 * MAX_SURROUNDING):
            # Words of another element's own may one day hold a number too.
            added = words_in(text) - words_in(inner[0].text) if inner and not is_own else set()
            wrapping = 3.5 if added or (len(inner) > 1 and not is_own) else 0.2 * bool(inner)
            # A value with a shape of its own can be picked out of the box that holds it.
            wrapping = min(wrapping, 0.8) if has_shape else wrapping
            yield Place(text, element, {"get": "all_text"}, [], wrapping)
        if is_own and squish(own) != squish(text):
            spec = {"css": "::text", "get_all": True}
            yield Place(squish(own), element, spec, [step("join"), step("squish")], 2)
            nodes = (one for one in element if isinstance(one, Text))
            for node in islice((one for one in nodes if example.may_be_in(one.data)), 2):
                yield Place(squish(node.data), element, {}, [step("squish")], 0.3, node)


def _in_price_box(element: Element) -> Iterator[Place]:
    """A box with a former and a present price reads right on pages that have only one, too."""
    with suppress(ValueError):
        if fold(amount := amount_text(element)) != fold(element.text):
            yield Place(squish(amount), element, {"get": "all_text"}, [], 0.2)


def _is_far_wrapper(element: Element) -> bool:
    """Whether it only wraps wrappers, which hold the same text."""
    below = list(islice(element.iter_elements(include_self=True), 4))
    return len(below) == 4 and all(len(one) == 1 for one in below)


def _in_attributes(root: Element, example: Example) -> Iterator[Place]:
    for element, name, value in in_attributes(root, example.may_be_in):
        if re.fullmatch(r"[\w:-]+", name):
            cost = 0 if name in _DATA_ATTRIBUTES else 0.5 if name.startswith("data-") else 2.5
            yield Place(value, element, {"get": f"@{name}"}, [], cost)


def _in_scripts(scope: Scope, example: Example) -> Iterator[Place]:
    root, graph = scope.node(), graph_of(scope)
    for node in graph.nodes:
        kinds = [one for one in types_of(node) if re.fullmatch(r"[A-Z]\w*", one)]
        prefix, cost = (f"{kinds[0]}.", _ABOUT_SITE.get(kinds[0], 0)) if kinds else ("", 0.3)
        whole = {key: _resolved(value, graph) for key, value in node.items()}
        for place in _in_json(whole, example, cost, prefix):
            # One thing and a list of things are read alike.
            path = re.sub(r"\.0(?=\.)", "", place.spec["json_path"])
            place = place._replace(spec={"css": JSON_LD})
            yield place._replace(steps=[step("parse_ldjson", path=path)])
            # An Article on one page is a NewsArticle or a BlogPosting on the next.
            if kinds and (untyped := path.removeprefix(prefix)).split(".")[0] not in _OF_ANY_THING:
                steps = [step("parse_ldjson", path=untyped)]
                yield place._replace(steps=steps, cost=place.cost + 0.3)
    # A framework's data lies at positions that differ from page to page, but its keys stay.
    for data in page_values(scope.page) if scope.element is None else ():
        for place in _in_json(data, example, 2.5):
            keys = parse_path(place.spec["json_path"])
            named = list(
                takewhile(lambda key: re.fullmatch(r"[A-Za-z_]\w*", key or ""), keys[::-1])
            )
            if 1 < len(named) < len(keys):
                path = "$.." + ".".join(map(str, named[:3][::-1]))
                cost = 3 + NAMED * is_named(example.name, words_in(path))
                cost += 4 * is_elsewhere(example.name, words_in(path))
                yield place._replace(spec={"selector": "script", "json_path": path}, cost=cost)
    for script, data in remembered(scope, "scripts", lambda: [*_script_values(root)]):
        for place in _in_json(data, example, 2.5):
            css = selectors_for(script, root, 1)[0]
            by_name = "script" if ":" in css else css
            yield place._replace(spec={"selector": by_name, **place.spec})


def graph_of(scope: Scope) -> Graph:
    """What the JSON-LD in a page or a row describes."""
    return remembered(
        scope, "graph", lambda: Graph([one.text for one in scope.node().select(JSON_LD)])
    )


def _script_values(root: Element) -> Iterator[tuple[Element, Any]]:
    for script in root.select(f"script:not([src], {JSON_LD})"):
        yield from ((script, data) for _, data in embedded_values(script.text))


def _resolved(value: Any, graph: Graph) -> Any:
    return [*map(graph.resolved, value)] if isinstance(value, list) else graph.resolved(value)


def _in_json(data: Any, example: Example, cost: float, prefix: str = "") -> Iterator[Place]:
    def holds(text: str) -> bool:
        plain = unescape(_TAG.sub("", text)) if "<" in text or "&" in text else ""
        return isinstance(example.value, bool) or any(map(example.may_be_in, {text, plain or text}))

    for inner, value in in_json(data, holds):
        if inner:
            path = prefix + inner
            words = words_in(" ".join(key or "" for key in parse_path(path)[-2:]))
            extra = NAMED * is_named(example.name, words) + path.count(".") / 10
            extra += 4 * is_elsewhere(example.name, words_in(path))
            extra += 4 * ("keywords" in words and not words_in(example.name) & {"keywords", "tags"})
            extra += sum(1 if index == "0" else 3 for index in INDEX.findall(path))
            extra += 5 * (says_former(path) and not says_former(example.name))
            yield Place(value, None, {"json_path": path}, [], cost + extra)


def spread(place: Place) -> Place | None:
    """The list in JSON that a place is one item of."""

    def starred(path: str) -> str:
        *_, last = [None, *INDEX.finditer(path)]
        if last:
            return f"{path[: last.start()]}*{path[last.end() :]}"
        # JSON-LD paths have lost their `0`.
        return ".*.".join(path.rsplit(".", 1))

    if "json_path" in place.spec:
        return place._replace(spec={**place.spec, "json_path": starred(place.spec["json_path"])})
    if place.spec.get("css") == JSON_LD:
        return place._replace(steps=[step("parse_ldjson", path=starred(place.steps[0]["path"]))])
    return None
