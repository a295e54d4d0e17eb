"""Whether crawls start, end, and happen as often as they should."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from scrapai.monitoring.health.findings import Finding
from scrapai.store.queued import Scheduled
from scrapai.store.runs import Run
from scrapai.wording import local_time

_MANY_STARTS = 3
_LONG = timedelta(hours=24)
_LEAST_GRACE, _MOST_GRACE = timedelta(minutes=1), timedelta(hours=1)


def unfinished(runs: Sequence[Run]) -> Iterator[Finding]:
    """`runs` come oldest first. Trials with a limit on items have no say."""
    crawls = [run for run in runs if run.kind == "crawl" and not run.item_limit]
    open_runs = list(
        takewhile(lambda run: run.state not in ("complete", "limited"), reversed(crawls))
    )
    if not open_runs:
        return
    run, now = open_runs[0], datetime.now(UTC)
    waiting = run.stats.counts.queued - run.stats.settled
    starts = sum(len(one.stats.starts) for one in open_runs) - bool(run.workers)
    nearer = len(open_runs) == 1 and waiting < min(run.stats.starts[-2:][1:], default=0)
    usual = max((one.seconds for one in crawls if one.state == "complete"), default=0)
    if starts >= _MANY_STARTS and (run.stats.compares or not nearer):
        what = f"no crawl has reached its end in {starts} starts"
        advice = "Give it more time, or fewer pages. Until it ends, the unread items are stale."
    elif run.workers and run.seconds > max(_LONG.total_seconds(), 5 * usual):
        what = f"run {run.id} has been going for {run.seconds / 3600:.0f} hours"
        advice = "See whether its rules lead to pages without end."
    elif not run.workers and now - run.updated_at > _LONG:
        what = f"run {run.id} has been {run.state} since {run.updated_at.astimezone():%Y-%m-%d}"
        advice = "Start a worker." if run.in_queue else "Crawl again to resume it."
    else:
        return
    yield Finding("unfinished", f"{what}, and {waiting:,} pages are waiting", run.id, advice=advice)


def overdue(schedule: Scheduled, last: Run | None) -> Iterator[Finding]:
    """A crawl may be late by one of its intervals, within bounds, before that counts."""
    due = schedule.next_time()
    if due is None or (last and last.workers):
        return
    interval = (schedule.next_time(due) or due) - due
    if datetime.now(UTC) > due + min(max(interval, _LEAST_GRACE), _MOST_GRACE):
        message = f"its crawl was due at {local_time(due)}, and has not run"
        advice = "Schedules need `scrapai serve`, or a worker with beat, to be running."
        yield Finding("overdue", message, last.id if last else None, advice=advice)
