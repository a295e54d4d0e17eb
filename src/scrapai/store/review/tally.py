"""Whether so many of a callback's items depart alike that something must be wrong."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median, quantiles
from typing import Any, NamedTuple

from scrapai.records import Item
from scrapai.store.baseline import Hold, HoldKind
from scrapai.store.review.departures import (
    Departure,
    FieldProfile,
    Profile,
    Values,
    departure,
    has_fraction,
    is_empty,
    kind_of,
    profile_of,
    ratio,
    spelled,
)

_SAMPLE = 5000
# Fewer items than these change alike by chance.
_FEW, _SEVERAL = 3, 5
_NO_ID = 0


class Change(NamedTuple):
    url: str
    old: Any
    new: Any
    departure: Departure | None


@dataclass
class _FieldTally:
    changed: int = 0
    filled: int = 0
    """How many had no value before."""
    moved: int = 0
    """How many lost their number to another field, as a former price does when a sale ends."""
    counts: Counter[str] = field(default_factory=Counter)
    first: dict[str, Change] = field(default_factory=dict)
    sample: list[Change] = field(default_factory=list)
    shifted: list[Change] = field(default_factory=list)
    """Where the new number is what another field had, as after a column is inserted."""
    ids: "array[int]" = field(default_factory=lambda: array("q"))
    hashes: "array[int]" = field(default_factory=lambda: array("q"))
    """Of each changed item and its new value. The values themselves may be whole articles."""

    def converging(self) -> Iterator[int]:
        """The items whose new value has replaced several different ones."""
        pairs = {(hash(spelled(change.new)), spelled(change.old)) for change in self.sample}
        counts = Counter(new for new, _ in pairs)
        common = {new for new, count in counts.items() if count >= _SEVERAL}
        return (id_ for id_, new in zip(self.ids, self.hashes, strict=True) if new in common)


@dataclass(frozen=True, slots=True)
class Population:
    """What the changed items are a part of."""

    compared: int
    """The stored items that were seen again, changed or not."""
    whole: bool
    """Whether those are all the stored items."""
    missed: Collection[str]
    """The fields whose selectors or processors failed nearly everywhere."""
    profile: Profile


class Tally:
    """Is shown the changed and the new items of one callback."""

    def __init__(self) -> None:
        self.fields: defaultdict[str, _FieldTally] = defaultdict(_FieldTally)
        self.added = 0
        self.added_sample: list[tuple[str, Values]] = []
        self._departing: set[int] = set()

    def see_change(
        self, id_: int, url: str, old: Values, new: Values, ignored: Collection[str]
    ) -> None:
        for name, value in new.items():
            if (before := old.get(name, value)) == value or name in ignored:
                continue
            tally, kind = self.fields[name], departure(before, value)
            change = Change(url, before, value, kind)
            tally.changed += 1
            tally.ids.append(id_)
            tally.hashes.append(hash(spelled(value)))
            was_empty, shifted = is_empty(before), _is_shifted(value, old)
            if is_empty(value):
                changed = {key: one for key, one in new.items() if one != old.get(key)}
                tally.moved += _is_shifted(before, changed)
            else:
                tally.filled += was_empty
            if kind:
                tally.counts[kind] += 1
                tally.first.setdefault(kind, change)
            if kind or shifted or _is_zeroed(before, value):
                self._departing.add(id_)
            if len(tally.sample) < _SAMPLE and not was_empty:
                tally.sample.append(change)
                if shifted:
                    tally.shifted.append(change)

    def see_new(self, url: str, new: Values, ignored: Collection[str]) -> None:
        self.added += 1
        if len(self.added_sample) < _SAMPLE:
            self.added_sample.append((url, {k: v for k, v in new.items() if k not in ignored}))

    def pair_by_content(self, unseen: Sequence[Values]) -> int:
        """Compare new rows with the vanished rows that they resemble. Tells how many there are.

        Without an `id`, a row with one wrong value looks like a new row. Some other field that
        identifies rows shows which one it was.
        """
        best: list[tuple[str, Values, Values]] = []
        for name, usual in profile_of(unseen).items():
            index = {spelled(row.get(name)): row for row in unseen}
            keyed = ((url, spelled(new.get(name)), new) for url, new in self.added_sample)
            pairs = [(url, index[key], new) for url, key, new in keyed if usual.counts[key] == 1]
            best = max(best, pairs, key=len)
        if 2 * len(best) < min(len(unseen), len(self.added_sample)):
            return 0
        for url, old, new in best:
            self.see_change(_NO_ID, url, old, new, ())
        return len(best)

    def holds(self, callback: str, population: Population) -> Iterator[Hold]:
        found = set()
        for name, tally in self.fields.items():
            if verdict := _judge_changes(name, tally, population):
                found.add(name)
                kind, count, one = verdict
                total = max(count, population.compared)
                yield Hold(kind, callback, name, count, total, one.url, one.old, one.new)
        # New items have no past of their own. They count only where they are most of the run.
        if self.added < max(_SEVERAL, population.compared):
            return
        url = self.added_sample[0][0]
        for name, now in profile_of([values for _, values in self.added_sample]).items():
            usual = population.profile.get(name)
            if name in found or not usual or len(usual.values) < _SEVERAL:
                continue
            if kind_found := _judge_new(usual, now):
                new = None if kind_found == "empty" else now.values[0]
                yield Hold(
                    kind_found, callback, name, self.added, self.added, url, usual.values[0], new
                )

    def doubtful(self) -> set[int]:
        """The ids of the changes that would be held if there were more like them."""
        return self._departing.union(*(tally.converging() for tally in self.fields.values()))

    def optional_fields(self, population: Population) -> list[str]:
        """Those that many items have gained at once, or that have passed their value on."""
        many = max(_FEW, 0.4 * population.compared)
        return [
            name
            for name, tally in self.fields.items()
            if tally.filled >= many or tally.moved >= max(_FEW, 0.8 * tally.counts["empty"])
        ]


def _judge_changes(
    name: str, tally: _FieldTally, population: Population
) -> tuple[HoldKind, int, Change] | None:
    counts, compared = tally.counts, max(population.compared, tally.changed)

    def many(count: int, share: float, least: int = _FEW) -> bool:
        return count >= max(least, share * compared)

    def all_of_them(count: int) -> bool:
        return count == compared and (count >= _FEW or population.whole)

    fill_rate = usual.fill_rate if (usual := population.profile.get(name)) else 0
    lost = counts["empty"] - tally.filled
    if _has_emptied(lost, compared, fill_rate) or all_of_them(counts["empty"]):
        return "empty", counts["empty"], tally.first["empty"]
    if many(counts["type"], 0.4) or all_of_them(counts["type"]):
        return "type", counts["type"], tally.first["type"]
    if not (sample := tally.sample):
        return None
    weight = max(1, (tally.changed - tally.filled) / len(sample))

    values = [spelled(change.new) for change in sample]
    [(commonest, _)] = Counter(values).most_common(1)
    same = [change for change, value in zip(sample, values, strict=True) if value == commonest]
    count, varied = round(len(same) * weight), len({spelled(change.old) for change in same})
    # A default, or `contains`, fills the field although its selector finds nothing.
    covered = name in population.missed and many(count, 0.5)
    zeroed = any(_is_zeroed(change.old, change.new) for change in same)
    uniform = many(count, 0.6, _SEVERAL) and 2 * varied > len(same)
    if (covered or uniform or (zeroed and many(count, 0.25))) and not is_empty(same[0].new):
        return "constant", count, same[0]

    scaled = [change for change in sample if change.departure == "scale"]
    factors = _factors(scaled)
    if scaled and _agree(factors):
        # One section of a site may lose its decimal mark, while the others keep theirs.
        is_vast = not 1 / 50 < median(factors) < 50
        enough = all_of_them(counts["scale"]) or counts["scale"] >= _SEVERAL
        if (is_vast and enough) or (many(counts["scale"], 0.25) and not _are_counters(scaled)):
            return "scale", counts["scale"], scaled[0]
    if many(counts["scale"], 0.5, _SEVERAL) and not _are_counters(scaled):
        return "replaced", counts["scale"], scaled[0]
    if many(round(len(tally.shifted) * weight), 0.8, _SEVERAL) and not _agree(
        _factors(tally.shifted)
    ):
        return "replaced", tally.changed, tally.shifted[0]
    if many(counts["replaced"], 0.5, _SEVERAL) and _lost_identity(sample):
        return "replaced", counts["replaced"], tally.first["replaced"]
    return None


def _is_zeroed(old: Any, new: Any) -> bool:
    """Counts do fall to nothing, while amounts with a fraction, such as prices, hardly do."""
    return new == 0 and has_fraction(old)


def _is_shifted(value: Any, other: Values) -> bool:
    return kind_of(value) is float and value != 0 and value in other.values()


def _has_emptied(lost: int, compared: int, filled_now: float) -> bool:
    """`lost` is net, since discounts and badges move from item to item."""
    if lost < _SEVERAL:
        return False
    fall = lost / compared
    before = min(1.0, filled_now + fall)
    if before >= 0.9:
        return fall >= 0.4
    if before >= 0.5:
        return fall >= 0.8 * before and lost >= 2 * _SEVERAL
    return not filled_now and before >= 0.25 and lost >= 4 * _SEVERAL


def _factors(changes: Sequence[Change]) -> list[float]:
    return [factor for change in changes if (factor := ratio(change.old, change.new))]


def _agree(factors: list[float]) -> bool:
    if len(factors) < 2:
        return True
    low, _, high = quantiles(factors, method="inclusive")
    return high <= 1.5 * low


def _are_counters(changes: Sequence[Change]) -> bool:
    """Views and likes are whole numbers, and may grow by leaps."""
    values = (value for change in changes for value in (change.old, change.new))
    factors = _factors(changes)
    return not any(map(has_fraction, values)) and min(factors) > 1 and median(factors) < 100


def _lost_identity(changes: Sequence[Change]) -> bool:
    """Not so where a few states take turns, or where the same values are in another order."""
    before = {spelled(change.old) for change in changes}
    known = sum(spelled(change.new) in before for change in changes)
    return 2 * len(before) > len(changes) > 2 * known


def _judge_new(usual: FieldProfile, now: FieldProfile) -> HoldKind | None:
    if usual.fill_rate >= 0.9 and now.fill_rate <= 0.1:
        return "empty"
    if len(now.values) < _SEVERAL:
        return None
    if len({*map(kind_of, usual.values)}) == 1 and now.usual_kind is not usual.usual_kind:
        return "type"
    if usual.identifies and len(now.counts) == 1:
        return "constant"
    before, after = usual.magnitude, now.magnitude
    if before and after and min(len(usual.values), len(now.values)) >= 2 * _SEVERAL:
        low, high = sorted(
            ([abs(v) for v in p.values if kind_of(v) is float] for p in (usual, now)), key=median
        )
        if not 1 / 40 < after / before < 40 and quantiles(low)[2] < quantiles(high)[0]:
            return "scale"
    return None


def suspect_fields(holds: Sequence[Hold], old: Values | None, item: Item) -> set[str]:
    """Which of an item's new values these holds keep back. `old` is None for a new item."""
    held: set[str] = set()
    new = item.data
    for hold in holds:
        if hold.callback != item.callback:
            continue
        if hold.kind == "pages" and old is not None:
            # The same trouble may have struck a part of a page that still shows its item.
            held |= {name for name, value in new.items() if departure(old.get(name), value)}
        if (name := hold.field) is None or name not in new:
            continue
        value = new[name]
        if old is None:
            applies = {
                "empty": is_empty(value),
                "type": kind_of(value) is kind_of(hold.new),
                "constant": value == hold.new,
            }.get(hold.kind, True)
            held |= {*new} if applies else set()
        elif hold.kind in ("empty", "scale"):
            held |= {name} if departure(old.get(name), value) else set()
        elif old.get(name) != value:
            # The layout has moved, so this item's other changes cannot be trusted either.
            held |= {*new}
    return held
