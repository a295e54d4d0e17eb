"""What a selector matches, and which selectors give a text, as plain data."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, TypedDict

from scrapai.config.base import validate
from scrapai.config.fields import Field
from scrapai.errors import ConfigError, ScrapaiError
from scrapai.extraction.embedded import embedded_values
from scrapai.extraction.fields import failure
from scrapai.extraction.page import Page
from scrapai.inference.search import Holds, fold, in_attributes, in_json, in_text, own_text
from scrapai.inference.selectors import selectors_for
from scrapai.jsonpath import compile_path
from scrapai.markup import Element
from scrapai.markup.parsing import root_of
from scrapai.markup.text import all_text, outer_html
from scrapai.processors.values import as_list


class Matches(TypedDict, total=False):
    """It has either `selector` and `count`, or `text`."""

    selector: str
    count: int
    text: str
    matches: list[dict[str, Any]]


def matches(page: Page, selector: str, limit: int) -> tuple[int, list[dict[str, Any]]]:
    """How many matches there are, and the first `limit`. On JSON, `selector` is a JSON path."""
    try:
        if page.kind == "json":
            values = as_list(compile_path(selector)(page.json))
            return len(values), [{"value": value} for value in values[:limit]]
        field = validate(Field, selector)
        compiled = field.compiled()
        found = compiled.all(page.html) if compiled else []
    except ConfigError as error:
        raise ScrapaiError(error.problems[0]) from None
    except (ValueError, TypeError, TimeoutError) as error:
        raise ScrapaiError(failure(selector, error).reason) from None
    if field.get and field.get.startswith("@"):
        given = (one.attr(field.get[1:]) for one in found if isinstance(one, Element))
        found = [value for value in given if value is not None]
    return len(found), [
        {"value": one}
        if isinstance(one, str)
        else {"value": all_text(one), "html": outer_html(one)}
        for one in found[:limit]
    ]


def fields_giving(page: Page, text: str, limit: int) -> list[dict[str, Any]]:
    """The best `limit` places that hold `text`: each one's value, and fields that would read it.

    What a reader sees comes first, then attributes, then scripts; within each, the tightest fit.
    """
    wanted = fold(text)
    found = _in_page(page, lambda other: wanted in fold(other))
    return [{"value": value, "fields": fields} for value, fields in islice(found, limit)]


def _in_page(page: Page, holds: Holds) -> Iterator[tuple[Any, list[Any]]]:
    if page.kind == "json":
        yield from ((value, [{"json_path": path}]) for path, value in in_json(page.json, holds))
        return
    root = root_of(page.html)
    texts = [
        (all_text(element), element, "")
        for element, inner in in_text(root, holds)
        if holds(own_text(element) if inner else all_text(element))
    ]
    attributes = [
        (value, element, f"@{name}")
        for element, name, value in in_attributes(root, holds)
        if name not in ("class", "style")
    ]
    for found in (texts, attributes):
        for value, element, ending in sorted(found, key=lambda one: len(one[0])):
            yield value, [css + ending for css in selectors_for(element, root)]
    for script in root.select("script:not([src])"):
        leaves = (leaf for _, data in embedded_values(script.text) for leaf in in_json(data, holds))
        for path, value in islice(leaves, 1):
            yield value, [{"selector": selectors_for(script, root, 1)[0], "json_path": path}]
