"""What a callback makes of one page."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Values = dict[str, Any]


class Problem(NamedTuple):
    """One value that did not come out as the config meant it to."""

    field: str
    """Dotted for a nested field: `reviews.stars`."""
    kind: Literal["miss", "failure", "rejected"]
    """A selector or regex matched nothing; a processor failed; or the row was turned away."""
    reason: str
    value: str | None = None
    """The offending input, shortened."""


class Follow(NamedTuple):
    """A page to read next."""

    url: str
    """Absolute."""
    callback: str
    values: Values
    """The row to carry into that page's items; empty for a plain link."""


@dataclass(slots=True)
class ExtractionResult:
    rows: list[Values] = field(default_factory=list)
    """Finished items, JSON-ready, without hidden fields."""
    follows: list[Follow] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    next: Any = None
    """The value of `paginate.next`, as found."""
