"""The words and letters that scale a number: `27.4k`, `1,2 Mio.`, `3万`."""

import re
from functools import lru_cache

from scrapai.processors.locales import find_locale

# Understood on any page. A locale adds its own words, and its meaning wins.
_WORDS = {
    word: 10**power
    for power, words in {
        3: "k thousand tsd tys тыс тис 千 천",
        4: "万 萬 만",
        5: "lakh lakhs lac lacs",
        6: "m mn mln mio million millions millionen millones milhões milioni млн 百万 백만",
        7: "crore crores 千万 千萬 천만",
        8: "億 亿 억",
        9: "b bn mld mrd billion billions milliard milliards milliarden млрд",
        12: "trillion 兆",
    }.items()
    for word in words.split()
}
_CJK = "\u4e00-\u9fff\uac00-\ud7af"
_AUDIENCE = re.compile(r" (?:follow|subscrib|view|like|user|download|people|visit|member)", re.I)


def magnitude(text: str, at: int, digits: str, tag: str | None, money: bool) -> tuple[int, int]:
    """The factor written at `at`, just after `digits`, and where it ends."""
    pattern, factors = _vocabulary(tag)
    if not (match := pattern.match(text, at)):
        return 1, at
    word = match[1]
    is_short = word == "mn" or (len(word) == 1 and word.isascii())
    if is_short and not money and _is_unit(match, digits, factors):
        return 1, at
    return factors.get(word.lower(), 1), match.end()


def _is_unit(match: re.Match[str], digits: str, factors: dict[str, int]) -> bool:
    """Whether it is sooner metres, minutes, bytes, kelvins, a size or a door number."""
    letter, spaced = match[1], match[0][0] == " "
    if _AUDIENCE.match(match.string, match.end()):
        return False
    if letter in "kK":
        return digits.isdigit() and len(digits) > 3
    if letter == "mn":
        return digits.isdigit()
    is_labelled = digits.isdigit() and match.start() > len(digits)  # "Room 12B", "Size 10 M"
    if letter == "B" and factors["b"] == _WORDS["b"]:
        return spaced or is_labelled or (digits.isdigit() and len(digits) > 2)
    return letter not in "MB" or (spaced and is_labelled)


@lru_cache(maxsize=256)
def _vocabulary(tag: str | None) -> tuple[re.Pattern[str], dict[str, int]]:
    factors = dict(_WORDS)
    if locale := find_locale(tag):
        for plurals in locale.compact_decimal_formats.values():
            for forms in plurals.values():
                for size, form in forms.items():
                    if match := re.fullmatch(r"(0+)\s*([^0;]+)", form.pattern):
                        word = " ".join(match[2].replace("'", "").lower().split()).rstrip(".")
                        factors[word] = int(size) // 10 ** (len(match[1]) - 1)
    words = "|".join(map(re.escape, sorted(factors, key=len, reverse=True)))
    # CJK has no spaces to end a word; 千 before a unit is its prefix, as in 千克, kilogram.
    ending = rf"(?:(?<=[{_CJK}])(?!(?<=千)[克米瓦卡])|(?!\w|-[^\W\d]|[&/]\w\b))"
    return re.compile(rf" ?({words}){ending}", re.I), factors
