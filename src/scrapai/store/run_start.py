"""Deciding whether a crawl resumes a run or starts one."""

from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, exists, insert, select, update

from scrapai.errors import ScrapaiError
from scrapai.store.batches import ROWS_AT_ONCE, delete_some
from scrapai.store.pages import drop_unused_dictionaries
from scrapai.store.runs import Run
from scrapai.store.stats import GIVEN_UP, Stats
from scrapai.store.tables import frontier, robots, runs


@dataclass(frozen=True, slots=True)
class RunOptions:
    limit: int | None = None
    only_new: bool = False
    fresh: bool = False
    retry_failed: bool = False
    workers: int = 1
    queue: bool = False


@dataclass(frozen=True, slots=True)
class Start:
    run_id: int
    is_new: bool
    remark: str | None = None


class NothingToRetryError(ScrapaiError):
    pass


def resumable_runs(connection: Connection, spider_id: int, *, retired: bool = False) -> list[Run]:
    """Those that still have their frontier, newest first."""
    query = select(runs).where(
        runs.c.spider_id == spider_id,
        (runs.c.state == "running") | exists().where(frontier.c.run_id == runs.c.id),
    )
    found = map(Run.from_row, connection.execute(query.order_by(runs.c.id.desc())))
    return [run for run in found if run.stats.retired == retired]


def last_with_failures(candidates: list[Run]) -> Run | None:
    return next((r for r in candidates if any(map(r.stats.counts.of, GIVEN_UP))), None)


def start_run(
    connection: Connection, spider_id: int, config_digest: bytes, options: RunOptions
) -> Start:
    """The caller has locked the spider and knows that it is idle."""
    candidates = resumable_runs(connection, spider_id)
    chosen = _choose(candidates, options)
    remark = None
    if chosen and chosen.config_digest != config_digest:
        # Going on would mix two configs' items, and miss the links that only the new one follows.
        remark = f"The config has changed since run {chosen.id}, so this crawl starts over."
        chosen = None
    limit = chosen.item_limit if chosen else options.limit
    _retire(connection, [run for run in candidates if run is not chosen], limited=bool(limit))
    if chosen is None:
        drop_unused_dictionaries(connection, spider_id)
        return Start(add_run(connection, spider_id, "crawl", config_digest, options), True, remark)

    connection.execute(
        update(runs)
        .where(runs.c.id == chosen.id)
        .values(state="running", slots=options.workers, stats=chosen.stats.dump(), note=None)
        .values(in_queue=options.queue, updated_at=datetime.now(UTC), finished_at=None)
    )
    left = chosen.stats.counts.queued - chosen.stats.settled
    left += sum(map(chosen.stats.counts.of, GIVEN_UP)) if options.retry_failed else 0
    return Start(chosen.id, False, f"Resuming run {chosen.id}, with {left:,} pages waiting.")


def _choose(candidates: list[Run], options: RunOptions) -> Run | None:
    if options.retry_failed:
        if found := last_with_failures(candidates):
            return found
        raise NothingToRetryError("The last crawl gave up on no page.")
    same = ("running", options.limit, options.only_new)
    resumable = (run for run in candidates if (run.state, run.item_limit, run.only_new) == same)
    return None if options.fresh else next(resumable, None)


def _retire(connection: Connection, others: list[Run], *, limited: bool) -> None:
    """A trial with `--limit` leaves a full crawl's place alone."""
    for run in (run for run in others if run.item_limit or not limited):
        run.stats.retired = True
        change = update(runs).where(runs.c.id == run.id).values(stats=run.stats.dump())
        if run.state == "running":
            change = change.values(state="abandoned", finished_at=run.updated_at)
        connection.execute(change)
        connection.execute(delete(robots).where(robots.c.run_id == run.id))


def clear_retired(connection: Connection, spider_id: int) -> bool:
    """Delete a part of the frontiers of retired runs. Tells whether there may be more."""
    ids = [run.id for run in resumable_runs(connection, spider_id, retired=True)]
    return bool(ids) and delete_some(connection, frontier, frontier.c.run_id.in_(ids), ROWS_AT_ONCE)


def save_unfinished(
    connection: Connection, run_id: int, stats: Stats, at: datetime | None = None
) -> None:
    """Between the steps of a run that is no crawl, so that no crawl would resume it."""
    at = at or datetime.now(UTC)
    row = {"state": "abandoned", "stats": stats.dump(), "updated_at": at, "finished_at": at}
    connection.execute(update(runs).where(runs.c.id == run_id).values(row))


def add_run(
    connection: Connection, spider_id: int, kind: str, config_digest: bytes, options: RunOptions
) -> int:
    now = datetime.now(UTC)
    added = insert(runs).values(
        spider_id=spider_id,
        kind=kind,
        state="running",
        config_digest=config_digest,
        item_limit=options.limit,
        only_new=options.only_new,
        slots=options.workers,
        in_queue=options.queue,
        stats=Stats().dump(),
        seconds=0,
        started_at=now,
        updated_at=now,
    )
    return int(connection.execute(added.returning(runs.c.id)).scalar_one())
