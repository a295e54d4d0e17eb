"""Reviewing a crawl: now and then while it runs, when it stops, and at its end."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from sqlalchemy import exists, update

from scrapai.store.baseline import Hold, save_baseline
from scrapai.store.items.conditions import among
from scrapai.store.items.pending import (
    Kind,
    Pending,
    drop_pending,
    of_kind,
    pending_by_id,
    pending_ids,
    read_pending,
)
from scrapai.store.review.absence import Absence
from scrapai.store.review.matching import Matcher
from scrapai.store.review.notices import mark_notices
from scrapai.store.review.release import (
    differs,
    drop_spare_copies,
    mark_gone,
    release,
    release_in_place,
)
from scrapai.store.review.scope import Scope
from scrapai.store.review.tally import suspect_fields
from scrapai.store.review.verdict import Verdict
from scrapai.store.review.volume import settle_absence
from scrapai.store.tables import items, pending_items

# A page that stays suspect for this many runs, while the rest of the site is sound, is gone.
_STRIKES = 3


class CrawlReview:
    """The caller holds the run's lock, and saves the run.

    A large review is committed in steps. One that is killed is done again, for what is left.
    """

    def __init__(self, scope: Scope) -> None:
        self._scope, self._connection = scope, scope.connection
        self._run, self._stats, self._baseline = scope.run, scope.run.stats, scope.baseline
        self._matcher = Matcher(scope)
        self._ended = scope.run.state != "running"
        self._full = self._ended and scope.is_full

    def ask_again(self) -> None:
        """Once the frontier is empty: queue what can settle the fate of the unseen items."""
        mark_notices(self._scope)
        self._matcher.match()
        save_baseline(self._connection, self._run.spider_id, self._baseline)
        if self._scope.is_full:
            Absence(self._scope).ask_again()

    def run(self) -> None:
        """Release what is sound and hold what is not. Before the end, what is doubtful waits."""
        self._drop_outdated()
        if self._ended:
            mark_notices(self._scope)
            self._matcher.match()
        holds = self._settle_values()
        if self._full:
            holds += settle_absence(self._scope, holds)
        else:
            holds += [hold for hold in self._baseline.holds if hold.kind == "vanished"]
        self._settle_suspects(holds)
        self._note_outcome(holds)
        drop_spare_copies(self._connection, self._run.spider_id)
        save_baseline(self._connection, self._run.spider_id, self._baseline)

    def _note_outcome(self, holds: list[Hold]) -> None:
        stats, baseline = self._stats, self._baseline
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

    def _pending(self, *kinds: Kind) -> Iterator[list[Pending]]:
        return read_pending(self._connection, self._run.spider_id, of_kind(*kinds))

    def _drop_outdated(self) -> None:
        """What a later sighting has overtaken, and what a whole crawl has not found again."""
        pending = pending_items.c
        outdated = exists().where(items.c.id == pending.item_id, items.c.run_id > pending.run_id)
        if self._full and (self._stats.counts.items or self._stats.counts.suspect):
            outdated = outdated | pending.held | of_kind("suspect", "listing")  # type: ignore[assignment]
        earlier = pending.run_id != self._run.id
        for ids in pending_ids(self._connection, self._run.spider_id, earlier, outdated):
            drop_pending(self._connection, ids)

    def _settle_values(self) -> list[Hold]:
        """Judge all the new values, and then release them or keep them pending."""
        verdict, spider_id = Verdict(self._scope), self._run.spider_id
        plain_by_callback = defaultdict(list)
        for batch in self._pending("new", "copy", "changed", "suspect"):
            for one in batch:
                verdict.see(one)
                if self._is_plain_change(one):
                    plain_by_callback[one.item.callback].append(one.id)
        holds, self._stats.pending = verdict.holds(), 0
        for hold in holds:
            plain_by_callback.pop(hold.callback, None)
        plain = {id_ for ids in plain_by_callback.values() for id_ in ids}
        doubtful = set() if self._ended else verdict.doubtful_changes
        for ids in pending_ids(self._connection, spider_id, of_kind("new", "copy", "changed")):
            own = plain.intersection(ids)
            self._stats.pending += len(own & doubtful)
            release_in_place(self._connection, self._run, own - doubtful)
            if others := pending_by_id(self._connection, spider_id, {*ids} - own):
                self._release(others, holds, verdict)
        return holds

    def _is_plain_change(self, one: Pending) -> bool:
        """Most are. Unless their callback has a hold, they need not be read a second time."""
        if one.kind != "changed" or one.run_id != self._run.id or not one.in_place:
            return False
        return one.current is not None and differs(one.item, one.current)

    def _release(self, batch: list[Pending], holds: list[Hold], verdict: Verdict) -> None:
        stats, limit = self._stats, self._run.item_limit
        undecided = set() if self._ended else self._matcher.undecided(batch)
        going: list[tuple[Pending, set[str]]] = []
        done: list[int] = []
        held: list[int] = []
        for one in batch:
            item = one.item
            kept = suspect_fields(holds, one.current, item)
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
            update(pending_items).where(among(pending_items.c.id, held)).values(held=True)
        )

    def _settle_suspects(self, holds: list[Hold]) -> None:
        held = {hold.callback for hold in holds if hold.kind in ("pages", "vanished")}
        for ids in pending_ids(
            self._connection, self._run.spider_id, of_kind("suspect", "listing")
        ):
            self._connection.execute(
                update(pending_items)
                .where(among(pending_items.c.id, ids))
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
