"""Pages of different items that now all say the same. They are suspect, empty fields or not."""

from collections import defaultdict

from scrapai.store.items.pending import (
    Pending,
    has_trait,
    of_kind,
    pending_by_id,
    read_pending,
    save_pending,
)
from scrapai.store.long_writes import stepwise
from scrapai.store.review.departures import departure, spelled
from scrapai.store.review.scope import Scope

_SAME_NOTICE = 3


def mark_notices(scope: Scope) -> None:
    connection, run, stats = scope.connection, scope.run, scope.run.stats
    for ids in stepwise(connection, _pages_with_one_notice(scope)):
        found = pending_by_id(connection, run.spider_id, ids)
        for one in found:
            one.kind, one.strikes = "suspect", one.strikes + 1
            if one.run_id == run.id:
                stats.count_item(one.item.callback, one.item.data, -1)
                stats.count_page("suspect", "it says the same as other items' pages")
                stats.counts.done -= 1
        save_pending(connection, run.spider_id, found)


def _pages_with_one_notice(scope: Scope) -> list[int]:
    """The ids of their pending items."""
    pages: dict[bytes, dict[int, str]] = defaultdict(dict)
    changed_pages = of_kind("changed") & has_trait("is_row", False)
    for batch in read_pending(scope.connection, scope.run.spider_id, changed_pages):
        for one in batch:
            if notice := _notice_of(scope, one):
                pages[notice][one.id] = one.item.url
    shared = (urls for urls in pages.values() if len({*urls.values()}) >= _SAME_NOTICE)
    return sorted(id_ for urls in shared for id_ in urls)


def _notice_of(scope: Scope, one: Pending) -> bytes | None:
    """What a page now says, if that has replaced the text that identified its item."""
    if one.old is None:
        return None
    item, profile = one.item, scope.profile(one.item.callback)
    given = {*item.traits.volatile, *item.traits.carried}
    own = {name: v for name, v in item.data.items() if name not in given and v != item.url}
    for name, value in own.items():
        identifies = name in profile and profile[name].identifies
        if identifies and departure(one.old.get(name), value) == "replaced":
            return spelled([item.callback, own])
    return None
