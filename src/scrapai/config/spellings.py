"""Folds other tools' spellings of a field into its own keys."""

import re
from collections.abc import Mapping
from typing import Any

from scrapai.config.checks import refusal
from scrapai.config.processors import parser_step
from scrapai.markup.selectors import compile_css, compile_xpath, looks_like_xpath

ATTRIBUTE = r"[^\s@\"'<>/=\[\]()]+"
# An `@` that XPath or a CSS escape accounts for is not the shorthand.
_TRAILING_ATTRIBUTE = re.compile(rf"(?:(.*[^/\\|\s])\s*|\s*)@({ATTRIBUTE})\s*", re.DOTALL)


def read_selector(text: str, language: str | None) -> tuple[dict[str, Any], str | None]:
    """The `css` or `xpath` that a `selector` stands for, and the attribute after it."""
    attribute = None
    if shorthand := _TRAILING_ATTRIBUTE.fullmatch(text):
        text, attribute = shorthand[1] or ("." if language == "xpath" else ":scope"), shorthand[2]
    is_xpath = language == "xpath" or (language != "css" and looks_like_xpath(text))
    (compile_xpath if is_xpath else compile_css)(text)
    return {"xpath" if is_xpath else "css": text}, attribute


def only_one(given: Mapping[str, Any]) -> Any:
    """The value that synonymous keys agree on."""
    present = {key: value for key, value in given.items() if value is not None}
    first = next(iter(present), "")
    for key, value in present.items():
        if value != present[first]:
            raise refusal(f"contradicts '{first}': give only one of them", key)
    return present.get(first)


def fold_synonyms(field: Any) -> dict[str, Any]:
    """Give the values that take the place of a validated field's synonyms."""
    synonyms = (key for key, info in type(field).model_fields.items() if info.exclude)
    folded: dict[str, Any] = dict.fromkeys(synonyms)
    places = [key for key in ("css", "xpath", "selector") if getattr(field, key) is not None]
    only_one({key: key for key in places})
    attribute = None
    if field.selector is not None and (field.selector or field.labels is None):
        try:
            place, attribute = read_selector(field.selector, field.selector_type)
        except ValueError as error:
            raise refusal(str(error), "selector") from None
        folded |= place
    output = only_one(
        {
            "selector": attribute and f"@{attribute}",
            "get": field.get,
            "extract": field.extract,
            "output": field.output,
            "attribute": field.attribute and f"@{field.attribute}",
            "to_text": "all_text" if field.to_text else None,
            "to_markdown": "markdown" if field.to_markdown else None,
        }
    )
    is_plain = field.labels is None and field.json_path is None and not field.download
    if output is None and field.selector and is_plain:
        output = "text"
    if field.type == "nested_list" and not isinstance(output, dict):
        raise refusal("required in a nested_list", "extract")
    many = {
        "get_all": field.get_all if "get_all" in field.model_fields_set else None,
        "multiple": field.multiple,
        "type": field.type and field.type not in ("first", "item"),
    }
    steps = [{"type": "squish"}] if field.clean and output in ("text", "all_text") else []
    steps += [parser_step(field.parser)] if field.parser else []
    return folded | {
        "extract" if isinstance(output, dict) else "get": output,
        "get_all": bool(only_one(many)),
        "processors": steps + field.processors,
    }
