"""Language tags, as pages and configs write them, turned into Babel's locales."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from scrapai.processors.definition import ArgumentError

if TYPE_CHECKING:
    from babel import Locale

_TAG = re.compile(r"\s*([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?(?![a-z\d])", re.I)


@lru_cache(maxsize=256)
def find_locale(tag: str | None) -> Locale | None:
    """The closest known locale (`de-XX` is `de`), or None for junk."""
    if not (match := _TAG.match(tag or "")) or match[1].lower() == "und":
        return None
    from babel import Locale, UnknownLocaleError

    language, script, territory = match.groups()
    if territory and territory.upper() == "UK":
        territory = "GB"
    for parts in ((language, script, territory), (language, script), (language,)):
        try:
            return Locale.parse("_".join(filter(None, parts)))
        except (UnknownLocaleError, ValueError):
            continue
    return None


def check_locale(tag: str | None) -> None:
    if tag is not None and not find_locale(tag):
        raise ArgumentError("locale", f"unknown locale '{tag}': write a tag such as de or en-GB")


def territory_of(locale: Locale) -> str | None:
    """The locale's country, else the one where its language is most used."""
    from babel.core import get_global, parse_locale

    likely = get_global("likely_subtags")
    tag = likely.get(str(locale)) or likely.get(locale.language, "und")
    return locale.territory or parse_locale(tag)[1]


@lru_cache(maxsize=256)
def decimal_mark(tag: str | None) -> str | None:
    locale = find_locale(tag)
    return str(locale.number_symbols["latn"]["decimal"]) if locale else None


@lru_cache(maxsize=256)
def group_mark(tag: str | None) -> str | None:
    locale = find_locale(tag)
    return str(locale.number_symbols["latn"]["group"]) if locale else None


@lru_cache(maxsize=256)
def date_order(tag: str | None) -> str | None:
    """`dMy`, `Mdy` or `yMd`, where the locale settles it."""
    locale = find_locale(tag)
    # English is written both ways, and so is Canadian English.
    if not locale or (locale.language == "en" and locale.territory in (None, "CA")):
        return None
    fields = re.sub(r"'.*?'|[^dMy]", "", locale.date_formats["short"].pattern)
    return "".join(dict.fromkeys(fields))
