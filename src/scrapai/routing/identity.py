"""What makes an item the same item in the next crawl."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from scrapai import urls
from scrapai.config.callbacks import Callback
from scrapai.extraction.page import Page
from scrapai.extraction.results import Values
from scrapai.jsonpath import compile_path
from scrapai.markup.selectors import compile_css
from scrapai.records import Item, Task, Traits, digest
from scrapai.routing.memo import NO_MEMO, Memo

_CANONICAL = "head > link[rel~='canonical' i]::attr(href)"
# With fewer rows, a value that they all have may still be each row's own.
_SEVERAL_ROWS = 4
_PLAIN = {str, int, float, bool, list, dict, type(None)}


class Identity:
    """An item is known by its `id` fields, or else by its URL. A row adds its content to that."""

    def __init__(
        self,
        name: str,
        callback: Callback,
        volatile: frozenset[str],
        canonical: Callable[[str], str] = urls.canonical,
    ) -> None:
        self._name, self._canonical = name, canonical
        self._ids = {field: compile_path(field) for field in callback.id or ()}
        self._traits = Traits(callback.lists_rows, volatile=sorted(volatile))

    def precision(self, values: Values) -> dict[str, float]:
        """By field, for the values that come from a relative date."""
        if _PLAIN.issuperset(map(type, values.values())):
            return {}
        inexact = (item for item in values.items() if type(item[1]) not in _PLAIN)
        return {name: value.precision for name, value in inexact if hasattr(value, "precision")}

    def steady(self, values: Values) -> Values:
        """Without the fields whose values depend on the time of the fetch."""
        unsteady = {*self._traits.volatile, *self.precision(values)}
        return {name: value for name, value in values.items() if name not in unsteady}

    def items(self, rows: list[Values], task: Task, page: Page, memo: Memo = NO_MEMO) -> list[Item]:
        url = page.url or task.url
        address = self._canonical(url)
        place = (urls.without_page_one(address) if self._traits.is_row else address, task.body)
        without_id = self._page_traits(task, page, address, memo)
        with_id = without_id
        if self._ids:
            with_id = replace(with_id, has_id=True, distinguishing=self._distinguishing(rows, url))
        occurrences: defaultdict[bytes, int] = defaultdict(int)
        items = []
        by_id, by_place = digest(self._name, ""), digest(self._name, task.variant)
        for row in rows:
            own_id = self._id(row)
            traits = with_id if own_id else without_id
            if precision := self.precision(row):
                traits = replace(traits, precision={**traits.precision, **precision})
            content, variant = traits.digest(row), by_place
            if own_id:
                key, variant = digest("id", own_id), by_id
            elif traits.is_row:
                occurrences[content] += 1
                key = digest("row", place, content.hex(), occurrences[content])
            else:
                key = digest("url", place)
            items.append(Item(key, variant, url, self._name, row, content, page.fetched_at, traits))
        return items

    def _page_traits(self, task: Task, page: Page, address: str, memo: Memo) -> Traits:
        traits = self._traits
        if task.carried:
            row = {"carried": [*task.carried], "precision": task.precision or {}}
            return replace(traits, listing=task.referer or None, **row)  # type: ignore[arg-type]
        if traits.is_row or page.kind != "html":
            return traits
        named = memo.recall("canonical", lambda: _canonical_link(page))
        if named and (named := self._canonical(named)) != address:
            return replace(traits, canonical=named)
        return traits

    def _distinguishing(self, rows: list[Values], url: str) -> list[str]:
        """A value that all rows share, such as their category, describes the page instead."""
        if not rows:
            return []
        first, skipped = rows[0], {*self._ids, *self._traits.volatile, *self.precision(rows[0])}
        names = [name for name, value in first.items() if name not in skipped and value != url]
        if len(rows) < _SEVERAL_ROWS:
            return names
        return [name for name in names if any(row.get(name) != first[name] for row in rows)]

    def _id(self, row: Values) -> list[Any] | None:
        """None unless whole: items that lack a part of their id must not become one."""
        values = []
        for field, path in self._ids.items():
            value = row[field] if field in row else path(row)
            if not (value or value == 0):
                return None
            # Adding a `cast` to the field does not make it another item.
            values.append(str(value) if isinstance(value, int) else value)
        return values


def _canonical_link(page: Page) -> str | None:
    href = compile_css(_CANONICAL).first(page.html)
    return urls.resolve(str(href), page.base_url) if href else None
