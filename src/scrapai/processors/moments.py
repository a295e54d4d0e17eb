"""Reads a date and time from text whose format is not known.

dateutil and dateparser fill gaps from today, turn `UTC-5` round, and take stray numbers in a
sentence for parts of the date. So the parts are located first, and those libraries get only what
is left: dates without separators, and relative ones.
"""

import re
from datetime import datetime, time

from scrapai.processors.characters import plain
from scrapai.processors.clocks import split_time, time_beside
from scrapai.processors.days import find_day, lacks_year
from scrapai.processors.months import fold
from scrapai.processors.relative import relative_date

MAX_LENGTH = 300

_ISO = re.compile(
    r"(?:19|2[01])\d\d-?(?:\d\d-?\d\d|W\d\d-?\d)(?:T\d\d[\d:.,]*(?:Z|[-+]\d\d:?(?:\d\d)?)?)?"
)
_EPOCH = re.compile(r"\d{10}(?:\d{3})?")
_DIGITS_ONLY = re.compile(r"(?:19|20)\d\d(?: \d\d? \d\d?|\d{8}|\d{10})")


def read_moment(text: str, tag: str | None, dayfirst: bool | None, now: datetime) -> datetime:
    text = " ".join(plain(text).split())
    if len(text) > MAX_LENGTH:
        raise ValueError(f"the text is over {MAX_LENGTH} characters long: narrow it with regex")
    if _ISO.fullmatch(text):
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            raise ValueError("there is no such date") from None
    folded = fold(text)
    if day := find_day(folded, tag, dayfirst, now.year):
        return datetime.combine(day.date, time_beside(day.before, day.after, tag) or time())
    if lacks_year(folded, tag):
        raise ValueError("the date has no year")
    if _EPOCH.fullmatch(text):
        raise ValueError("not a date (unix_timestamp reads timestamps)")
    if _DIGITS_ONLY.fullmatch(text):
        from dateutil.parser import parse

        return parse(text, yearfirst=True)
    words, clock = split_time(text.lower(), tag)
    if clock is not None and (moment := relative_date(words, tag, now)):
        return datetime.combine(moment.date(), clock)
    if re.search(r"[^\W\d]", text) and (moment := relative_date(text.lower(), tag, now)):
        return moment
    raise ValueError("no date in the text")
