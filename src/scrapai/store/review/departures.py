"""How a value departs from the one that it would replace. Most changes are no departure."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, Literal

import orjson

Values = dict[str, Any]
Departure = Literal["empty", "type", "scale", "replaced"]

# A deep discount leaves a fifth of the price, while a lost decimal mark gives ten times as much.
SCALE = 8
_NUMBER = re.compile(r"\d(?:[\d.,]*\d)?")
_HASH = re.compile(r"\b[0-9a-f]{12,}\b")
_WORD = re.compile(r"[^\W\d_]+")
_LONG_TEXT, _ENOUGH_TEXT = 200, 2000


def is_empty(value: Any) -> bool:
    """Zero and false are values."""
    return not (value or isinstance(value, int | float))


def kind_of(value: Any) -> type:
    return float if type(value) is int else type(value)


def spelled(value: Any) -> bytes:
    """Equal for equal values, and hashable."""
    return orjson.dumps(value)


def departure(old: Any, new: Any) -> Departure | None:
    if old == new or is_empty(old):
        return None
    if is_empty(new):
        return "empty"
    if kind_of(old) is not kind_of(new):
        return "type"
    if (factor := ratio(old, new)) is not None:
        return None if 1 / SCALE < factor < SCALE else "scale"
    if isinstance(old, str):
        return None if _related(old, new) and not _is_resized(old, new) else "replaced"
    return "empty" if _filled_keys(old) & (_keys(new) - _filled_keys(new)) else None


def _records(value: Any) -> list[Values]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]


def _keys(value: Any) -> set[str]:
    """The nested fields of a record, or of a list of them."""
    return {name for record in _records(value) for name in record}


def _filled_keys(value: Any) -> set[str]:
    return {name for record in _records(value) for name, one in record.items() if not is_empty(one)}


def _is_resized(old: str, new: str) -> bool:
    """A paywall leaves the start of a text, and a selector that slips takes in the whole page."""
    is_long = max(len(old), len(new)) >= _LONG_TEXT
    return is_long and (4 * len(new) < len(old) or SCALE * len(old) < len(new))


def ratio(old: Any, new: Any) -> float | None:
    """Of two amounts, also as text that is the same but for one number."""
    if isinstance(old, str) and isinstance(new, str):
        if len(old) > 40 or _NUMBER.sub("0", old) != _NUMBER.sub("0", new):
            return None
        numbers = _NUMBER.findall(old) + _NUMBER.findall(new)
        old, new = map(_amount, numbers) if len(numbers) == 2 else (None, None)
    if kind_of(old) is kind_of(new) is float and old and new:
        return float(abs(new / old))
    return None


def has_fraction(value: Any) -> bool:
    """Of a number, or of the one in a text."""
    if isinstance(value, str) and (found := _NUMBER.search(value[:40])):
        value = _amount(found[0])
    return isinstance(value, float) and not value.is_integer()


def _amount(text: str) -> float:
    """Roughly: a last group of other than three digits is taken for the fraction."""
    *groups, last = re.split("[.,]", text)
    return float("".join(groups) + ("." if groups and len(last) != 3 else "") + last)


def _related(old: str, new: str) -> bool:
    """Whether one text could be an edit of the other."""
    old, new = old[:_ENOUGH_TEXT].casefold(), new[:_ENOUGH_TEXT].casefold()
    old, new = _HASH.sub("0", old), _HASH.sub("0", new)
    if not (_WORD.search(old) or _WORD.search(new)):
        return _NUMBER.sub("0", old) == _NUMBER.sub("0", new)
    if old in new or new in old:
        # Scripts that put no spaces between words have no other sign of kinship.
        return min(len(old), len(new)) > 3
    before, after = set(_WORD.findall(old)), set(_WORD.findall(new))
    shared = len(before & after)
    return shared > 0 and 2 * shared >= min(len(before), len(after))


@dataclass(frozen=True, slots=True)
class FieldProfile:
    """What is usual for a field, from a sample of the stored items."""

    values: Sequence[Any]
    """The filled ones."""
    rows: int
    counts: Counter[bytes]

    @property
    def fill_rate(self) -> float:
        return len(self.values) / self.rows

    @property
    def identifies(self) -> bool:
        """Whether nearly every item has a value of its own."""
        return len(self.counts) >= max(0.9 * len(self.values), 3)

    @property
    def usual_kind(self) -> type | None:
        return Counter(map(kind_of, self.values)).most_common(1)[0][0] if self.values else None

    @property
    def magnitude(self) -> float | None:
        sizes = [abs(value) for value in self.values if kind_of(value) is float and value]
        return median(sizes) if sizes else None

    def is_common(self, value: Any) -> bool:
        """Whether so many items have it that it says nothing of any one, like a site's name."""
        return self.counts[spelled(value)] >= max(2, self.rows / 3)


Profile = dict[str, FieldProfile]


def profile_of(rows: Sequence[Values]) -> Profile:
    profile = {}
    for name in {name: None for row in rows for name in row}:
        values = [value for row in rows if not is_empty(value := row.get(name))]
        profile[name] = FieldProfile(values, len(rows), Counter(map(spelled, values)))
    return profile


def lost_its_item(old: Values, new: Values, ignored: Collection[str], profile: Profile) -> bool:
    """Whether a page has kept none of its item's own values, and lacks some that items have."""
    own = [
        name
        for name, value in old.items()
        if name in new and name not in ignored and not is_empty(value)
        if not isinstance(value, bool) and not _is_link(value)
    ]
    usual = [name for name in own if name not in profile or profile[name].fill_rate >= 0.9]
    if not any(is_empty(new[name]) for name in usual):
        return False
    telling = (name for name in own if not (name in profile and profile[name].is_common(old[name])))
    return not any(_survives(old[name], new[name]) for name in telling)


def _is_link(value: Any) -> bool:
    """A notice often names its own URL, as its canonical link or for sharing."""
    return isinstance(value, str) and value.startswith(("http://", "https://"))


def _survives(old: Any, new: Any) -> bool:
    """Text may have been edited, as when "Sold out" is added to a name."""
    return bool(old == new) or (isinstance(old, str) and departure(old, new) is None)
