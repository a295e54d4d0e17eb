"""When a spider runs by itself: a cron expression, and its time zone."""

import re
from datetime import UTC, datetime
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field

from scrapai.config.base import suggest

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FIELDS = (
    ("minute", 0, 59),
    ("hour", 0, 23),
    ("day of the month", 1, 31),
    ("month", 1, 12),
    ("day of the week", 0, 7),
)
# cronsim reads Sunday as 0, so it would take `fri-sun` for a range that runs backwards.
_UNTIL_SUNDAY = re.compile(r"\b(?!(?:0+|sun)-)(\w+)-(?:0|sun)\b")


def next_time(cron: str, after: datetime, zone: str | None = None) -> datetime:
    """Return the first time on a schedule that is later than `after`."""
    try:
        times = CronSim(" ".join(_fields(cron)), after.astimezone(_zone(zone) if zone else UTC))
        # In the hour that repeats when clocks go back, cronsim can give a time that has passed.
        return next(time for time in (each.astimezone(UTC) for each in times) if time > after)
    except (CronSimError, StopIteration):
        raise ValueError("no month that it names has such a day") from None


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = suggest(name, available_timezones()) or ", such as 'Europe/Berlin'"
        raise ValueError(f"'{name}' is not the name of a time zone{hint}") from None


def _fields(cron: str) -> list[str]:
    cron = cron.strip().lower()
    fields = _SHORTHANDS.get(cron, cron).split()
    if len(fields) != len(_FIELDS):
        raise ValueError(
            "expected five cron fields (minute, hour, day of the month, month, day of the week), "
            "as in '30 4 * * mon-fri', or @hourly, @daily, @weekly or @monthly"
        )
    return [*fields[:4], _UNTIL_SUNDAY.sub(r"\1-7", fields[4])]


def _is_readable(place: int, text: str) -> bool:
    try:
        CronSim(f"{'* ' * place}{text}{' *' * (4 - place)}", datetime.now(UTC))
    except CronSimError:
        return False
    return True


def check_cron(cron: str) -> str:
    for place, (text, (name, low, high)) in enumerate(zip(_fields(cron), _FIELDS, strict=True)):
        # Cron takes `*/90` minutes to mean every hour, which is never what was meant.
        overshoots = any(int(step) > high for step in re.findall(r"/([0-9]+)", text))
        if overshoots or not _is_readable(place, text):
            raise ValueError(
                f"the {name} must be {low} to {high}; cannot read '{text}' as a number, a list "
                "(1,3), a step within that span (*/2) or a range (1-5, never backwards)"
            )
    next_time(cron, datetime.now(UTC))
    return cron


Schedule = Annotated[
    str, Field(max_length=500, description="A cron expression."), AfterValidator(check_cron)
]
TimeZone = Annotated[str, Field(max_length=100), AfterValidator(lambda name: _zone(name).key)]
