"""Reviewing what a reparse has staged, by the same verdict as a crawl."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import orjson
from sqlalchemy import (
    ColumnElement,
    Connection,
    case,
    delete,
    func,
    insert,
    literal,
    select,
    true,
    update,
)

from scrapai.records import Item
from scrapai.store.baseline import load_baseline, save_baseline
from scrapai.store.items.conditions import among
from scrapai.store.items.pending import (
    CHUNK,
    Pending,
    drop_pending,
    of_kind,
    read_pending,
    read_traits,
)
from scrapai.store.items.replay import reads, staged, unclaimed
from scrapai.store.long_writes import in_steps
from scrapai.store.review.departures import departure
from scrapai.store.review.release import drop_spare_copies
from scrapai.store.review.scope import Scope
from scrapai.store.review.tally import suspect_fields
from scrapai.store.review.verdict import Verdict
from scrapai.store.review.volume import has_shrunk
from scrapai.store.stats import Stats
from scrapai.store.tables import items, pending_items

_ITEM = [
    staged.c[name]
    for name in ("key", "variant", "url", "callback", "data", "digest", "scraped_at", "traits")
]


def hold_staged(connection: Connection, spider_id: int) -> None:
    """Put the held items in place of what the reparse supersedes. It can be repeated."""
    pending = pending_items.c
    held = {hold.callback for hold in load_baseline(connection, spider_id).holds}
    superseded = (
        (of_kind("new", "copy", "changed") & pending.url.in_(select(reads.c.url)))
        | (of_kind("suspect", "listing") & pending.source.in_(select(staged.c.source)))
        | (of_kind("absent") & pending.callback.not_in(held))
        | select(staged.c.id)
        .where(staged.c.key == pending.key, staged.c.variant == pending.variant, staged.c.held)
        .exists()
        | pending.item_id.in_(select(unclaimed.c.id).where(unclaimed.c.superseded))
    )
    for ids in in_steps(connection, pending.id, pending.spider_id == spider_id, superseded):
        drop_pending(connection, ids)
    copied = ("key", "variant", "source", "page_key", "digest", "item_id", "run_id", "scraped_at")
    columns = {
        **{name: staged.c[name] for name in (*copied, "url", "callback", "data", "traits")},
        "spider_id": literal(spider_id),
        "kind": case((staged.c.item_id.is_(None), "new"), else_="changed"),
        "strikes": literal(0),
        "held": true(),
    }
    for ids in in_steps(connection, staged.c.id, staged.c.held):
        found = select(*columns.values()).where(among(staged.c.id, ids))
        connection.execute(insert(pending_items).from_select([*columns], found))
    drop_spare_copies(connection, spider_id)


class ReparseReview:
    def __init__(self, scope: Scope, latest_run: int, latest: Stats) -> None:
        """`latest` counts the items from the copies that the run `latest_run` fetched."""
        self._scope, self._execute = scope, scope.connection.execute
        self._latest_run, self._latest = latest_run, latest

    def screen(self) -> None:
        """Take out, or mark as held, the staged items that must replace nothing."""
        scope, verdict = self._scope, Verdict(self._scope)
        suspects = self._drop_suspects()
        self._drop_outdated()
        self._drop_notices_of_gone_items()
        paired = select(staged.c.callback, func.count()).where(
            staged.c.item_id == items.c.id, staged.c.key == items.c.key
        )
        compared = Counter(dict(self._execute(paired.group_by(staged.c.callback)).all()))
        for one in suspects:
            compared[one.item.callback] += 1
            verdict.see(one)
        for batch in self._differing():
            for one in batch:
                verdict.see(one)
        holds = verdict.holds(compared)
        for batch in self._differing() if holds else ():
            held = [one.id for one in batch if suspect_fields(holds, one.old, one.item)]
            self._execute(update(staged).where(among(staged.c.id, held)).values(held=True))
        if holds:
            self._execute(delete(unclaimed))
        for hold in scope.baseline.holds:
            if hold.kind == "vanished" and has_shrunk(
                hold.total, self._latest.items[hold.callback] or self._latest.counts.items
            ):
                holds.append(hold)
        scope.baseline.holds, scope.run.stats.holds = holds, [hold.message for hold in holds]
        if not holds:
            scope.baseline.config = scope.run.config_digest.hex()
            if scope.baseline.volume and self._latest.counts.items:
                scope.baseline.volume = {
                    name: min(count, scope.baseline.volume.get(name, count))
                    for name, count in self._latest.items.items()
                }

    def save(self, connection: Connection, run_id: int) -> None:
        """With the reparse's run, and before `hold_staged`."""
        baseline = self._scope.baseline
        for hold in baseline.holds:
            hold.run = hold.run or run_id
        save_baseline(connection, self._scope.run.spider_id, baseline)

    def _drop_suspects(self) -> list[Pending]:
        """A page that was suspect stays so, unless this config finds its item in it again."""
        scope, remaining = self._scope, []
        for batch in read_pending(scope.connection, scope.run.spider_id, of_kind("suspect")):
            query = select(staged.c.id, staged.c.source, *_ITEM)
            query = query.where(staged.c.source.in_([one.source for one in batch]))
            found = {row.source: row for row in self._execute(query)}
            still = [
                one
                for one in batch
                if one.source not in found
                or not self._shows_item(one, _item(found[one.source][2:]))
            ]
            dropped = [found[one.source].id for one in still if one.source in found]
            self._execute(delete(staged).where(staged.c.id.in_(dropped)))
            remaining += still
        return remaining

    def _shows_item(self, suspect: Pending, item: Item) -> bool:
        old, shown, traits = suspect.old or {}, suspect.item.data, item.traits
        if self._scope.has_lost(item.callback, old, item.data, traits):
            return False
        # What the notice gave, such as its heading, proves nothing by being read again.
        notice = [k for k, v in shown.items() if v and k not in (*traits.volatile, *traits.carried)]
        regained = (v and v == old.get(k) for k, v in item.data.items() if not shown.get(k))
        return not notice or any(regained) or any(item.data.get(k) != shown[k] for k in notice)

    def _drop_outdated(self) -> None:
        """Selectors that suit the site's latest pages find nothing in a copy of its old layout."""
        filled = self._latest.fill_rates()
        for batch in self._differing(staged.c.run_id < self._latest_run, trusting=True):
            dropped = [
                one.id
                for one in batch
                if any(
                    rate >= 0.9
                    and departure((one.old or {}).get(name), one.item.data.get(name)) == "empty"
                    for name, rate in filled.get(one.item.callback, {}).items()
                )
            ]
            self._execute(delete(staged).where(staged.c.id.in_(dropped)))

    def _drop_notices_of_gone_items(self) -> None:
        """The page that says an item is withdrawn may still be linked, and so be stored."""
        for batch in self._differing(items.c.gone):
            dropped = [
                one.id
                for one in batch
                if one.old
                and self._scope.has_lost(one.item.callback, one.old, one.item.data, one.item.traits)
            ]
            self._execute(delete(staged).where(staged.c.id.in_(dropped)))

    def _differing(
        self, *which: ColumnElement[bool], trusting: bool = False
    ) -> Iterator[list[Pending]]:
        """Rows that were paired only by their place on a page count as new, unless `trusting`."""
        own = staged.c.id, staged.c.source, staged.c.page_key, items.c.data, items.c.key
        query = select(*own, *_ITEM).outerjoin_from(staged, items, items.c.id == staged.c.item_id)
        query = query.where(items.c.digest.is_distinct_from(staged.c.digest), *which)
        query, last = query.order_by(staged.c.id).limit(CHUNK), 0
        while rows := self._execute(query.where(staged.c.id > last)).all():
            last, batch = rows[-1].id, []
            for id_, source, page_key, old, old_key, *columns in rows:
                item = _item(columns)
                one = Pending("new", item, source, page_key, self._scope.run.id, id=id_)
                if old and (trusting or item.key == old_key or not item.traits.is_row):
                    one.kind, one.old = "changed", orjson.loads(old)
                batch.append(one)
            yield batch


def _item(columns: Sequence[Any]) -> Item:
    key, variant, url, callback, data, digest, scraped_at, traits = columns
    return Item(
        key, variant, url, callback, orjson.loads(data), digest, scraped_at, read_traits(traits)
    )
