"""Reviewing a crawl: now and then while it runs, when it stops, and at its end."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from sqlalchemy import exists, select, update

from scrapai.records import Item
from scrapai.store.baseline import Hold, save_baseline
from scrapai.store.items.pending import (
    CHUNK,
    Pending,
    drop_pending,
    of_kind,
    read_pending,
    save_pending,
)
from scrapai.store.long_writes import give_way, in_steps
from scrapai.store.review.absence import Absence, Stored
from scrapai.store.review.matching import Matcher
from scrapai.store.review.release import drop_spare_copies, mark_gone, release
from scrapai.store.review.scope import Scope
from scrapai.store.review.tally import suspect_fields
from scrapai.store.review.verdict import Verdict, has_shrunk
from scrapai.store.tables import items, pending_items

# A page that stays suspect for this many runs, while the rest of the site is sound, is gone.
_STRIKES = 3
_SAME_NOTICE = 3


class CrawlReview:
    """The caller holds the run's lock, and saves the run.

    A large review is committed in steps. One that is killed is done again, for what is left.
    """

    def __init__(self, scope: Scope) -> None:
        self._scope, self._connection = scope, scope.connection
        self._run, self._stats, self._baseline = scope.run, scope.run.stats, scope.baseline
        self._ours = pending_items.c.spider_id == scope.run.spider_id
        self._ended = scope.run.state != "running"
        self._full = self._ended and scope.is_full

    def ask_again(self) -> None:
        """Once the frontier is empty: queue what can settle the fate of the unseen items."""
        self._mark_notices()
        Matcher(self._scope).match()
        save_baseline(self._connection, self._run.spider_id, self._baseline)
        if self._scope.is_full:
            Absence(self._scope).ask_again()

    def run(self) -> None:
        """Release what is sound and hold what is not. Before the end, what is doubtful waits."""
        stats, baseline = self._stats, self._baseline
        self._drop_outdated()
        if self._ended:
            self._mark_notices()
            Matcher(self._scope).match()
        verdict = Verdict(self._scope)
        for batch in self._pending("new", "copy", "changed", "suspect"):
            for one in batch:
                verdict.see(one)
        holds, stats.pending = verdict.holds(), 0
        for batch in self._pending("new", "copy", "changed"):
            self._release(batch, holds, verdict)
        if self._full:
            holds += self._settle_absence(holds)
        else:
            holds += [hold for hold in baseline.holds if hold.kind == "vanished"]
        self._settle_suspects(holds)
        since = {(hold.kind, hold.subject): hold.run for hold in baseline.holds}
        baseline.holds = [
            replace(h, run=since.get((h.kind, h.subject), self._run.id)) for h in holds
        ]
        stats.holds, stats.waiting = [hold.message for hold in holds], stats.pending
        if self._ended:
            baseline.error = None
            baseline.endings = [*dict.fromkeys([*(baseline.endings or ()), *stats.endings])][-50:]
        if self._full and stats.counts.items:
            baseline.just_accepted = []
        if stats.counts.items and (
            not baseline.config or (self._run.state == "complete" and not holds)
        ):
            baseline.config = self._run.config_digest.hex()
        drop_spare_copies(self._connection, self._run.spider_id)
        save_baseline(self._connection, self._run.spider_id, baseline)

    def _pending(self, *kinds: str) -> Iterator[list[Pending]]:
        return read_pending(self._connection, self._run.spider_id, pending_items.c.kind.in_(kinds))

    def _drop_outdated(self) -> None:
        """What a later sighting has overtaken, and what a whole crawl has not found again."""
        pending = pending_items.c
        outdated = exists().where(items.c.id == pending.item_id, items.c.run_id > pending.run_id)
        if self._full and (self._stats.counts.items or self._stats.counts.suspect):
            outdated = outdated | pending.held | of_kind("suspect", "listing")  # type: ignore[assignment]
        earlier = self._ours & (pending.run_id != self._run.id)
        for ids in in_steps(self._connection, pending.id, earlier, outdated):
            drop_pending(self._connection, ids)

    def _mark_notices(self) -> None:
        """Pages of different items that now all say the same are suspect, empty fields or not."""
        notice_of = Verdict(self._scope).notice_of
        urls = {
            (n, one.item.url)
            for batch in self._pending("changed")
            for one in batch
            if (n := notice_of(one))
        }
        counts = Counter(notice for notice, _ in urls)
        if max(counts.values(), default=0) < _SAME_NOTICE:
            return
        for batch in self._pending("changed"):
            found = [one for one in batch if (n := notice_of(one)) and counts[n] >= _SAME_NOTICE]
            for one in found:
                one.kind, one.strikes = "suspect", one.strikes + 1
                if one.run_id == self._run.id:
                    self._stats.count_item(one.item.callback, one.item.data, -1)
                    self._stats.count_page("suspect", "it says the same as other items' pages")
                    self._stats.counts.done -= 1
            save_pending(self._connection, self._run.spider_id, found)

    def _release(self, batch: list[Pending], holds: list[Hold], verdict: Verdict) -> None:
        stats, limit = self._stats, self._run.item_limit
        undecided = set() if self._ended else Matcher(self._scope).undecided(batch)
        going: list[tuple[Pending, set[str]]] = []
        done: list[int] = []
        held: list[int] = []
        for one in batch:
            item = one.item
            own = [hold for hold in holds if hold.callback == item.callback]
            kept = suspect_fields(own, one.current, item.data)
            if not kept and not self._ended and (one in undecided or verdict.is_doubtful(one)):
                stats.pending += 1
                continue
            (held if kept else done).append(one.id)
            stats.pending += bool(kept)
            # What an earlier run held has not been confirmed, so it is not let through now.
            if (one.held and one.run_id != self._run.id) or len(kept) == len(item.data) > 0:
                continue
            if one.kind == "copy":
                if limit and stats.counts.items >= limit:
                    continue
                stats.count_item(item.callback, item.data)
                stats.counts.duplicates -= 1
            if not kept or self._ended:
                going.append((one, kept))
        release(self._connection, self._run, going)
        drop_pending(self._connection, done)
        self._connection.execute(
            update(pending_items).where(pending_items.c.id.in_(held)).values(held=True)
        )

    def _settle_absence(self, holds: list[Hold]) -> list[Hold]:
        """Mark what is gone, unless too much is. Returns the holds on the site's volume."""
        stats, baseline, scope = self._stats, self._baseline, self._scope
        gone = Absence(scope).gone() if stats.compares else []
        suspects = Counter(one.item.callback for batch in self._pending("suspect") for one in batch)
        linked = stats.items - stats.unlinked + suspects
        was_held = {hold.callback for hold in baseline.holds if hold.kind == "vanished"}
        names, found = scope.config.callback_names(), []
        missing = Counter(item.callback for item in gone)
        for name in names | missing.keys():
            # A renamed callback's items have gone to whichever one replaced it.
            now = linked[name] if name in names else sum(linked.values())
            before = (
                missing[name] + now
                if stats.partial
                else baseline.volume.get(name, missing[name] + now)
            )
            intended = scope.config_changed and now and name not in was_held
            if name not in names and (now or not missing[name]):
                continue
            if intended or not has_shrunk(before, now):
                if not stats.partial and now:
                    baseline.volume[name] = now
            elif (
                missing[name]
                or name in was_held
                or not (stats.lost_pages or stats.counts.dropped_items)
            ):
                unseen = select(items.c.url).where(scope.live, items.c.callback == name)
                unseen = unseen.where((items.c.run_id < self._run.id) | (items.c.probes > 0))
                sample = self._connection.scalar(unseen.limit(1))
                found.append(Hold("vanished", name, None, before - now, before, sample))
        # A row that is held back as new may be one of the missing, with a wrong value.
        doubted = {hold.callback for hold in found} | {
            h.callback
            for h in holds
            if h.field
            and scope.config.callback(h.callback).lists_rows
            and not scope.config.callback(h.callback).id
        }
        mark_gone(
            self._connection, self._run, [item.id for item in gone if item.callback not in doubted]
        )
        self._hold_absent([item for item in gone if item.callback in doubted])
        return found

    def _hold_absent(self, absent: list[Stored]) -> None:
        for start in range(0, len(absent), CHUNK):
            give_way(self._connection)
            chosen = items.c.id.in_([item.id for item in absent[start : start + CHUNK]])
            found = [
                Pending(
                    "absent",
                    Item(row.key, row.variant, row.url, row.callback, {}, b"", row.scraped_at),
                    row.source,
                    b"",
                    self._run.id,
                    row.id,
                    held=True,
                )
                for row in self._connection.execute(select(items).where(chosen))
            ]
            save_pending(self._connection, self._run.spider_id, found)

    def _settle_suspects(self, holds: list[Hold]) -> None:
        held = {hold.callback for hold in holds if hold.kind in ("pages", "vanished")}
        suspects = self._ours & of_kind("suspect", "listing")
        for ids in in_steps(self._connection, pending_items.c.id, suspects):
            self._connection.execute(
                update(pending_items)
                .where(pending_items.c.id.in_(ids))
                .values(held=pending_items.c.callback.in_(held) if held else False)
            )
        if not self._full or holds or self._stats.lost_pages:
            return
        for batch in self._pending("suspect", "listing"):
            lasting = [one for one in batch if one.strikes >= _STRIKES]
            mark_gone(self._connection, self._run, [one.item_id for one in lasting if one.item_id])
            self._stats.endings += [
                one.item.variant.decode() for one in lasting if one.kind == "listing"
            ]
            drop_pending(self._connection, [one.id for one in lasting])
