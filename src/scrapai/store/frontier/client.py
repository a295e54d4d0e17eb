"""Leases URLs from the frontier table, and commits their results.

A page's items, its links and its acknowledgement commit in one transaction, under the lock on the
run's row. Exact resumption, an exact limit and several workers all follow from that.
"""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING

from sqlalchemy import Connection, bindparam, delete, select, update

from scrapai.errors import ScrapaiError
from scrapai.records import FrontierEntry, Lease, Outcome
from scrapai.store import pages, pg_analyze, tables
from scrapai.store.database import Database
from scrapai.store.frontier import hosts, queue, workers
from scrapai.store.frontier.worker_locks import worker_lock
from scrapai.store.items.writer import ItemWriter
from scrapai.store.run_start import RunOptions, start_run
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
_LOCK_RUN = select(runs).where(runs.c.id == bindparam("run")).with_for_update(key_share=True)
_SAVE_RUN = update(runs).where(runs.c.id == bindparam("run"))


class NoSlotError(ScrapaiError):
    """The run has ended, has all its workers, or was begun with another config."""


class FrontierClient:
    run: Run
    """As of the last commit."""
    slot: int
    backoffs: dict[str, float]

    def __init__(self, db: Database, spider: Spider, config: "SpiderConfig") -> None:
        self.db, self.spider, self.config = db, spider, config
        self._callbacks = config.callback_names()
        self._worker_lock = worker_lock(db)
        self._worker_id = 0
        self._check_workers_at = 0.0
        self._last_host = ""
        self._outgrown: list[str] = []

    def begin(
        self, options: RunOptions, starts: Callable[[], Iterable[FrontierEntry]]
    ) -> str | None:
        """Start or resume a run, as its first worker unless it is for the queue.

        Returns what the user should be told.
        """

        def begin(connection: Connection) -> str | None:
            workers.lock_idle_spider(self.db, connection, self.spider)
            start = start_run(connection, self.spider.id, self.config.digest(), options)
            self.run = self._lock(connection, start.run_id)
            self.run.stats.deaths = 0
            if options.queue:
                workers.reap_dead_workers(self.db, connection, self.run.id)
            else:
                self._register(connection, self.run)
            entries = iter(starts() if start.is_new else ())
            while chunk := list(islice(entries, 1000)):
                before = copy(self.run.stats.counts)
                self._queue(connection, self.run, chunk)
                if outgrown := self._growth(before, self.run):
                    pg_analyze.analyze(connection, outgrown)
            self._save(connection, self.run)
            return start.remark

        return self.db.write(begin)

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
            self.abandon()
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

        def transaction(connection: Connection) -> tuple[Run, list[Lease]]:
            run = self._lock(connection, self.run.id)
            if run.state != "running":
                return run, []
            self._check_workers(connection, run)
            if outcomes:
                self._commit(connection, run, outcomes)
            if backoffs:
                hosts.save_backoffs(connection, self.spider.id, backoffs)
            if run.slots > 1:
                hosts.share_robots(connection, run.id, robots)
                self.backoffs = hosts.read_backoffs(connection, self.spider.id)
            if idle:
                # A commit whose reply was lost may have leased pages that this worker never saw.
                self._return_own_leases(connection)
            leases: list[Lease] = []
            if self._at_limit(run):
                run.state = "limited"
            elif most:
                leases = self._lease(connection, run, room, most)
            if run.state == "running" and not leases and queue.is_settled(connection, run.id):
                self._complete(connection, run)
            self._save(connection, run)
            return run, leases

        self.run, leases = self.db.write(transaction)
        if self._outgrown:
            # Outside the run's lock, which the other workers wait for.
            self.db.write(lambda connection: pg_analyze.analyze(connection, self._outgrown))
            self._outgrown = []
        return leases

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
                self._save(connection, self.run)

        try:
            self.db.write(leave)
        finally:
            self.abandon()

    def abandon(self) -> None:
        """Let go without writing, as a killed process would."""
        self._worker_lock.release()

    def _lock(self, connection: Connection, run_id: int) -> Run:
        row = connection.execute(_LOCK_RUN, {"run": run_id}).first()
        if row is None:
            raise NoSlotError(f"Spider '{self.spider.name}' was deleted.")
        return Run.from_row(row)

    def _register(self, connection: Connection, run: Run) -> None:
        if run.state != "running" or run.config_digest != self.config.digest():
            raise NoSlotError(f"Run {run.id} has ended, or has another config.")
        self._worker_lock.release()
        free = set(range(run.slots)) - self._reap_dead_workers(connection, run)
        if not free:
            raise NoSlotError(f"Run {run.id} has all its workers.")
        self.run, self.slot = run, min(free)
        self._worker_id = workers.add_worker(connection, run.id, self.slot)
        self._worker_lock.hold(self._worker_id)
        self.backoffs = hosts.read_backoffs(connection, self.spider.id)

    def _commit(self, connection: Connection, run: Run, outcomes: Sequence[Outcome]) -> None:
        before = copy(run.stats.counts)
        accepted = queue.settle(connection, run.id, self._worker_id, outcomes)
        # The links of lost leases too: this worker remembers them as queued.
        self._queue(connection, run, [e for outcome in outcomes for e in outcome.result.entries])
        _record(connection, run, self._writer(run), accepted)
        self._outgrown = self._growth(before, run)
        run.stats.deaths = 0

    def _complete(self, connection: Connection, run: Run) -> None:
        run.state = "complete"
        if run.saw_everything:
            run.stats.counts.gone += self._writer(run).mark_gone(connection)

    def _writer(self, run: Run) -> ItemWriter:
        return ItemWriter(self.spider.id, run.id, self._callbacks, run.item_limit)

    def _check_workers(self, connection: Connection, run: Run) -> None:
        if time.monotonic() < self._check_workers_at:
            return
        self._check_workers_at = time.monotonic() + _WORKER_CHECK_SECONDS
        registered = select(tables.workers.c.id).where(tables.workers.c.id == self._worker_id)
        if connection.scalar(registered) is None:
            # Taken for dead while the database was away.
            self._register(connection, run)
        else:
            self._worker_lock.hold(self._worker_id)
            self._reap_dead_workers(connection, run)

    def _reap_dead_workers(self, connection: Connection, run: Run) -> set[int]:
        taken, dead = workers.reap_dead_workers(self.db, connection, run.id)
        if dead:
            run.stats.deaths += dead
        return taken

    def _growth(self, before: Counts, run: Run) -> list[str]:
        return [] if self.db.path else pg_analyze.outgrown(before, run.stats.counts)

    def _queue(self, connection: Connection, run: Run, entries: Sequence[FrontierEntry]) -> None:
        by_depth = bool(self.config.settings.DEPTH_LIMIT)
        added = queue.add_entries(connection, run.id, entries, by_depth=by_depth)
        run.stats.counts.queued += len(added)

    def _lease(
        self, connection: Connection, run: Run, room: Callable[[str], int], most: int
    ) -> list[Lease]:
        if budget := self.config.settings.CLOSESPIDER_PAGECOUNT:
            most = min(most, budget - run.stats.settled - queue.count_leased(connection, run.id))
        leases = queue.lease(connection, run.id, self._worker_id, self._last_host, room, most)
        if not leases:
            return leases
        self._last_host = leases[-1].host
        stored = pages.find_pages(connection, self.spider.id, [t.page_key for t in leases])
        fruitful: set[bytes] = set()
        if run.only_new:
            theirs = items.c.source.in_([taken.key for taken in leases])
            query = select(items.c.source).where(items.c.spider_id == self.spider.id, theirs)
            fruitful.update(connection.scalars(query))
        for taken in leases:
            taken.stored = stored.get(taken.page_key)
            taken.gave_items = taken.key in fruitful
        return leases

    def _return_own_leases(self, connection: Connection) -> None:
        own = tables.frontier.c.worker_id == self._worker_id
        workers.return_leases(connection, self.run.id, own)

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


def _record(
    connection: Connection, run: Run, writer: ItemWriter, outcomes: Sequence[Outcome]
) -> None:
    """Count acknowledged outcomes, and store their items and pages."""
    found, empty = [], []
    for outcome in outcomes:
        entry, result = outcome.lease, outcome.result
        run.stats.count_page(outcome.verdict, outcome.reason)
        if entry.task.rule is not None and outcome.verdict != "retry":
            run.stats.rules[str(entry.task.rule)] += 1
        run.stats.count_result(result)
        found += [(entry.key, item) for item in result.items]
        if result.problems and result.callback:
            run.stats.count_problems(result.callback, entry.task.url, result.problems)
            if not result.items and any(problem[1] == "rejected" for problem in result.problems):
                empty.append(entry.key)
    taken = writer.write(connection, found, run.stats)
    if empty:
        writer.keep(connection, empty)

    # A page wholly past the limit is dropped too, or its copy would be newer than its items.
    cut = {source for source, _ in found[taken:]} - {source for source, _ in found[:taken]}
    kept = [one.page for one in outcomes if one.page and one.lease.key not in cut]
    pages.save_pages(connection, run.spider_id, run.id, kept)
