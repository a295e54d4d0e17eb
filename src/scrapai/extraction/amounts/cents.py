"""Joins runs of text so that cents are cents, footnotes are left out and neighbours stay apart."""

import re
from functools import cached_property
from itertools import islice

from scrapai.extraction.amounts.pieces import DIGIT, TAIL, Piece, Role, names_of
from scrapai.markup import Element
from scrapai.markup.display import BLOCKS
from scrapai.processors.characters import plain
from scrapai.processors.numbers.old_prices import words_of
from scrapai.processors.numbers.prices import amounts
from scrapai.regexes import lazy_regex

_SIGN = r"[$£€]"
# The end of the text so far, where it is a number that has no fraction yet.
_WHOLE = lazy_regex(
    rf"(?<![\d.,])(?P<digits>\d{{1,3}}(?:[.,' ]\d{{2,3}})*[.,' ]\d{{3}}|\d+)"
    rf"\s*(?:(?P<mark>[.,])|:)?\s*(?P<sign>{_SIGN}?)\s*\Z"
)
_CENTS = lazy_regex(
    rf"\s*(?P<sign>{_SIGN}?)\s*(?P<mark>[.,]?)\s*(?P<digits>\d{{1,3}})\s?¢?"
    r"(?P<rest>[\s*†$£€₽₺]*(?:[A-Z]{2,3}|zł|kr|Kč|[lL]ei|лв|руб|ea|each)?\.?\s*(?:/.*)?)",
    re.DOTALL,
)
_WHOLE_NAMES = {"whole", "integer", "int", "dollars", "euros", "major", "main"}
_DECIMAL = lazy_regex(r"\d+[.,]\d")
_NOTE = lazy_regex(r"\s*[\[(]?-?\d{1,3}(?:, ?\d{1,3})*[\])]?\s*")
_POWER = lazy_regex(r"(?:(?<=\d)(?P<times> ?[×x·] ?)|(?<![\d.,]))10\Z")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Joiner:
    """Joins the pieces into one text, in which each number is the one that a reader sees."""

    def __init__(self, element: Element, is_price: bool, pieces: list[Piece]) -> None:
        self._element, self._is_price = element, is_price
        self._last_piece = next((one for one in pieces[::-1] if re.search(r"\w", one.text)), None)
        self._done: list[str] = []
        self._done_length = 0
        self._tail = ""
        self.roles: list[tuple[int, int, Role]] = []
        last = None
        has_plain_digits = any(
            DIGIT.search(one.text) and one.raised not in ("sup", "note") for one in pieces
        )
        for index, piece in enumerate(pieces):
            start = self._done_length + len(self._tail)
            if DIGIT.search(piece.text):
                if _is_numerator(piece, pieces[index + 1 : index + 3]):
                    self._tail = self._tail.rstrip() + " " + piece.text
                    piece = piece._replace(raised="")
                else:
                    self._add_number(piece, last, has_plain_digits)
                last = piece
            else:
                self._tail += piece.text
            if piece.role:
                self.roles.append((start, self._done_length + len(self._tail), piece.role))
            if len(self._tail) > 2 * TAIL:
                self._done.append(self._tail[:-TAIL])
                self._done_length += len(self._done[-1])
                self._tail = self._tail[-TAIL:]
        self.text = "".join(self._done) + self._tail

    @cached_property
    def _is_money(self) -> bool:
        near = [one for one in (self._element, self._element.parent) if isinstance(one, Element)]
        texts = [near[0].text[:1000], *(one.text for one in near[1:] if len(one.text.strip()) < 30)]
        named = [*near, *islice(self._element.iter_elements(), 10)]
        return (
            self._is_price
            or any("price" in f"{names_of(one)} {one.attr('itemprop')}".lower() for one in named)
            or any(amount.sign for one in texts for amount in amounts(plain(one), None))
        )

    def _add_number(self, piece: Piece, last: Piece | None, has_plain_digits: bool) -> None:
        tail = self._tail
        is_same = last is not None and (last.role >= Role.USUAL) == (piece.role >= Role.USUAL)
        whole = _WHOLE.search(tail[-TAIL:]) if is_same and piece.raised != "note" else None
        cents = _CENTS.fullmatch(piece.text) if whole else None
        if whole and cents and last and self._are_cents(whole, cents, piece, last):
            digits, sign = whole["digits"], whole["sign"] or cents["sign"]
            mark = whole["mark"] or cents["mark"] or ("," if "." in digits else ".")
            # Three decimals would read as thousands.
            fraction = cents["digits"] + "0" * (len(cents["digits"]) == 3)
            self._tail = (
                f"{tail.removesuffix(whole[0])}{digits}{mark}{fraction}{sign}{cents['rest']}"
            )
        elif (
            piece.raised in ("sup", "note")
            and has_plain_digits
            and _NOTE.fullmatch(piece.text)
            and not tail.endswith(("/", "⁄"))
        ):
            self._add_note(piece, whole)
        elif last and tail[-1:].isdigit() and piece.text[0].isdigit():
            self._tail += self._between(piece, last, whole) if is_same else "\n"
            self._tail += piece.text
        else:
            if whole and cents and last and self._may_be_cents(whole, cents, piece, last):
                self._doubt(len(tail) - len(whole[0]), "two digits set apart may be cents")
            self._tail += piece.text

    def _may_be_cents(
        self, whole: re.Match[str], cents: re.Match[str], piece: Piece, last: Piece
    ) -> bool:
        """Tell whether it ends like `$24 <b>95</b>`, with no word to say what the 95 counts."""
        is_bare = len(cents["digits"]) == 2 and not (
            whole["sign"] or cents["sign"] or whole["mark"]
        )
        is_apart = piece.owner != last.owner and piece.owner.tag not in BLOCKS
        return is_bare and is_apart and piece is self._last_piece and self._is_money

    def _are_cents(
        self, whole: re.Match[str], cents: re.Match[str], piece: Piece, last: Piece
    ) -> bool:
        length = len(cents["digits"])
        if whole["mark"] or cents["mark"]:
            # With a mark, only the spacing of the source can be in the way.
            is_apart = piece.owner != last.owner and not (whole["sign"] or cents["sign"])
            return length < 3 if piece.raised else length == 2 and is_apart and self._is_money
        if cents["sign"] and (not piece.raised or _has_sign_before(whole)):
            return False
        if piece.raised == "cents" and last.raised != "cents":
            return length == 2 or (length == 3 and self._is_money)
        if piece.raised and piece.raised != last.raised:
            return (length == 2 or (length == 3 and piece.raised == "sup")) and self._is_money
        touches = whole[0] == whole["digits"] and piece.text[0].isdigit()
        is_named = any(words & _WHOLE_NAMES for words in words_of(names_of(last.owner)))
        is_styled = touches and _look(piece) != _look(last)
        return length == 2 and (is_named or is_styled) and self._is_money

    def _add_note(self, piece: Piece, whole: re.Match[str] | None) -> None:
        """Leave out a footnote's mark, and keep a unit's power or an exponent."""
        digits = piece.text.strip()
        is_bare = piece.raised == "sup" and digits.lstrip("-").isdigit()
        if self._tail[-1:].isalpha():
            self._tail += digits.translate(_SUPERSCRIPTS) if is_bare else ""
        elif is_bare and (power := _POWER.search(self._tail)) and not self._is_money:
            if not power["times"]:
                self._doubt(power.start(), "a raised number may be a power or a footnote")
            self._tail = f"{self._tail[: power.start()]}e{digits}"
        elif is_bare and whole and len(digits) == 2:
            self._doubt(
                len(self._tail) - len(whole[0]), "two raised digits may be cents or a footnote"
            )
        self._tail += "\n" * self._tail[-1:].isdigit()

    def _between(self, piece: Piece, last: Piece, whole: re.Match[str] | None) -> str:
        """Digits in two elements touch. Give nothing if they are one number, or else a break."""
        digits = re.split(r"\D", piece.text)[0]
        is_named = bool(names_of(piece.owner))
        if piece.owner == last.owner or len(digits) == len(last.text.strip()) == 1:
            return ""
        is_decimal = _DECIMAL.match(piece.text)
        if piece.raised != last.raised or (is_decimal and len(digits) != 3):
            return "\n"
        if not whole:
            # More decimals may follow, as in the rate `1.08<b>45</b>`, but not after a price's.
            has_cents = re.search(r"[.,]\d\d\Z", self._tail) and self._is_money
            return "\n" if is_named or is_decimal or has_cents else ""
        is_group = len(digits) == 3 and (not is_named or _look(piece) == _look(last))
        if not is_group and (is_named or self._is_money):
            self._doubt(
                len(self._tail) - len(whole[0]), "digits in two elements may be one number or two"
            )
            return "\n"
        return ""

    def _doubt(self, start: int, reason: str) -> None:
        """Fail, unless an earlier number is the one that will be read."""
        earlier = amounts("".join(self._done[:5]) + self._tail[:start], None)
        is_former = any(role >= Role.USUAL for _, _, role in self.roles)
        if is_former or not any(one.sign or not self._is_money for one in earlier):
            raise ValueError(f"the amount is uncertain: {reason}")


def _is_numerator(piece: Piece, following: list[Piece]) -> bool:
    """Tell `2<sup>1</sup>/<sub>2</sub>` from `$2<sup>95</sup>/100 g`."""
    over = re.match(r"\s*([/⁄])\d", "".join(one.text for one in following))
    return bool(
        piece.raised and over and (over[1] == "⁄" or len(piece.text) == 1 or following[-1].raised)
    )


def _has_sign_before(whole: re.Match[str]) -> bool:
    return bool(re.search(rf"{_SIGN}\s*\Z", whole.string[: whole.start()]))


def _look(piece: Piece) -> tuple[str | None, ...]:
    return piece.owner.tag, piece.owner.attr("class"), piece.owner.attr("style")
