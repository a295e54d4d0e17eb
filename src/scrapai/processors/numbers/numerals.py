"""Finds numbers in text, with their decimal mark and magnitude: `1.480,5`, `27.4k`, `3万`."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

from scrapai.processors.locales import find_locale
from scrapai.regexes import lazy_regex

MAX_DIGITS = 100

_NUMERAL = lazy_regex(
    r"""
    (?: [1-9]\d{0,2} (?P<group>[ ,.']) \d{3} (?:(?P=group)\d{3})*+ (?!\d)
        (?! (?<=[ ]\d{3}) (?:%|[MGT]B) )               # "Model 15 128GB" is two numbers
      | [1-9]\d{0,2} (?:,\d\d)++ ,\d{3} (?!\d)         # lakhs and crores
      | \d+
      | (?<![\w.,]) (?=\.\d++(?![.,]\d))
      | (?<![^\s$£€]) (?<!\d[\s$£€]) (?=,\d\d(?![.,]?\d))   # "nur ,99 €"
    )
    (?: [.,]\d+ )*
    (?P<exponent> [eE][-+]?\d{1,3}\b )?
    | (?=[¼-¾⅐-⅞])
    """,
    re.VERBOSE,
)
_FRACTION = lazy_regex(r" ?([¼-¾⅐-⅞])| ([1357])[/⁄]([2348])(?![\d/])")
_LOWER_PLACES = lazy_regex(r" ?(\d,?\d{3}|\d{1,3})")
_OPEN = lazy_regex(r"[1-9]\d{0,2}[.,]\d{3}")
# A hyphen that follows a word or a number joins or spans: "A-4", "10-20".
_MINUS = lazy_regex(r"(?:(?<![0-9A-Za-zÀ-ӿ%-])-|− ?)\Z")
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
# The stems of words for things that are counted in thousands and millions.
_COUNTED = (
    r"follow|subscrib|subs\b|view|like|user|download|install|people|visit|member|review|rating|vote"
    r"|upvote|comment|repl[iy]|share|retweet|repost|reaction|post|tweet|star|fork|play(?:s|ers)|stream"
    r"|listen|watch(?:ing|ers)|read(?:s|ers)|fans|friends|connections|customer|student|learner"
    r"|employee|resident|inhabitant|population|sold|sales|bought|orders|units|items|products|copies"
    r"|results|answers|questions|points|karma|hits|clicks|impressions|saves|favou?rites|backers"
    r"|pulls|tokens|words|lines|rows|records|param|photos|pins|jobs|times|steps|miles|km\b|sq|tons"
    r"|tonnes|years|online|raised|salary|revenue|total|abonn|aufruf|bewertung|einwohner|verkauft"
    r"|vues|avis|j'aime|habitant|seguidor|suscriptor|inscrit|iscritt|visuali|vistas|vendid|curtidas"
    r"|me gusta|volgers|weergaven|подписчик|просмотр|dollars|euros|pounds"
)
_AUDIENCE = lazy_regex(
    rf"\+?\s+(?:(?:monthly|daily|active|happy|new|unique|verified) ){{0,2}}(?:{_COUNTED})", re.I
)
_LINKING = r"to|and|or|per|an?|of|in|on|from|by|bis|à|de|(?-i:USD|EUR|GBP|CHF|CAD|AUD|INR|OTE)"
_ROUGHLY = (
    r"about|around|over|under|nearly|almost|approx|than|only|is|has|top|plus|pay|budget|price"
)
_NAME_AFTER = lazy_regex(rf" (?!(?:{_LINKING})\b)[^\W\d]|/\d\d+ ?(?:fps|hz|p)", re.I)
_NAME_BEFORE = lazy_regex(rf"(?<!\w)(?!(?:{_LINKING}|{_ROUGHLY})\b|{_COUNTED})[^\W\d]+ \Z", re.I)
_LENGTH = lazy_regex(r"m (?:sq|steps|lines|rows|posts?\b|total|units)")
_RESOLUTION = lazy_regex(
    r" (?:video|camera|action|display|screen|monitor|resolution|[quf]?hd)", re.I
)


class Numeral:
    """A run of digits and marks within a text that `characters.plain` has been over."""

    def __init__(self, match: re.Match[str]) -> None:
        self.text = match.string
        self.start, self.end = match.span()
        self.exponent = match["exponent"] or ""
        self.digits = match[0].removesuffix(self.exponent)
        self.factor = 1
        self.rest = Decimal(0)
        if fraction := _FRACTION.match(self.text, self.end):
            vulgar, over, under = fraction.groups()
            share = unicodedata.numeric(vulgar) if vulgar else int(over) / int(under)
            if share < 1 and (not self.digits or self.digits.isdigit()):
                self.rest, self.end = Decimal(str(share)), fraction.end()

    @property
    def is_open(self) -> bool:
        """Whether it reads two ways, as `1.299` and `1,299` do."""
        return bool(_OPEN.fullmatch(self.digits))

    def scale(self, tag: str | None, money: bool) -> None:
        """Take in a magnitude, and the lower places that follow in the manner of 1億2000万."""
        self.factor, self.end = magnitude(self.text, self.end, self.digits, tag, money)
        place = self.factor
        while place > 1 and self.text[self.end - 1] >= "\u4e00":
            if not (lower := _LOWER_PLACES.match(self.text, self.end)):
                break
            factor, end = magnitude(self.text, lower.end(), lower[1], tag, money)
            amount = int(lower[1].replace(",", "")) * factor
            if amount >= place or (lower[0][0] == " " and factor == 1):
                break
            self.rest += Decimal(amount) / self.factor
            place, self.end = factor, end

    def value(self, decimal_mark: str | None) -> Decimal:
        """Without its sign. `decimal_mark` is asked only where the numeral is open."""
        from price_parser.parser import parse_number

        if len(self.digits) > MAX_DIGITS:
            raise ValueError(f"the number has more than {MAX_DIGITS} digits")
        digits = self.digits.replace("'", "").replace(" ", "") or "0"
        *groups, last = re.split("[.,]", digits)
        mark = digits[-len(last) - 1] if groups else None
        if self.is_open and not self.exponent:
            mark = mark if mark == decimal_mark else None
        elif mark and digits.count(mark) > 1:
            if any(len(group) not in (2, 3) for group in groups[1:]) or len(last) != 3:
                raise ValueError(f"'{self.digits}' is not one number")
            mark = None
        number = parse_number("0" + digits, mark) or Decimal(0)
        return (number.scaleb(int(self.exponent[1:] or 0)) + self.rest) * self.factor


def numerals(text: str) -> Iterator[Numeral]:
    position = 0
    while match := _NUMERAL.search(text, position):
        numeral = Numeral(match)
        yield numeral
        position = max(numeral.end, match.start() + 1)
        if position > len(text):
            return


def minus_before(text: str, at: int) -> bool:
    return bool(_MINUS.search(text, max(at - 2, 0), at))


def minus_after(numeral: Numeral) -> bool:
    """Ledgers write `12.50-`; shops write `12.-` and `12-` for a round price."""
    return numeral.text[numeral.end :] in ("-", "−") and numeral.digits[-3:-2] in (".", ",")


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
    # A lower-case m is metres before some of those words, as in "50 m lines".
    if _AUDIENCE.match(match.string, match.end()) and not _LENGTH.match(
        match.string, match.start(1)
    ):
        return False
    if factors.get(letter.lower()) == _WORDS.get(letter.lower()) and _is_name(match, digits):
        return True
    if letter in "kK":
        return digits.isdigit() and len(digits) > 3
    if letter == "mn":
        return digits.isdigit()
    is_labelled = digits.isdigit() and match.start() > len(digits)  # "Room 12B", "Size 10 M"
    if letter == "B" and factors["b"] == _WORDS["b"]:
        return spaced or is_labelled or (digits.isdigit() and len(digits) > 2)
    return letter not in "MB" or (spaced and is_labelled)


def _is_name(match: re.Match[str], digits: str) -> bool:
    """Tell `4K TV`, `3M tape` and `Ultra HD 4K` from a count. Few names have a fraction."""
    text, start = match.string, match.start() - len(digits)
    if not digits.isdigit():
        return bool(_RESOLUTION.match(text, match.end()))
    return bool(
        _NAME_AFTER.match(text, match.end()) or _NAME_BEFORE.search(text, max(start - 30, 0), start)
    )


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
