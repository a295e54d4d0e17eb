"""When a spider's runs ended, read without loading the thousands of runs before."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Connection, select

from scrapai.store.runs import Run, read_run
from scrapai.store.tables import runs


def latest_ends(
    connection: Connection, spider_id: int, before: datetime | None = None
) -> Iterator[Run]:
    """The runs that reached an end, the last first. Each is loaded only when it is asked for."""
    query = select(runs.c.id).where(runs.c.spider_id == spider_id, runs.c.state != "abandoned")
    query = query.where(runs.c.finished_at < before if before else runs.c.finished_at.is_not(None))
    ids = connection.scalars(query.order_by(runs.c.updated_at.desc())).all()
    return (read_run(connection, run_id) for run_id in ids)


def reparse_times(
    connection: Connection, spider_id: int, since: datetime
) -> dict[datetime | None, int]:
    """The id of each reparse since a time, by the instant at which it did all that it did."""
    query = select(runs.c.updated_at, runs.c.id).where(
        runs.c.spider_id == spider_id, runs.c.kind == "reparse", runs.c.updated_at >= since
    )
    return {row.updated_at: row.id for row in connection.execute(query)}
