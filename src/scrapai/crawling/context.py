"""What one process brings to a crawl, and how its part ended."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from scrapai.addresses import AddressGuard
from scrapai.processes import StopCheck
from scrapai.store.frontier.client import FrontierClient
from scrapai.store.runs import Run

Stop = Literal["signal", "timeout", "wait", "error", "help"]
"""After `help`, the worker goes on at once, beside a second one."""


@dataclass(slots=True)
class CrawlContext:
    frontier: FrontierClient
    guard: AddressGuard
    timeout: float | None = None
    on_progress: Callable[[Run], None] = lambda run: None
    should_stop: StopCheck = lambda: None
    scratch: bool = False
    """A trial, whose items go to no pipeline or feed."""
    may_ask_for_help: bool = False
    robots: dict[str, str] = field(default_factory=dict)
    """By origin: the robots.txt files that a second worker would need."""
    stopped: Stop | None = None
    """Why this process stopped before the run's end."""
    note: str | None = None
    error: Exception | None = None
    _started: float = field(default_factory=time.monotonic)

    def poll(self) -> bool:
        """Look for a reason to stop, and tell whether there is one."""
        if reason := self.should_stop():
            self.stop("signal", reason)
        elif self.timeout and time.monotonic() > self._started + self.timeout:
            self.stop("timeout", f"stopped after {self.timeout:g} s")
        return bool(self.stopped)

    def stop(self, cause: Stop, note: str) -> None:
        if not self.stopped:
            self.stopped, self.note = cause, note

    def fail(self, error: Exception) -> None:
        self.stop("error", str(error))
        self.error = self.error or error
