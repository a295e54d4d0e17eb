"""The values that items have had over time."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import orjson

from scrapai.config.base import suggest
from scrapai.config.references import referent
from scrapai.errors import NotFoundError
from scrapai.extraction.results import Values
from scrapai.monitoring.values import as_number, differ, value_at
from scrapai.routing.reader import Reader
from scrapai.store.database import Database
from scrapai.store.items.history import Life, read_whole_lives
from scrapai.store.spiders import Spider, load_config

# One amount with at most a currency or a unit. A date, or a title with a digit, is not plotted.
_AMOUNT = re.compile(r"\W*(?:[^\W\d]{1,3}[^\w-]*)?\d[\d\s.,'’]*\W*(?:[^\W\d]{1,3}\W*)?")
_LONGEST_AMOUNT = 40


class Point(NamedTuple):
    at: datetime
    """When the field took this value. It kept it until the next point."""
    run: int | None
    """The run that changed it. None for the item's first value."""
    value: Any
    number: float | None
    """The value for a plot, if it is a number, a parsed price or a text such as `£12.99`."""
    gone: bool
    """The item left the site at this time, so `value` is None."""


class ItemHistory(NamedTuple):
    id: int
    url: str
    callback: str
    item: Values
    """As it was last seen."""
    first_seen: datetime
    fields: dict[str, list[Point]]
    """Each field's values, oldest first, with a point only where the value changed."""

    @property
    def has_changed(self) -> bool:
        return any(len(points) > 1 for points in self.fields.values())


def read_history(
    db: Database,
    spider: Spider,
    *,
    url: str = "",
    item_id: int | None = None,
    field: str | None = None,
    changed: bool = False,
) -> Iterator[ItemHistory]:
    config = load_config(db, spider.id)
    volatile = Reader(config).volatile
    names: dict[str, None] = {}
    with db.read() as connection:
        for life in read_whole_lives(connection, spider.id, url, item_id):
            states = [orjson.loads(version.data) for version in life.versions]
            own = dict.fromkeys(chain.from_iterable(reversed(states)))
            names |= own
            if field is not None and referent(field, own) not in own:
                continue
            paths = [name for name in own if name not in volatile] if field is None else [field]
            fields = {path: _points(life, states, path, config.locale) for path in paths}
            one = ItemHistory(life.id, life.url, life.callback, states[-1], life.created_at, fields)
            if one.has_changed or not changed:
                yield one
    if field is not None and names and referent(field, names) not in names:
        raise NotFoundError(f"No item has a field '{field}'{suggest(field, names)}")


def _points(life: Life, states: list[Values], path: str, locale: str | None) -> list[Point]:
    points: list[Point] = []
    at, run = life.created_at, None
    for (gone, _, replaced_by, replaced_at), state in zip(life.versions, states, strict=True):
        value = None if gone else value_at(state, path)
        if not points or gone != points[-1].gone or differ(points[-1].value, value):
            points.append(Point(at, run, value, _plotted(value, locale), gone))
        at, run = replaced_at or at, replaced_by
    return points


def _plotted(value: Any, locale: str | None) -> float | None:
    if type(value) in (int, float):
        return float(value)
    if isinstance(value, str):
        return _plotted_text(value, locale) if len(value) <= _LONGEST_AMOUNT else None
    number = as_number(value, locale)
    return None if number is None else float(number)


@lru_cache(maxsize=4096)
def _plotted_text(text: str, locale: str | None) -> float | None:
    """A shop has far fewer prices than products."""
    number = as_number(text, locale) if _AMOUNT.fullmatch(text) else None
    return None if number is None else float(number)
