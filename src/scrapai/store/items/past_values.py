"""What items were at earlier times, and a sample of the pages that they came from."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, func, select

from scrapai.records import StoredPage
from scrapai.store.pages import find_pages
from scrapai.store.tables import item_history, items, pages, runs

_CHUNK = 5000


class Version(NamedTuple):
    url: str
    callback: str
    data: dict[str, Any]
    since: datetime
    until: datetime | None
    """None while it holds."""


def run_starts(connection: Connection, spider_id: int) -> list[datetime]:
    """Newest first."""
    query = select(runs.c.started_at).where(runs.c.spider_id == spider_id)
    return list(connection.scalars(query.order_by(runs.c.id.desc())))


def sample_pages(connection: Connection, spider_id: int, each: int) -> dict[str, list[StoredPage]]:
    """Up to `each` for every callback, of the pages that the site had at its last whole crawl."""
    whole = select(func.coalesce(func.max(runs.c.id), 0)).where(
        runs.c.spider_id == spider_id,
        runs.c.kind == "crawl",
        runs.c.state == "complete",
        ~runs.c.only_new,
    )
    own = pages.c.spider_id == spider_id
    # A crawl that reached nothing says nothing of which pages are left.
    latest = select(func.max(pages.c.run_id)).where(own)
    since = min(connection.scalar(whole) or 0, connection.scalar(latest) or 0)
    # Keys are digests, so their order is a fair and repeatable shuffle.
    query = select(pages.c.key, pages.c.task).where(own, pages.c.run_id >= since)
    keys: dict[str, list[bytes]] = defaultdict(list)
    shuffled = query.order_by(pages.c.key).execution_options(yield_per=1000)
    for key, task in connection.execute(shuffled):
        if (callback := orjson.loads(task)["callback"]) and len(keys[callback]) < each:
            keys[callback].append(key)
    return {
        callback: sorted(find_pages(connection, spider_id, found).values(), key=lambda p: p.key)
        for callback, found in keys.items()
    }


def versions(connection: Connection, spider_id: int, urls: Collection[str]) -> Iterator[Version]:
    """Each state of the items at `urls`, but for the times when they were gone."""
    listed = list(urls)
    for start in range(0, len(listed), _CHUNK):
        chosen = (items.c.spider_id == spider_id) & items.c.url.in_(listed[start : start + _CHUNK])
        earlier: dict[int, list[Any]] = defaultdict(list)
        columns = (item_history.c[name] for name in ("item_id", "replaced_at", "gone", "data"))
        history = select(*columns).where(
            item_history.c.spider_id == spider_id,
            item_history.c.item_id.in_(select(items.c.id).where(chosen)),
        )
        for item_id, *state in connection.execute(history.order_by(item_history.c.id)):
            earlier[item_id].append(state)
        for item in connection.execute(select(items).where(chosen).order_by(items.c.id)):
            since = item.created_at
            for until, gone, data in (*earlier[item.id], (None, item.gone, item.data)):
                if not gone:
                    yield Version(item.url, item.callback, orjson.loads(data), since, until)
                since = until
