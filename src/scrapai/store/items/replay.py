"""A reparse's work, in temporary tables: they take no lock on the store, and little memory."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    bindparam,
    case,
    exists,
    false,
    func,
    insert,
    select,
)

from scrapai.records import FrontierEntry, StoredPage, Task
from scrapai.store.batches import insert_rows
from scrapai.store.database import upsert
from scrapai.store.items.conditions import items_of_spider
from scrapai.store.pages import COLUMNS, PageHead, pages_of, read_heads
from scrapai.store.tables import BigId, UtcDateTime, items, pages

_scratch = MetaData()


def _temporary(name: str, *columns: Column[Any] | Index) -> Table:
    return Table(f"reparse_{name}", _scratch, *columns, prefixes=["TEMPORARY"])


visits = _temporary(
    "visits",
    Column("id", BigId, primary_key=True),
    Column("key", LargeBinary, unique=True),
    Column("page_key", LargeBinary, index=True),
    Column("task", Text),
    Column("listed_in", Integer),
)
unlinked = _temporary("unlinked", Column("key", LargeBinary, primary_key=True))
# PostgreSQL can index a long URL only by its hash, and such an index cannot be unique.
reads = _temporary(
    "reads",
    Column("place", LargeBinary, primary_key=True),
    Column("url", Text),
    Column("run_id", Integer),
    Column("since", UtcDateTime),
    Index("reparse_reads_url", "url", postgresql_using="hash"),
)
staged = _temporary(
    "items",
    Column("id", BigId, primary_key=True),
    *(Column(name, LargeBinary) for name in ("key", "variant", "source", "digest", "page_key")),
    Column("run_id", Integer),
    Column("scraped_at", UtcDateTime),
    *(Column(name, Text) for name in ("url", "callback", "data", "traits", "canonical", "listing")),
    Column("held", Boolean, server_default=false()),
    Column("has_id", Boolean),
    Column("copied_in", Integer),
    Column("item_id", BigInteger),
    Index("reparse_items_key", "key", "variant", unique=True),
)
# The stored items of the pages that were read, which no new item has the identity of.
unclaimed = _temporary(
    "unclaimed",
    Column("id", BigId, primary_key=True, autoincrement=False),
    *(Column(name, LargeBinary) for name in ("key", "digest")),
    Column("url", Text),
    Column("superseded", Boolean),
)


class Visit(NamedTuple):
    key: bytes
    task: Task
    listed_in: int | None
    """The run that fetched the page which led here."""
    page: StoredPage


class Read(NamedTuple):
    place: bytes
    url: str
    run_id: int
    since: datetime
    """The items of this URL that were scraped since then are superseded by the new ones."""


class Staged(NamedTuple):
    key: bytes
    variant: bytes
    source: bytes
    digest: bytes
    run_id: int
    scraped_at: str
    """As `stamp` gives it."""
    url: str
    callback: str
    data: str
    page_key: bytes
    traits: str
    canonical: str | None
    listing: str | None
    has_id: bool
    """It is one of its page's rows, and its `id` tells it from the others."""
    copied_in: int | None
    """The run that fetched its page, if the URL alone decides what that page gives."""


class Replay:
    """A frontier over the pages stored since some run, and the items that they give."""

    def __init__(self, connection: Connection, spider_id: int, since_run: int) -> None:
        self._connection, self._spider_id = connection, spider_id
        self.in_scope = (pages.c.run_id >= since_run) | pages.c.key.in_(select(unlinked.c.key))
        """The pages of the last full crawl, and those of the items that it did not meet."""
        self._ours = (pages.c.spider_id == spider_id) & self.in_scope
        self._taken = 0
        if connection.dialect.name == "sqlite":
            # With the usual 2 MB, nearly every look-up by key would read a page from the disk.
            connection.exec_driver_sql("PRAGMA temp.cache_size=-24000")
        _scratch.create_all(connection, checkfirst=False)
        unmet = select(items.c.url).where(
            items_of_spider(spider_id), ~items.c.gone, items.c.run_id < since_run
        )
        theirs = select(pages.c.key).where(pages.c.spider_id == spider_id, pages.c.url.in_(unmet))
        connection.execute(insert(unlinked).from_select(["key"], theirs))
        following = select(visits).where(visits.c.id > bindparam("after")).order_by(visits.c.id)
        batch = following.limit(bindparam("most")).subquery()
        self._next = select(batch, *COLUMNS).select_from(
            batch.outerjoin(pages, self._ours & (pages.c.key == batch.c.page_key))
        )
        self._queue = upsert(connection, visits).on_conflict_do_nothing()
        read = upsert(connection, reads)
        self._read = read.on_conflict_do_update(
            index_elements=["place"],
            set_={name: _greater(reads.c[name], read.excluded[name]) for name in Read._fields[2:]},
        )

    def extent(self) -> tuple[int, int]:
        """How many pages there are, and the last run that fetched one."""
        query = select(func.count(), func.max(pages.c.run_id)).where(self._ours)
        count, latest = self._connection.execute(query).one()
        return count, latest or 0

    def queue(self, entries: Iterable[tuple[FrontierEntry, int | None]]) -> None:
        """Each comes with its `listed_in`. Those met before are dropped."""
        rows = (
            {"key": e.key, "page_key": e.page_key, "task": e.task.to_json(), "listed_in": run_id}
            for e, run_id in entries
        )
        while chunk := list(islice(rows, 1000)):
            self._connection.execute(self._queue, chunk)

    def take(self, most: int) -> list[Visit]:
        """The next visits whose pages are stored; none once the queue is empty."""
        while rows := self._connection.execute(
            self._next, {"after": self._taken, "most": most}
        ).all():
            rows = sorted(rows, key=lambda row: row[0])
            self._taken = rows[-1][0]
            if rows := [row for row in rows if row[-1] is not None]:
                found = pages_of(self._connection, self._spider_id, [row[5:] for row in rows])
                return [
                    Visit(row[1], Task.from_json(row[3]), row[4], page)
                    for row, page in zip(rows, found, strict=True)
                ]
        return []

    def has_pages(self, keys: set[bytes]) -> bool:
        """Whether all of them are stored."""
        waiting = iter(keys)
        while chunk := list(islice(waiting, 1000)):
            query = select(func.count()).where(self._ours, pages.c.key.in_(chunk))
            if self._connection.scalar(query) != len(chunk):
                return False
        return True

    def unvisited(self) -> Iterator[list[PageHead]]:
        visited = exists().where(visits.c.page_key == pages.c.key)
        return read_heads(self._connection, self._spider_id, self.in_scope, ~visited)

    def record(self, pages_read: Sequence[Read], found: Sequence[Staged]) -> None:
        if pages_read:
            self._connection.execute(self._read, [row._asdict() for row in pages_read])
        # Of two pages that give one item, as when two URLs redirect to one, the later fetch wins.
        insert_rows(
            self._connection,
            staged,
            Staged._fields,
            [*found],
            unique=Staged._fields[:2],
            replacing=Staged._fields[2:],
            provided=f"excluded.scraped_at >= {staged.name}.scraped_at",
        )


def _greater(one: Any, other: Any) -> Any:
    return case((one > other, one), else_=other)
