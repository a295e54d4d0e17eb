"""Reviewing what a reparse has staged, by the same verdict as a crawl."""

from collections import Counter
from collections.abc import Iterator

import orjson
from sqlalchemy import Connection, delete, func, insert, literal, select, true, update

from scrapai.records import Item, Traits
from scrapai.store.baseline import save_baseline
from scrapai.store.items.pending import CHUNK, Pending, of_kind, read_pending
from scrapai.store.items.replay import reads, staged, unclaimed
from scrapai.store.review.departures import departure, lost_its_item
from scrapai.store.review.release import drop_spare_copies
from scrapai.store.review.scope import Scope
from scrapai.store.review.tally import suspect_fields
from scrapai.store.review.verdict import Verdict, has_shrunk
from scrapai.store.stats import Stats
from scrapai.store.tables import items, pending_items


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
            held = [
                one.id
                for one in batch
                if suspect_fields(
                    [h for h in holds if h.callback == one.item.callback], one.old, one.item.data
                )
            ]
            self._execute(update(staged).where(staged.c.id.in_(held)).values(held=True))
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

    def commit(self, connection: Connection, run_id: int) -> None:
        """Within the reparse's transaction, and before its items are written."""
        spider_id, baseline, pending = (
            self._scope.run.spider_id,
            self._scope.baseline,
            pending_items.c,
        )
        held = {hold.callback for hold in baseline.holds}
        superseded = (
            (of_kind("new", "copy", "changed") & pending.url.in_(select(reads.c.url)))
            | (of_kind("suspect", "listing") & pending.source.in_(select(staged.c.source)))
            | (of_kind("absent") & pending.callback.not_in(held))
            | select(staged.c.id)
            .where(staged.c.key == pending.key, staged.c.variant == pending.variant, staged.c.held)
            .exists()
            | pending.item_id.in_(select(unclaimed.c.id).where(unclaimed.c.superseded))
        )
        connection.execute(delete(pending_items).where(pending.spider_id == spider_id, superseded))
        copied = (
            "key",
            "variant",
            "source",
            "page_key",
            "digest",
            "item_id",
            "run_id",
            "scraped_at",
        )
        columns = {name: staged.c[name] for name in (*copied, "url", "callback", "data", "traits")}
        for kind, which in (
            ("new", staged.c.item_id.is_(None)),
            ("changed", staged.c.item_id.is_not(None)),
        ):
            own = {
                "spider_id": literal(spider_id),
                "kind": literal(kind),
                "strikes": literal(0),
                "held": true(),
            }
            found = select(*columns.values(), *own.values()).where(staged.c.held, which)
            connection.execute(insert(pending_items).from_select([*columns, *own], found))
        connection.execute(delete(staged).where(staged.c.held))
        for hold in baseline.holds:
            hold.run = hold.run or run_id
        save_baseline(connection, spider_id, baseline)
        drop_spare_copies(connection, spider_id)

    def _drop_suspects(self) -> list[Pending]:
        """A page that was suspect stays so, unless this config finds its item in it again."""
        remaining = []
        for batch in read_pending(
            self._scope.connection, self._scope.run.spider_id, of_kind("suspect")
        ):
            query = select(staged.c.source, staged.c.id, staged.c.data, staged.c.traits)
            found = {
                row.source: row
                for row in self._execute(
                    query.where(staged.c.source.in_([one.source for one in batch]))
                )
            }
            dropped = []
            for one in batch:
                if row := found.get(one.source):
                    new, traits = orjson.loads(row.data), Traits(**orjson.loads(row.traits))
                    ignored, profile = (
                        {*traits.volatile, *traits.carried},
                        self._scope.profile(one.item.callback),
                    )
                    shown = [
                        name
                        for name, value in one.item.data.items()
                        if value and name not in ignored
                    ]
                    as_before = shown and all(
                        new.get(name) == one.item.data[name] for name in shown
                    )
                    survives = any(
                        value and one.old and one.old.get(name) == value
                        for name, value in new.items()
                        if name not in one.item.data or not one.item.data[name]
                    )
                    if not lost_its_item(one.old or {}, new, one.item.url, ignored, profile) and (
                        survives or not as_before
                    ):
                        continue
                    dropped.append(row.id)
                remaining.append(one)
            self._execute(delete(staged).where(staged.c.id.in_(dropped)))
        return remaining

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

    def _differing(self, *which: object, trusting: bool = False) -> Iterator[list[Pending]]:
        """Rows that were paired only by their place on a page count as new, unless `trusting`."""
        query = select(staged, items.c.data.label("old"), items.c.key.label("old_key"))
        query = query.outerjoin(items, items.c.id == staged.c.item_id).order_by(staged.c.id)
        query = query.where(items.c.digest.is_distinct_from(staged.c.digest), *which)  # type: ignore[arg-type]
        last = 0
        while rows := self._execute(query.where(staged.c.id > last).limit(CHUNK)).all():
            last, batch = rows[-1].id, []
            for row in rows:
                traits = Traits(**orjson.loads(row.traits))
                item = Item(
                    row.key,
                    row.variant,
                    row.url,
                    row.callback,
                    orjson.loads(row.data),
                    row.digest,
                    row.scraped_at,
                    traits,
                )
                paired = row.old and (trusting or row.key == row.old_key or not traits.is_row)
                one = Pending(
                    "changed" if paired else "new",
                    item,
                    row.source,
                    row.page_key,
                    self._scope.run.id,
                    id=row.id,
                )
                one.old = orjson.loads(row.old) if paired else None
                batch.append(one)
            yield batch
