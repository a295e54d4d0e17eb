"""A run's pages, from found to settled. Callers hold the run's lock."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypedDict

from sqlalchemy import Connection, bindparam, exists, func, select, update

from scrapai.records import FrontierEntry, Lease, Outcome, Task
from scrapai.store.batches import ROWS_AT_ONCE, insert_rows
from scrapai.store.frontier.hosts import LONGEST_NAME
from scrapai.store.stats import GIVEN_UP, Stats
from scrapai.store.tables import LEASED, PENDING, frontier
from scrapai.terminal import printable, shorten

PARTIAL = "partly read"
"""The reason on a page that is done, but may not have shown all that it has."""
_CHUNK = 1000
_WRITTEN = (
    *("run_id", "key", "page_key", "host"),
    *("priority", "depth", "task", "state", "attempts", "not_before"),
)
_RUN = frontier.c.run_id == bindparam("run")
_LISTED = frontier.c.id.in_(bindparam("ids"))
_KNOWN = select(frontier.c.key, frontier.c.depth).where(_RUN, frontier.c.key.in_(bindparam("keys")))
_NEXT_HOST = (
    select(frontier.c.host)
    .where(_RUN, PENDING, frontier.c.host > bindparam("after"))
    .order_by(frontier.c.host)
    .limit(1)
)
_DUE = (
    select(*(frontier.c[name] for name in ("id", "task", "key", "page_key", "attempts")))
    .where(_RUN, PENDING, frontier.c.host == bindparam("host"))
    .where(frontier.c.not_before <= bindparam("now"))
    .order_by(frontier.c.priority.desc(), frontier.c.id)
    .limit(bindparam("most"))
)
_HELD = select(frontier.c.id).where(_RUN, LEASED, frontier.c.worker_id == bindparam("worker"))
_UPDATE_LISTED = update(frontier).where(_LISTED)
_UPDATE_ONE = update(frontier).where(frontier.c.id == bindparam("entry"))
_UNSETTLED = select(exists().where(_RUN, PENDING) | exists().where(_RUN, LEASED))


class FailedUrl(TypedDict):
    url: str
    state: str
    reason: str
    attempts: int


def add_entries(
    connection: Connection, run_id: int, entries: Sequence[FrontierEntry], *, by_depth: bool = False
) -> set[bytes]:
    """Queue those that the run has not met, and return their keys.

    With `by_depth`, a page met again nearer the start is read again, since a depth limit may
    have cut off its links.
    """
    added = set()
    for start in range(0, len(entries), _CHUNK):
        chunk = entries[start : start + _CHUNK]
        wanted = {"run": run_id, "keys": [entry.key for entry in chunk]}
        depths = {row.key: row.depth for row in connection.execute(_KNOWN, wanted)}
        rows = []
        for entry in chunk:
            depth = depths.get(entry.key)
            if depth is None or (by_depth and entry.task.depth < depth):
                if depth is None:
                    added.add(entry.key)
                depths[entry.key] = entry.task.depth
                rows.append(_row(run_id, entry))
        again = ("depth", "task", "state") if by_depth else ()
        insert_rows(connection, frontier, _WRITTEN, rows, unique=("run_id", "key"), replacing=again)
    return added


def _row(run_id: int, entry: FrontierEntry) -> tuple[object, ...]:
    task = entry.task
    place = (run_id, entry.key, entry.page_key, entry.host[:LONGEST_NAME])
    return (*place, task.priority, task.depth, task.to_json(), "pending", 0, 0.0)


def _pending_hosts(connection: Connection, run_id: int, after: str) -> Iterator[str]:
    """Each host that has pages waiting, in a ring from `after`. One index probe a host."""
    met = set()
    for host in (after, ""):
        while host := connection.scalar(_NEXT_HOST, {"run": run_id, "after": host}):
            if host in met:
                return
            met.add(host)
            yield host


def lease(
    connection: Connection,
    run_id: int,
    worker_id: int,
    after: str,
    room: Callable[[str], int],
    most: int,
) -> list[Lease]:
    """Take due entries, best first, up to each host's `room` and `most` in all."""
    leases: list[Lease] = []
    for host in _pending_hosts(connection, run_id, after):
        if (wanted := min(room(host), most - len(leases))) > 0:
            due = {"run": run_id, "host": host, "now": time.time(), "most": wanted}
            for number, stored, key, page_key, attempts in connection.execute(_DUE, due):
                task = Task.from_json(stored)
                leases.append(Lease(task, host, key, page_key, number, attempts, task.url))
        if len(leases) >= most:
            break
    if leases:
        ids = [taken.id for taken in leases]
        connection.execute(_UPDATE_LISTED, {"ids": ids, "state": "leased", "worker_id": worker_id})
    return leases


def held(connection: Connection, run_id: int, worker_id: int) -> set[int]:
    """The ids of a worker's leases."""
    return set(connection.scalars(_HELD, {"run": run_id, "worker": worker_id}))


def settle(
    connection: Connection, run_id: int, worker_id: int, outcomes: Sequence[Outcome]
) -> list[Outcome]:
    """Acknowledge the outcomes whose leases this worker still holds, and return those."""
    ours = held(connection, run_id, worker_id)
    accepted = []
    for outcome in outcomes:
        if outcome.lease.id in ours:
            ours.remove(outcome.lease.id)
            accepted.append(outcome)
    if done := [outcome.lease.id for outcome in accepted if outcome.verdict == "done"]:
        connection.execute(_UPDATE_LISTED, {"ids": done, "state": "done"})
    if partial := [
        one.lease.id for one in accepted if one.verdict == "done" and one.result.partial
    ]:
        connection.execute(_UPDATE_LISTED, {"ids": partial, "reason": PARTIAL})
    if others := [
        {
            "entry": outcome.lease.id,
            "state": "pending" if outcome.verdict == "retry" else outcome.verdict,
            "attempts": outcome.lease.attempts + 1,
            "not_before": outcome.not_before,
            "reason": printable(shorten(outcome.reason or "", 500)),
        }
        for outcome in accepted
        if outcome.verdict != "done"
    ]:
        connection.execute(_UPDATE_ONE, others)
    return accepted


def read_again(connection: Connection, run_id: int, keys: Sequence[bytes]) -> int:
    """Put pages that are done back in the queue, and count them."""
    again = update(frontier).where(frontier.c.run_id == run_id, frontier.c.state == "done")
    chunks = (keys[start : start + _CHUNK] for start in range(0, len(keys), _CHUNK))
    return sum(
        connection.execute(again.where(frontier.c.key.in_(chunk)).values(state="pending")).rowcount
        for chunk in chunks
    )


def count_leased(connection: Connection, run_id: int) -> int:
    query = select(func.count()).select_from(frontier).where(_RUN, LEASED)
    return connection.execute(query, {"run": run_id}).scalar_one()


def is_settled(connection: Connection, run_id: int) -> bool:
    return not connection.scalar(_UNSETTLED, {"run": run_id})


def given_up(connection: Connection, run_id: int) -> Iterator[FailedUrl]:
    query = select(frontier).where(_RUN, frontier.c.state.in_(GIVEN_UP)).order_by(frontier.c.id)
    for row in connection.execute(query.execution_options(yield_per=1000), {"run": run_id}):
        url = Task.from_json(row.task).url
        yield {"url": url, "state": row.state, "reason": row.reason, "attempts": row.attempts}


def take_up_again(connection: Connection, run_id: int, stats: Stats) -> bool:
    """Put some of the pages that were given up on back in the queue. Tells whether any is left."""
    for verdict in GIVEN_UP:
        some = select(frontier.c.id).where(frontier.c.run_id == run_id, frontier.c.state == verdict)
        count = connection.execute(
            update(frontier)
            .where(frontier.c.id.in_(some.limit(ROWS_AT_ONCE)))
            .values(state="pending", attempts=0, not_before=0, reason=None)
        ).rowcount
        if count == ROWS_AT_ONCE:
            setattr(stats.counts, verdict, stats.counts.of(verdict) - count)
            return True
        setattr(stats.counts, verdict, 0)
        stats.reasons.pop(verdict, None)
    return False
