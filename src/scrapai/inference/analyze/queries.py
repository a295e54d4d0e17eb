"""What a selector matches, and which selectors give a text, as plain data."""

from itertools import islice
from typing import Any

from scrapai.config.base import validate
from scrapai.config.fields import Field
from scrapai.errors import ConfigError, ScrapaiError
from scrapai.extraction.embedded import embedded_values
from scrapai.extraction.fields import as_list, failure
from scrapai.extraction.page import Page
from scrapai.inference.analyze.search import Place, find_in_json, find_text
from scrapai.inference.analyze.selectors import selectors_for
from scrapai.jsonpath import compile_path
from scrapai.markup import Element
from scrapai.markup.parsing import root_of
from scrapai.markup.text import all_text, outer_html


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
    """The best `limit` places that hold `text`: each one's value, and fields that would read it."""
    if page.kind == "json":
        leaves = islice(find_in_json(page.json, text), limit)
        return [{"value": value, "fields": [{"json_path": path}]} for path, value in leaves]
    root = root_of(page.html)
    return [_described(place, root, text) for place in find_text(root, text)[:limit]]


def _described(place: Place, root: Element, text: str) -> dict[str, Any]:
    element, attribute, value = place.element, place.attribute, place.value
    selectors = selectors_for(element, root)
    if attribute:
        return {"value": value, "fields": [f"{css}@{attribute}" for css in selectors]}
    if element.tag == "script":
        for _, data in embedded_values(element.text):
            for path, leaf in find_in_json(data, text):
                return {"value": leaf, "fields": [{"selector": selectors[0], "json_path": path}]}
    return {"value": value, "fields": selectors}
