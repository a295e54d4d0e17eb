"""Finds a calendar date in text, in many languages. Nothing that it leaves out is filled in."""

import re
import unicodedata
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from scrapai.processors.dates.months import COMMON_MONTHS
from scrapai.processors.locales import date_order, find_locale
from scrapai.regexes import lazy_regex

MONTH = "[\ue001-\ue00c]"
"""Matches the one character that `mark_months` leaves for a month's name."""

_ACCENTS = lazy_regex("[\u0300-\u036f\ue001-\ue00c]")
_LETTER = r"[^\W\d_\u0e00-\u0e7f]"
YEARS_AHEAD = 20
"""A two-digit year is the latest that lies no further in the future than this."""

_ORDINAL = r"(?:st|nd|rd|th|er|-?го|-?е|\.?[ºo°]|:e|e)?"
_DAY = rf"(?<![\d:])(?P<day>\d\d?){_ORDINAL}"
_UNTIL = rf"(?:\.? ?(?:-|—|&|to|and|bis|au|al) ?\d\d?{_ORDINAL})??"
_GAP = r"[-/., ]{0,3}(?:(?:of|del?|the|[คพ]\.ศ\.) )?"
# Tighter, for "Vol. 12, March 2021" is not the 12th.
_DAY_GAP = r"(?:[-/]|\.? ?(?:(?:of|del?|di) |d')?)"
_MONTH = rf"(?P<month>{MONTH})"
_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
# In "5 March 12 comments" the 12 is no year.
_SHORT_YEAR = r"(?:(?<=[-/])|'|(?=\d\d(?:$|[,)]| \d\d?:| at )))(?P<year>\d\d)(?![\d:])"
_FIRST = r"(?<![\d.])(?<!\d[-/])"

_FULL = [
    lazy_regex(pattern)
    for pattern in (
        rf"{_MONTH}{_GAP}{_DAY}{_UNTIL}(?!\d){_GAP}{_YEAR}",
        rf"{_DAY}{_UNTIL}{_DAY_GAP}{_MONTH}{_GAP}{_YEAR}",
        rf"(?<!\d){_YEAR}(?: m\.)?{_GAP}{_MONTH}{_GAP}{_DAY}(?![\d:])",
        rf"(?<!\d){_YEAR}\. gada {_DAY}\. {_MONTH}",
        rf"(?<!\d){_YEAR}(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?(?P<day>\d\d?)(?!\d)",
        rf"(?<!\d){_YEAR} ?[年년] ?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日일号號]?)?",
        rf"(?<!\d)(?P<a>\d\d?) ?(?P<mark>[-/.]) ?(?P<b>\d\d?) ?(?P=mark) ?{_YEAR}",
        rf"{_DAY} th(?:an)?g (?P<month>\d\d?)(?:,| nam)? {_YEAR}",
        # As `date` prints it, with the time before the year.
        rf"{_MONTH} {_DAY} (?P<within>\d\d:\d\d(?::\d\d)?(?: [-+\w]{{1,8}})?) {_YEAR}",
    )
]
_SHORT = [
    lazy_regex(pattern)
    for pattern in (
        rf"{_DAY}{_DAY_GAP}{_MONTH}{_GAP}{_SHORT_YEAR}",
        rf"{_MONTH}{_GAP}{_DAY}(?!\d){_GAP}{_SHORT_YEAR}",
        rf"{_FIRST}(?P<a>\d\d?)(?P<mark>[-/]|\. ?)(?P<b>\d\d?)(?P=mark)(?P<year>\d\d?)(?![-/.]?\d)",
    )
]
_MONTH_ALONE = [
    lazy_regex(pattern)
    for pattern in (
        rf"^\D*?{_MONTH}{_GAP}{_YEAR}(?![-/., ]*\d)",
        rf"^\D*{_YEAR}{_GAP}{_MONTH}\D*$",
        rf"^\D*(?P<month>\d\d?)[-/.]{_YEAR}\D*$",
        rf"^\D*{_YEAR}[-/.](?P<month>\d\d)\D*$",
    )
]
_YEARLESS = lazy_regex(rf"\d{_ORDINAL}{_GAP}{MONTH}|{MONTH}{_GAP}\d\d?(?!\d)|\d[月월] ?\d")
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911, "民国": 1911}
_ERA_YEAR = lazy_regex(rf"({'|'.join(_ERAS)}) ?(\d{{1,3}}|元)(?= ?年)")
_ARABIC_SCRIPT = lazy_regex("[\u0600-\u06ff]")
_THAI_SCRIPT = lazy_regex("[\u0e00-\u0e7f]")


def fold(text: str) -> str:
    """Lower case without accents, as names are compared."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", text.lower().replace("ı", "i")))
    return unicodedata.normalize("NFC", bare)


def mark_months(folded: str, tag: str | None, widely: bool) -> str:
    """Stand one character in for each month named in English or the locale, or `widely`."""
    pattern, names = _names(tag, widely)
    return pattern.sub(lambda match: chr(0xE000 + names[match[1]]), folded)


def month_number(mark: str) -> int:
    return int(mark) if mark.isdigit() else ord(mark) - 0xE000


@lru_cache(maxsize=128)
def _names(tag: str | None, widely: bool) -> tuple[re.Pattern[str], dict[str, int]]:
    names = (COMMON_MONTHS if widely else {}) | _spoken("en") | {"sept": 9} | _spoken(tag)
    known = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    # Hebrew writes "in" as a prefix to the month.
    return re.compile(rf"(?<!{_LETTER})ב?({known})(?!{_LETTER})\.?"), names


def _spoken(tag: str | None) -> dict[str, int]:
    if not (locale := find_locale(tag)):
        return {}
    return {
        re.sub(r"^(?:de |d’)", "", fold(name).rstrip(".")): month
        for context in ("stand-alone", "format")
        for width in ("abbreviated", "wide")
        for month, name in locale.months[context][width].items()
        if not any(character.isdigit() for character in name)
    }


class Day(NamedTuple):
    date: date
    before: str
    after: str
    """The text around the date, where its time may be."""


def find_day(folded: str, tag: str | None, dayfirst: bool | None, this_year: int) -> Day | None:
    """The first date in the text. ValueError where it is ambiguous, partial or impossible."""
    if "年" in folded:
        folded = _ERA_YEAR.sub(lambda m: str(_ERAS[m[1]] + int(m[2].replace("元", "1"))), folded)
    for widely in (False, True):
        text = mark_months(folded, tag, widely)
        for forms in (_FULL, _SHORT, _MONTH_ALONE):
            if match := _leftmost(forms, text):
                if _YEARLESS.search(text, 0, match.start()):
                    raise ValueError("the first date has no year")
                parts = match.groupdict()
                day = _date(parts, folded, tag, dayfirst, this_year)
                within = parts.get("within")
                return Day(day, text[: match.start()], within or text[match.end() :])
    return None


def lacks_year(folded: str, tag: str | None) -> bool:
    return bool(_YEARLESS.search(mark_months(folded, tag, widely=False)))


def _leftmost(forms: list[re.Pattern[str]], text: str) -> re.Match[str] | None:
    best = None
    for form in forms:
        if (match := form.search(text)) and (not best or match.start() < best.start()):
            best = match
            if best.start() == 0:
                break
    return best


def _date(
    parts: dict[str, str], text: str, tag: str | None, dayfirst: bool | None, this_year: int
) -> date:
    year = int(parts["year"])
    if "a" not in parts:
        day, month = int(parts.get("day") or 1), month_number(parts["month"])
    elif year < 100 and dayfirst is None and _is_year_first(parts["mark"], tag):
        year, month, day = int(parts["a"]), int(parts["b"]), year
    elif len(parts["year"]) == 1:
        raise ValueError("no date in the text")
    else:
        day, month = _day_and_month(parts, tag, dayfirst)
    if year < 100:
        latest = this_year + YEARS_AHEAD
        year = latest - (latest - year) % 100
    elif year > 2400 and ((tag or "").startswith("th") or _THAI_SCRIPT.search(text)):
        year -= 543  # The Buddhist era.
    elif year > 2400 or (
        year < 1500 and ((tag or "")[:2] in ("fa", "ar") or _ARABIC_SCRIPT.search(text))
    ):
        raise ValueError("the year is not of the Gregorian calendar")
    try:
        return date(year, month, day)
    except ValueError:
        raise ValueError("there is no such date") from None


def _is_year_first(mark: str, tag: str | None) -> bool:
    """Most locales that put the year first do so only with hyphens."""
    always = (tag or "")[:2].lower() in ("ja", "ko", "zh", "hu")
    return date_order(tag) == "yMd" and (always or mark == "-")


def _day_and_month(
    parts: dict[str, str], tag: str | None, dayfirst: bool | None
) -> tuple[int, int]:
    a, b = int(parts["a"]), int(parts["b"])
    if a == b or max(a, b) > 12:
        return max(a, b), min(a, b)
    if dayfirst is None:
        order = "dMy" if "." in parts["mark"] else date_order(tag)
        if order not in ("dMy", "Mdy"):
            raise ValueError("day and month could be either way round: set 'dayfirst' or 'locale'")
        dayfirst = order == "dMy"
    return (a, b) if dayfirst else (b, a)
