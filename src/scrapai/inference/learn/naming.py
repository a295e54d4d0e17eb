"""Names the fields that `learn` finds by itself, from what the page calls them."""

import re
from collections.abc import Sequence
from typing import Any

from scrapai.inference.conversions import CURRENCY
from scrapai.inference.examples import ISO_DATE
from scrapai.inference.labels import header_row
from scrapai.inference.old_prices import is_former
from scrapai.inference.selectors import meaningful_classes
from scrapai.inference.words import label_of, word_set, words_on
from scrapai.markup import Element
from scrapai.markup.parsing import is_xml
from scrapai.markup.tables import cells_of
from scrapai.markup.tree import lineage

_GENERIC = word_set("product item card entry post result listing row wp block field js link links")
_WRAPPERS = re.compile(r"^(?:node|attributes|fields|_source)\.|\.rendered$")
_USUAL_NAMES = {
    **dict.fromkeys(("availability", "stock", "instock", "outofstock"), "availability"),
    **dict.fromkeys(("author", "byline"), "author"),
    **dict.fromkeys(("category", "cat"), "category"),
    **dict.fromkeys(("tags", "tag"), "tags"),
    **dict.fromkeys(("summary", "excerpt"), "summary"),
    **dict.fromkeys(("description", "desc"), "description"),
}


def field_name(label: str) -> str:
    """Turn `Price (incl. tax):` into `price_incl_tax`, and `firstName` into `first_name`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label))
    return "_".join(words).lower() if len(words) <= 6 else ""


def key_name(path: str) -> str:
    """Name a value in JSON by its path, without the wrappers of GraphQL, JSON:API and others."""
    return field_name(_WRAPPERS.sub("", path))


def name_of(
    part: Element, row: Element, texts: Sequence[str], earlier: Sequence[tuple[str, Any]]
) -> str:
    """`texts` are the part's in several rows, and `earlier` the names given so far."""
    if row.tag == "tr" and (head := header_row(row)):
        names = dict(zip(cells_of(row), cells_of(head), strict=False))
        if part in names and (name := field_name(names[part].text)):
            return name
    if is_xml(part):
        return field_name(part.tag.rpartition(":")[2])
    around = [one for one in lineage(part, 3) if row in lineage(one) and one != row]
    label = label_of(part) if label_of(part).endswith(":") else ""
    if name := field_name(part.attr("itemprop") or part.attr("data-label") or label):
        return name
    if all(CURRENCY.search(text) and len(text) < 30 for text in texts):
        return "regular_price" if is_former(part) else "price"
    if part.tag == "time" or all(map(ISO_DATE.fullmatch, texts)):
        return "date"
    is_first = not any(name in ("name", "title") for name, _ in earlier)
    if is_first and any(re.fullmatch("h[1-6]", one.tag) for one in around):
        return "name" if CURRENCY.search(row.text) else "title"
    for one in around:
        if usual := sorted(words_on(one) & _USUAL_NAMES.keys()):
            return _USUAL_NAMES[usual[0]]
        for name in meaningful_classes(one):
            if words := [word for word in field_name(name).split("_") if word not in _GENERIC]:
                return "_".join(words[-2:]) or "text"
    is_name = is_first and not row.select_one("h1, h2, h3, h4") and len(set(texts)) > len(texts) / 2
    return "name" if is_name else "text"
