"""What makes an item the same item in the next crawl."""

from collections import Counter
from typing import Any

from scrapai.config.callbacks import Callback
from scrapai.extraction.page import Page
from scrapai.extraction.results import Values
from scrapai.jsonpath import compile_path
from scrapai.records import Item, Task, digest
from scrapai.urls import canonical


class Identity:
    """The `id` fields if they have values; else the URL; for rows, also content and occurrence."""

    def __init__(self, name: str, callback: Callback, volatile: frozenset[str]) -> None:
        self._name = name
        self._ids = [(field, compile_path(field)) for field in callback.id or ()]
        self._rows = callback.lists_rows
        self._volatile = volatile

    def steady(self, values: Values) -> Values:
        """Without the fields that only tell the time."""
        if self._volatile.isdisjoint(values):
            return values
        return {name: value for name, value in values.items() if name not in self._volatile}

    def items(self, rows: list[Values], task: Task, page: Page) -> list[Item]:
        url = page.url or task.url
        place = (canonical(url), task.body)
        occurrences: Counter[bytes] = Counter()
        items = []
        by_id, by_place = digest(self._name, ""), digest(self._name, task.variant)
        for row in rows:
            content = digest(self.steady(row))
            variant = by_place
            if own_id := self._id(row):
                key, variant = digest("id", own_id), by_id
            elif self._rows:
                occurrences[content] += 1
                key = digest("row", place, content.hex(), occurrences[content])
            else:
                key = digest("url", place)
            items.append(Item(key, variant, url, self._name, row, content, page.fetched_at))
        return items

    def _id(self, row: Values) -> list[Any] | None:
        """None unless whole: items that lack a part of their id must not become one."""
        values = []
        for field, path in self._ids:
            value = row[field] if field in row else path(row)
            if not (value or value == 0):
                return None
            # Adding a `cast` to the field does not make it another item.
            values.append(str(value) if isinstance(value, int) else value)
        return values
