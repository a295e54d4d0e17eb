"""What `repair` reports about one broken part of a config."""

from dataclasses import dataclass
from typing import Literal

from scrapai.inference.places import Spec

Kind = Literal["field", "doubt", "rows", "link", "pagination", "rule"]
"""A `doubt` is a field that seems to read the wrong thing, though no crawl has held its values."""


@dataclass
class Finding:
    path: str
    """Where it is in the config, such as `parse_product.price` or `rules.0`."""
    kind: Kind
    problem: str
    """What is wrong with it."""
    old: Spec
    compared: int
    """How many pages, rows or links the replacement was tested on."""
    unit: str
    new: Spec | None = None
    agreeing: int = 0
    """How many of those are as they were before."""
    reason: str | None = None
    """Why there is nothing `new`."""

    @property
    def is_mended(self) -> bool:
        """An empty `new` counts too: a `paginate` with no keys follows `rel=next`."""
        return self.new is not None


class UnsureError(Exception):
    """Says why no replacement is proposed."""


class NoMatchError(UnsureError):
    """No field gives enough of the earlier values."""
