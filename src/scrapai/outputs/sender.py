"""Emptying the outbox. What cannot be sent stays there, and is tried again later."""

import logging
import threading
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

from scrapai.errors import ScrapaiError, StoreError
from scrapai.outputs.alerts import send_alerts
from scrapai.outputs.expansion import expand_all
from scrapai.outputs.targets import describe, is_set
from scrapai.store import outbox
from scrapai.store.database import Database
from scrapai.store.outbox import ALERTS, MESSAGES, Entry
from scrapai.store.queued import anything_running

log = logging.getLogger(__name__)

_MOST_ALERTS = 500
# After this many failures in a row, a destination is taken to be down for all spiders.
_MOST_FAILURES = 3
# How long news of broken spiders waits for more: with nothing running, between two, and in all.
_IDLE_WAIT = timedelta(seconds=3)
_BUSY_WAIT = timedelta(minutes=1)
_LONGEST_WAIT = timedelta(minutes=10)


class Sender:
    def __init__(
        self, db: Database, spider_ids: Collection[int] | None = None, *, force: bool = False
    ) -> None:
        """With `force`, nothing waits for its retry time, or for other alerts to join it."""
        self._db, self._spider_ids, self._force = db, spider_ids, force
        self._threads: dict[str, threading.Thread] = {}

    def flush(self) -> None:
        """Send what is due, and return when every target has been tried."""
        self.expand()
        for target in self._due_targets():
            self._send(target)

    def expand(self) -> None:
        expand_all(self._db, self._spider_ids, force=self._force)

    def poll(self) -> None:
        """Start on what is due, with a thread for each target, so a slow one delays no other."""
        self._threads = {name: one for name, one in self._threads.items() if one.is_alive()}
        for target in self._due_targets() - self._threads.keys():
            thread = threading.Thread(target=self._send, args=(target,), daemon=True)
            self._threads[target] = thread
            thread.start()

    def _firsts(self, target: str | None = None) -> list[Entry]:
        """Each spider's messages go out in order, so only its first to a target can be due."""
        firsts = outbox.waiting(self._db, MESSAGES, self._spider_ids, target, first_only=True)
        now = datetime.now(UTC)
        return [entry for entry in firsts if self._force or entry.retry_at <= now]

    def _due_targets(self) -> set[str]:
        return {entry.target for entry in self._firsts()}

    def _send(self, target: str) -> None:
        try:
            if not (firsts := self._firsts(target)):
                return
            if not is_set(target):
                self._report_unset(target, firsts)
            elif firsts[0].kind in ALERTS:
                self._send_alerts(target)
            else:
                self._send_deliveries(target)
        except StoreError as error:
            log.warning("The outbox must wait: %s", error)

    def _report_unset(self, target: str, firsts: list[Entry]) -> None:
        """Another process may have the variable, so this does not count as an attempt."""
        unreported = [entry for entry in firsts if not entry.error]
        if unreported or self._force:
            log.warning("%s is not set, so its messages wait in the outbox.", target)
            outbox.postpone(self._db, unreported, f"{target} is not set", tried=False)

    def _send_alerts(self, target: str) -> None:
        while True:
            entries = outbox.waiting(self._db, ALERTS, self._spider_ids, target, limit=_MOST_ALERTS)
            if self._more_may_break(entries):
                entries = [entry for entry in entries if entry.kind == "watch"]
                if all(entry.retry_at > datetime.now(UTC) for entry in entries):
                    return
            if not entries or self._attempt(entries, partial(send_alerts, target)) is not True:
                return

    def _more_may_break(self, entries: Sequence[Entry]) -> bool:
        """Spiders that break together should make one message, so the first waits for the rest."""
        now = datetime.now(UTC)
        ages = [now - entry.created_at for entry in entries if entry.kind == "health"]
        if self._force or not ages or max(ages) > _LONGEST_WAIT:
            return False
        return min(ages) < _IDLE_WAIT or (min(ages) < _BUSY_WAIT and anything_running(self._db))

    def _send_deliveries(self, target: str) -> None:
        from scrapai.outputs.deliveries import deliver

        failures, passed = 0, set()
        while firsts := [one for one in self._firsts(target) if one.spider_id not in passed]:
            # Those that keep failing go last, or they could keep the others from ever being tried.
            firsts.sort(key=lambda entry: entry.attempts)
            for position, entry in enumerate(firsts, 1):
                result = self._attempt([entry], lambda claimed: deliver(self._db, *claimed))
                if result is not True:
                    passed.add(entry.spider_id)
                failures = failures + 1 if isinstance(result, str) else 0
                if failures == _MOST_FAILURES:
                    outbox.postpone(self._db, firsts[position:], str(result), tried=False)
                    return

    def _attempt(self, entries: list[Entry], send: Callable[[list[Entry]], None]) -> bool | str:
        """Return True if they were sent, False if another process has them, or else the error."""
        with outbox.claimed(self._db, entries) as claimed:
            if not claimed:
                return False
            try:
                send(claimed)
            except Exception as error:
                cause = str(error) if isinstance(error, ScrapaiError) else describe(error)
                log.warning(
                    "Could not send to %s, and will try again: %s", claimed[0].target, cause
                )
                outbox.postpone(self._db, claimed, cause)
                return cause
            outbox.remove(self._db, claimed)
            log.info("Sent %d to %s", len(claimed), claimed[0].target)
            return True
