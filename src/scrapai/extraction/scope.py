"""What a field can see while it is read."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scrapai.extraction.page import Page
from scrapai.extraction.results import Problem, Values
from scrapai.markup import Element
from scrapai.markup.parsing import root_of
from scrapai.processors import Context


class Trace(NamedTuple):
    """How one field's value came about."""

    field: str
    """Dotted for a nested field, which has one trace for each record."""
    raw: Any
    steps: list[tuple[str, Any]]
    """Each processor's name, and the value after it."""


@dataclass(slots=True)
class Scope:
    """A place in a page, and the row that is being read there."""

    page: Page
    context: Context
    problems: list[Problem]
    traces: list[Trace] | None
    """None unless tracing."""
    element: Element | None = None
    """Where selectors start; None for the whole of a JSON page, which is seldom parsed as HTML."""
    data: Any = None
    """Where JSON paths start."""
    outer: Element | None = None
    """Where the selector that found `element` started."""
    values: Values = field(default_factory=dict)
    raw: Values = field(default_factory=dict)
    """The values before their processors."""

    def node(self) -> Element:
        return self.element or root_of(self.page.html)

    def lacking(self, names: list[str]) -> str | None:
        """The first of these fields that has no value."""
        for name in names:
            if is_empty(self.values[name]):
                return name
        return None

    def inside(self, element: Element | None, data: Any) -> "Scope":
        """A scope for a new record, with no values yet."""
        page, outer = self.page, self.element
        return Scope(page, self.context, self.problems, self.traces, element, data, outer, {}, {})


def is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    if isinstance(value, dict):
        return all(map(is_empty, value.values()))
    return all(map(is_empty, value)) if isinstance(value, list) else value is None
