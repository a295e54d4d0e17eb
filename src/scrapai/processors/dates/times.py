"""Finds the time of day beside a date, and reads time zones."""

import re
from datetime import datetime, time, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from statistics import mode
from zoneinfo import ZoneInfo, available_timezones

from scrapai.processors.dates.days import fold
from scrapai.processors.definition import ArgumentError
from scrapai.processors.locales import find_locale, territory_of
from scrapai.regexes import lazy_regex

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
_ALIASES = {
    "indian standard time": "india standard time",
    "central europe standard time": "central european standard time",
    "central european daylight time": "central european summer time",
    "eastern european daylight time": "eastern european summer time",
    "korea standard time": "korean standard time",
    "singapore time": "singapore standard time",
    "universal time": "coordinated universal time",
}
_SOLSTICES = [datetime(year, month, 21) for year in (2012, 2019, 2025) for month in (6, 12)]  # noqa: DTZ001
_OFFSET = lazy_regex(r"(?:utc|gmt)? ?([-+−])(\d\d?)(?::?([0-5]\d))?(?![\d:])", re.I)
# "et", "west" and "central" are also plain words, so they count only at the end or before "time".
_NAME = lazy_regex(r"([a-z]+/[-a-z_/]+)|(\w+)")
_ALSO_WORDS = lazy_regex(r"(?:et|ut|z|west|wet|wat|ist|[a-z]{5,}) (?!time|standard|daylight)\w")
_AM = "午前|上午|凌晨|早上|오전"
_PM = "午後|下午|中午|晚上|오후"
_HALF = r"(?:[ap]\.?[ ]?m\b\.?|[πμ]\.μ\.|[صم]\b)"
_CLOCK = lazy_regex(
    rf"""
    (?:(?P<lead>{_AM}|{_PM})[ ]?)?
    (?<![\d+])(?P<hour>\d\d?)
    (?: (?::|[ ]:[ ]?|:[ ](?=\d\d(?![-/.:]?\d)))(?P<minute>\d\d)
        (?:(?::|[ ]:[ ])(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?(?!\d)
      | \.(?P<dotted>\d\d)(?:\.(?P<dotted_second>\d\d))?
        (?=$|[ ]?(?:{_HALF}|uhr|uur|h\b|hrs|-\d|[a-z]{{1,3}}t\b|utc))
      | [ ]?(?:h|[時时点시])(?:[ ]?(?P<spelt>\d\d?)(?:[分분]|min)?(?:[ ]?(?P<ticks>\d\d?)[秒초])?)?
        (?![a-z\d間间]|[ ](?:ago|read))
      | (?=[ ]?(?:uhr|uur|{_HALF}|(?:-|to)[ ]?\d\d?(?::\d\d)?[ ]?{_HALF}))
    )
    (?:[ ]?(?P<half>{_HALF}))?
    # The end of a span, as in "10:00-12:00". After seconds, or a lone space, it is an offset.
    (?(second)|(?:(?:-|[ ](?:-|—|to)[ ])(?P<end>\d\d?)(?:[:.]\d\d)?(?!\d)
                 [ ]?(?P<end_half>{_HALF})?)?)
    (?:[ ]?(?:uhr|uur|hrs|h)\b)?
    | \b(?P<word>noon|midday|midnight)\b
    """,
    re.VERBOSE,
)
_NEAR = lazy_regex(r"[^\d$€£]{0,16}")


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
    if zone := _long_named(folded, tag):
        return zone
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


def _long_named(folded: str, tag: str | None) -> tzinfo | None:
    """Read a name such as `Central European Summer Time`, in English or the locale's language."""
    words = re.findall(r"\w+", re.sub(r"\bsavings?\b", "", folded[:80]))
    if not words or (len(words) == 1 and len(words[0]) < 8):
        return None
    for names in (_long_names("en"), _long_names(tag)):
        for length in range(min(len(words), 12), 0, -1):
            if found := names.get(" ".join(words[:length])):
                return _in_season(*found)
    return None


@lru_cache(maxsize=64)
def _long_names(tag: str | None) -> dict[str, tuple[tuple[str, ...], str]]:
    """By each name, the zones that use it, and `standard`, `daylight` or `generic`."""
    from babel.core import get_global

    if not (locale := find_locale(tag)):
        return {}
    members: dict[str, list[str]] = {}
    for key, group in get_global("meta_zones").items():
        members.setdefault(group, []).append(key)
    named = [(members.get(group, []), names) for group, names in locale.meta_zones.items()]
    named += [([key], names) for key, names in locale.time_zones.items()]
    found = {
        " ".join(re.findall(r"\w+", fold(name))): (tuple(keys), season)
        for keys, names in named
        for season, name in names.get("long", {}).items()
        if keys
    }
    if tag == "en":
        found |= {alias: found[name] for alias, name in _ALIASES.items()}
    return found


@lru_cache(maxsize=256)
def _in_season(keys: tuple[str, ...], season: str) -> tzinfo | None:
    """Give the zone that most of them agree on, or its fixed offset for one season."""
    zones = [ZoneInfo(key) for key in keys if key.lower() in _keys()]
    offsets = {
        zone: tuple(zone.utcoffset(day) or timedelta() for day in _SOLSTICES) for zone in zones
    }
    if not offsets:
        return None
    # A name with seasons belongs to the places that change their clocks.
    usual = mode([one for one in offsets.values() if one[-1] != one[-2]] or offsets.values())
    winter, summer = sorted(usual[-2:])
    if season == "generic":
        return next(zone for zone in zones if offsets[zone] == usual)
    if season == "daylight":
        return timezone(summer if summer > winter else winter + timedelta(hours=1))
    return timezone(winter)


def _fixed(offset: re.Match[str]) -> tzinfo:
    span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
    return timezone(span if offset[1] == "+" else -span)


@cache
def _keys() -> dict[str, str]:
    return {key.lower(): key for key in available_timezones() - {"localtime"}}


def time_beside(before: str, after: str, tag: str | None) -> time | None:
    """The time just after a date, else just before it. Both texts are folded."""
    # After an ISO "T", a hyphen starts an offset and never a span.
    if after.startswith("t"):
        after = re.sub(r"^(t\d\d:\d\d)-", r"\1 -", after)
    if tag and tag.startswith("de"):
        before = before.removesuffix("am ")
    if (match := _CLOCK.search(after)) and _NEAR.fullmatch(after, 0, match.start()):
        return _time(match, after[match.end() :], tag)
    if (match := _CLOCK.search(before)) and len(before) - match.end() < 30:
        return _time(match, before[match.end() :].strip(" ,") or after, tag)
    return None


def split_time(folded: str, tag: str | None) -> tuple[str, time | None]:
    """The text before a time of day, and that time."""
    match = _CLOCK.search(folded)
    if not match or not re.search(r"[^\W\d]", folded[: match.start()]):
        return folded, None
    words = re.sub(r"(?: (?:at|um|à|a las?|às|alle|om|в|o))?[ ,]*$", "", folded[: match.start()])
    return words, _time(match, folded[match.end() :], tag)


def _time(match: re.Match[str], rest: str, tag: str | None) -> time:
    zone = leading_zone(rest.lstrip(" ,(["), tag)
    if match["word"]:
        return time(0 if match["word"] == "midnight" else 12, tzinfo=zone)
    hour = int(match["hour"])
    if (half := match["half"] or match["lead"] or match["end_half"]) and hour <= 12:
        is_pm = half[0] in "pμم" or half in _PM
        if not match["half"] and match["end_half"] and hour % 12 > int(match["end"]) % 12:
            is_pm = not is_pm  # "11-1pm" starts in the morning.
        hour = hour % 12 + 12 * is_pm
    minute = int(match["minute"] or match["dotted"] or match["spelt"] or 0)
    second = int(match["second"] or match["dotted_second"] or match["ticks"] or 0)
    try:
        return time(hour, minute, second, int((match["fraction"] or "")[:6].ljust(6, "0")), zone)
    except ValueError:
        raise ValueError("there is no such time") from None
