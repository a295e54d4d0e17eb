"""The latest copy of each page."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, bindparam, select

from scrapai.records import StoredPage
from scrapai.store.batches import insert_rows, stamp, update_rows
from scrapai.store.database import upsert
from scrapai.store.tables import good_pages, pages

_CONTENT = ("key", "url", "task", "headers", "body", "fetched_at")
_OF_SPIDER = select(*(pages.c[name] for name in (*_CONTENT, "run_id"))).where(
    pages.c.spider_id == bindparam("spider")
)
_BY_KEY = _OF_SPIDER.where(pages.c.key.in_(bindparam("keys")))
_KEY, _VISIT = ("spider_id", "key"), ("run_id", "fetched_at", "task")


def _page(row: Any) -> StoredPage:
    key, url, task, headers, *rest = row
    return StoredPage(key, url, task, orjson.loads(headers), *rest)


def find_pages(
    connection: Connection, spider_id: int, keys: Collection[bytes]
) -> dict[bytes, StoredPage]:
    found = connection.execute(_BY_KEY, {"spider": spider_id, "keys": list(keys)})
    return {row[0]: _page(row) for row in found}


def find_good_pages(
    connection: Connection, spider_id: int, keys: Collection[bytes]
) -> dict[bytes, StoredPage]:
    """The earlier copies that are kept beside doubtful ones. They belong to no run."""
    query = select(*(good_pages.c[name] for name in _CONTENT))
    query = query.where(good_pages.c.spider_id == spider_id, good_pages.c.key.in_(keys))
    return {row[0]: _page(row) for row in connection.execute(query)}


def keep_good_pages(
    connection: Connection, spider_id: int, run_id: int, keys: Collection[bytes]
) -> None:
    """Set the present copies aside, before doubtful ones replace them. An earlier one stands."""
    names = ("spider_id", *_CONTENT)
    present = select(*(pages.c[name] for name in names))
    present = present.where(
        pages.c.spider_id == spider_id, pages.c.key.in_(keys), pages.c.run_id != run_id
    )
    connection.execute(
        upsert(connection, good_pages).from_select(names, present).on_conflict_do_nothing()
    )


class PageHead(NamedTuple):
    """A stored page without its content."""

    key: bytes
    url: str
    task: str
    run_id: int


def read_heads(
    connection: Connection, spider_id: int, since_run: int, *which: ColumnElement[bool]
) -> Iterator[list[PageHead]]:
    """The pages that this run or a later one fetched, oldest first, in batches."""
    query = select(*(pages.c[name] for name in PageHead._fields))
    query = query.where(pages.c.spider_id == spider_id, pages.c.run_id >= since_run, *which)
    with connection.execute(query.order_by(pages.c.id).execution_options(yield_per=500)) as rows:
        for batch in rows.partitions():
            yield list(map(PageHead._make, batch))


def save_pages(
    connection: Connection, spider_id: int, run_id: int, batch: Sequence[StoredPage]
) -> None:
    """A page that already has a run is the stored one, found unchanged: its body stays."""
    fresh, renewed = [], []
    for page in batch:
        visit = (run_id, stamp(page.fetched_at), page.task)
        if page.run_id:
            renewed.append((*visit, spider_id, page.key))
        else:
            content = (page.url, orjson.dumps(page.headers).decode(), page.packed)
            fresh.append((*visit, *content, spider_id, page.key))
    update_rows(connection, pages, _VISIT, _KEY, renewed)
    changing = (*_VISIT, "url", "headers", "body")
    insert_rows(connection, pages, (*changing, *_KEY), fresh, unique=_KEY, replacing=changing)
