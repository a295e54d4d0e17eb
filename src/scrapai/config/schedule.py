"""When a spider runs by itself: a cron expression, in UTC."""

import re
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_TERM = re.compile(r"(?:\*|(\w{1,3})(?:-(\w{1,3}))?)(?:/(\d{1,3}))?", re.ASCII)
_MONTH_LENGTHS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


@dataclass(frozen=True)
class _Part:
    name: str
    low: int
    high: int
    words: str = ""

    def parse(self, text: str) -> set[int]:
        return {number for term in text.split(",") for number in self._term(term)}

    def _term(self, term: str) -> range:
        if not (match := _TERM.fullmatch(term)):
            raise ValueError(f"cannot read the {self.name} '{term}'; try *, 5, 1-5, 1,3 or */2")
        start, end, step = match.groups()
        first = self._number(start) if start else self.low
        last = self._number(end) if end else first if start and not step else self.high
        if end in ("0", "sun") and self.high == 7 and first:
            last = 7
        if last < first:
            raise ValueError(f"the {self.name} range '{term}' runs backwards")
        if step and not 1 <= int(step) <= self.high:
            raise ValueError(f"the step in the {self.name} '{term}' must be 1 to {self.high}")
        return range(first, last + 1, int(step or 1))

    def _number(self, text: str) -> int:
        if text in (words := self.words.split()):
            return self.low + words.index(text)
        if text.isdigit() and self.low <= int(text) <= self.high:
            return int(text)
        raise ValueError(f"the {self.name} must be {self.low} to {self.high}, not '{text}'")


_PARTS = (
    _Part("minute", 0, 59),
    _Part("hour", 0, 23),
    _Part("day of the month", 1, 31),
    _Part("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    _Part("day of the week", 0, 7, "sun mon tue wed thu fri sat"),
)


class Times(NamedTuple):
    """The moments that match in every part. Sunday is 0."""

    minute: set[int]
    hour: set[int]
    day_of_month: set[int]
    month_of_year: set[int]
    day_of_week: set[int]


def parse_cron(text: str) -> list[Times]:
    """The expression's moments are those of any in the list."""
    text = text.strip().lower()
    parts = _SHORTHANDS.get(text, text).split()
    if len(parts) != len(_PARTS):
        raise ValueError(
            "expected five cron fields (minute, hour, day of the month, month, day of the week), "
            "as in '30 4 * * mon-fri', or @hourly, @daily, @weekly or @monthly"
        )
    times = Times(*map(_Part.parse, _PARTS, parts))
    found = [times := times._replace(day_of_week={day % 7 for day in times.day_of_week})]
    if not parts[2].startswith("*") and not parts[4].startswith("*"):
        # Cron's rule: where both days are given, either will do.
        found = [
            times._replace(day_of_week=set(range(7))),
            times._replace(day_of_month=set(range(1, 32))),
        ]
    longest = max(_MONTH_LENGTHS[month - 1] for month in times.month_of_year)
    if not (found := [each for each in found if min(each.day_of_month) <= longest]):
        raise ValueError("no month that it names has such a day")
    return found


def _check(text: str) -> str:
    parse_cron(text)
    return text


Schedule = Annotated[
    str, Field(max_length=500, description="A cron expression, in UTC."), AfterValidator(_check)
]
