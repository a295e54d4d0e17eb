"""The one judgement on new values, which crawls and reparses share."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

import orjson
from sqlalchemy import func, select

from scrapai.store.baseline import Hold, is_optional
from scrapai.store.items.pending import Pending
from scrapai.store.review.departures import departure, is_empty
from scrapai.store.review.scope import Scope
from scrapai.store.review.tally import Population, Tally
from scrapai.store.tables import items

# Suspect pages are held from this share on. Fewer are usually products that were withdrawn.
_MANY_SUSPECTS = 0.2
_MOST_UNSEEN_COMPARED = 20_000


class Verdict:
    """Is shown everything that is pending, and then tells what to hold."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._tallies: defaultdict[str, Tally] = defaultdict(Tally)
        self._earlier: Counter[str] = Counter()
        self._suspects: defaultdict[str, list[str]] = defaultdict(list)
        self._lost: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._keyless: set[str] = set()

    def see(self, one: Pending) -> None:
        item = one.item
        if one.item_id and one.run_id != self._scope.run.id:
            self._earlier[item.callback] += 1
        if one.kind == "suspect":
            self._suspects[item.callback].append(item.url)
            old = one.old or {}
            self._lost[item.callback].update(
                name for name in old if departure(old[name], item.data.get(name)) == "empty"
            )
        elif one.kind == "changed" and one.old is not None:
            self._tallies[item.callback].see_change(
                one.id, item.url, one.old, item.data, item.traits.volatile
            )
        elif one.kind in ("new", "copy"):
            self._tallies[item.callback].see_new(item.url, item.data, item.traits.volatile)
            if item.traits.is_row and not item.traits.has_id:
                self._keyless.add(item.callback)

    def holds(self, compared: dict[str, int] | None = None) -> list[Hold]:
        """`compared` has the stored items that were seen again, by callback."""
        if not self._tallies and not self._suspects:
            return []
        found = []
        for name, (stored, seen) in self._sizes([*{**self._tallies, **self._suspects}]).items():
            seen = seen + self._earlier[name] if compared is None else compared.get(name, 0)
            urls = self._suspects[name]
            if urls and (len(urls) >= max(3, _MANY_SUSPECTS * seen) or len(urls) >= stored):
                lost = [field for field, count in self._lost[name].items() if count == len(urls)]
                share = len(urls), max(seen, len(urls))
                found.append(Hold("pages", name, None, *share, urls[0], lacking=lost))
            found += self._field_holds(name, max(0, seen - len(urls)), stored)
        return found

    def _sizes(self, callbacks: list[str]) -> dict[str, tuple[int, int]]:
        """How many items each had before the run, and how many of those the run has met."""
        run, counts = self._scope.run, []
        # One pass with no GROUP BY, which would sort all the items.
        for name in callbacks:
            own = items.c.callback == name
            counts += [func.count().filter(own), func.count().filter(own, items.c.run_id >= run.id)]
        query = select(*counts).where(self._scope.live, items.c.created_at < run.started_at)
        row = self._scope.connection.execute(query).one()
        return {name: (row[2 * at], row[2 * at + 1]) for at, name in enumerate(callbacks)}

    def _field_holds(self, name: str, compared: int, stored: int) -> Iterator[Hold]:
        scope, tally, stats = self._scope, self._tallies[name], self._scope.run.stats
        baseline, profile = scope.baseline, scope.profile(name)
        if name in self._keyless:
            query = select(items.c.data).where(scope.unseen, items.c.callback == name)
            unseen = scope.connection.scalars(query.limit(_MOST_UNSEEN_COMPARED))
            compared += tally.pair_by_content([orjson.loads(row) for row in unseen])
        missed = {
            field
            for fields in stats.problems.values()
            for field, kinds in fields.items()
            if any(kind["count"] >= 0.9 * stats.items[name] for kind in kinds.values())
        }
        population = Population(compared, compared >= stored, missed, profile)
        held = {hold.subject for hold in baseline.holds}
        if not scope.config_changed:
            gained = {f"{name}.{field}" for field in tally.optional_fields(population)} - held
            baseline.optional = sorted({*baseline.optional, *gained})
        for hold in tally.holds(name, population):
            if hold.kind == "empty":
                usual = is_optional(baseline.optional, name, hold.field)
            elif scope.config_changed:
                # A new config means new values, but a repair must bring the old ones back.
                usual = held.isdisjoint((hold.subject, name))
            elif usual := hold.kind in ("constant", "replaced") and baseline.turns_over(
                hold.subject
            ):
                baseline.accepted[hold.subject] = 2
            if not usual:
                yield hold

    @cached_property
    def doubtful_changes(self) -> set[int]:
        """The ids of those that may yet turn out to be among many that depart alike."""
        return {id_ for tally in self._tallies.values() for id_ in tally.doubtful()}

    def is_doubtful(self, one: Pending) -> bool:
        """It is a doubtful change, or a new item that lacks a usual field."""
        if one.id in self.doubtful_changes:
            return True
        data, profile = one.item.data, self._scope.profile(one.item.callback)
        return one.current is None and any(
            is_empty(data[name]) and profile[name].fill_rate >= 0.9
            for name in data.keys() & profile.keys()
        )
