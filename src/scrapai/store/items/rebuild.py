"""Putting a reparse's items in place of the stored ones."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    case,
    delete,
    exists,
    false,
    func,
    insert,
    literal,
    or_,
    select,
    true,
    update,
)

from scrapai.errors import AlreadyRunningError, ScrapaiError, StoreError
from scrapai.store import long_writes, outbox
from scrapai.store.database import Database
from scrapai.store.frontier.workers import lock_idle_spider
from scrapai.store.items.conditions import among, items_of_spider
from scrapai.store.items.pending import has_trait
from scrapai.store.items.replay import reads, staged, unclaimed
from scrapai.store.items.updates import remember
from scrapai.store.review.reparses import ReparseReview, hold_staged
from scrapai.store.run_start import RunOptions, add_run, save_unfinished
from scrapai.store.runs import Run, read_run
from scrapai.store.spiders import Spider
from scrapai.store.stats import Stats
from scrapai.store.tables import UtcDateTime, item_history, items, runs, spiders

# A draft of a journal that is older than this was left by a kill.
_DRAFT_SECONDS = 3600
_IDENTITY = ("key", "variant", "source")
_CONTENT = ("digest", "scraped_at", "url", "callback", "data", "canonical", "listing")


def spider_state(connection: Connection, spider_id: int) -> tuple[Any, ...]:
    """It differs once the spider has been imported again, or has run."""
    imported = select(spiders.c.updated_at).where(spiders.c.id == spider_id)
    worked = select(func.count(), func.max(runs.c.updated_at)).where(runs.c.spider_id == spider_id)
    return connection.scalar(imported), *connection.execute(worked).one()


def match(connection: Connection, spider_id: int) -> int:
    """Give each staged item the stored row that it replaces, if any. Returns their number.

    An item whose identity changes with the config keeps its row, and so its past.
    """
    ours = items.c.spider_id == spider_id
    total = connection.execute(select(func.count()).select_from(staged)).scalar_one()
    _analyze(connection, staged, reads)
    # Items that a run scraped without keeping the page are newer than the copy that was read.
    on_page = items_of_spider(spider_id) & (items.c.url == reads.c.url)
    outdated = select(reads.c.url).where(on_page, items.c.run_id > reads.c.run_id)
    connection.execute(delete(staged).where(staged.c.url.in_(outdated)))
    # Two URLs that redirect to one page leave two copies of it.
    older = select(staged.c.id).where(
        staged.c.url == reads.c.url, staged.c.copied_in < reads.c.run_id
    )
    connection.execute(delete(staged).where(staged.c.id.in_(older.correlate(None))))
    same = ours & (items.c.key == staged.c.key) & (items.c.variant == staged.c.variant)
    connection.execute(
        update(staged).values(item_id=select(items.c.id).where(same).scalar_subquery())
    )
    # A copy from before its item went must not bring the item back.
    earlier = items.c.gone & (items.c.run_id >= staged.c.run_id)
    alive = select(items.c.url).where(items_of_spider(spider_id), ~items.c.gone)
    withdrawn = select(reads.c.url).where(on_page, items.c.gone, items.c.run_id >= reads.c.run_id)
    if connection.scalar(withdrawn.limit(1)):
        connection.execute(delete(staged).where(staged.c.url.in_(withdrawn.except_(alive))))
    connection.execute(
        delete(staged).where(exists().where(items.c.id == staged.c.item_id, earlier))
    )
    claimed = exists().where(staged.c.key == items.c.key, staged.c.variant == items.c.variant)
    own = (items.c.id, items.c.key, items.c.digest, items.c.url)
    left = select(*own, items.c.scraped_at >= reads.c.since).where(
        on_page, ~items.c.gone, items.c.run_id <= reads.c.run_id, ~claimed.correlate(items)
    )
    connection.execute(insert(unclaimed).from_select(unclaimed.c.keys(), left))
    _analyze(connection, staged, unclaimed)
    _pair(connection, ("url", "digest"))
    _pair(connection, ("key",))
    _pair(connection, ("url",), only_old=unclaimed.c.superseded)
    # Against an older copy of a page, a row with another `id` is another thing.
    _pair(connection, ("url",), only_new=~staged.c.has_id)
    # The item of a page that has come back is still that page's, whatever its identity is now.
    returned = select(func.max(items.c.id)).where(
        ours & (items.c.source == staged.c.source) & (items.c.url == staged.c.url),
        items.c.gone & (items.c.run_id < staged.c.run_id) & ~claimed.correlate(items),
    )
    connection.execute(
        update(staged)
        .where(staged.c.item_id.is_(None), has_trait("is_row", False, staged.c.traits))
        .values(item_id=returned.scalar_subquery())
    )
    return total


def _analyze(connection: Connection, *tables: Table) -> None:
    """PostgreSQL gathers no statistics on temporary tables, and plans badly without them."""
    for table in tables if connection.dialect.name == "postgresql" else ():
        connection.exec_driver_sql(f"ANALYZE {table.name}")


def _pair(
    connection: Connection,
    alike: Sequence[str],
    only_old: ColumnElement[bool] | None = None,
    only_new: ColumnElement[bool] | None = None,
) -> None:
    """Among the items still single that agree in some columns, first with first and so on."""
    if not connection.scalar(select(exists().select_from(unclaimed))):
        return

    def numbered(table: Table, *which: ColumnElement[bool] | None) -> Any:
        columns = [table.c[name] for name in alike]
        number = func.row_number().over(partition_by=columns, order_by=table.c.id)
        query = select(table.c.id, *columns, number.label("number"))
        return query.where(*(true() if one is None else one for one in which)).subquery()

    old, new = numbered(unclaimed, only_old), numbered(staged, staged.c.item_id.is_(None), only_new)
    agree = (old.c[name] == new.c[name] for name in (*alike, "number"))
    pairs = update(staged).where(staged.c.id == new.c.id, *agree).values(item_id=old.c.id)
    if connection.execute(pairs).rowcount:
        connection.execute(delete(unclaimed).where(unclaimed.c.id.in_(select(staged.c.item_id))))


def commit(
    db: Database,
    spider: Spider,
    state: tuple[Any, ...],
    config_digest: bytes,
    stats: Stats,
    started_at: datetime,
    review: ReparseReview,
) -> int:
    """All or nothing. A small reparse is one transaction, run and all.

    A large one on SQLite first saves its temporary tables in a journal. It then writes in steps,
    each of which can be repeated, so that `finish_killed` can take up where a kill left off.
    """
    with db.read() as connection:
        many = connection.scalar(select(staged.c.id).offset(long_writes.LARGE).limit(1))
        in_steps = bool(db.path and many) or long_writes.is_large(db, connection, spider.id)
    draft = db.side_folder / f"{uuid4()}.draft"

    def write(connection: Connection) -> int:
        lock_idle_spider(db, connection, spider)
        if spider_state(connection, spider.id) != state:
            raise ScrapaiError(
                f"Spider '{spider.name}' was run or imported meanwhile, so nothing was changed. "
                "Reparse it again."
            )
        run_id = add_run(connection, spider.id, "reparse", config_digest, RunOptions())
        connection.execute(update(runs).where(runs.c.id == run_id).values(started_at=started_at))
        review.save(connection, run_id)
        if in_steps:
            draft.replace(_journal(db, run_id))
        _apply(db, connection, replace(read_run(connection, run_id), stats=stats), in_steps)
        return run_id

    try:
        if in_steps:
            _save_temporary_tables(db, draft)
        run_id = db.write(write)
    finally:
        if in_steps:
            draft.unlink(missing_ok=True)
    if in_steps:
        _journal(db, run_id).unlink(missing_ok=True)
    return run_id


def finish_killed(db: Database, journal: Path) -> None:
    """Finish a large reparse that was stopped while it wrote, unless its spider has run since."""
    run_id = int(journal.stem)

    def unfinished(connection: Connection) -> Run | None:
        row = connection.execute(select(runs).where(runs.c.id == run_id)).first()
        if row is None or (row.kind, row.state) != ("reparse", "abandoned"):
            return None
        if long_writes.is_under_way(db, row.spider_id):
            raise AlreadyRunningError("It is still at work.")
        later = (runs.c.spider_id == row.spider_id) & (runs.c.updated_at > row.updated_at)
        return None if connection.scalar(select(exists().where(later))) else Run.from_row(row)

    def write(connection: Connection) -> None:
        if (run := unfinished(connection)) and journal.exists():
            connection.exec_driver_sql("ATTACH ? AS journal", (str(journal),))
            _apply(db, connection, run, in_steps=True)

    # A database of its own, so that no later work finds the journal attached.
    with closing(Database(db.location)) as own, suppress(AlreadyRunningError):
        own.write(write)
        journal.unlink(missing_ok=True)


def _journal(db: Database, run_id: int) -> Path:
    return db.side_folder / f"{run_id}.reparse"


def _save_temporary_tables(db: Database, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    for other in path.parent.glob("*.draft"):
        with suppress(FileNotFoundError):
            if other.stat().st_mtime < time.time() - _DRAFT_SECONDS:
                other.unlink()
    with db.engine.connect() as connection, closing(sqlite3.connect(path)) as target:
        source: Any = connection.connection.driver_connection
        try:
            source.backup(target, name="temp")
        except sqlite3.Error as error:
            raise StoreError(f"{path}: {error}. Nothing was changed.") from error


def _apply(db: Database, connection: Connection, run: Run, in_steps: bool) -> None:
    # `changes` knows a reparse's work by this one instant.
    now = run.updated_at
    save = partial(save_unfinished, connection, run.id, run.stats, now)
    counts, own = run.stats.counts, staged.c
    with long_writes.long_write(db, connection, run.spider_id, save, large=in_steps):
        hold_staged(connection, run.spider_id)
        for ids in long_writes.in_steps(connection, own.id, ~own.held):
            some = ~own.held & own.id.between(ids[0], ids[-1])
            counts.changed += _replace(connection, run.id, now, some)
            counts.added += _add(connection, run.spider_id, now, some)
        for ids in long_writes.in_steps(connection, unclaimed.c.id, unclaimed.c.superseded):
            counts.removed += _remove(connection, run.spider_id, run.id, now, ids)
    connection.execute(
        update(runs)
        .where(runs.c.id == run.id)
        .values(state="complete", stats=run.stats.dump(), updated_at=now, finished_at=now)
        .values(seconds=(datetime.now(UTC) - run.started_at).total_seconds())
    )
    outbox.note_run(connection, run.spider_id, run.id, ended=True)


def _replace(connection: Connection, run_id: int, now: datetime, some: ColumnElement[bool]) -> int:
    """`items.run_id` stays that of a crawl: only a crawl can tell that an item is still there."""
    behind = items.c.run_id < staged.c.run_id
    fresher = (items.c.run_id > staged.c.run_id) & (items.c.scraped_at > staged.c.scraped_at)
    pair = some & (items.c.id == staged.c.item_id) & ~fresher
    changed = pair & ((items.c.digest != staged.c.digest) | items.c.gone)
    count = connection.execute(select(func.count()).where(changed)).scalar_one()
    # A value from a page that is newer than the item is news of the crawl that fetched the page.
    fetch_began = select(runs.c.started_at).where(runs.c.id == staged.c.run_id).scalar_subquery()
    is_news = ~items.c.gone & (items.c.scraped_at < fetch_began)
    remember(connection, changed, case((is_news, staged.c.run_id), else_=run_id), now)
    # Apart, since SQLite rewrites the index of each column that is set, even to the same value.
    moved, identity = _copy(_IDENTITY)
    connection.execute(update(items).where(pair, moved).values(identity))
    differs, content = _copy(_CONTENT)
    seen_in = case((behind, staged.c.run_id), else_=items.c.run_id)
    connection.execute(
        update(items)
        .where(pair, differs | items.c.gone | behind)
        .values(content | {"gone": False, "gone_at": None, "run_id": seen_in})
    )
    return count


def _copy(names: Sequence[str]) -> tuple[ColumnElement[bool], dict[str, Any]]:
    """Whether a stored item differs from the staged one in these columns, and the staged values."""
    differs = or_(*(items.c[name].is_distinct_from(staged.c[name]) for name in names))
    return differs, {name: staged.c[name] for name in names}


def _add(connection: Connection, spider_id: int, now: datetime, some: ColumnElement[bool]) -> int:
    # A limit keeps a crawl from storing all that it found; such an item dates from its fetch.
    cut_off = staged.c.run_id.in_(select(runs.c.id).where(runs.c.state == "limited"))
    columns = {
        **{name: staged.c[name] for name in (*_IDENTITY, *_CONTENT, "run_id")},
        "spider_id": literal(spider_id),
        "gone": false(),
        "created_at": case((cut_off, staged.c.scraped_at), else_=literal(now, UtcDateTime)),
    }
    # In a step that is repeated, they are there already.
    there = exists().where(
        items.c.spider_id == spider_id,
        items.c.key == staged.c.key,
        items.c.variant == staged.c.variant,
    )
    single = some & staged.c.item_id.is_(None) & ~there
    count = connection.execute(select(func.count()).select_from(staged).where(single)).scalar_one()
    new = select(*columns.values()).where(single).order_by(staged.c.id)
    connection.execute(insert(items).from_select(list(columns), new))
    return count


def _remove(
    connection: Connection, spider_id: int, run_id: int, now: datetime, ids: list[int]
) -> int:
    # SQLite uses a deleted row's id again, perhaps for another spider while this is repeated.
    stale = (items.c.spider_id + 0 == spider_id) & among(items.c.id, ids)
    remember(connection, stale, literal(run_id), now)
    # Nor must the next item inherit this past.
    theirs = (item_history.c.spider_id == spider_id) & item_history.c.item_id.in_(ids)
    connection.execute(update(item_history).where(theirs).values(item_id=-item_history.c.item_id))
    return connection.execute(delete(items).where(stale)).rowcount
