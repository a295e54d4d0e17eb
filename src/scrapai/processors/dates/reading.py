"""Reads a date and time from text whose format is not known.

dateutil and dateparser fill gaps from today, turn `UTC-5` round, and take stray numbers in a
sentence for parts of the date. So the parts are located first, and those libraries get only what
is left: dates without separators, and relative ones.
"""

import re
from datetime import datetime, time, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from scrapai.processors.characters import plain
from scrapai.processors.clock import note_use
from scrapai.processors.dates.days import find_day, fold, lacks_year
from scrapai.processors.dates.times import split_time, time_beside
from scrapai.processors.locales import find_locale
from scrapai.regexes import lazy_regex

MAX_LENGTH = 300

_ISO = lazy_regex(
    r"(?:19|2[01])\d\d-?(?:\d\d-?\d\d|W\d\d-?\d)(?:T\d\d[\d:.,]*(?:Z|[-+]\d\d:?(?:\d\d)?)?)?"
)
_EPOCH = lazy_regex(r"\d{10}(?:\d{3})?")
_DIGITS_ONLY = lazy_regex(r"(?:19|20)\d\d(?: \d\d? \d\d?|\d{8}|\d{10})")
MAX_WORDS = 10

_COMMON = ("en", "de", "fr", "es", "pt", "it", "nl", "ru", "pl", "ja", "zh")
# Feeds write "3h" and "2d" for the past.
_TERSE = lazy_regex(r"\d+ ?(?:[smhdw]|min|hr|mo|yr)")
_LABEL = lazy_regex(r"(?::|ed|ends|starts|expires|seen|about|publié|publicado|aktualisiert)$")
_UNITS = (*(days * 86400 for days in (366, 31, 7, 1)), 3600, 60)
_ANY_DAY = datetime(2001, 7, 15, 12)  # noqa: DTZ001


class ParsedDate(NamedTuple):
    moment: datetime
    precision: float | None = None
    """For a relative date, the seconds in the unit that it is told in."""


def read_moment(text: str, tag: str | None, dayfirst: bool | None, now: datetime) -> ParsedDate:
    text = " ".join(plain(text).split())
    if len(text) > MAX_LENGTH:
        raise ValueError(f"the text is over {MAX_LENGTH} characters long: narrow it with regex")
    if _ISO.fullmatch(text):
        try:
            return ParsedDate(datetime.fromisoformat(text))
        except ValueError:
            raise ValueError("there is no such date") from None
    folded = fold(text)
    if day := find_day(folded, tag, dayfirst, now.year):
        return ParsedDate(
            datetime.combine(day.date, time_beside(day.before, day.after, tag) or time())
        )
    if lacks_year(folded, tag):
        raise ValueError("the date has no year")
    if _EPOCH.fullmatch(text):
        raise ValueError("not a date (unix_timestamp reads timestamps)")
    if _DIGITS_ONLY.fullmatch(text):
        from dateutil.parser import parse

        return ParsedDate(parse(text, yearfirst=True))
    words, clock = split_time(text.lower(), tag)
    if clock is not None and (told := relative_date(words, tag, now)):
        return ParsedDate(datetime.combine(told.moment.date(), clock))
    if re.search(r"[^\W\d]", text) and (told := relative_date(text.lower(), tag, now)):
        return told
    raise ValueError("no date in the text")


def relative_date(text: str, tag: str | None, now: datetime) -> ParsedDate | None:
    locale = find_locale(tag)
    if not (found := _phrase(text, locale.language if locale else None)):
        return None
    note_use()
    moment = _parse(*found, now.replace(tzinfo=None, microsecond=0), "past")
    return ParsedDate(moment.replace(tzinfo=now.tzinfo), _precision(*found)) if moment else None


@lru_cache(maxsize=1024)
def _precision(phrase: str, languages: tuple[str, ...]) -> float:
    """Find the unit, in any language, by how far the date moves when its last number grows by 1."""
    one_more = re.sub(r"\d+(?=\D*$)", lambda number: str(int(number[0]) + 1), phrase)
    told, moved = (
        _parse(one, languages, _ANY_DAY, "past") or _ANY_DAY for one in (phrase, one_more)
    )
    # "Yesterday" has no number, and "today" is no distance at all.
    step = abs(moved - told) or abs(told - _ANY_DAY) or timedelta(days=1)
    return next((unit for unit in _UNITS if step.total_seconds() >= 0.9 * unit), 1)


@lru_cache(maxsize=1024)
def _phrase(text: str, language: str | None) -> tuple[str, tuple[str, ...]] | None:
    """The words that tell the date, without a label such as `Posted`, and their languages."""
    from dateparser.data.languages_info import language_order

    own = (language,) if language and language in language_order else ()
    languages = tuple(dict.fromkeys(own + _COMMON))
    words = re.split(r" by | [|·•] |[()]", text.strip("() "))[0].split()
    if len(words) > MAX_WORDS or re.search(r"\d[,.]\d{3}|\d-\d", text):
        return None
    for start in range(len(words)):
        phrase = " ".join(words[start:])
        # "Buy now" and "not today" are no dates.
        if start and not re.search(r"\d", phrase) and not _LABEL.search(words[start - 1]):
            continue
        past = _parse(phrase, languages, _ANY_DAY, "past")
        # A bare "3 days" points neither way.
        if past and (
            _TERSE.fullmatch(phrase) or past == _parse(phrase, languages, _ANY_DAY, "future")
        ):
            return phrase, languages
        if re.search(r"\d", words[start]):
            break
    return None


def _parse(phrase: str, languages: tuple[str, ...], now: datetime, prefer: str) -> datetime | None:
    import dateparser

    settings: Any = {
        "PARSERS": ["relative-time"],
        "RELATIVE_BASE": now,
        "PREFER_DATES_FROM": prefer,
        "TIMEZONE": "UTC",
        "RETURN_AS_TIMEZONE_AWARE": False,
    }
    moment: datetime | None = dateparser.parse(phrase, languages=list(languages), settings=settings)
    return moment
