"""Ends crawler traps, by giving a budget to the URL shapes that keep leading to no new item.

A page makes progress if it gives an item that is new to the run, or a new link for a callback.
The links of such a page are free, and so are links that lead on to another kind of page: a site
may have any number of hubs. A link is charged to a budget only where pages without progress lead
to more of their own kind, as a calendar's months do. When a budget is spent, its links wait in the
state `trapped`, from which any later progress frees them.

The counts are in the run's stats and the rest is in the frontier, so they outlast a stop and are
shared by all workers. Callers hold the run's lock.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import Connection, bindparam, func, select, update

from scrapai.records import FrontierEntry, Outcome, Task
from scrapai.store.runs import Run
from scrapai.store.tables import frontier, items
from scrapai.urls import PAGE_LABELS, PAGING_KEY, canonical, origin_of, segments_and_pairs

TRAPPED = "trapped"
_MOST_BUDGETS = 200
_LONGEST_TRAIL = 6
_CHUNK = 1000
# Above the priority of any rule.
_PROBE_PRIORITY = 2_000_000
# A section of a site has three budgets, so that its facets cannot use up that of its pagination.
_PAGES, _SERIES, _REST = "pages", "series", "rest"
_DIGITS = re.compile(r"-?\d+")
_PAGED_PATH = re.compile(rf"[/_-](?:{PAGE_LABELS})[/_-]?\d+(?:/|\.html?)?$")

_RUN = frontier.c.run_id == bindparam("run")
_CHARGED = frontier.c.reason == bindparam("budget")
_WAITING = select(frontier.c.key, frontier.c.state, frontier.c.reason).where(
    _RUN,
    frontier.c.key.in_(bindparam("keys")),
    (frontier.c.state == TRAPPED) | ((frontier.c.state == "pending") & (frontier.c.attempts == 0)),
)
_SET_BUDGET = update(frontier).where(_RUN, frontier.c.key == bindparam("entry"))
_MOVE = update(frontier).where(_RUN, _CHARGED, frontier.c.state == bindparam("old"))
_SAMPLE = select(frontier.c.task).where(_RUN, _CHARGED).limit(150)
_SHARED = (
    select(items.c.digest)
    .where(items.c.spider_id == bindparam("spider"), items.c.digest.in_(bindparam("digests")))
    .where(items.c.run_id == bindparam("run"))
    .group_by(items.c.digest)
    .having(func.count() > 1)
)


class TrapBudgets:
    def __init__(self, size: int) -> None:
        """`size` is how many pages in a row a budget allows without progress, at the least."""
        self._size = size

    def charge(
        self,
        connection: Connection,
        run: Run,
        outcomes: Sequence[Outcome],
        new: Collection[bytes],
        fruitful: Collection[bytes],
    ) -> None:
        """Account for committed pages, whose links are in the frontier already.

        `new` has the keys that they added to it, and `fruitful` those that gave a new item.
        """
        if not self._size:
            return
        budgets = run.stats.budgets
        fruitful = set(fruitful) - _repeating(connection, run, outcomes, new)
        offers: dict[bytes, Task] = {}
        for outcome in outcomes:
            if outcome.verdict == "retry":
                continue
            task = outcome.lease.task
            progress = self._makes_progress(run, outcome, new, fruitful)
            if task.budget:
                budgets.setdefault(task.budget, [0, 0])[0] += 1
            for name in task.trail or () if progress else ():
                if name in budgets:
                    budgets[name][1] = budgets[name][0]
            is_free = progress or task.kind not in ("link", "follow")
            for entry in outcome.result.entries:
                link = entry.task
                if not is_free and _may_charge(entry):
                    link = self._charged(run, replace(task, url=outcome.lease.url), link)
                if entry.key not in offers or _rank(link.budget) < _rank(offers[entry.key].budget):
                    offers[entry.key] = link
        self._save_budgets(connection, run, offers, new)
        for name in [name for name in budgets if " " in name]:
            self._trap_or_free(connection, run, name)

    def _makes_progress(
        self, run: Run, outcome: Outcome, new: Collection[bytes], fruitful: Collection[bytes]
    ) -> bool:
        result, budgets = outcome.result, run.stats.budgets
        progress = result.known or outcome.lease.key in fruitful
        own = result.callback or outcome.lease.task.callback
        for entry in () if progress else result.entries:
            name = entry.task.callback
            # A new link is progress only while its callback's pages make progress too.
            if name and name != own and entry.key in new:
                progress |= budgets.get(name, [0])[0] <= self._size // 10
        if own and progress:
            budgets.pop(own, None)
        elif own:
            budgets.setdefault(own, [0])[0] += 1
        return progress

    def _charged(self, run: Run, page: Task, link: Task) -> Task:
        """The task for a link on a page that made no progress."""
        here, there = canonical(page.url), canonical(link.url)
        trail = [*(page.trail or ()), _section(here)]
        hops = [name for name in trail if " " not in name]
        kind = _step(here, there, among_facets=page.budget.endswith(_REST))
        circles = hops.count(_section(there)) >= 2 or len(hops) >= _LONGEST_TRAIL
        if not (kind or circles or page.budget):
            return replace(link, trail=trail)
        budget = f"{_area(there)} {kind or _REST}"
        if budget not in run.stats.budgets and len(run.stats.budgets) >= _MOST_BUDGETS:
            budget = f"* {kind or _REST}"
        spent, at_progress = run.stats.budgets.setdefault(budget, [0, 0])
        earlier = [name for name in trail if " " in name and name != budget]
        link = replace(link, budget=budget, trail=[*earlier[-_LONGEST_TRAIL:], budget])
        if spent - at_progress > self._size // 4:
            # Go deep before the budget ends: items may lie under several wide levels of hubs.
            link.priority = _PROBE_PRIORITY + min(link.depth, _PROBE_PRIORITY)
        return link

    def _save_budgets(
        self, connection: Connection, run: Run, offers: dict[bytes, Task], new: Collection[bytes]
    ) -> None:
        """Write the budgets of new links, and move a known link that has a better claim now."""
        changed = {key: task for key, task in offers.items() if task.trail and key in new}
        has_budgets = any(" " in name for name in run.stats.budgets)
        known = [key for key in offers if key not in new] if has_budgets else []
        for start in range(0, len(known), _CHUNK):
            wanted = {"run": run.id, "keys": known[start : start + _CHUNK]}
            for key, state, budget in connection.execute(_WAITING, wanted).all():
                offer = offers[key].budget
                if state == TRAPPED and offer not in run.stats.traps:
                    changed[key] = offers[key]
                    self._count(run, budget, -1)
                elif state != TRAPPED and _rank(offer) < _rank(budget or ""):
                    changed[key] = offers[key]
        rows = []
        for key, task in changed.items():
            trapped = task.budget in run.stats.traps
            if trapped:
                self._count(run, task.budget, 1)
            place = {"state": TRAPPED if trapped else "pending", "reason": task.budget or None}
            written = {"task": task.to_json(), "priority": task.priority}
            rows.append({"run": run.id, "entry": key, **place, **written})
        if rows:
            connection.execute(_SET_BUDGET, rows)

    def _trap_or_free(self, connection: Connection, run: Run, budget: str) -> None:
        """Set a budget's links aside when it is spent, and take them up again when it is not."""
        traps, which = run.stats.traps, {"run": run.id, "budget": budget}
        spent, at_progress = run.stats.budgets[budget]
        # A shape that has paid off before is given longer, and so is any shape of a large site.
        used = (spent - at_progress) / (self._size + at_progress + run.stats.counts.items // 10)
        if used >= 1 and budget not in traps:
            ends = (_SAMPLE.order_by(order) for order in (frontier.c.id.desc(), frontier.c.id))
            urls = [Task.from_json(t).url for end in ends for t in connection.scalars(end, which)]
            if urls:
                moved = connection.execute(_MOVE, {**which, "old": "pending", "state": TRAPPED})
                traps[budget] = {**describe(urls), "example": urls[0], "links": 0}
                self._count(run, budget, moved.rowcount)
        elif used < 0.5 and budget in traps:
            moved = connection.execute(_MOVE, {**which, "old": TRAPPED, "state": "pending"})
            self._count(run, budget, -moved.rowcount)
            del traps[budget]

    def _count(self, run: Run, budget: str, links: int) -> None:
        run.stats.counts.queued -= links
        run.stats.traps[budget]["links"] += links


def _repeating(
    connection: Connection, run: Run, outcomes: Sequence[Outcome], new: Collection[bytes]
) -> set[bytes]:
    """The pages that lead on, and whose items have the very values of other items of the run.

    Under a catch-all rule, each month of a calendar is an item with the same heading. Of a
    listing's rows, a sample is looked up.
    """
    digests = {
        one.lease.key: {item.digest for item in found[:: len(found) // 10 + 1]}
        for one in outcomes
        if (found := one.result.items)
        and (one.lease.task.budget or any(entry.key in new for entry in one.result.entries))
    }
    if not digests:
        return set()
    wanted = {"spider": run.spider_id, "run": run.id, "digests": [*set().union(*digests.values())]}
    shared = set(connection.scalars(_SHARED, wanted))
    return {key for key, own in digests.items() if own <= shared}


def _may_charge(entry: FrontierEntry) -> bool:
    """Pagination ends by its own means, and a row that waits for its detail page is an item."""
    task = entry.task
    return task.kind in ("link", "follow") and not (task.paging or task.carried)


def _rank(budget: str) -> int:
    return ("", _PAGES, _SERIES, _REST).index(budget.rpartition(" ")[2])


def _section(url: str) -> str:
    """The origin and the first segment of the path, whatever numbers that holds."""
    return origin_of(url) + "/" + _DIGITS.sub("0", "".join(segments_and_pairs(url)[0][:1]))[:60]


def _area(url: str) -> str:
    """Like the section, but pages at the top are one area: a shop may have hundreds there."""
    segments, pairs = segments_and_pairs(url)
    return (_section(url) if segments[1:] else origin_of(url)) + "?" * bool(pairs)


def _step(here: str, there: str, *, among_facets: bool) -> str | None:
    """Whether a link counts on from its page, through pages or through some other series."""
    (segments, pairs), (other_segments, other_pairs) = (
        segments_and_pairs(here),
        segments_and_pairs(there),
    )
    keys = {pair.partition("=")[0] for pair in set(pairs) ^ set(other_pairs)}
    if segments == other_segments and len(keys) == 1 and PAGING_KEY.fullmatch(min(keys)):
        return None if among_facets and len(other_pairs) > 2 else _PAGES
    if _DIGITS.sub("0", here) != _DIGITS.sub("0", there):
        return None
    if not keys and _PAGED_PATH.search(there.partition("?")[0]):
        return _PAGES
    return None if among_facets and other_pairs[1:] else _SERIES


def describe(urls: Sequence[str]) -> dict[str, str]:
    """The `shape` that the URLs of a trap share, and a `deny` pattern that matches them."""
    # A few strays that were charged to the same budget must not widen the pattern.
    usual, count = Counter(url.partition("?")[0] for url in urls).most_common(1)[0]
    if count >= 0.8 * len(urls):
        urls = [url for url in urls if url.partition("?")[0] == usual]
    paths, queries = zip(*map(segments_and_pairs, urls), strict=True)
    columns = [sorted(set(names)) for names in zip(*paths, strict=False)]
    shape = "".join(f"/{'*' if names[1:] else names[0]}" for names in columns)
    deny = "//[^/]+" + "".join(f"/{_any_of(names)}" for names in columns)
    deeper = any(len(path) > len(columns) for path in paths)
    if not all(queries):
        return {"shape": shape + "/…" * deeper, "deny": deny}
    shape, deny = shape or "/", deny + (r"[^?]*\?" if deeper else r"/?\?")
    keys = [{pair.partition("=")[0] for pair in pairs} for pairs in queries]
    # Of the parameters that all have, the one that varies most is what leads on.
    values = {
        key: len({pair for pairs in queries for pair in pairs if pair.startswith(f"{key}=")})
        for key in sorted(set.intersection(*keys))
    }
    if max(values.values(), default=0) > 1:
        key = max(values, key=values.__getitem__)
        return {"shape": f"{shape}?{key}=*", "deny": f"{deny}(.*&)?{re.escape(key)}="}
    several = all(pairs[1:] for pairs in queries)
    return {"shape": f"{shape}?*{'&*' * several}", "deny": deny + ".*&" * several}


def _any_of(names: list[str]) -> str:
    """A pattern for the segments that stand at one place in a trap's paths."""
    if names[1:]:
        names = sorted({re.sub(r"(?:\\-)?\d+", r"-?\\d+", re.escape(name)) for name in names})
        return "[^/?]+" if names[4:] else f"({'|'.join(names)})" if names[1:] else names[0]
    return re.escape(names[0])
