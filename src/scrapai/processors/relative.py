"""Dates told from now, such as `3 days ago` or `gestern`, read by dateparser."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Any

from scrapai.processors.locales import find_locale

MAX_WORDS = 10

_COMMON = ("en", "de", "fr", "es", "pt", "it", "nl", "ru", "pl", "ja", "zh")
# Feeds write "3h" and "2d" for the past.
_TERSE = re.compile(r"\d+ ?(?:[smhdw]|min|hr|mo|yr)")
_LABEL = re.compile(r"(?::|ed|ends|starts|expires|seen|about|publié|publicado|aktualisiert)$")
_ANY_DAY = datetime(2001, 7, 15, 12)  # noqa: DTZ001


def relative_date(text: str, tag: str | None, now: datetime) -> datetime | None:
    locale = find_locale(tag)
    if not (found := _phrase(text, locale.language if locale else None)):
        return None
    moment = _parse(*found, now.replace(tzinfo=None, microsecond=0), "past")
    return moment and moment.replace(tzinfo=now.tzinfo)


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
