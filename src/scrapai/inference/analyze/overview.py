"""A page at a glance, as plain data."""

from itertools import islice
from typing import Any

from scrapai.extraction.embedded import embedded_values
from scrapai.extraction.page import Page
from scrapai.inference.analyze.blocks import repeated_blocks
from scrapai.inference.analyze.links import link_patterns
from scrapai.inference.analyze.search import json_leaves
from scrapai.inference.analyze.selectors import LD_JSON, selectors_for
from scrapai.markup import Element
from scrapai.markup.parsing import root_of
from scrapai.markup.text import all_text, squish

MAX_LINES = 40
"""Of each section."""

_OUTLINED = "h1, h2, h3, main, article, nav, aside, form, table"
_MIN_SCRIPT_DATA = 200


def overview(page: Page) -> dict[str, Any]:
    if page.kind == "json":
        leaves = islice(json_leaves(page.json, sample=True), 5 * MAX_LINES)
        return {"url": page.url, "kind": page.kind, "paths": dict(leaves)}
    root = root_of(page.html)
    title = root.select_one("title")
    return {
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
    }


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
        is_ld = "ld+json" in (script.attr("type") or "").lower()
        is_data = is_ld or "json" in (script.attr("type") or "").lower()
        for size, data in embedded_values(script.text):
            if is_data or size >= _MIN_SCRIPT_DATA:
                css = LD_JSON if is_ld else selectors_for(script, root, 1)[0]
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
