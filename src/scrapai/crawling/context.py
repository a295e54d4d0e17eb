"""What one process brings to a crawl, and how its part ended."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from scrapai.addresses import AddressGuard
from scrapai.processes import StopCheck
from scrapai.store.frontier.client import FrontierClient
from scrapai.store.runs import Run

Stop = Literal["signal", "timeout", "wait", "error"]


@dataclass(slots=True)
class CrawlContext:
    frontier: FrontierClient
    guard: AddressGuard
    timeout: float | None = None
    on_progress: Callable[[Run], None] = lambda run: None
    should_stop: StopCheck = lambda: None
    scratch: bool = False
    """A trial, whose items go to no pipeline or feed."""
    stopped: Stop | None = None
    """Why this process stopped before the run's end."""
    note: str | None = None
    error: Exception | None = None

    def stop(self, cause: Stop, note: str) -> None:
        if not self.stopped:
            self.stopped, self.note = cause, note

    def fail(self, error: Exception) -> None:
        self.stop("error", str(error))
        self.error = self.error or error
