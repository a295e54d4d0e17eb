"""Processors for dates and times."""

import calendar
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from scrapai.processors.characters import plain
from scrapai.processors.dates.days import MONTH, fold, mark_months, month_number
from scrapai.processors.dates.reading import read_moment
from scrapai.processors.dates.times import leading_zone, named_zone
from scrapai.processors.definition import ArgumentError, Context, Step, processor
from scrapai.processors.locales import check_locale
from scrapai.processors.values import Approximate, text_to_parse

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TIMESTAMP = re.compile(r"-?\d{1,20}(?:\.\d{1,20})?")
# As seconds this is the year 5138; as milliseconds, 1973.
_MILLISECONDS_FROM = 10**11
_DIRECTIVE = re.compile(r"%-?(.?)", re.DOTALL)
# Not %s, which goes by the machine's own time zone.
_LETTERS = frozenset("aAbBcdDefFGHIjklmMpRSTuUVwWxXyYzZ%")
# What strftime writes but strptime does not know.
_SPELT_OUT = {
    "D": "%m/%d/%y",
    "e": "%d",
    "F": "%Y-%m-%d",
    "k": "%H",
    "l": "%I",
    "R": "%H:%M",
    "T": "%H:%M:%S",
}


@processor()
def parse_datetime(
    format: str | None = None,
    dayfirst: bool | None = None,
    locale: str | None = None,
    timezone: str | None = None,
) -> Step:
    """Read a date, with its time and zone if it has them, as ISO 8601."""
    check_locale(locale)
    zone = named_zone(timezone) if timezone else None
    by_format = format_reader(format) if format else None

    def step(value: Any, context: Context) -> str:
        text, tag = text_to_parse(value), locale or context.locale
        if by_format:
            moment, precision = by_format(text, tag), None
        else:
            now = context.now.astimezone(zone) if zone else context.now
            moment, precision = read_moment(text, tag, dayfirst, now)
        moment = moment.replace(tzinfo=zone) if zone and not moment.tzinfo else moment
        return (
            Approximate(moment.isoformat(), moment, precision) if precision else moment.isoformat()
        )

    return step


@processor()
def format_datetime(format: str | None = None, timezone: str | None = None) -> Step:
    """Write a date in another format or time zone."""
    write = _writer(format, timezone)

    def step(value: Any, context: Context) -> str:
        moment, precision = read_moment(text_to_parse(value), context.locale, None, context.now)
        return Approximate(write(moment), moment, precision) if precision else write(moment)

    return step


@processor()
def unix_timestamp(
    format: str | None = None,
    timezone: str = "UTC",
    unit: Literal["auto", "seconds", "milliseconds"] = "auto",
) -> Step:
    """Write a UNIX timestamp, in seconds or milliseconds, as a date."""
    write = _writer(format, timezone)

    def step(value: Any, _: Context) -> str:
        if not _TIMESTAMP.fullmatch(text := plain(text_to_parse(value))):
            raise ValueError("not a timestamp")
        count = float(text)
        is_ms = abs(count) >= _MILLISECONDS_FROM if unit == "auto" else unit == "milliseconds"
        try:
            return write(_EPOCH + (timedelta(milliseconds=count) if is_ms else timedelta(0, count)))
        except OverflowError:
            raise ValueError("the timestamp is out of range") from None

    return step


def _writer(format: str | None, timezone: str | None) -> Callable[[datetime], str]:
    zone = named_zone(timezone) if timezone else None
    if format:
        check_format(format)

    def write(moment: datetime) -> str:
        # `astimezone` would take a time without a zone for this machine's local time.
        if zone:
            moment = moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
        return moment.strftime(format) if format else moment.isoformat()

    return write


def check_format(format: str) -> None:
    directives = list(_DIRECTIVE.finditer(format))
    if not directives:
        raise ArgumentError("format", f"'{format}' has no % directive: write it as in %Y-%m-%d")
    for directive in directives:
        if directive[1] not in _LETTERS:
            raise ArgumentError("format", f"unknown directive '{directive[0]}'")


def format_reader(written: str) -> Callable[[str, str | None], datetime]:
    """A function from a text and its locale to the moment that it gives in this format."""
    check_format(written)
    format = _DIRECTIVE.sub(lambda m: _SPELT_OUT.get(m[1], f"%{m[1]}"), plain(written).strip())
    letters = _DIRECTIVE.findall(format)
    if not set(letters) & set("YyGcx"):
        raise ArgumentError("format", "has no year (%Y or %y), and none is ever made up")
    if "I" in letters and "p" not in letters:
        raise ArgumentError("format", "%I needs %p; a 24-hour clock is %H")
    try:
        _strptime(datetime(2001, 2, 3, tzinfo=UTC).strftime(format), format)
    except (ValueError, re.error):
        raise ArgumentError("format", "repeats a directive, or cannot fix a date") from None
    # strptime knows hardly any zone names, and drops those that it knows.
    names_zone = format.endswith(" %Z")
    format = format.removesuffix(" %Z")
    folded_format = re.sub("%.|[^%]+", lambda m: m[0] if "%" in m[0] else fold(m[0]), format)
    month_names = calendar.month_abbr if "b" in letters else calendar.month_name

    def read(text: str, tag: str | None) -> datetime:
        text, zone = plain(text), None
        if names_zone:
            text, _, name = text.rpartition(" ")
            zone = leading_zone(fold(name), tag)
        try:
            moment = _strptime(text, format)
        except ValueError:
            marked = mark_months(fold(text), tag, widely=False)
            english = re.sub(MONTH, lambda m: month_names[month_number(m[0])], marked)
            moment = _strptime(english, folded_format)
        return moment.replace(tzinfo=moment.tzinfo or zone)

    return read


def _strptime(text: str, format: str) -> datetime:
    try:
        return datetime.strptime(text, format)  # noqa: DTZ007
    except ValueError:
        # Its message quotes the text, and failures are counted by their message.
        raise ValueError("the text does not fit the format") from None
