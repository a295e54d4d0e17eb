"""What it takes for an item that a run has not met to be gone."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import Any

from sqlalchemy import Row, case, exists, select, update

from scrapai.records import FrontierEntry, Task
from scrapai.store.frontier import queue
from scrapai.store.items.conditions import among
from scrapai.store.items.sameness import listing_of
from scrapai.store.long_writes import give_way
from scrapai.store.review.scope import Scope
from scrapai.store.tables import frontier, items, pages, runs

Stored = Row[*tuple[Any, ...]]
_READ = ("done", "missing")
# The fewest requests that a run may spend on items that are newly unlinked, and on the others.
_FIRST_PROBES, _LATER_PROBES = 25, 10
_MOST_DOUBLINGS = 10


class Absence:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._run, self._execute = scope, scope.run, scope.connection.execute
        config = self._config = scope.config
        scopes = [one for callback in config.callbacks.values() for one in callback.walk()]
        carried = {
            one.iterate.follow.callback
            for one in scopes
            if one.iterate and one.iterate.follow and one.names()
        }
        names = config.callback_names()
        self._rows = {name for name in names if config.callback(name).lists_rows}
        self._leaves = {name for name in names - self._rows if not config.callback(name).targets()}
        self._own_pages = self._leaves - carried
        in_run = (frontier.c.run_id == scope.run.id) & (frontier.c.key == items.c.source)
        own = (items.c[name] for name in ("id", "url", "callback", "source", "listing", "probes"))
        self._unseen = (
            select(*own, frontier.c.state, frontier.c.reason)
            .outerjoin(frontier, in_run)
            .where(scope.unseen)
        )

    def ask_again(self) -> None:
        """Queue the pages that can tell whether an unseen item is there."""
        give_way(self._scope.connection)
        counts, most = self._run.stats.counts, self._config.settings.CLOSESPIDER_PAGECOUNT
        if (self._run.stats.lost_pages and not counts.items) or not self._execute(
            select(exists().where(self._scope.unseen))
        ).scalar():
            return
        room = max(0, most - counts.queued) if most else None
        reread = [*self._pages_to_reread()][:room]
        probes = [*self._probes()][: room and room - len(reread)]
        connection, run_id = self._scope.connection, self._run.id
        for start in range(0, max(len(probes), len(reread)), 1000):
            some = probes[start : start + 1000]
            asked = among(items.c.id, [id_ for id_, _ in some])
            self._execute(update(items).where(asked).values(probes=items.c.probes + 1))
            counts.queued += len(queue.add_entries(connection, run_id, [one for _, one in some]))
            counts.queued += queue.read_again(connection, run_id, reread[start : start + 1000])
            give_way(connection)

    def _probes(self) -> Iterator[tuple[int, FrontierEntry]]:
        """An unlinked item is asked for at once, and then after 2, 4, 8 ... more crawls."""
        run = self._run
        crawls = select(runs.c.id).where(
            runs.c.spider_id == run.spider_id, runs.c.kind == "crawl", runs.c.id < run.id
        )
        earlier = (
            self._execute(crawls.order_by(runs.c.id.desc()).limit(2**_MOST_DOUBLINGS))
            .scalars()
            .all()
        )
        due = {n: earlier[2**n - 1] for n in range(1, _MOST_DOUBLINGS + 1) if 2**n <= len(earlier)}
        last = case({0: run.id} | due, value=items.c.probes, else_=due.get(_MOST_DOUBLINGS, 0))
        unlinked = self._unseen.where(
            frontier.c.id.is_(None), items.c.callback.in_(self._own_pages)
        )
        linked = run.stats.counts.items
        budgets = [max(_FIRST_PROBES, linked), max(_LATER_PROBES, linked // 10)]
        # An item that a broken listing hid was not unlinked in earnest, so its wait starts over.
        hidden = {hold.callback for hold in self._scope.baseline.holds if hold.kind == "vanished"}
        query = unlinked.where((items.c.run_id <= last) | items.c.callback.in_(hidden))
        for item in self._execute(query.order_by(items.c.probes, items.c.run_id)).all():
            is_later = item.probes > 0 and item.callback not in hidden
            if budgets[is_later] and (entry := self._scope.site.revisit(item.url, item.callback)):
                budgets[is_later] -= 1
                # Under the key of the entry that gave the item, so that the two can be compared.
                entry.key = item.source
                yield item.id, entry

    def _pages_to_reread(self) -> set[bytes]:
        """A row can move to a page that was read already, while the crawl is on its way."""
        keys: set[bytes] = set()
        listed = self._unseen.where(items.c.listing.is_not(None), frontier.c.id.is_(None))
        for name in {listing_of(item.listing) for item in self._execute(listed)}:
            keys.update(found if len(found := self._listing_pages[name]) > 1 else ())
        for name in self._rows:
            query = select(items.c.run_id >= self._run.id, items.c.source, items.c.url)
            rows = self._execute(
                query.where(self._scope.live, items.c.callback == name).order_by(items.c.id)
            )
            keys.update(_pages_around_gaps(rows))
        return keys

    def gone(self) -> list[Stored]:
        """The unseen items whose absence the run has shown."""
        return [item for item in self._execute(self._unseen).all() if self._is_gone(item)]

    def _is_gone(self, item: Stored) -> bool:
        read = item.state in _READ and item.reason != queue.PARTIAL
        if item.state and not read:
            return False
        if item.callback in self._own_pages:
            if read:
                return True
            # An item that is only unlinked stays, unless it is the config that has dropped it.
            examined = item.probes == 0 or self._scope.config_changed
            return (
                examined
                and not self._hidden
                and not self._scope.site.revisit(item.url, item.callback)
            )
        where = item.listing or item.url
        lost, lost_later = self._lost_listings
        if item.state == "done" or (item.listing and where in self._read_listings):
            # The row may have moved to a later page, which was lost.
            return listing_of(where) not in lost_later
        if item.state == "missing":
            return not self._hidden
        return listing_of(where) not in lost and not self._hidden_from(listing_of(where))

    def _hidden_from(self, listing: str) -> bool:
        return self._hidden and not self._listing_pages.get(listing)

    def _tasks(self, *which: Any) -> Iterator[tuple[Stored, Task]]:
        query = select(frontier).where(frontier.c.run_id == self._run.id, *which)
        for row in self._execute(query.execution_options(yield_per=1000)):
            task = Task.from_json(row.task)
            if task.callback not in self._leaves or (
                task.kind == "start" and task.rule is None and self._config.rules
            ):
                yield row, task

    @cached_property
    def _done(self) -> list[tuple[bytes, str]]:
        done = self._tasks(
            frontier.c.state == "done", frontier.c.reason.is_distinct_from(queue.PARTIAL)
        )
        return [(row.key, task.url) for row, task in done if task.callback]

    @cached_property
    def _read_listings(self) -> set[str]:
        return {url for _, url in self._done}

    @cached_property
    def _listing_pages(self) -> dict[str, list[bytes]]:
        found = defaultdict(list)
        for key, url in self._done:
            found[listing_of(url)].append(key)
        return found

    @cached_property
    def _lost(self) -> list[Task]:
        """The pages that lead on and were not read whole, but for links that never worked."""
        unread = frontier.c.state.not_in(("done", "trapped")) | (frontier.c.reason == queue.PARTIAL)
        worked = exists().where(
            pages.c.spider_id == self._run.spider_id, pages.c.key == frontier.c.page_key
        )
        known = set(
            self._execute(
                select(frontier.c.id).where(frontier.c.run_id == self._run.id, unread, worked)
            ).scalars()
        )
        unknown = not self._config.settings.STORE_PAGES
        return [
            task
            for row, task in self._tasks(unread)
            if not task.optional
            or (row.state != "missing" and (unknown or row.id in known or task.callback))
        ]

    @cached_property
    def _hidden(self) -> bool:
        return bool(self._lost or self._run.stats.partial)

    @cached_property
    def _lost_listings(self) -> tuple[set[str], set[str]]:
        """The listings that have lost any page, and those that have lost one past their first."""
        lost, later = set(), set()
        for task in self._lost:
            own, before = listing_of(task.url), task.referer and listing_of(task.referer)
            lost.add(own)
            if task.paging or before == own:
                later |= {own, before}
        return lost | later, later


def _pages_around_gaps(rows: Any) -> Iterator[bytes]:
    """Where rows are missing just between two pages, those pages. `rows` are in stored order."""
    before: Any = None
    gap: set[bytes] = set()
    for seen, group in groupby(rows, key=lambda row: bool(row[0])):
        found = list(group)
        if not seen:
            gap = {
                row.source
                for row in found
                if before and listing_of(row.url) == listing_of(before.url)
            }
            continue
        if (
            gap
            and before.source != found[0].source
            and listing_of(before.url) == listing_of(found[0].url)
        ):
            yield from (before.source, found[0].source)
        before, gap = found[-1], set()
    if gap - {before and before.source}:
        yield before.source
