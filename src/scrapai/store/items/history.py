"""What items were, at earlier times."""

from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection, select

from scrapai.store.tables import item_history, items


class Version(NamedTuple):
    digest: bytes
    gone: bool
    data: str
    run_id: int | None = None
    replaced_at: datetime | None = None
    """By which run and when it was replaced; None for the present one."""


class Life(NamedTuple):
    url: str
    callback: str
    created_at: datetime
    versions: list[Version]
    """Oldest first, down to the present one."""


def read_lives(connection: Connection, spider_id: int, since: datetime) -> Iterator[Life]:
    """The items that were created or replaced after a time, with their versions since, streamed."""
    past = item_history.c
    later = (
        (past.spider_id == spider_id) & (past.item_id == items.c.id) & (past.replaced_at > since)
    )
    own = ("id", "url", "callback", "created_at", "digest", "gone", "data")
    query = (
        select(*(items.c[name] for name in own), *(past[name] for name in Version._fields))
        .select_from(items.outerjoin(item_history, later))
        .where(items.c.spider_id == spider_id, (items.c.created_at > since) | past.id.is_not(None))
        .order_by(items.c.id, past.id)
    )
    with connection.execute(query.execution_options(yield_per=100)) as rows:
        for _, group in groupby(rows, key=lambda row: row[0]):
            joined = list(group)
            versions = [Version(*row[7:]) for row in joined if row[7] is not None]
            _, url, callback, created_at, *present = joined[0][:7]
            yield Life(url, callback, created_at, [*versions, Version(*present)])
