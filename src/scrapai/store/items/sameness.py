"""When two items with different keys are one thing, and two with one key are not."""

import re
from datetime import datetime
from typing import Any

from scrapai.records import Item
from scrapai.urls import PAGE_LABELS, canonical

Values = dict[str, Any]
_PAGE_NUMBER = re.compile(rf"(?:[/_-](?:{PAGE_LABELS})?[/_-]?\d+)?(?:\.\w+)?/?$")


def path_of(url: str) -> str:
    return canonical(url).partition("?")[0]


def listing_of(url: str) -> str:
    """The same for all pages of one listing, as far as their URLs tell."""
    origin, _, path = path_of(url).partition("://")[2].partition("/")
    return origin + _PAGE_NUMBER.sub("", f"/{path}", count=1)


def is_another_thing(item: Item, url: str, values: Values) -> bool:
    """Whether an item only shares its `id` with the one that has these values."""
    names = [name for name in item.traits.distinguishing if name in values]
    differing = [item.data.get(name) != values[name] for name in names]
    if item.traits.is_row:
        return any(differing)
    # One product often has several pages, which differ in a breadcrumb or a blurb.
    return url != item.url and bool(differing) and all(differing)


def with_stored_dates(item: Item, stored: Values) -> tuple[Item, bool]:
    """Keep each stored date that a relative one agrees with. Also tells whether all of them do."""
    precision = item.traits.precision
    agreeing = {
        name: stored.get(name)
        for name, seconds in precision.items()
        if _agree(stored.get(name), item.data.get(name), seconds)
    }
    return item.with_data(item.data | agreeing), len(agreeing) == len(precision)


def _agree(old: Any, new: Any, seconds: float) -> bool:
    try:
        return (
            abs((datetime.fromisoformat(new) - datetime.fromisoformat(old)).total_seconds())
            <= seconds
        )
    except (TypeError, ValueError):
        return bool(old == new)
