"""Folding a field's synonyms into its own keys, and refusing keys that do not go together."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from scrapai.config.base import suggest
from scrapai.config.checks import refusal
from scrapai.config.processors import parser_step
from scrapai.config.references import unknown_references
from scrapai.markup.selectors import compile_css, compile_xpath, looks_like_xpath

if TYPE_CHECKING:
    from scrapai.config.fields import Field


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


def _only_one(given: Mapping[str, Any]) -> Any:
    """The value that synonymous keys agree on."""
    present = {key: value for key, value in given.items() if value is not None}
    first = next(iter(present), "")
    for key, value in present.items():
        if value != present[first]:
            raise refusal(f"contradicts '{first}': give only one of them", key)
    return present.get(first)


def fold_synonyms(field: Field) -> dict[str, Any]:
    """The values that take the place of the synonyms."""
    synonyms = (key for key, info in type(field).model_fields.items() if info.exclude)
    folded: dict[str, Any] = dict.fromkeys(synonyms)
    places = [key for key in ("css", "xpath", "selector") if getattr(field, key) is not None]
    _only_one({key: key for key in places})
    attribute = None
    if field.selector is not None and (field.selector or field.labels is None):
        try:
            place, attribute = read_selector(field.selector, field.selector_type)
        except ValueError as error:
            raise refusal(str(error), "selector") from None
        folded |= place
    output = _only_one(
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
    if output is None and field.selector and field.labels is None and field.json_path is None:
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
        "get_all": bool(_only_one(many)),
        "processors": steps + field.processors,
    }


def check_keys(field: Field) -> None:
    """Refuse keys that would otherwise be ignored."""
    written = {type(field).model_fields[name].alias or name for name in field.model_fields_set}

    def spelling(*keys: str) -> str:
        return next((key for key in keys if key in written), "selector")

    selector = field.compiled()
    place = spelling("css", "xpath") if selector else None
    kinds = {
        "json_path": field.json_path,
        "keys": field.labels,
        "column": field.column,
        "path": field.path,
        "from": field.sources or None,
        "page": field.page,
    }
    kind = _only_one({key: key for key, value in kinds.items() if value is not None})
    if (field.labels is None) != (field.values is None) or (field.units and not field.labels):
        raise refusal("required in a pair field", "keys" if field.labels is None else "values")
    if (field.column is None) != (field.header is None):
        raise refusal("required for a table's cell", "header" if kind == "column" else "column")
    if not place and not kind:
        raise ValueError(f"needs one of: css, xpath, selector, {', '.join(kinds)}")
    if place and kind in ("column", "path", "from", "page"):
        raise refusal(f"contradicts '{place}': give only one of them", kind)
    if field.separator != " " and kind != "from":
        raise refusal("goes with 'from'; to join a list, use the join processor", "separator")
    if field.get_all and kind in ("column", "path", "from", "page"):
        raise refusal(f"does not go with '{kind}'", spelling("get_all", "multiple", "type"))
    output = spelling("get", "extract", "output", "attribute", "to_text", "to_markdown")
    if field.get and kind != "column" and (not place or kind == "keys"):
        raise refusal(f"does not go with '{kind}'", output)
    if field.extract is not None and kind not in (None, "json_path"):
        raise refusal(f"does not go with '{kind}'", output)
    reads_element = (field.get or "").startswith(("@", "table_")) or (field.extract and not kind)
    if selector and selector.gives_text and (reads_element or kind == "keys"):
        raise refusal("must select elements here, not text or an attribute", str(place))
    if field.extract == {}:
        raise refusal("needs at least one field", output)
    for name, unknown in unknown_references(field.extract or {}):
        hint = suggest(unknown, field.extract or {})
        raise refusal(f"there is no field '{unknown}' beside it{hint}", output, name)
