"""Reading the history of runs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from scrapai.errors import ScrapaiError
from scrapai.store.database import Database
from scrapai.store.frontier.workers import live_workers
from scrapai.store.stats import Stats
from scrapai.store.tables import DELETED, runs, spiders


@dataclass(slots=True)
class Run:
    id: int
    spider_id: int
    kind: str
    """`crawl`, `reparse` or `accept`."""
    state: str
    """`queued`, `running` or `interrupted`; in the end `complete`, `limited` or `abandoned`."""
    config_digest: bytes
    item_limit: int | None
    only_new: bool
    slots: int
    in_queue: bool
    stats: Stats
    note: str | None
    """Why it stopped early."""
    seconds: float
    """Spent working, over all its starts."""
    started_at: datetime
    updated_at: datetime
    finished_at: datetime | None
    workers: list[str] = field(default_factory=list)

    @property
    def is_complete_crawl(self) -> bool:
        return self.kind == "crawl" and self.state == "complete"

    @property
    def saw_everything(self) -> bool:
        """Whether it read every page that the site links to."""
        counts = self.stats.counts
        partial = self.item_limit or self.only_new or self.stats.lost_pages or self.stats.partial
        return not partial and counts.items > 0

    @classmethod
    def unsaved(cls, spider_id: int, kind: str, config_digest: bytes, stats: Stats) -> "Run":
        """One that is recorded only when it ends. Its id is later than any other's."""
        now = datetime.now(UTC)
        return cls(
            id=2**31 - 1,
            spider_id=spider_id,
            kind=kind,
            state="running",
            config_digest=config_digest,
            item_limit=None,
            only_new=False,
            slots=1,
            in_queue=False,
            stats=stats,
            note=None,
            seconds=0,
            started_at=now,
            updated_at=now,
            finished_at=None,
        )

    @classmethod
    def from_row(cls, row: Any) -> "Run":
        columns = dict(zip(runs.c.keys(), row, strict=True))
        return cls(**{**columns, "stats": Stats.load(row.stats)})


def list_runs(
    db: Database,
    *,
    spider_id: int | None = None,
    project: str | None = None,
    limit: int | None = None,
) -> list[Run]:
    """Newest first."""
    which: list[ColumnElement[bool]] = [spiders.c.project != DELETED]
    if spider_id is not None:
        which.append(runs.c.spider_id == spider_id)
    if project is not None:
        which.append(spiders.c.project == project)
    query = select(runs).join(spiders).where(*which).order_by(runs.c.id.desc()).limit(limit)
    with db.read() as connection:
        return observed(db, connection, connection.execute(query))


def read_run(connection: Connection, run_id: int) -> Run:
    return Run.from_row(connection.execute(select(runs).where(runs.c.id == run_id)).one())


def get_run(db: Database, run_id: int) -> Run:
    with db.read() as connection:
        row = connection.execute(select(runs).where(runs.c.id == run_id)).first()
        if row is None:
            raise ScrapaiError(f"There is no run {run_id} in {db}. Was its spider deleted?")
        return observed(db, connection, [row])[0]


def with_workers(db: Database, connection: Connection, rows: Iterable[Any]) -> list[Run]:
    """The runs in these rows, each with its live workers."""
    found = [*map(Run.from_row, rows)]
    if running := {run.id: run for run in found if run.state == "running"}:
        for worker in live_workers(db, connection, runs.c.id.in_(running)):
            running[worker.run_id].workers.append(worker.name)
    return found


def observed(db: Database, connection: Connection, rows: Iterable[Any]) -> list[Run]:
    """As `with_workers`. A killed run cannot record that it stopped; its workers' absence tells."""
    found = with_workers(db, connection, rows)
    for run in found:
        if run.state == "running" and not run.workers:
            run.state = "queued" if run.in_queue else "interrupted"
    return found
