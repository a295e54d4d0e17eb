"""What can be wrong with a spider."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "unreachable", "blocked", "not_found", "rule", "no_items", "rejected", "fill_rate", "type"
]


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Kind
    message: str
    run: int
    """The run that showed it."""
    broken: bool = True
    """Otherwise it is only worth a look."""
    callback: str | None = None
    field: str | None = None
