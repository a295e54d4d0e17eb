"""The columns that a selector gives, as fields."""

import re

from scrapai.config.dialects.translation import Data, Translation
from scrapai.config.dialects.webscraper.model import NOTHING, Selector
from scrapai.config.dialects.webscraper.outline import Node

_QUOTED_URL = (
    r"""(?:location(?:\.href)?\s*=|\b(?:open|assign|replace)\s*\()\s*(["'`])(?P<url>.*?)\1"""
)
_URL_LIKE = " or ".join(f"starts-with(., '{start}')" for start in ("http://", "https://", "/"))
# Where each type of link has its URL, seen from the link's element.
_LINKS: dict[str, Data] = {
    "linkFromHref": {"css": ":scope", "get": "@href"},
    "linkFromInnerText": {"css": ":scope", "get": "text"},
    "linkFromAttributes": {"xpath": f"@*[{_URL_LIKE}]"},
    "linkFromInlineScript": {
        "xpath": "@onclick | @href[starts-with(., 'javascript:')]",
        "processors": [
            {"type": "regex", "pattern": _QUOTED_URL, "group": "url", "no_match": "null"}
        ],
    },
    # A click on the element would reach a link around it, or inside it.
    "auto": {"xpath": "@href | ancestor::a/@href | descendant::a/@href"},
}


def link_url(node: Node, result: Translation) -> Data:
    given = node.given
    key, kind = "linkType", str(given.link_type)
    if given.kind == "Pagination":
        key, kind = "paginationType", given.pagination_type
    elif given.kind == "PopupLink":
        key, kind = "type", given.type
    if kind not in _LINKS:
        result.refuse(
            f"{node.path} -> {key}",
            "a URL that only a click reveals cannot be read; if it stands in the page, use a "
            "SelectorLink with linkFromHref, linkFromAttributes or linkFromInlineScript",
        )
    return _LINKS.get(kind, _LINKS["linkFromHref"])


def own_columns(node: Node, result: Translation) -> Data:
    """Read from the element that the selector has matched."""
    given = node.given
    if given.is_link:
        return {
            given.id: _read(given, ":scope"),
            f"{given.id}-href": _absolute(link_url(node, result)),
        }
    return {_name(given): _read(given, ":scope")}


def shared_columns(node: Node, css: str, result: Translation) -> Data:
    """Read from the scope that the selector searches, to give one value each."""
    given, name = node.given, _name(node.given)
    if given.kind == "Group":
        parts = {given.id: {"css": ":scope", "get": "text"}}
        if attribute := given.extract_attribute:
            parts[f"{given.id}-{attribute}"] = {"css": ":scope", "get": f"@{attribute}"}
        return {name: {"css": css, "get_all": True, "extract": parts}}
    if given.is_link and given.link_type == "linkFromHref":
        return {key: {**one, "css": css} for key, one in own_columns(node, result).items()}
    if given.is_link:
        return first_of(node, css, own_columns(node, result))
    field = _read(given, css)
    if given.multiple_type == "singleColumn":
        return {name: field}
    if given.multiple_type == "singleColumnWithSeparator":
        joined = [{"type": "join", "separator": "\n"}, {"type": "default", "default": None}]
        return {name: {**field, "get_all": True, "processors": [*field["processors"], *joined]}}
    holder = node.holder
    numbered = {f"{name}_{n + 1}": {"path": f"{holder}.{n}"} for n in range(given.column_count)}
    return {**numbered, holder: {**field, "get_all": True, "hidden": True}}


def first_of(node: Node, css: str, fields: Data) -> Data:
    """The columns of `fields`, read in the first match of `css`, and null without one."""
    if not fields:
        return {}
    holder = node.holder
    columns = {
        name: {"path": f"{holder}." + re.sub(r"[.\[\\*]", r"\\\g<0>", name)}
        for name, field in fields.items()
        if not field.get("hidden")
    }
    return {**columns, holder: {"css": css, "extract": fields, "hidden": True}}


def table_columns(given: Selector, header: str) -> Data:
    return {
        column.name or column.header: {"column": column.header, "header": header}
        for column in given.columns
        if column.extract
    }


def _name(given: Selector) -> str:
    return f"{given.id}-src" if given.kind == "Image" else given.id


def _read(given: Selector, css: str) -> Data:
    outputs = {"HTML": "html", "Image": "@src"}
    field: Data = {"css": css, "get": outputs.get(given.kind, "text"), "processors": []}
    if given.kind == "ElementAttribute":
        attribute = (given.extract_attribute or "").strip()
        field |= {"get": f"@{attribute}"} if attribute else {"css": NOTHING}
    if given.regex and given.kind in ("Text", "HTML", "ElementAttribute"):
        whole_match = {"type": "regex", "pattern": given.regex, "group": 0, "no_match": "null"}
        field["processors"] = [whole_match]
    return _absolute(field) if given.kind == "Image" else field


def _absolute(field: Data) -> Data:
    return {**field, "processors": [*field.get("processors", []), "absolute_url"]}
