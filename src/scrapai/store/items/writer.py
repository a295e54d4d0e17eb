"""Writing items in place, keeping what they replace."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, bindparam, exists, insert, literal, select, update

from scrapai.records import Item
from scrapai.store.batches import insert_rows, stamp, update_rows
from scrapai.store.stats import Stats
from scrapai.store.tables import UtcDateTime, frontier, item_history, items

_CHUNK = 1000
_KNOWN = select(
    *(items.c[name] for name in ("key", "id", "variant", "callback", "digest", "run_id", "gone")),
    items.c.source,
).where(items.c.spider_id == bindparam("spider"), items.c.key.in_(bindparam("keys")))
_QUEUED = select(
    exists().where(frontier.c.run_id == bindparam("run"), frontier.c.key == bindparam("key"))
)
_WRITTEN = (
    *("key", "variant", "source", "digest", "run_id", "gone", "gone_at"),
    *("scraped_at", "url", "callback", "data"),
)


@dataclass(slots=True, eq=False)
class _ItemRow:
    """A row of the items table; one with no id is yet to be inserted."""

    id: int | None
    variant: bytes
    callback: str
    digest: bytes
    run_id: int
    gone: bool
    source: bytes


@dataclass(frozen=True)
class ItemWriter:
    """The caller holds the run's lock, which makes the limit exact across workers."""

    spider_id: int
    run_id: int
    callbacks: Collection[str]
    limit: int | None = None

    def write(
        self, connection: Connection, batch: Sequence[tuple[bytes, Item]], stats: Stats
    ) -> int:
        """Store items, each given with the key of its entry. Tells how many the limit let in."""
        starts = range(0, len(batch), _CHUNK)
        return sum(self._write(connection, batch[at : at + _CHUNK], stats) for at in starts)

    def _write(
        self, connection: Connection, batch: Sequence[tuple[bytes, Item]], stats: Stats
    ) -> int:
        known: dict[bytes, list[_ItemRow]] = defaultdict(list)
        wanted = {"spider": self.spider_id, "keys": [item.key for _, item in batch]}
        for key, *columns in connection.execute(_KNOWN, wanted):
            known[key].append(_ItemRow(*columns))

        rows: dict[_ItemRow, tuple[Any, ...]] = {}
        replaced = set()
        taken = 0
        for source, item in batch:
            if self.limit is not None and stats.counts.items >= self.limit:
                break
            taken += 1
            family = known[item.key]
            place = self._place(connection, family, source, item) if family else None
            changed = place is not None and (place.digest != item.digest or place.gone)
            if place is None:
                place = _ItemRow(None, item.variant, item.callback, item.digest, 0, False, source)
                family.append(place)
                stats.counts.added += 1
            if place.run_id == self.run_id:
                stats.counts.duplicates += 1
            else:
                stats.count_item(item.callback, item.data)
                stats.counts.changed += changed
            if changed and place.id:
                replaced.add(place.id)
            place.variant, place.callback, place.run_id = item.variant, item.callback, self.run_id
            rows[place] = self._row(source, item)

        if replaced:
            self._remember(connection, items.c.id.in_(replaced))
        old = [(*row, place.id) for place, row in rows.items() if place.id]
        update_rows(connection, items, _WRITTEN, ["id"], old)
        owner = (self.spider_id, stamp(datetime.now(UTC)))
        new = [row + owner for place, row in rows.items() if not place.id]
        insert_rows(connection, items, [*_WRITTEN, "spider_id", "created_at"], new)
        return taken

    def _place(
        self, connection: Connection, family: list[_ItemRow], source: bytes, item: Item
    ) -> _ItemRow | None:
        """Its own row; or else one whose listing row has changed, or whose callback was renamed."""
        for place in family:
            if place.variant == item.variant:
                return place
        for place in sorted(family, key=lambda place: place.gone):
            akin = place.callback == item.callback or place.callback not in self.callbacks
            if not akin or place.run_id >= self.run_id:
                continue
            # Where this run has queued a row's source, that row is still listed as it was.
            queued = {"run": self.run_id, "key": place.source}
            if place.source == source or not connection.scalar(_QUEUED, queued):
                return place
        return None

    def _row(self, source: bytes, item: Item) -> tuple[Any, ...]:
        found = (item.key, item.variant, source, item.digest, self.run_id, False, None)
        data = orjson.dumps(item.data).decode()
        return (*found, stamp(item.scraped_at), item.url, item.callback, data)

    def keep(self, connection: Connection, sources: Sequence[bytes]) -> None:
        """Count the items of these entries as seen: their pages are there, but gave nothing."""
        theirs = (items.c.spider_id == self.spider_id) & items.c.source.in_(sources)
        connection.execute(update(items).where(theirs).values(run_id=self.run_id))

    def mark_gone(self, connection: Connection) -> int:
        """Flag the items that neither this run nor a later one has seen."""
        unseen = (items.c.spider_id == self.spider_id) & (items.c.run_id < self.run_id)
        self._remember(connection, unseen & ~items.c.gone)
        flag = (
            update(items).where(unseen, ~items.c.gone).values(gone=True, gone_at=datetime.now(UTC))
        )
        return connection.execute(flag).rowcount

    def _remember(self, connection: Connection, which: ColumnElement[bool]) -> None:
        remember(connection, which, literal(self.run_id), datetime.now(UTC))


def remember(
    connection: Connection, which: ColumnElement[bool], run_id: ColumnElement[int], at: datetime
) -> None:
    """Copy items into the history, before a run replaces them."""
    columns = {
        "item_id": items.c.id,
        "run_id": run_id,
        "replaced_at": literal(at, UtcDateTime),
        **{name: items.c[name] for name in ("spider_id", "digest", "gone", "data")},
    }
    earlier = select(*columns.values()).where(which)
    connection.execute(insert(item_history).from_select(list(columns), earlier))
