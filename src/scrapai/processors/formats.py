"""`strftime` formats: checked at import, and read in the page's language."""

import calendar
import re
from collections.abc import Callable
from datetime import UTC, datetime

from scrapai.processors.characters import plain
from scrapai.processors.definition import ArgumentError
from scrapai.processors.months import MONTH, fold, mark_months, month_number
from scrapai.processors.zones import leading_zone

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
