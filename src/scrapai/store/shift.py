"""One worker's part in a run.

A page's items, its links and its acknowledgement commit in one transaction, under the lock on the
run's row. Exact resumption, an exact limit and several workers all follow from that.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING

from sqlalchemy import Connection, bindparam, delete, select, update

from scrapai.errors import ScrapaiError
from scrapai.records import Entry, Lease, Outcome
from scrapai.store import frontier, hosts, pages, planner, tables, workers
from scrapai.store.database import Database
from scrapai.store.item_writer import ItemWriter
from scrapai.store.presence import presence
from scrapai.store.recording import record
from scrapai.store.run_start import RunOptions, start_run
from scrapai.store.runs import Run
from scrapai.store.spiders import Spider
from scrapai.store.tables import items, runs
from scrapai.terminal import printable

if TYPE_CHECKING:
    from scrapai.config.spider import SpiderConfig

_ROLL_CALL_SECONDS = 1.0
# With no page finished in between. The queue would otherwise bring a fatal page back for ever.
_MOST_DEATHS = 3
_LOCK_RUN = select(runs).where(runs.c.id == bindparam("run")).with_for_update(key_share=True)
_SAVE_RUN = update(runs).where(runs.c.id == bindparam("run"))


class NoSeatError(ScrapaiError):
    """The run has ended, has all its workers, or was begun with another config."""


@dataclass(slots=True)
class Handover:
    """What a worker brings to an exchange, and how much work it has room for."""

    outcomes: Sequence[Outcome] = ()
    rests: Mapping[str, float] = field(default_factory=dict)
    """Hosts that asked not to be called until some time."""
    robots: Mapping[str, str] = field(default_factory=dict)
    """By origin: robots.txt files that the other workers need not fetch."""
    room: Callable[[str], int] = lambda host: 0
    most: int = 0
    idle: bool = False
    """The worker holds no lease but those in `outcomes`."""


class Shift:
    run: Run
    """As of the last exchange."""
    seat: int
    resting: dict[str, float]

    def __init__(self, db: Database, spider: Spider, config: "SpiderConfig") -> None:
        self.db, self.spider, self.config = db, spider, config
        self._callbacks = config.callback_names()
        self._presence = presence(db)
        self._worker_id = 0
        self._roll_call_at = 0.0
        self._last_host = ""
        self._outgrown: list[str] = []

    def begin(self, options: RunOptions, starts: Callable[[], Iterable[Entry]]) -> str | None:
        """Start or resume a run, as its first worker unless it is for the queue.

        Returns what the user should be told.
        """

        def begin(connection: Connection) -> str | None:
            workers.lock_idle_spider(self.db, connection, self.spider)
            start = start_run(connection, self.spider.id, self.config.digest(), options)
            self.run = self._lock(connection, start.run_id)
            del self.run.stats.counts["deaths"]
            if options.queue:
                workers.dismiss_dead(self.db, connection, self.run.id)
            else:
                self._sit(connection, self.run)
            entries = iter(starts() if start.is_new else ())
            while chunk := list(islice(entries, 1000)):
                before = self.run.stats.counts.copy()
                self._queue(connection, self.run, chunk)
                if outgrown := self._growth(before, self.run):
                    planner.analyze(connection, outgrown)
            self._save(connection, self.run)
            return start.remark

        return self.db.write(begin)

    def join(self, run_id: int) -> None:
        """Take a free seat in a run that another worker began."""

        def join(connection: Connection) -> None:
            workers.lock_idle_spider(self.db, connection, self.spider, but=run_id)
            run = self._lock(connection, run_id)
            self._sit(connection, run)
            if run.stats.counts["deaths"] >= _MOST_DEATHS + run.seats and run.in_queue:
                raise ScrapaiError("its process keeps dying, perhaps for want of memory")
            self._save(connection, run, worked=False)

        try:
            self.db.write(join)
        except BaseException:
            self.abandon()
            raise

    def exchange(self, handover: Handover) -> list[Lease]:
        """Commit finished work and take more. Ends the run when nothing is left."""
        self.run, leases = self.db.write(lambda connection: self._exchange(connection, handover))
        if self._outgrown:
            # Outside the run's lock, which the other workers wait for.
            self.db.write(lambda connection: planner.analyze(connection, self._outgrown))
            self._outgrown = []
        return leases

    def take_turn(self, host: str, delay: float) -> float | None:
        return self.db.write(lambda c: hosts.take_turn(c, self.spider.id, host, delay))

    def shared_robots(self, origin: str) -> str | None:
        if self.run.seats == 1:
            return None
        return self.db.write(lambda c: hosts.shared_robots(c, self.run.id, origin))

    def leave(self, note: str | None = None) -> None:
        """Give back the seat and any leases. Safe to skip: the next worker would do it."""

        def leave(connection: Connection) -> None:
            self.run = self._lock(connection, self.run.id)
            self._return_own_leases(connection)
            connection.execute(delete(tables.workers).where(tables.workers.c.id == self._worker_id))
            # The first to stop knows why; the others are stopped because it did.
            if note and self.run.state == "running" and not (self.run.note or self.run.in_queue):
                self.run.note = printable(note)
                self._save(connection, self.run)

        try:
            self.db.write(leave)
        finally:
            self.abandon()

    def abandon(self) -> None:
        """Let go without writing, as a killed process would."""
        self._presence.release()

    def _lock(self, connection: Connection, run_id: int) -> Run:
        row = connection.execute(_LOCK_RUN, {"run": run_id}).first()
        if row is None:
            raise NoSeatError(f"Spider '{self.spider.name}' was deleted.")
        return Run.from_row(row)

    def _sit(self, connection: Connection, run: Run) -> None:
        if run.state != "running" or run.config_digest != self.config.digest():
            raise NoSeatError(f"Run {run.id} has ended, or has another config.")
        self._presence.release()
        free = set(range(run.seats)) - self._dismiss_dead(connection, run)
        if not free:
            raise NoSeatError(f"Run {run.id} has all its workers.")
        self.run, self.seat = run, min(free)
        self._worker_id = workers.add_worker(connection, run.id, self.seat)
        self._presence.hold(self._worker_id)
        self.resting = hosts.resting_hosts(connection, self.spider.id)

    def _exchange(self, connection: Connection, handover: Handover) -> tuple[Run, list[Lease]]:
        run = self._lock(connection, self.run.id)
        if run.state != "running":
            return run, []
        self._call_roll(connection, run)
        writer = ItemWriter(self.spider.id, run.id, self._callbacks, run.item_limit)
        if handover.outcomes:
            before = run.stats.counts.copy()
            accepted = frontier.settle(connection, run.id, self._worker_id, handover.outcomes)
            # The links of lost leases too: this worker remembers them as queued.
            links = [entry for outcome in handover.outcomes for entry in outcome.reading.entries]
            self._queue(connection, run, links)
            record(connection, run, writer, accepted)
            self._outgrown = self._growth(before, run)
            del run.stats.counts["deaths"]
        if handover.rests:
            hosts.rest_hosts(connection, self.spider.id, handover.rests)
        if run.seats > 1:
            hosts.share_robots(connection, run.id, handover.robots)
            self.resting = hosts.resting_hosts(connection, self.spider.id)
        if handover.idle:
            # A commit whose reply was lost may have leased pages that this worker never saw.
            self._return_own_leases(connection)

        leases: list[Lease] = []
        if self._at_limit(run):
            run.state = "limited"
        elif handover.most:
            leases = self._lease(connection, run, handover)
        if run.state == "running" and not leases and frontier.is_settled(connection, run.id):
            run.state = "complete"
            if run.saw_everything:
                run.stats.counts["gone"] += writer.mark_gone(connection)
        self._save(connection, run)
        return run, leases

    def _call_roll(self, connection: Connection, run: Run) -> None:
        if time.monotonic() < self._roll_call_at:
            return
        self._roll_call_at = time.monotonic() + _ROLL_CALL_SECONDS
        seated = select(tables.workers.c.id).where(tables.workers.c.id == self._worker_id)
        if connection.scalar(seated) is None:
            # Taken for dead while the database was away.
            self._sit(connection, run)
        else:
            self._presence.hold(self._worker_id)
            self._dismiss_dead(connection, run)

    def _dismiss_dead(self, connection: Connection, run: Run) -> set[int]:
        taken, dead = workers.dismiss_dead(self.db, connection, run.id)
        if dead:
            run.stats.counts["deaths"] += dead
        return taken

    def _growth(self, before: Counter[str], run: Run) -> list[str]:
        return [] if self.db.path else planner.outgrown(before, run.stats.counts)

    def _queue(self, connection: Connection, run: Run, entries: Sequence[Entry]) -> None:
        by_depth = bool(self.config.settings.DEPTH_LIMIT)
        added = frontier.add_entries(connection, run.id, entries, by_depth=by_depth)
        run.stats.counts["queued"] += added

    def _lease(self, connection: Connection, run: Run, handover: Handover) -> list[Lease]:
        most = handover.most
        if budget := self.config.settings.CLOSESPIDER_PAGECOUNT:
            most = min(most, budget - run.stats.settled - frontier.count_leased(connection, run.id))
        leases = frontier.lease(
            connection, run.id, self._worker_id, self._last_host, handover.room, most
        )
        if not leases:
            return leases
        self._last_host = leases[-1].entry.host
        stored = pages.find_pages(connection, self.spider.id, [t.entry.page_key for t in leases])
        fruitful: set[bytes] = set()
        if run.only_new:
            theirs = items.c.source.in_([taken.entry.key for taken in leases])
            query = select(items.c.source).where(items.c.spider_id == self.spider.id, theirs)
            fruitful.update(connection.scalars(query))
        for taken in leases:
            taken.stored = stored.get(taken.entry.page_key)
            taken.gave_items = taken.entry.key in fruitful
        return leases

    def _return_own_leases(self, connection: Connection) -> None:
        own = tables.frontier.c.worker_id == self._worker_id
        workers.return_leases(connection, self.run.id, own)

    def _at_limit(self, run: Run) -> bool:
        pages_allowed = self.config.settings.CLOSESPIDER_PAGECOUNT
        return bool(
            (run.item_limit and run.stats.counts["items"] >= run.item_limit)
            or (pages_allowed and pages_allowed <= run.stats.settled < run.stats.counts["queued"])
        )

    def _save(self, connection: Connection, run: Run, *, worked: bool = True) -> None:
        now = datetime.now(UTC)
        if worked:
            run.seconds += max(0.0, (now - run.updated_at).total_seconds())
        run.updated_at = now
        run.finished_at = None if run.state == "running" else now
        changing = ("state", "note", "seconds", "updated_at", "finished_at")
        row = {name: getattr(run, name) for name in changing}
        connection.execute(_SAVE_RUN, {**row, "stats": run.stats.dump(), "run": run.id})
