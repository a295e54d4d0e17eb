"""Leases URLs from the frontier table, and commits their results.

A page's items, its links and its acknowledgement commit in one transaction, under the lock on the
run's row. Exact resumption, an exact limit and several workers all follow from that.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import AbstractContextManager, suppress
from copy import copy
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, update

from scrapai.errors import ScrapaiError, StoreError
from scrapai.records import FrontierEntry, Lease, Outcome
from scrapai.store import outbox, pg_analyze, tables
from scrapai.store.baseline import note_error
from scrapai.store.batches import ROWS_AT_ONCE
from scrapai.store.database import Database
from scrapai.store.frontier import hosts, queue, workers
from scrapai.store.frontier.copies import drop_copies, too_early
from scrapai.store.frontier.recording import attach_stored_pages, record_outcomes
from scrapai.store.frontier.traps import TrapBudgets
from scrapai.store.frontier.worker_locks import worker_lock
from scrapai.store.long_writes import long_write, wait_for_long_write
from scrapai.store.review.crawls import CrawlReview
from scrapai.store.review.departures import Profile
from scrapai.store.review.scope import NoRules, Scope, Site
from scrapai.store.review.suspects import SuspectPages
from scrapai.store.run_start import RunOptions, Start, clear_retired, start_run
from scrapai.store.runs import Run
from scrapai.store.spiders import Spider
from scrapai.store.stats import Counts
from scrapai.store.tables import items, runs
from scrapai.terminal import printable

if TYPE_CHECKING:
    from scrapai.config.spider import SpiderConfig

_WORKER_CHECK_SECONDS = 1.0
# With no page finished in between. The queue would otherwise bring a fatal page back for ever.
_MOST_DEATHS = 3
# A long crawl's changes are reviewed, and so become visible, after this many items or seconds.
_REVIEW_ITEMS, _REVIEW_SECONDS = 5000, 60.0
# Fewer could not show that they depart alike.
_FEWEST_REVIEWED = 20
_LOCK_RUN = select(runs).where(runs.c.id == bindparam("run")).with_for_update(key_share=True)
_REGISTERED = select(tables.workers.c.id).where(tables.workers.c.id == bindparam("worker"))
_SAVE_RUN = update(runs).where(runs.c.id == bindparam("run"))


class NoSlotError(ScrapaiError):
    """The run has ended, has all its workers, or was begun with another config."""


class _Starts(NamedTuple):
    """As many start URLs as one transaction queues."""

    position: int
    entries: list[FrontierEntry]
    rest: Iterator[FrontierEntry]


class FrontierClient:
    run: Run
    """As of the last commit."""
    slot: int
    backoffs: dict[str, float]

    def __init__(self, db: Database, spider: Spider, config: "SpiderConfig") -> None:
        self.db, self.spider, self.config = db, spider, config
        self.site: Site = NoRules()
        self.starts: Callable[[], Iterable[FrontierEntry]] = tuple
        """A worker that joins a run sets this, since the run may not have queued them all."""
        self._unqueued: _Starts | None = None
        self._digest = config.digest()
        self._budgets = TrapBudgets(config.settings.TRAP_BUDGET)
        self._profiles: dict[str, Profile] = {}
        self._review_at = time.monotonic() + _REVIEW_SECONDS
        self._worker_lock = worker_lock(db)
        self._worker_id = 0
        self._check_workers_at = 0.0
        self._last_host = ""
        self._outgrown: list[str] = []
        self._put_off: list[Outcome] = []
        """They stay leased, and are offered to each commit until it takes them."""

    def begin(
        self, options: RunOptions, starts: Callable[[], Iterable[FrontierEntry]]
    ) -> str | None:
        """Start or resume a run, as its first worker unless it is for the queue.

        Returns what the user should be told.
        """

        self.starts, self._unqueued = starts, None
        first = self._next_starts(0)

        def begin(connection: Connection) -> tuple[Start, bool]:
            workers.lock_idle_spider(self.db, connection, self.spider)
            start = start_run(connection, self.spider.id, self._digest, options)
            self.run = self._lock(connection, start.run_id)
            stats = self.run.stats
            stats.deaths = 0
            if options.queue:
                workers.reap_dead_workers(self.db, connection, self.run.id)
            else:
                self._register(connection, self.run)
            if start.is_new:
                stats.next_start = 0
                self._queue_starts(connection, self.run, first)
            more = options.retry_failed and queue.take_up_again(connection, self.run.id, stats)
            # The oldest, so that a resumed first run does not go through all of its own.
            oldest = select(items.c.created_at).where(items.c.spider_id == self.spider.id)
            created = connection.scalar(oldest.order_by(items.c.id).limit(1))
            stats.compares = bool(created and created < self.run.started_at)
            stats.starts = [*stats.starts[-99:], stats.counts.queued - stats.settled]
            stats.fresh |= options.fresh
            self._profiles.clear()
            self._save(connection, self.run)
            return start, more

        def take_up_more(connection: Connection) -> bool:
            self.run = self._lock(connection, self.run.id)
            more = queue.take_up_again(connection, self.run.id, self.run.stats)
            self._save(connection, self.run)
            return more

        start, more = self.db.write(begin)
        while more:
            more = self.db.write(take_up_more)
        while self.db.write(lambda connection: clear_retired(connection, self.spider.id)):
            pass
        return start.remark

    def join(self, run_id: int) -> None:
        """Take a free slot in a run that another worker began."""

        def join(connection: Connection) -> None:
            workers.lock_idle_spider(self.db, connection, self.spider, but=run_id)
            run = self._lock(connection, run_id)
            self._register(connection, run)
            if run.stats.deaths >= _MOST_DEATHS + run.slots and run.in_queue:
                raise ScrapaiError("its process keeps dying, perhaps for want of memory")
            self._save(connection, run, worked=False)

        try:
            self.db.write(join)
        except BaseException:
            self.close()
            raise

    def commit_and_lease(
        self,
        outcomes: Sequence[Outcome],
        *,
        room: Callable[[str], int],
        most: int,
        idle: bool = False,
        backoffs: Mapping[str, float] = {},
        robots: Mapping[str, str] = {},
    ) -> list[Lease]:
        """Commit finished pages, and lease up to `most` more. Ends the run when none is left.

        `room` tells how many of a host's pages the worker can take. `idle` says that it holds no
        lease but those in `outcomes`. `backoffs` and `robots` are for the other workers to know.
        """

        # Made beforehand, since that takes longer than storing them.
        position = self.run.stats.next_start
        starts = None if position is None else self._next_starts(position)
        outcomes = [*self._put_off, *outcomes]

        def transaction(connection: Connection) -> tuple[Run, list[Lease], list[Outcome]]:
            run = self._lock(connection, self.run.id)
            if run.state != "running":
                return run, [], []
            self._check_workers(connection, run)
            put_off = too_early(connection, run, outcomes)
            waiting = {one.lease.id for one in put_off}
            if due := [one for one in outcomes if one.lease.id not in waiting]:
                self._commit(connection, run, due)
            if backoffs:
                hosts.save_backoffs(connection, self.spider.id, backoffs)
            if run.slots > 1:
                hosts.share_robots(connection, run.id, robots)
            self.backoffs = hosts.read_backoffs(connection)
            if idle:
                # A commit whose reply was lost may have leased pages that this worker never saw.
                self._return_own_leases(connection, but=waiting)
            leases: list[Lease] = []
            if self._at_limit(run):
                run.state = "limited"
            elif most:
                if starts and (idle or not run.item_limit):
                    self._queue_starts(connection, run, starts)
                # A link must not take the place of a start URL; but a trial need not wait for all.
                if run.stats.next_start is None or run.item_limit:
                    leases = self._lease(connection, run, room, most)
            if run.state == "running" and not leases and self._has_ended(connection, run):
                run.state = "complete"
            if run.state != "running":
                self._review(connection, run)
            self._save(connection, run)
            if run.state != "running":
                outbox.note_run(connection, self.spider.id, run.id, ended=True)
            return run, leases, put_off

        self.run, leases, self._put_off = self.db.write(transaction)
        if self._outgrown:
            # Outside the run's lock, which the other workers wait for.
            self.db.write(lambda connection: pg_analyze.analyze(connection, self._outgrown))
            self._outgrown = []
        return leases

    def set_slots(self, count: int, robots: Mapping[str, str] = {}) -> None:
        """Change how many workers the run may have. `robots` are for the new ones."""

        def change(connection: Connection) -> None:
            connection.execute(_SAVE_RUN, {"run": self.run.id, "slots": count})
            hosts.share_robots(connection, self.run.id, robots)

        self.db.write(change)
        self.run.slots = count

    def take_turn(self, host: str, delay: float) -> float | None:
        return self.db.write(lambda c: hosts.take_turn(c, self.spider.id, host, delay))

    def shared_robots(self, origin: str) -> str | None:
        if self.run.slots == 1:
            return None
        return self.db.write(lambda c: hosts.shared_robots(c, self.run.id, origin))

    def leave(self, note: str | None = None) -> None:
        """Give back the slot and any leases. Safe to skip: the next worker would do it."""

        def leave(connection: Connection) -> None:
            self.run = self._lock(connection, self.run.id)
            self._return_own_leases(connection)
            connection.execute(delete(tables.workers).where(tables.workers.c.id == self._worker_id))
            # The first to stop knows why; the others are stopped because it did.
            if note and self.run.state == "running" and not (self.run.note or self.run.in_queue):
                self.run.note = printable(note)
            if self.run.state == "running":
                if self.run.stats.pending > self.run.stats.waiting:
                    self._review(connection, self.run)
                self._save(connection, self.run)
                outbox.note_run(connection, self.spider.id, self.run.id, ended=False)
            note_error(connection, self.spider.id, None)

        try:
            self.db.write(leave)
        finally:
            self.close()

    def note_failure(self, message: str) -> None:
        """Keep the reason why a crawl could not start or go on, for `health` to report."""

        def write(connection: Connection) -> None:
            note_error(connection, self.spider.id, printable(" ".join(message.split())))
            outbox.note_run(connection, self.spider.id, None, ended=False)

        with suppress(StoreError):
            self.db.write(write)

    def close(self) -> None:
        """Let go without writing, as a killed process would."""
        self._worker_lock.release()

    def _lock(self, connection: Connection, run_id: int) -> Run:
        wait_for_long_write(self.db, self.spider.id)
        row = connection.execute(_LOCK_RUN, {"run": run_id}).first()
        if row is None:
            raise NoSlotError(f"Spider '{self.spider.name}' was deleted.")
        return Run.from_row(row)

    def _register(self, connection: Connection, run: Run) -> None:
        if run.state != "running" or run.config_digest != self._digest:
            raise NoSlotError(f"Run {run.id} has ended, or has another config.")
        self._worker_lock.release()
        free = set(range(run.slots)) - self._reap_dead_workers(connection, run)
        if not free:
            raise NoSlotError(f"Run {run.id} has all its workers.")
        self.run, self.slot = run, min(free)
        self._worker_id = workers.add_worker(connection, run.id, self.slot)
        self._worker_lock.hold(self._worker_id)
        self.backoffs = hosts.read_backoffs(connection)

    def _commit(self, connection: Connection, run: Run, outcomes: Sequence[Outcome]) -> None:
        before = copy(run.stats.counts)
        suspects = SuspectPages(self._scope(connection, run))
        accepted = queue.settle(connection, run.id, self._worker_id, suspects.screen(outcomes))
        drop_copies(connection, run, accepted)
        # The links of lost leases too: this worker remembers them as queued.
        new = self._queue(connection, run, [e for one in outcomes for e in one.result.entries])
        fruitful = record_outcomes(connection, run, accepted, suspects.record(accepted))
        self._budgets.charge(connection, run, accepted, new, fruitful)
        self._outgrown = self._growth(before, run)
        run.stats.deaths = 0
        stats = run.stats
        # Twice as many each time, so that a large hold is not gone through again and again.
        # Each review also counts all the items, so a large run has them further apart.
        due = max(stats.waiting, stats.counts.items // 4)
        overdue = time.monotonic() > self._review_at and stats.waiting < _REVIEW_ITEMS
        if stats.pending - stats.waiting >= (
            _FEWEST_REVIEWED if overdue else max(_REVIEW_ITEMS, due)
        ):
            self._review(connection, run)

    def _has_ended(self, connection: Connection, run: Run) -> bool:
        """Whether nothing is left to read, not even to learn what became of unseen items."""
        if run.stats.next_start is not None or not queue.is_settled(connection, run.id):
            return False
        if run.stats.compares and not run.stats.asked_again:
            with self._in_steps_if_large(connection, run):
                CrawlReview(self._scope(connection, run)).ask_again()
            run.stats.asked_again = True
            return queue.is_settled(connection, run.id)
        return True

    def _review(self, connection: Connection, run: Run) -> None:
        with self._in_steps_if_large(connection, run):
            CrawlReview(self._scope(connection, run)).run()
        self._review_at = time.monotonic() + _REVIEW_SECONDS

    def _in_steps_if_large(self, connection: Connection, run: Run) -> AbstractContextManager[None]:
        """Until the last step, the stored run is a running one that has yet to be reviewed."""
        pending = run.stats.pending

        def save() -> None:
            stats = run.stats.dump() | {"pending": max(pending, run.stats.pending)}
            connection.execute(_SAVE_RUN, {"stats": stats, "run": run.id})

        return long_write(self.db, connection, self.spider.id, save)

    def _scope(self, connection: Connection, run: Run) -> Scope:
        return Scope(connection, run, self.config, self.site, self._profiles)

    def _check_workers(self, connection: Connection, run: Run) -> None:
        if time.monotonic() < self._check_workers_at:
            return
        self._check_workers_at = time.monotonic() + _WORKER_CHECK_SECONDS
        if connection.scalar(_REGISTERED, {"worker": self._worker_id}) is None:
            # Taken for dead while the database was away.
            self._register(connection, run)
        else:
            self._worker_lock.hold(self._worker_id)
            if run.slots > 1:
                self._reap_dead_workers(connection, run)

    def _reap_dead_workers(self, connection: Connection, run: Run) -> set[int]:
        taken, dead = workers.reap_dead_workers(self.db, connection, run.id)
        if dead:
            run.stats.deaths += dead
        return taken

    def _growth(self, before: Counts, run: Run) -> list[str]:
        return [] if self.db.path else pg_analyze.outgrown(before, run.stats.counts)

    def _queue(
        self, connection: Connection, run: Run, entries: Sequence[FrontierEntry]
    ) -> set[bytes]:
        by_depth = bool(self.config.settings.DEPTH_LIMIT)
        added = queue.add_entries(connection, run.id, entries, by_depth=by_depth)
        run.stats.counts.queued += len(added)
        return added

    def _next_starts(self, position: int) -> _Starts:
        if self._unqueued is None or self._unqueued.position > position:
            entries = iter(self.starts())
            self._unqueued = _Starts(0, [], entries)
        known = self._unqueued
        if known.position < position or not known.entries:
            skipped = position - known.position - len(known.entries)
            found = list(islice(known.rest, skipped, skipped + ROWS_AT_ONCE))
            self._unqueued = _Starts(position, found, known.rest)
        return self._unqueued

    def _queue_starts(self, connection: Connection, run: Run, starts: _Starts) -> None:
        """Unless another worker has queued these meanwhile."""
        if run.stats.next_start == starts.position:
            before, count = copy(run.stats.counts), len(starts.entries)
            self._queue(connection, run, starts.entries)
            run.stats.next_start = starts.position + count if count == ROWS_AT_ONCE else None
            self._outgrown = self._growth(before, run)

    def _lease(
        self, connection: Connection, run: Run, room: Callable[[str], int], most: int
    ) -> list[Lease]:
        if budget := self.config.settings.CLOSESPIDER_PAGECOUNT:
            most = min(most, budget - run.stats.settled - queue.count_leased(connection, run.id))
        leases = queue.lease(connection, run.id, self._worker_id, self._last_host, room, most)
        if not leases:
            return leases
        self._last_host = leases[-1].host
        attach_stored_pages(connection, run, leases)
        return leases

    def _return_own_leases(self, connection: Connection, but: Set[int] = frozenset()) -> None:
        if own := queue.held(connection, self.run.id, self._worker_id) - but:
            workers.return_leases(connection, self.run.id, tables.frontier.c.id.in_(own))

    def _at_limit(self, run: Run) -> bool:
        pages_allowed = self.config.settings.CLOSESPIDER_PAGECOUNT
        return bool(
            (run.item_limit and run.stats.counts.items >= run.item_limit)
            or (pages_allowed and pages_allowed <= run.stats.settled < run.stats.counts.queued)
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
