"""Finds the time of day, and its zone, beside a date."""

import re
from datetime import time

from scrapai.processors.zones import leading_zone

_AM = "午前|上午|凌晨|早上|오전"
_PM = "午後|下午|中午|晚上|오후"
_HALF = r"(?:[ap]\.?[ ]?m\b\.?|[πμ]\.μ\.|[صم]\b)"
_CLOCK = re.compile(
    rf"""
    (?:(?P<lead>{_AM}|{_PM})[ ]?)?
    (?<![\d+])(?P<hour>\d\d?)
    (?: :(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?(?!\d)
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
_NEAR = re.compile(r"[^\d$€£]{0,16}")


def time_beside(before: str, after: str, tag: str | None) -> time | None:
    """The time just after a date, else just before it. Both texts are folded."""
    # After an ISO "T", a hyphen starts an offset and never a span.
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
