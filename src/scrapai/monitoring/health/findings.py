"""What can be wrong with a spider."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "failed", "unfinished", "overdue", "outbox",
    "unreachable", "blocked", "not_found", "incomplete", "suspect",
    "held", "rule", "no_items", "volume", "rejected", "fill_rate", "type",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Kind
    message: str
    run: int | None
    """The run that showed it."""
    broken: bool = True
    """Otherwise the spider works, for the most part."""
    callback: str | None = None
    field: str | None = None
    advice: str | None = None
    """What to do next."""

    @property
    def needs_attention(self) -> bool:
        """Even a single page that could not be read may hold an item."""
        return self.broken or self.kind in ("unreachable", "blocked", "incomplete")
