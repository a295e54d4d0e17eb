"""Finds numbers in text, and settles which mark is the decimal one."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from scrapai.processors.magnitudes import magnitude

MAX_DIGITS = 100

_NUMERAL = re.compile(
    r"""
    (?: [1-9]\d{0,2} (?P<group>[ ,.']) \d{3} (?:(?P=group)\d{3})*+ (?!\d)
        (?! (?<=[ ]\d{3}) (?:%|[MGT]B) )               # "Model 15 128GB" is two numbers
      | [1-9]\d{0,2} (?:,\d\d)++ ,\d{3} (?!\d)         # lakhs and crores
      | \d+
      | (?<![\w.,]) (?=\.\d++(?![.,]\d))
    )
    (?: [.,]\d+ )*
    (?P<exponent> [eE][-+]?\d{1,3}\b )?
    | (?=[¼-¾⅐-⅞])
    """,
    re.VERBOSE,
)
_FRACTION = re.compile(r" ?([¼-¾⅐-⅞])| ([1357])[/⁄]([2348])(?![\d/])")
_LOWER_PLACES = re.compile(r" ?(\d,?\d{3}|\d{1,3})")
_OPEN = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# A hyphen that follows a word or a number joins or spans: "A-4", "10-20".
_MINUS = re.compile(r"(?:(?<![0-9A-Za-zÀ-ӿ%-])-|− ?)\Z")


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
        number = parse_number(digits, mark) or Decimal(0)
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
