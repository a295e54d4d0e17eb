"""The latest copy of each page."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    bindparam,
    delete,
    exists,
    literal,
    select,
)

from scrapai.packing import Dictionary
from scrapai.records import StoredPage
from scrapai.store.batches import insert_rows, stamp, update_rows
from scrapai.store.database import upsert
from scrapai.store.tables import dictionaries, good_pages, pages

_CONTENT = ("key", "url", "task", "headers", "body", "fetched_at", "size", "dictionary")
COLUMNS = [pages.c[name] for name in (*_CONTENT, "run_id")]
_BY_KEY = select(*COLUMNS).where(
    pages.c.spider_id == bindparam("spider"), pages.c.key.in_(bindparam("keys"))
)
_GOOD_BY_KEY = select(*(good_pages.c[name] for name in _CONTENT), literal(0)).where(
    good_pages.c.spider_id == bindparam("spider"), good_pages.c.key.in_(bindparam("keys"))
)
_DICTIONARIES = select(dictionaries.c.key, dictionaries.c.body).where(
    dictionaries.c.spider_id == bindparam("spider"), dictionaries.c.key.in_(bindparam("keys"))
)
_KEY, _VISIT = ("spider_id", "key"), ("run_id", "fetched_at", "task")


def pages_of(
    connection: Connection, spider_id: int, rows: Sequence[Sequence[Any]]
) -> list[StoredPage]:
    """From rows that have the `COLUMNS`."""
    found = {}
    if keys := list({row[7] for row in rows} - {None}):
        wanted = {"spider": spider_id, "keys": keys}
        found = {row[0]: Dictionary(*row) for row in connection.execute(_DICTIONARIES, wanted)}
    return [
        StoredPage(key, url, task, orjson.loads(headers), body, at, run, size, found.get(sample))
        for key, url, task, headers, body, at, size, sample, run in rows
    ]


def find_pages(
    connection: Connection, spider_id: int, keys: Collection[bytes]
) -> dict[bytes, StoredPage]:
    return _find(connection, _BY_KEY, spider_id, keys)


def find_good_pages(
    connection: Connection, spider_id: int, keys: Collection[bytes]
) -> dict[bytes, StoredPage]:
    """The earlier copies that are kept beside doubtful ones. They belong to no run."""
    return _find(connection, _GOOD_BY_KEY, spider_id, keys)


def _find(
    connection: Connection, query: Executable, spider_id: int, keys: Collection[bytes]
) -> dict[bytes, StoredPage]:
    rows = connection.execute(query, {"spider": spider_id, "keys": list(keys)}).all()
    return {page.key: page for page in pages_of(connection, spider_id, rows)}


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
    connection: Connection, spider_id: int, *which: ColumnElement[bool]
) -> Iterator[list[PageHead]]:
    """The spider's pages, oldest first, in batches."""
    query = select(*(pages.c[name] for name in PageHead._fields))
    query = query.where(pages.c.spider_id == spider_id, *which)
    with connection.execute(query.order_by(pages.c.id).execution_options(yield_per=500)) as rows:
        for batch in rows.partitions():
            yield list(map(PageHead._make, batch))


def save_pages(
    connection: Connection, spider_id: int, run_id: int, batch: Sequence[StoredPage]
) -> None:
    """A page that already has a run is the stored one, found unchanged: its body stays."""
    fresh, renewed, used = [], [], set()
    for page in batch:
        visit = (run_id, stamp(page.fetched_at), page.task)
        if page.run_id:
            renewed.append((*visit, spider_id, page.key))
        else:
            content = (page.url, orjson.dumps(page.headers).decode(), page.packed)
            packing = (page.size, page.dictionary and page.dictionary.key)
            fresh.append((*visit, *content, *packing, spider_id, page.key))
            used.add(page.dictionary)
    samples = [(spider_id, one.key, one.packed) for one in used if one]
    insert_rows(connection, dictionaries, (*_KEY, "body"), samples, unique=_KEY)
    update_rows(connection, pages, _VISIT, _KEY, renewed)
    changing = (*_VISIT, "url", "headers", "body", "size", "dictionary")
    insert_rows(connection, pages, (*changing, *_KEY), fresh, unique=_KEY, replacing=changing)


def drop_unused_dictionaries(connection: Connection, spider_id: int) -> None:
    """The spider must be idle."""
    own = dictionaries.c
    used = exists().where(pages.c.spider_id == spider_id, pages.c.dictionary == own.key)
    kept = select(good_pages.c.dictionary).where(
        good_pages.c.spider_id == spider_id, good_pages.c.dictionary.is_not(None)
    )
    connection.execute(
        delete(dictionaries).where(own.spider_id == spider_id, ~used, own.key.not_in(kept))
    )
