"""Time zones, as configs name them and as pages abbreviate them."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from scrapai.processors.definition import ArgumentError
from scrapai.processors.locales import find_locale, territory_of

_HOURS = {
    name: hours
    for hours, names in {
        -10: "hst",
        -9: "akst",
        -8: "pst akdt",
        -7: "mst pdt",
        -6: "cst mdt",
        -5: "est cdt",
        -4: "edt ast",
        -3.5: "nst",
        -3: "adt brt",
        -2.5: "ndt",
        0: "z ut utc gmt wet",
        1: "bst cet mez wat west",
        2: "cest mesz eet sast",
        3: "eest msk мск",
        5: "pkt",
        5.5: "ist",
        7: "ict wib",
        8: "sgt hkt awst pht myt wita",
        9: "jst kst",
        9.5: "acst",
        10: "aest",
        10.5: "acdt",
        11: "aedt",
        12: "nzst",
        13: "nzdt",
    }.items()
    for name in names.split()
}
_BY_TERRITORY = {
    ("cst", "CN"): 8,
    ("cst", "TW"): 8,
    ("ist", "IE"): 1,
    ("ist", "IL"): 2,
    ("bst", "BD"): 6,
    ("pst", "PH"): 8,
    ("pst", "PK"): 5,
    ("ast", "SA"): 3,
    ("ast", "QA"): 3,
}
# These follow daylight saving.
_REGIONS = {
    name: f"America/{city}"
    for city, names in {
        "New_York": "et eastern",
        "Chicago": "ct central",
        "Denver": "mt mountain",
        "Los_Angeles": "pt pacific",
    }.items()
    for name in names.split()
}
_OFFSET = re.compile(r"(?:utc|gmt)? ?([-+−])(\d\d?)(?::?([0-5]\d))?(?![\d:])", re.I)
# "et", "west" and "central" are also plain words, so they count only at the end or before "time".
_NAME = re.compile(r"([a-z]+/[-a-z_/]+)|(\w+)")
_ALSO_WORDS = re.compile(r"(?:et|ut|z|west|wet|wat|ist|[a-z]{5,}) (?!time|standard|daylight)\w")


def named_zone(name: str) -> tzinfo:
    """The zone for a `timezone` argument: `Europe/Oslo`, `UTC` or `+05:30`."""
    if (offset := _OFFSET.fullmatch(name)) and int(offset[2]) < 24:
        return _fixed(offset)
    if not (key := _keys().get(name.lower())):
        raise ArgumentError("timezone", f"unknown time zone '{name}'", _keys().values())
    return ZoneInfo(key)


def leading_zone(folded: str, tag: str | None) -> tzinfo | None:
    """The zone that the text starts with, if it is a known one."""
    if (offset := _OFFSET.match(folded)) and int(offset[2]) <= 14:
        return _fixed(offset)
    if not (match := _NAME.match(folded)) or _ALSO_WORDS.match(folded):
        return None
    name = match[0]
    if name in _HOURS:
        locale = find_locale(tag)
        hours = _BY_TERRITORY.get((name, str(locale and territory_of(locale))), _HOURS[name])
        return timezone(timedelta(hours=hours))
    if folded.startswith("central europ"):
        return ZoneInfo("Europe/Paris")
    key = _keys().get(name) if match[1] else _REGIONS.get(name)
    return ZoneInfo(key) if key else None


def _fixed(offset: re.Match[str]) -> tzinfo:
    span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
    return timezone(span if offset[1] == "+" else -span)


@cache
def _keys() -> dict[str, str]:
    return {key.lower(): key for key in available_timezones() - {"localtime"}}
