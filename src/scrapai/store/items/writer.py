"""Takes in the items that a crawl finds: it stores them, or leaves them pending for a review."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson
from sqlalchemy import Connection, Table, bindparam, select, update

from scrapai.records import Item, Lease, digest
from scrapai.store.batches import find_rows
from scrapai.store.items import updates
from scrapai.store.items.conditions import among
from scrapai.store.items.pending import (
    CHUNK,
    Kind,
    Pending,
    drop_pending,
    pending_by_id,
    save_pending,
)
from scrapai.store.items.sameness import is_another_thing, listing_of, path_of, with_stored_dates
from scrapai.store.runs import Run
from scrapai.store.tables import items, pending_items

Identity = tuple[bytes, bytes]
_COLUMNS = ("id", "run_id", "probes", "data", *updates.FILING)
_BY_DIGEST = (
    select(*(items.c[name] for name in _COLUMNS))
    .where(items.c.spider_id == bindparam("spider"), items.c.digest.in_(bindparam("digests")))
    .limit(bindparam("most"))
)
# Values that more items than this have in common are no sign that they are one item.
_TWINS = 8


@dataclass(slots=True, eq=False)
class _Stored:
    """A row of the items table. One with no id is about to be inserted."""

    id: int
    run_id: int
    probes: int
    content: str | dict[str, Any]
    key: bytes
    variant: bytes
    source: bytes
    digest: bytes
    url: str
    callback: str
    gone: bool
    canonical: str | None
    listing: str | None = None
    _path: str = ""

    @property
    def path(self) -> str:
        """Kept, since each item of a batch may be compared with hundreds that have its values."""
        self._path = self._path or path_of(self.url)
        return self._path

    @classmethod
    def of(cls, item: Item) -> "_Stored":
        filing = item.key, item.variant, b"", item.digest, item.url, item.callback, False
        return cls(0, 0, 0, item.data, *filing, item.traits.canonical)

    @property
    def data(self) -> dict[str, Any]:
        data: dict[str, Any] = (
            orjson.loads(self.content) if isinstance(self.content, str) else self.content
        )
        return data


class ItemWriter:
    """The caller holds the run's lock, which makes the limit exact across workers."""

    def __init__(self, connection: Connection, run: Run) -> None:
        self._connection, self._run, self._stats = connection, run, run.stats
        self.fruitful: set[bytes] = set()
        """The sources that have given an item that is new to the run."""
        self.doubted: set[bytes] = set()
        """The keys of the pages that have given something pending."""

    def write(self, found: Sequence[tuple[Lease, Item]]) -> int:
        """Returns how many of the items the run's limit let in."""
        taken, limit = 0, self._run.item_limit
        for start in range(0, len(found), CHUNK):
            chunk = found[start : start + CHUNK]
            self._load([item for _, item in chunk])
            room = len(chunk) if limit is None else limit - self._stats.counts.items
            if room >= len(chunk) and self._are_all_new(chunk):
                self._add_all(chunk)
                taken += len(chunk)
                continue
            for lease, item in chunk:
                if len(self._counted) < room:
                    self._take(lease, item)
                    taken += 1
            self._flush()
        return taken

    def _load(self, found: list[Item]) -> None:
        spider_id, execute = self._run.spider_id, self._connection.execute
        identities = [(item.key, item.variant) for item in found]
        self._stored: dict[Identity, _Stored] = {}
        self._filings: dict[int, updates.Row] = {}
        self._note(self._find(items, _COLUMNS, identities))
        if digests := list({item.digest for item in found if self._may_have_twin(item)}):
            wanted = {"spider": spider_id, "digests": digests, "most": _TWINS * len(found)}
            self._note(execute(_BY_DIGEST, wanted).all())
        # A thing that shares its id with another is filed under its content.
        sharing = filter(self._may_share_id, found) if self._stored else ()
        if apart := [(item.key, _own_variant(item)) for item in sharing]:
            self._note(self._find(items, _COLUMNS, apart))
        self._by_digest: dict[bytes, list[_Stored]] = defaultdict(list)
        for stored in self._stored.values():
            self._by_digest[stored.digest].append(stored)
        self._pending: dict[Identity, Pending] = {}
        if self._stats.compares or self._stats.pending:
            ids = [id_ for (id_,) in self._find(pending_items, ["id"], identities + apart)]
            for one in pending_by_id(self._connection, spider_id, ids):
                self._pending[one.item.key, one.item.variant] = one
        self._counted: list[Item] = []
        self._written: dict[_Stored, updates.Row] = {}
        self._changed: set[int] = set()
        self._seen: dict[int, bytes] = {}
        self._linked: list[int] = []
        self._staged: dict[Identity, Pending] = {}
        self._settled: list[int] = []

    def _find(self, table: Table, names: Sequence[str], wanted: list[Identity]) -> Sequence[Any]:
        """These rows, and perhaps a few more. Thousands that lead to one page share a key."""
        keys, variants = map(set, zip(*wanted, strict=True))
        spider_id = self._run.spider_id
        return find_rows(self._connection, table, names, spider_id, key=keys, variant=variants)

    def _note(self, rows: Sequence[Any]) -> None:
        for row in rows:
            stored = _Stored(*row)
            self._stored.setdefault((stored.key, stored.variant), stored)
            self._filings[stored.id] = row[-len(updates.FILING) :]

    def _are_all_new(self, chunk: Sequence[tuple[Lease, Item]]) -> bool:
        """As in most of a first crawl: no item has anything to do with another, stored or not."""
        if self._stats.compares or self._stored or self._pending:
            return False
        keys, digests = {item.key for _, item in chunk}, {item.digest for _, item in chunk}
        return len(keys) == len(digests) == len(chunk)

    def _add_all(self, chunk: Sequence[tuple[Lease, Item]]) -> None:
        """What `_take` and `_flush` would do with such items."""
        rows = [updates.row_of(item, lease.key, self._run.id) for lease, item in chunk]
        updates.insert_items(self._connection, self._run.spider_id, rows)
        self.fruitful.update([lease.key for lease, _ in chunk])
        self._stats.count_items([item for _, item in chunk])
        self._stats.counts.added += len(chunk)

    def _may_have_twin(self, item: Item) -> bool:
        """Whether an item with the same values, filed elsewhere, could be this very one."""
        traits = item.traits
        if traits.has_id or (item.key, item.variant) in self._stored:
            return False
        return self._stats.compares if traits.is_row else not traits.carried

    def _may_share_id(self, item: Item) -> bool:
        stored = self._stored.get((item.key, item.variant)) if item.traits.has_id else None
        return stored is not None and stored.digest != item.digest

    def _take(self, lease: Lease, item: Item) -> None:
        stats, identity = self._stats, (item.key, item.variant)
        stored, twin = self._stored.get(identity), None
        if item.traits.has_id:
            item = self._apart_from_namesakes(lease, item)
            stored = self._stored.get(identity := (item.key, item.variant))
        elif stored is None and item.digest in self._by_digest:
            twin = self._twin(lease, item)
            if twin and item.traits.is_row:
                del self._stored[twin.key, twin.variant]
                self._stored[identity], stored, twin = twin, twin, None
                stored.key, stored.variant = identity

        if self._is_seen(identity) or (twin and twin.run_id == self._run.id):
            stats.counts.duplicates += 1
        else:
            self._counted.append(item)
            if lease.task.unlinked:
                stats.unlinked[item.callback] += 1
            self.fruitful.add(lease.key)
        if stored and stored.probes and not lease.task.unlinked:
            self._linked.append(stored.id)

        same = stored is not None and stored.digest == item.digest and not stored.gone
        if stored and item.traits.precision:
            item, agree = with_stored_dates(item, stored.data)
            same &= agree
        # What this very run has added has no baseline to be compared with.
        if same or not (stats.compares or twin):
            self._store(lease, item, stored, changed=not same)
        else:
            self._stage(lease, item, stored, uncounted=bool(twin and twin.run_id == self._run.id))

    def _is_seen(self, identity: Identity) -> bool:
        stored, pending = self._stored.get(identity), self._pending.get(identity)
        if pending:
            return pending.run_id == self._run.id and pending.kind in ("new", "changed")
        return stored is not None and stored.run_id == self._run.id

    def _twin(self, lease: Lease, item: Item) -> _Stored | None:
        """The stored row that has moved here, or the page that this may be another address of."""
        path = path_of(item.url)
        for stored in self._by_digest[item.digest]:
            if stored.gone or stored.callback != item.callback:
                continue
            if item.traits.is_row:
                near = lease.task.paging or listing_of(stored.url) == listing_of(item.url)
                if near and stored.run_id < self._run.id:
                    return stored
            elif not item.traits.carried and (
                stored.path == path
                or (stored.canonical or stored.url) == (item.traits.canonical or item.url)
            ):
                return stored
        return None

    def _apart_from_namesakes(self, lease: Lease, item: Item) -> Item:
        """Of different things with one `id`, all but the first are filed under their content."""
        identity = (item.key, item.variant)
        stored, pending = self._stored.get(identity), self._pending.get(identity)
        if pending is None and (stored is None or stored.digest == item.digest):
            return item
        variant = _own_variant(item)
        if (item.key, variant) not in self._stored:
            # A page that is read a second time may have changed in between.
            again = lease.stored and lease.stored.run_id == self._run.id
            if again or not self._is_seen(identity):
                return item
            first = pending.item if pending else stored
            if first is None or not is_another_thing(item, first.url, first.data):
                return item
            if pending and stored and stored.digest == item.digest:
                # This is the stored one after all, and the one that came first is the other.
                self._settled.append(pending.id)
                self._staged.pop(identity, None)
                pending.kind, pending.item_id, pending.id = "new", None, 0
                pending.item = replace(pending.item, variant=_own_variant(pending.item))
                moved = (item.key, pending.item.variant)
                self._pending[moved] = self._staged[moved] = self._pending.pop(identity)
                stored.run_id, variant = 0, item.variant
        self._stats.counts.shared_ids += not self._is_seen((item.key, variant))
        return replace(item, variant=variant)

    def _store(self, lease: Lease, item: Item, stored: _Stored | None, *, changed: bool) -> None:
        identity = (item.key, item.variant)
        if stored is None:
            stored = self._stored[identity] = _Stored.of(item)
            self._by_digest[item.digest].append(stored)
            self._stats.counts.added += 1
        elif changed and stored.id:
            self._changed.add(stored.id)
        stored.run_id, stored.digest, stored.content = self._run.id, item.digest, item.data
        self._written[stored] = updates.row_of(item, lease.key, self._run.id)
        if self._pending and (pending := self._pending.pop(identity, None)):
            self._staged.pop(identity, None)
            self._settled.append(pending.id)

    def _stage(self, lease: Lease, item: Item, stored: _Stored | None, *, uncounted: bool) -> None:
        identity = (item.key, item.variant)
        kind: Kind = "changed" if stored else "copy" if uncounted else "new"
        pending = Pending(kind, item, lease.key, lease.page_key, self._run.id)
        if earlier := self._pending.get(identity):
            pending.id, pending.strikes = earlier.id, earlier.strikes
        if stored:
            pending.item_id = stored.id
            self.doubted.add(lease.page_key)
        # One that is gone has not been seen until it is released, or no reparse would restore it.
        if stored and not stored.gone:
            stored.run_id, self._seen[stored.id] = self._run.id, lease.key
        self._pending[identity] = self._staged[identity] = pending
        self._stats.pending += 1

    def _flush(self) -> None:
        connection, run, written = self._connection, self._run, self._written.items()
        self._stats.count_items(self._counted)
        old = {stored.id: row for stored, row in written if stored.id}
        updates.update_items(connection, run.id, old, self._changed, self._filings)
        updates.insert_items(connection, run.spider_id, [row for one, row in written if not one.id])
        updates.mark_seen(connection, run.id, self._seen)
        drop_pending(connection, self._settled)
        save_pending(connection, run.spider_id, self._staged.values())
        if self._linked:
            connection.execute(
                update(items).where(among(items.c.id, self._linked)).values(probes=0)
            )


def _own_variant(item: Item) -> bytes:
    return digest(item.callback, item.digest.hex())
