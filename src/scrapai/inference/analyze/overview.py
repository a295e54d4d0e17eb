"""A page at a glance, as plain data."""

from itertools import islice
from typing import Any, NamedTuple, TypedDict

from scrapai.extraction.embedded import embedded_values
from scrapai.extraction.page import Page
from scrapai.extraction.readers.meta import JSON_LD
from scrapai.extraction.rendering import RenderedPage, is_empty_shell
from scrapai.inference.rows import repeated_rows, sample_of, text_parts
from scrapai.inference.search import json_leaves
from scrapai.inference.selectors import position_of, selectors_for
from scrapai.inference.url_patterns import link_patterns
from scrapai.markup import Element
from scrapai.markup.parsing import root_of
from scrapai.markup.selectors import compile_css
from scrapai.markup.text import all_text, squish

MAX_LINES = 40
"""Of each section."""

_OUTLINED = "h1, h2, h3, main, article, nav, aside, form, table"
_MIN_SCRIPT_DATA = 200


class Block(NamedTuple):
    selector: str
    elements: list[Element]
    fields: dict[str, str]
    """Selectors that work inside a block, each with its value in one of them."""


class Overview(TypedDict, total=False):
    """A JSON page has `paths` in place of the keys that follow it."""

    url: str | None
    kind: str
    paths: dict[str, Any]
    title: str | None
    lang: str | None
    outline: list[dict[str, Any]]
    blocks: list[dict[str, Any]]
    links: list[dict[str, Any]]
    structured_data: list[dict[str, Any]]
    empty_shell: bool
    """Whether it has next to nothing to read until its scripts have run."""
    json_requests: list[dict[str, Any]]
    """Only for a page that was rendered."""


def overview(page: Page) -> Overview:
    if page.kind == "json":
        leaves = islice(json_leaves(page.json, sample=True), 5 * MAX_LINES)
        return {"url": page.url, "kind": page.kind, "paths": dict(leaves)}
    root = root_of(page.html)
    title = root.select_one("title")
    found: Overview = {
        "url": page.url,
        "kind": page.kind,
        "title": squish(title.text) if title else None,
        "lang": page.lang,
        "outline": _outline(root),
        "blocks": [
            {"selector": block.selector, "count": len(block.elements), "fields": block.fields}
            for block in repeated_blocks(root)
        ],
        "links": [
            {"allow": found.pattern, "count": len(found.urls), "example": found.urls[0]}
            for found in link_patterns(page)[:MAX_LINES]
        ],
        "structured_data": _structured_data(root),
        "empty_shell": is_empty_shell(page),
    }
    if isinstance(page, RenderedPage):
        found["json_requests"] = page.json_requests
    return found


def repeated_blocks(root: Element) -> list[Block]:
    found = islice(repeated_rows(root), 8)
    return [Block(css, compile_css(css).elements(root), _fields(rows)) for css, rows in found]


def _fields(members: list[Element]) -> dict[str, str]:
    sample = sample_of(members, 5)
    block = sample[len(sample) // 2]
    places: list[tuple[Element, str | None]] = [
        (part, None) for part in islice(text_parts(block), 8)
    ]
    for tag, attribute in (("a", "href"), ("img", "src")):
        found = compile_css(f"{tag}[{attribute}]").elements(block)
        places += [(element, attribute) for element in found[:1]]
    fields = {}
    for element, name in places:
        for css in (*selectors_for(element, block), position_of(element, block)):
            if 2 * sum(compile_css(css).first(one) is not None for one in sample) > len(sample):
                value = element.attr(name) if name else squish(element.text)
                fields[f"{css}@{name}" if name else css] = value or ""
                break
    return fields


def _outline(root: Element) -> list[dict[str, Any]]:
    """Headings and landmarks. Of several alike, the first speaks for all."""
    seen: dict[tuple[Any, ...], dict[str, Any]] = {}
    for element in root.select(_OUTLINED):
        parent = element.parent
        around = parent.attr("class") if isinstance(parent, Element) else None
        key = (element.tag, element.attr("class"), around)
        if key in seen:
            seen[key]["alike"] += 1
        elif len(seen) < MAX_LINES:
            seen[key] = {
                "tag": element.tag,
                "selector": selectors_for(element, root, 1)[0],
                "alike": 1,
                "text": squish(all_text(element))[:200],
            }
    return list(seen.values())


def _structured_data(root: Element) -> list[dict[str, Any]]:
    """Each entry has the selector that finds it, and a sample of what is there."""
    found = []
    for script in root.select("script:not([src])")[: 5 * MAX_LINES]:
        is_ld = script.matches(JSON_LD)
        is_data = is_ld or "json" in (script.attr("type") or "").lower()
        for size, data in embedded_values(script.text):
            if is_data or size >= _MIN_SCRIPT_DATA:
                css = JSON_LD if is_ld else selectors_for(script, root, 1)[0]
                leaves = dict(islice(json_leaves(data, sample=not is_ld), MAX_LINES // 2))
                found.append(_entry("JSON-LD" if is_ld else "JSON", css, leaves))
    for kind, css, name in (
        ("microdata", "[itemprop]:not([itemscope])", "itemprop"),
        ("meta", "meta[property][content]", "property"),
        ("meta", "meta[name][content]", "name"),
    ):
        values: dict[str, Any] = {}
        for element in root.select(css)[:MAX_LINES]:
            values.setdefault(
                element.attr(name) or "", element.attr("content") or squish(element.text)
            )
        if values:
            found.append(_entry(kind, css, values))
    return found[:MAX_LINES]


def _entry(kind: str, selector: str, values: dict[str, Any]) -> dict[str, Any]:
    return {"kind": kind, "selector": selector, "values": values}
