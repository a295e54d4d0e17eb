"""Processors for dates and times."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from scrapai.processors.characters import plain
from scrapai.processors.definition import Context, Step, processor
from scrapai.processors.formats import check_format, format_reader
from scrapai.processors.locales import check_locale
from scrapai.processors.moments import read_moment
from scrapai.processors.values import text_to_parse
from scrapai.processors.zones import named_zone

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TIMESTAMP = re.compile(r"-?\d{1,20}(?:\.\d{1,20})?")
# As seconds this is the year 5138; as milliseconds, 1973.
_MILLISECONDS_FROM = 10**11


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
            moment = by_format(text, tag)
        else:
            now = context.now.astimezone(zone) if zone else context.now
            moment = read_moment(text, tag, dayfirst, now)
        return (moment.replace(tzinfo=zone) if zone and not moment.tzinfo else moment).isoformat()

    return step


@processor()
def format_datetime(format: str | None = None, timezone: str | None = None) -> Step:
    """Write a date in another format or time zone."""
    write = _writer(format, timezone)
    return lambda value, context: write(
        read_moment(text_to_parse(value), context.locale, None, context.now)
    )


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
