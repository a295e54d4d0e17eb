"""Month names in many languages, from Babel."""

import re
import unicodedata
from functools import lru_cache

from scrapai.processors.locales import find_locale

MONTH = "[\ue001-\ue00c]"
"""Matches the one character that `mark_months` leaves for a month's name."""

# Tried on a page that does not say, or misstates, its language.
_COMMON = (  # noqa: SIM905
    "de de-AT fr es pt it nl ru uk pl cs sk sl hr sv da nb fi et lv lt hu ro bg el tr id ms ca"
    " ar ar-SY he hi bn th"
).split()
_ACCENTS = re.compile("[\u0300-\u036f\ue001-\ue00c]")
_LETTER = r"[^\W\d_\u0e00-\u0e7f]"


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
    names: dict[str, int] = {}
    if widely:
        spoken = [_spoken(language) for language in _COMMON]
        names = {name: month for one in spoken for name, month in one.items()}
        # "listopad" is November in Poland and October in Croatia.
        clashes = {name for one in spoken for name, month in one.items() if names[name] != month}
        names = {name: month for name, month in names.items() if name not in clashes}
    names |= _spoken("en") | {"sept": 9} | _spoken(tag)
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
