"""Waiting out a host's brief outage, and giving up on a host that stays down."""

import time
from dataclasses import dataclass, field

from scrapai.fetching.errors import LOST
from scrapai.records import Lease, Outcome
from scrapai.urls import origin_of

_UNREACHABLE = ("cannot connect", "cannot resolve")
_SILENT = (*_UNREACHABLE, "no answer")
# The rest come quickly and may concern only some pages, so they never end in giving up the host.
_SIGNS = (*_SILENT, LOST, "HTTP 502", "HTTP 503", "HTTP 504", "HTTP 52")
_PAGES_IN_A_ROW = 8
_LONGEST_GRACE = 600.0
_LONGEST_PAUSE = 4.0
_TRY_AGAIN_AFTER = 300.0


@dataclass(slots=True)
class Outage:
    """The failures of one host since its last answer.

    During a grace period, the pages of a host that seems down keep their retries. After it, most
    pages are put off while a few from all along the queue are tried, since one broken section
    looks like a dead host at first. If none of those is answered, the rest fail without a request.
    """

    retries: int
    false_alarms: int
    """How often the host was taken for dead, and then answered."""
    answered: str | None
    """The last URL that the host answered."""
    since: float = field(default_factory=time.time)
    _failed: set[str] = field(default_factory=set)
    _silent: set[str] = field(default_factory=set)
    _reason: str = ""
    _gives_up_at: float | None = None
    _met: int = 0
    _sample: Lease | None = None

    @staticmethod
    def shown_by(outcome: Outcome) -> bool:
        return bool(outcome.reason and outcome.reason.startswith(_SIGNS))

    @property
    def was_taken_for_dead(self) -> bool:
        return self._gives_up_at is not None

    def note(self, outcome: Outcome) -> float:
        """Count a failure, and spare the page's retries if the host is at fault.

        Returns the time until which to leave the host alone.
        """
        lease, now, self._reason = outcome.lease, time.time(), outcome.reason or ""
        self._failed.add(lease.url)
        if self._reason.startswith(_SILENT):
            self._silent.add(lease.url)
        # Three times as long as one page's retries take.
        grace = min(3 * (2**self.retries - 1), _LONGEST_GRACE)
        if now < self.since + grace:
            was_there = self.answered and origin_of(self.answered) == origin_of(lease.url)
            went_away = was_there and self._reason.startswith(_UNREACHABLE)
            if went_away or len(self._failed) >= _PAGES_IN_A_ROW:
                again = now + min(max((now - self.since) / 3, 1), _LONGEST_PAUSE)
                _put_off(outcome, again)
                return again
        elif (
            len(self._silent) >= _PAGES_IN_A_ROW ** (1 + self.false_alarms)
            and not self._gives_up_at
        ):
            self._gives_up_at = now + 3 * (now - lease.started) + 1
        return 0

    def instead_of_request(self, lease: Lease, *, is_last: bool) -> Outcome | None:
        """The outcome of a page that is not worth a request now."""
        if self._gives_up_at and time.time() > self._gives_up_at + _TRY_AGAIN_AFTER:
            self._gives_up_at = None
        if self._gives_up_at is None:
            return None
        outcome = Outcome(lease, "failed", f"the host is down: {self._reason}")
        if time.time() < self._gives_up_at:
            met = self._met = self._met + (lease is not self._sample)
            # The samples are those at 1, 4, 16, 64 and so on.
            if is_last or lease is self._sample or (met.bit_count() == 1 and met.bit_length() % 2):
                self._sample = lease
                return None
            _put_off(outcome, self._gives_up_at)
        return outcome


def _put_off(outcome: Outcome, until: float) -> None:
    outcome.verdict, outcome.not_before = "retry", max(until, outcome.not_before)
    # The store counts an attempt for each retry, and this one is not the page's.
    outcome.lease.attempts -= 1
