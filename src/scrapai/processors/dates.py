"""Processors for dates and times."""

from scrapai.processors.definition import Step, processor


@processor()
def parse_datetime(format: str | None = None) -> Step:
    """Read a date as ISO 8601."""
    from datetime import datetime

    from dateutil.parser import parse

    return lambda value, _: datetime.strptime(value, format) if format else parse(value)  # noqa: DTZ007
