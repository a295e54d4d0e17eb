"""Pages that are not what they were: a maintenance notice, a login wall, an error sent with 200."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import orjson
from sqlalchemy import Row, exists, select

from scrapai.records import Item, Outcome
from scrapai.store.batches import find_rows
from scrapai.store.items import updates
from scrapai.store.items.conditions import among
from scrapai.store.items.pending import Kind, Pending, find_pending, of_kind, save_pending
from scrapai.store.review.scope import Scope
from scrapai.store.tables import items, pending_items

EMPTY = "scrapai-empty"
"""Among a stored page's headers, it marks a listing that had no rows."""
_RETRY_SECONDS = 1.0


class SuspectPages:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._connection = scope, scope.connection
        run, self._run, self._config = scope.run, scope.run, scope.config
        self._ours = items.c.spider_id == run.spider_id
        self._found: list[Pending] = []
        self._is_leaf: dict[str, bool] = {}

    def screen(self, outcomes: Sequence[Outcome]) -> list[Outcome]:
        """The same outcomes, but those of suspect pages have another verdict and no items."""
        read = [one for one in outcomes if one.verdict == "done" and not one.result.known]
        changed = {}
        for outcome in read:
            if (shape := outcome.result.empty_listing) is not None:
                changed[outcome.lease.id] = self._empty_listing(outcome, shape)
        if self._run.stats.compares:
            single = {one.lease.key: one for one in read if self._gives_one_item(one)}
            for stored in self._differing(single) if single else ():
                outcome = single[stored.source]
                changed[outcome.lease.id] = self._item_page(outcome, stored)
        return [changed.get(one.lease.id, one) for one in outcomes]

    def record(self, accepted: Sequence[Outcome]) -> set[bytes]:
        """Leave the suspects among these pending. Returns the keys of their pages."""
        sources = {one.lease.key for one in accepted}
        if not (found := [one for one in self._found if one.source in sources]):
            return set()
        run, keys = self._run, [one.item.key for one in found]
        which = of_kind("suspect", "listing"), pending_items.c.key.in_(keys)
        earlier = {
            one.item.key: one for one in find_pending(self._connection, run.spider_id, *which)
        }
        for one in found:
            last = earlier.get(one.item.key)
            one.strikes = last.strikes + (last.run_id != run.id) if last else 1
        save_pending(self._connection, run.spider_id, found)
        seen = {one.item_id: one.source for one in found if one.item_id}
        updates.mark_seen(self._connection, run.id, seen)
        return {one.page_key for one in found}

    def _gives_one_item(self, outcome: Outcome) -> bool:
        name = outcome.lease.task.callback or outcome.result.callback
        if name and name not in self._is_leaf:
            callback = self._config.callback(name)
            self._is_leaf[name] = not callback.lists_rows and not callback.targets()
        return bool(name and self._is_leaf[name])

    def _differing(self, by_source: dict[bytes, Outcome]) -> Sequence[Row[*tuple[Any, ...]]]:
        """The stored items that their pages no longer give as they are."""
        names = ("run_id", "gone", "source", "id", "digest")
        rows = find_rows(self._connection, items, names, self._run.spider_id, source=by_source)
        # Where a page has given several items over time, the last one is compared.
        rows = sorted(rows, key=lambda row: (row[0], not row[1], row[3]))
        latest = {source: (id_, digest) for _, _, source, id_, digest in rows}
        ids = [
            id_
            for source, (id_, digest) in latest.items()
            if not (given := by_source[source].result.items) or given[0].digest != digest
        ]
        query = select(items).where(among(items.c.id, ids))
        return self._connection.execute(query).all() if ids else []

    def _item_page(self, outcome: Outcome, stored: Row[*tuple[Any, ...]]) -> Outcome:
        result = outcome.result
        item = result.items[0] if result.items else None
        if result.moved_away:
            # A permanent redirect to another kind of page is how many shops withdraw a product.
            suspect, reason = result.temporary, "it redirects to a page of another kind"
        elif item:
            old = orjson.loads(stored.data)
            suspect = self._scope.has_lost(item.callback, old, item.data, item.traits)
            reason = "it has none of its item's values"
        else:
            suspect = any(problem[1] == "rejected" for problem in result.problems)
            reason = "it no longer gives an item"
        if not suspect:
            return outcome
        if stored.gone:
            return replace(outcome, result=replace(result, items=[]))
        shown = item or Item(b"", b"", "", "", {}, b"", datetime.now(UTC))
        own = {name: getattr(stored, name) for name in ("key", "variant", "url", "callback")}
        return self._suspect(outcome, "suspect", replace(shown, **own), stored.id, reason)

    def _empty_listing(self, outcome: Outcome, shape: str) -> Outcome:
        """A listing may end, or be empty, only in a way that it has been seen to before."""
        lease, run = outcome.lease, self._run
        endings = self._scope.baseline.endings
        if shape and shape not in (*(endings or ()), *run.stats.endings) and run.stats.compares:
            gave_rows = exists().where(self._ours, items.c.source == lease.key, ~items.c.gone)
            led_on = endings is not None and lease.stored and EMPTY not in lease.stored.headers
            if led_on or self._connection.scalar(select(gave_rows)):
                name, now = outcome.result.callback or "", datetime.now(UTC)
                item = Item(lease.key, shape.encode(), lease.task.url, name, {}, b"", now)
                suspect = self._suspect(
                    outcome, "listing", item, None, "it lists nothing, unlike before"
                )
                # The pages after it are out of reach too.
                chained = self._config.callback(name).paginate is not None and lease.task.paging
                return (
                    replace(suspect, verdict="failed")
                    if chained and suspect.verdict != "retry"
                    else suspect
                )
        if shape and shape not in run.stats.endings:
            run.stats.endings = [*run.stats.endings[-19:], shape]
        if outcome.page:
            outcome.page.headers = outcome.page.headers | {EMPTY: "1"}
        return outcome

    def _suspect(
        self, outcome: Outcome, kind: Kind, item: Item, item_id: int | None, reason: str
    ) -> Outcome:
        lease = outcome.lease
        if not lease.attempts and self._config.settings.RETRY_TIMES:
            return Outcome(lease, "retry", reason, not_before=time.time() + _RETRY_SECONDS)
        self._found.append(Pending(kind, item, lease.key, lease.page_key, self._run.id, item_id))
        return replace(
            outcome, verdict="suspect", reason=reason, result=replace(outcome.result, items=[])
        )
