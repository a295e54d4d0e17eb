"""How hard each host may be asked."""

import random
from dataclasses import dataclass, field

from scrapai.config.settings import Settings
from scrapai.records import Lease


def share(total: int, slot: int, slots: int) -> int:
    """One worker's part of a limit that holds for the whole run."""
    return total // slots + (slot < total % slots)


@dataclass(slots=True, eq=False)
class Host:
    name: str
    settings: Settings
    waiting: list[tuple[int, int, Lease]] = field(default_factory=list)
    """A heap: best priority first, then oldest."""
    active: int = 0
    not_before: float = 0.0
    crawl_delay: float = 0.0
    _throttle: float | None = None

    @property
    def delay(self) -> float:
        """The least time between two requests."""
        settings = self.settings
        least = max(settings.DOWNLOAD_DELAY, self.crawl_delay)
        if not settings.AUTOTHROTTLE_ENABLED:
            return least
        throttle = settings.AUTOTHROTTLE_START_DELAY if self._throttle is None else self._throttle
        return max(least, min(throttle, settings.AUTOTHROTTLE_MAX_DELAY))

    def next_gap(self) -> float:
        """Randomizing only ever lengthens it."""
        spread = random.uniform(1, 1.5) if self.settings.RANDOMIZE_DOWNLOAD_DELAY else 1
        return self.delay * spread

    def back_off_until(self, moment: float) -> None:
        self.not_before = max(self.not_before, moment)

    def observe(self, latency: float, *, succeeded: bool) -> None:
        """Slow down at once, and speed up by halves. An error is quick, yet no sign of health."""
        if self.settings.AUTOTHROTTLE_ENABLED:
            target, now = latency / self.settings.AUTOTHROTTLE_TARGET_CONCURRENCY, self.delay
            self._throttle = max(target, (now + target) / 2 if succeeded else now)
