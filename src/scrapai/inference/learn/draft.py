"""A spider as `learn` has worked it out, before it is written as a config."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scrapai.inference.learn.choice import Choice
from scrapai.inference.learn.target import Kind
from scrapai.inference.words import word_set, words_in

CALLBACK = "parse_item"

_IDS = ("id", "uuid", "guid", "sku", "upc", "isbn", "ean", "gtin", "asin", "url", "link", "href")
_THINGS = word_set("product item post page article job listing row record entry")


@dataclass
class Draft:
    kind: Kind
    callback: dict[str, Any]
    choices: dict[str, Choice]
    pages: int
    """How many pages the fields were tried on, besides the example's."""
    starts: list[Any]
    rules: list[dict[str, Any]] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    read: dict[str, list[Any]] = field(default_factory=dict)
    """What a built-in reader gave for each of its fields."""
    calls_api: bool = False
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def item_rule(allow: list[str], deny: list[str]) -> dict[str, Any]:
    return {"allow": allow, **({"deny": deny} if deny else {}), "callback": CALLBACK, "priority": 1}


def id_field(records: Sequence[Mapping[str, Any]], about: str) -> str | None:
    """Name a field that is an id by its name, and has one value for each distinct record.

    A name such as `seller_id` counts only if `about`, such as the URL, says that these are sellers.
    """
    distinct = list({str(record): record for record in records}.values())
    things = _THINGS | {word.removesuffix("s") for word in words_in(about)}
    for word in _IDS if len(distinct) > 2 else ():
        for name in distinct[0]:
            found = re.fullmatch(rf"([a-z]*?)_?{word}_?\d*", name.lower())
            values = [record[name] for record in distinct]
            is_own = None not in values and len(set(map(str, values))) == len(values)
            if found and is_own and (not found[1] or found[1] in things):
                return name
    return None
