"""What items were, at earlier times."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, select, true

from scrapai.store.items.reader import narrowed
from scrapai.store.tables import item_history, items


class Version(NamedTuple):
    gone: bool
    data: str
    run_id: int | None = None
    replaced_at: datetime | None = None
    """By which run and when it was replaced; None for the present one."""


class Life(NamedTuple):
    id: int
    url: str
    callback: str
    created_at: datetime
    versions: list[Version]
    """Oldest first, down to the present one."""


def read_lives(
    connection: Connection, spider_id: int, since: datetime, only: Collection[int] | None = None
) -> Iterator[Life]:
    """The items that were created or replaced after a time, with their versions since, streamed."""
    touched = (items.c.created_at > since) | item_history.c.id.is_not(None)
    if only is not None:
        touched &= items.c.id.in_(only)
    return _read(connection, spider_id, touched, item_history.c.replaced_at > since)


def read_whole_lives(
    connection: Connection, spider_id: int, url: str = "", item_id: int | None = None
) -> Iterator[Life]:
    """Every version of the items with `url` in their URL, in any case, or of the one with an id."""
    which = narrowed(items.c.url, url) & (true() if item_id is None else items.c.id == item_id)
    lives = _read(connection, spider_id, which, true())
    return (life for life in lives if url.lower() in life.url.lower()) if url else lives


def _read(
    connection: Connection,
    spider_id: int,
    which_items: ColumnElement[bool],
    which_versions: ColumnElement[bool],
) -> Iterator[Life]:
    past = item_history.c
    earlier = (past.spider_id == spider_id) & (past.item_id == items.c.id) & which_versions
    own = ("id", "url", "callback", "created_at", "gone", "data")
    query = (
        select(*(items.c[name] for name in own), *(past[name] for name in Version._fields))
        .select_from(items.outerjoin(item_history, earlier))
        .where(items.c.spider_id == spider_id, which_items)
        .order_by(items.c.id, past.id)
    )
    life = None
    with connection.execute(query.execution_options(yield_per=100)) as rows:
        for some in rows.partitions():
            for id_, url, callback, created_at, gone, data, *replaced in some:
                if life is None or life.id != id_:
                    if life:
                        yield life
                    life = Life(id_, url, callback, created_at, [Version(gone, data)])
                if replaced[-1]:
                    life.versions.insert(-1, Version._make(replaced))
    if life:
        yield life
