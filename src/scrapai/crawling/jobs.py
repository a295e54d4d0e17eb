"""A lease while it is being worked on."""

from dataclasses import dataclass
from typing import Any

from scrapai.records import Lease


@dataclass(slots=True, eq=False)
class Job:
    lease: Lease
    url: str
    host: str
    """Both follow redirects."""
    redirect: Any = None
    """The request that a redirect made, until it is sent."""
    known: bool = False
    """`--only-new` passes over it."""
    offline: bool = False
    """It needs no request."""
    started: float = 0.0
