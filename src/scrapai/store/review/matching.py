"""Finding the stored item that a seemingly new one is.

This waits for the end of a run, since until then a stored item may yet turn up as itself.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, Row, delete, exists, select, true

from scrapai.records import digest
from scrapai.store.items import updates
from scrapai.store.items.conditions import among
from scrapai.store.items.pending import (
    Pending,
    drop_pending,
    has_trait,
    of_kind,
    read_pending,
    save_pending,
)
from scrapai.store.items.sameness import listing_of, with_stored_dates
from scrapai.store.review.aliases import Address, Aliases
from scrapai.store.review.scope import Scope
from scrapai.store.tables import frontier, items, pages, pending_items

Stored = Row[*tuple[Any, ...]]
# Among more rows than this, the first that is free is as good a guess as any.
_MOST_COMPARED = 50
_NO_ID = has_trait("has_id", False)
_PAGES = _NO_ID & has_trait("is_row", False)
_DATED_ROWS = _NO_ID & has_trait("is_row", True) & ~has_trait("precision", {})


class Matcher:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._run = scope, scope.run
        self._connection: Connection = scope.connection
        self._names = scope.config.callback_names()

    def undecided(self, batch: list[Pending]) -> set[Pending]:
        """The new items that must wait for the end of the run."""
        new = [one for one in batch if one.kind in ("new", "copy")]
        if not new:
            return set()
        query = select(items.c.key).where(self._scope.unseen_with(_keys_of(new)))
        akin = set(self._connection.scalars(query))
        aliases = {one: one.item.digest for one in new if _may_be_alias(one)}
        copies = Counter(aliases.values())
        return {
            one
            for one in new
            if one.kind == "copy" or one.item.key in akin
            or (one in aliases and (copies[one.item.digest] > 1 or self._any_unseen))
        }  # fmt: skip

    @cached_property
    def _any_unseen(self) -> bool:
        return bool(self._connection.scalar(select(exists().where(self._scope.unseen))))

    def match(self) -> None:
        self._by_key()
        self._by_content()
        self._by_address()

    def _new(self, *which: ColumnElement[bool]) -> Iterator[list[Pending]]:
        new = of_kind("new", "copy") & (pending_items.c.run_id == self._run.id)
        return read_pending(self._connection, self._run.spider_id, new, *which)

    def _stored(self, *which: ColumnElement[bool]) -> list[Stored]:
        # With an ORDER BY, SQLite would go through all the items to find a few keys.
        found = self._connection.execute(select(items).where(*which))
        return sorted(found, key=lambda row: row.id)

    def _by_key(self) -> None:
        """A row whose values changed on its listing, or an item whose callback was renamed."""
        has_kin = exists().where(self._scope.unseen_with(items.c.key == pending_items.c.key))
        for batch in self._new(has_kin.correlate(pending_items)):
            families = defaultdict(list)
            for stored in self._stored(
                self._scope.unseen_with(_keys_of(batch)), self._is_unlisted()
            ):
                families[stored.key].append(stored)
            pairs = []
            for one in batch:
                family = families[one.item.key]
                able = [old for old in family[:_MOST_COMPARED] if self._may_replace(one, old)]
                if able:
                    family.remove(best := max(able, key=lambda old: _shared(one, old)))
                    pairs.append((one, best))
            self._take_over(pairs)

    def _is_unlisted(self) -> ColumnElement[bool]:
        """A row whose detail page the run has queued, but not read, is still listed."""
        waiting = (frontier.c.run_id == self._run.id) & (frontier.c.key == items.c.source)
        # `--only-new` calls a page done that it has passed over.
        unread = true() if self._run.only_new else frontier.c.state != "done"
        return ~exists().where(waiting, unread)

    def _may_replace(self, one: Pending, old: Stored) -> bool:
        if old.callback != one.item.callback:
            return old.callback not in self._names
        if self._scope.saw_all_listings:
            return True
        # Part of the site is unread, and the old row may be there.
        same_page = old.listing in (None, one.item.traits.listing)
        names = one.item.traits.carried or [*one.item.data]
        return same_page and 2 * _shared(one, old, names) >= len(names)

    def _by_content(self) -> None:
        """A row whose stored key or digest took in a relative date."""
        found: dict[tuple[str, ...], dict[object, list[Stored]]] = {}
        for batch in self._new(_DATED_ROWS):
            pairs = []
            for one in batch:
                traits = one.item.traits
                if (names := tuple(traits.precision)) not in found:
                    found[names] = defaultdict(list)
                    for old in self._stored(self._scope.unseen):
                        content = traits.digest(orjson.loads(old.data))
                        found[names][old.callback, listing_of(old.url), content].append(old)
                if same := found[names].get(
                    (one.item.callback, listing_of(one.item.url), one.item.digest)
                ):
                    pairs.append((one, same.pop(0)))
            self._take_over(pairs)

    def _by_address(self) -> None:
        canonical, scope = self._scope.site.canonical, self._scope
        new = [
            Address(
                one.id,
                False,
                True,
                (one.item.callback, one.item.variant),
                canonical(one.item.url),
                one.item.traits.canonical,
                one.item.digest,
            )
            for batch in self._new(_PAGES)
            for one in batch
        ]
        if not new:
            return
        changed = pending_items.c
        query = (
            select(items.c.id, items.c.run_id, items.c.callback, items.c.variant, items.c.url)
            .add_columns(items.c.canonical, items.c.digest, changed.digest)
            .outerjoin(
                pending_items,
                (changed.spider_id == items.c.spider_id)
                & (changed.key == items.c.key)
                & (changed.variant == items.c.variant)
                & of_kind("changed"),
            )
            .where(scope.live)
        )
        stored = (
            Address(
                id_,
                True,
                run_id >= self._run.id,
                (name, variant),
                canonical(url),
                named,
                newer or content,
            )
            for id_, run_id, name, variant, url, named, content, newer in self._connection.execute(
                query
            )
        )
        aliases = Aliases(set(scope.baseline.idle_parameters))
        same = {one.id: (other, other.seen, one.url) for one, other in aliases.match(new, stored)}
        scope.baseline.idle_parameters = sorted(aliases.learned)
        for batch in self._new(_PAGES) if same else ():
            self._join([(one, *same[one.id]) for one in batch if one.id in same])

    def _join(self, matches: list[tuple[Pending, Address, bool, str]]) -> None:
        ids = [other.id for _, other, _, _ in matches if other.stored]
        stored = {
            row.id: row
            for row in self._connection.execute(select(items).where(among(items.c.id, ids)))
        }
        pairs, copies, spare_pages = [], [], []
        for one, other, was_seen, url in matches:
            old = stored[other.id] if other.stored else None
            # An item that this run added gets the address that the site calls canonical.
            better = old and other.canonical == url and old.created_at >= self._run.started_at
            if old and (better or not was_seen):
                pairs.append((one, old))
                other.canonical = None
            else:
                copies.append(one.id)
            if was_seen:
                spare_pages.append(digest("GET", other.url, "") if better else one.page_key)
                if one.kind == "new":
                    self._run.stats.count_item(one.item.callback, one.item.data, -1)
                    self._run.stats.counts.duplicates += 1
        self._take_over(pairs)
        drop_pending(self._connection, copies)
        # Or else a reparse would make an item of each again.
        theirs = (pages.c.spider_id == self._run.spider_id) & pages.c.key.in_(spare_pages)
        self._connection.execute(delete(pages).where(theirs))

    def _take_over(self, pairs: list[tuple[Pending, Stored]]) -> None:
        changed = []
        for one, old in pairs:
            item, _ = with_stored_dates(one.item, orjson.loads(old.data))
            changed.append(replace(one, kind="changed", item=item, item_id=old.id))
        save_pending(self._connection, self._run.spider_id, changed)
        updates.mark_seen(
            self._connection, self._run.id, {old.id: one.source for one, old in pairs}
        )


def _keys_of(batch: list[Pending]) -> ColumnElement[bool]:
    return items.c.key.in_({one.item.key for one in batch})


def _may_be_alias(one: Pending) -> bool:
    traits, url = one.item.traits, one.item.url
    return not (traits.is_row or traits.has_id) and bool(
        traits.canonical or "?" in url or ";" in url
    )


def _shared(one: Pending, old: Stored, names: Any = None) -> int:
    """How many values the two have in common."""
    values = orjson.loads(old.data)
    return sum(one.item.data.get(name) == values.get(name) for name in names or values)
