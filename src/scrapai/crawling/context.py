"""What one process brings to a crawl, and how its part ended."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from scrapai.addresses import AddressGuard
from scrapai.store.frontier.client import FrontierClient
from scrapai.store.runs import Run

Stop = Literal["signal", "timeout", "wait", "error"]


@dataclass(slots=True)
class CrawlContext:
    frontier: FrontierClient
    guard: AddressGuard
    timeout: float | None = None
    on_progress: Callable[[Run], None] = lambda run: None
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

    def trouble(self) -> str | None:
        """What needs the user's attention, once the work is over."""
        run, name = self.frontier.run, self.frontier.spider.name
        counts = run.stats.counts
        if self.stopped == "wait":
            return f"{self.note}."
        if lost := run.stats.lost_pages:
            return (
                f"Gave up on {lost:,} page{'s' * (lost > 1)}. "
                f"See `scrapai runs {name} --failed`, and `scrapai crawl {name} --retry-failed`."
            )
        if counts.incomplete:
            return f"The browser could not load all of {counts.incomplete:,} of the pages."
        due = run.finished_at and self.frontier.config.callback_names() and not counts.known
        if due and not counts.items:
            return f"No items were found. `scrapai preview {name}` shows what the selectors see."
        return None
