"""The end of a full crawl: its absent items are gone, unless the site has lost too many."""

from collections import Counter
from math import sqrt

from sqlalchemy import func, select

from scrapai.records import Item
from scrapai.store.baseline import Hold
from scrapai.store.items.conditions import among
from scrapai.store.items.pending import Pending, of_kind, save_pending
from scrapai.store.long_writes import stepwise
from scrapai.store.review.absence import Absence
from scrapai.store.review.release import mark_gone
from scrapai.store.review.scope import Scope
from scrapai.store.tables import items, pending_items


def settle_absence(scope: Scope, value_holds: list[Hold]) -> list[Hold]:
    """Mark each absent item gone, or hold it. Returns a hold for each callback that has shrunk."""
    absent = Absence(scope).gone() if scope.run.stats.compares else []
    holds = _judge_volumes(scope, Counter(item.callback for item in absent))
    doubted = {hold.callback for hold in holds}
    # Without an `id`, a row that is held back as new may be an absent one with a wrong value.
    for hold in value_holds:
        if hold.field and (rows := scope.config.callback(hold.callback)).lists_rows and not rows.id:
            doubted.add(hold.callback)
    gone = [one.id for one in absent if one.callback not in doubted]
    for ids in stepwise(scope.connection, gone):
        mark_gone(scope.connection, scope.run, ids)
    for ids in stepwise(scope.connection, [one.id for one in absent if one.callback in doubted]):
        _hold_absent(scope, ids)
    return holds


def has_shrunk(before: int, now: int) -> bool:
    """Whether a site has lost more items than it does on an ordinary day."""
    return before - now > max(4, before / 3, 2 * sqrt(before)) or (before > 0 and not now)


def _judge_volumes(scope: Scope, absent: Counter[str]) -> list[Hold]:
    """Compare each callback's linked items with its baseline, which a sound count replaces."""
    stats, baseline = scope.run.stats, scope.baseline
    linked, names = _linked_items(scope), scope.config.callback_names()
    # A renamed callback's items have gone to whichever one replaced it, if the run found any.
    judged = names if linked else names | absent.keys()
    already_held = {hold.callback for hold in baseline.holds if hold.kind == "vanished"}
    holds = []
    for name in judged:
        now = linked[name]
        # A run that saw only a part of the site cannot be compared with a whole one.
        before = now + absent[name]
        if not stats.partial:
            before = baseline.volume.get(name, before)
        intended = scope.config_changed and now and name not in already_held
        # Then the run's failures tell the story, and no item is about to be marked gone.
        explained = not absent[name] and (stats.lost_pages or stats.counts.dropped_items)
        if intended or not has_shrunk(before, now):
            if now and not stats.partial:
                baseline.volume[name] = now
        elif name in already_held or not explained:
            example = _unlinked_url(scope, name)
            holds.append(Hold("vanished", name, None, before - now, before, example))
    return holds


def _linked_items(scope: Scope) -> Counter[str]:
    """By callback: how many items the site led the run to, even if their pages are suspect."""
    run, pending = scope.run, pending_items.c
    query = select(pending.callback, func.count()).group_by(pending.callback)
    query = query.where(pending.spider_id == run.spider_id, of_kind("suspect"))
    suspects = Counter(dict(scope.connection.execute(query).all()))
    return run.stats.items - run.stats.unlinked + suspects


def _unlinked_url(scope: Scope, callback: str) -> str | None:
    unlinked = (items.c.run_id < scope.run.id) | (items.c.probes > 0)
    query = select(items.c.url).where(scope.live, items.c.callback == callback, unlinked)
    return scope.connection.scalars(query.limit(1)).first()


def _hold_absent(scope: Scope, ids: list[int]) -> None:
    found = []
    for row in scope.connection.execute(select(items).where(among(items.c.id, ids))):
        item = Item(row.key, row.variant, row.url, row.callback, {}, b"", row.scraped_at)
        found.append(Pending("absent", item, row.source, b"", scope.run.id, row.id, held=True))
    save_pending(scope.connection, scope.run.spider_id, found)
