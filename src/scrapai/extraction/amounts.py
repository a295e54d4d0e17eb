"""The text of an element as a number or price processor should read it.

Plain text runs `$24<sup>95</sup>` together as 2495, and starts `<del>$40</del> $32` with the price
that no longer holds. Here the markup settles both.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from scrapai.markup import Element, Node, Text
from scrapai.markup.display import BLOCKS, as_shown, is_hidden
from scrapai.markup.text import UNSEEN, text
from scrapai.processors.characters import plain
from scrapai.processors.numbers.old_prices import (
    FORMER_LABEL,
    is_struck,
    says_former,
    striking_selectors,
    words_of,
)
from scrapai.processors.numbers.prices import FREE, Amount, amounts, likeliest, successor

_UNREAD = UNSEEN | {"noscript", "svg"}
_CENTS_NAMES = {
    "cents",
    "cent",
    "decimal",
    "decimals",
    "dec",
    "fraction",
    "fractional",
    "frac",
    "minor",
    "mantissa",
    "pence",
    "pennies",
    "penny",
    "centavos",
    "centimes",
    "superscript",
    "sup",
    "super",
}
_OTHER_SUMS = {
    "save",
    "saving",
    "savings",
    "shipping",
    "delivery",
    "unit",
    "tax",
    "vat",
    "net",
    "excl",
    "excluding",
    "installment",
    "installments",
    "monthly",
    "member",
    "tier",
    "deposit",
}
_SPOKEN = re.compile(r"sr-only|visually-?hidden|screen-?reader|offscreen", re.I)
_SPOKEN_FILLER = re.compile(r"(?:\s|\+|dollars?|euros?|and|cents?)*", re.I)
_RAISING_STYLE = re.compile(r"vertical-align\s*:\s*(?:super|top|text-top)")
_DIGIT = re.compile(r"\d")
_SIGN = r"[$£€]"
# The end of the text so far, where it is a number that has no fraction yet.
_WHOLE = re.compile(
    rf"(?<![\d.,])(?P<digits>\d{{1,3}}(?:[.,' ]\d{{2,3}})*[.,' ]\d{{3}}|\d+)"
    rf"\s*(?P<mark>[.,]?)\s*(?P<sign>{_SIGN}?)\s*\Z"
)
_CENTS = re.compile(
    rf"\s*(?P<sign>{_SIGN}?)\s*(?P<mark>[.,]?)\s*(?P<digits>\d{{1,3}})\s?¢?"
    r"(?P<rest>[\s*†$£€₽₺]*(?:[A-Z]{2,3}|zł|kr|Kč|[lL]ei|лв|руб|ea|each)?\.?\s*(?:/\D.*)?)",
    re.DOTALL,
)
_NOTE = re.compile(r"\s*[\[(]?-?\d{1,3}(?:, ?\d{1,3})*[\])]?\s*")
_POWER = re.compile(r"(?:(?<=\d)(?P<times> ?[×x·] ?)|(?<![\d.,]))10\Z")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LABELLED = re.compile(FORMER_LABEL, re.I)
_TAIL = 200


class _Role(IntEnum):
    """What the markup says of an amount. From USUAL on, it is ever surer to be a former one."""

    PLAIN = 0
    OTHER = 1
    USUAL = 2
    FORMER = 3
    STRUCK = 4


class _Piece(NamedTuple):
    """A run of text, and what the elements around it say of it."""

    text: str
    owner: Element
    role: _Role = _Role.PLAIN
    raised: str = ""
    """Why it is set apart: `cents` by a name, `note` as a link, or else `sup` or `small`."""


def amount_text(element: Element, *, is_price: bool = False) -> str:
    """Give the element's text with cents joined on, and without former prices and hidden parts.

    Raises ValueError where the markup leaves the amount in doubt. `is_price` says that the number
    is money even if no currency stands near it.
    """
    return respelled(element, is_price=is_price) or text(element)


def respelled(element: Element, *, is_price: bool) -> str | None:
    """Give `amount_text`, or None where the markup changes nothing."""
    if len(element) == 1 and type(element[0]) is Text:
        return None
    shown = as_shown(element)
    assert isinstance(shown, Element)
    pieces = _pieces(shown, element, skip_hidden=True)
    if not any(piece.text.strip() for piece in pieces):
        # A hidden block that is all there is waits for a script to show it.
        pieces = _pieces(shown, element, skip_hidden=False)
    numbers = [piece for piece in pieces if _DIGIT.search(piece.text)]
    if len(numbers) < 2 and all(piece.role < _Role.STRUCK for piece in numbers):
        seen = "".join(piece.text for piece in pieces)
        if _DIGIT.findall(seen) == _DIGIT.findall(plain(text(element))):
            return None
    joined = _Joiner(element, is_price, pieces)
    return _without_former(element, joined.text, joined.roles).strip() or " "


def _pieces(shown: Element, original: Element, skip_hidden: bool) -> list[_Piece]:
    pieces: list[_Piece] = []
    # Style sheets are searched only where there are two numbers to choose between.
    has_choice = sum(bool(_DIGIT.search(one)) for one in islice(shown.strings, 200)) > 1
    striking = striking_selectors([original, *original.ancestors][-1]) if has_choice else []
    waiting: list[tuple[Node | str, _Piece]] = [(one, _Piece("", shown)) for one in [*shown][::-1]]
    while waiting:
        node, around = waiting.pop()
        if isinstance(node, str | Text):
            data = plain(node if isinstance(node, str) else node.data)
            if pieces and pieces[-1][1:] == around[1:] and len(pieces[-1].text) < _TAIL:
                data = pieces.pop().text + data
            pieces.append(around._replace(text=data))
        elif isinstance(node, Element) and node.tag not in _UNREAD:
            if skip_hidden and is_hidden(node):
                continue
            is_spoken = _SPOKEN.search(node.attr("class") or "")
            if is_spoken and _SPOKEN_FILLER.fullmatch(node.text):
                waiting.append((" ", around))
                continue
            role = max(around.role, _role(node, striking))
            inner = _Piece("", node, role, _raised(node, around.raised))
            is_apart = (
                node.tag in BLOCKS or node.tag in ("td", "th") or (is_spoken and len(node.text) > 1)
            )
            edge = [("\n", around)] if is_apart else []
            waiting += [*edge, *((one, inner) for one in [*node][::-1]), *edge]
    return pieces


def _names(element: Element) -> str:
    keys = ("class", "id", "data-testid", "data-price-type")
    return " ".join(filter(None, map(element.attr, keys)))


def _role(element: Element, striking: list[str]) -> _Role:
    if is_struck(element) or any(map(element.matches, striking)):
        return _Role.STRUCK
    names = _names(element)
    # A wrapper such as `price--compare` holds the present price as well.
    if says_former(names) and len(amounts(plain(" ".join(element.strings)[:_TAIL]), None)) < 3:
        inner = (one for one in islice(element.iter_elements(), 20) if one != element)
        if not any(is_struck(one) and one.text.strip() != element.text.strip() for one in inner):
            return _Role.FORMER if says_former(names, surely=True) else _Role.USUAL
    return _Role.OTHER if any(words & _OTHER_SUMS for words in words_of(names)) else _Role.PLAIN


def _raised(element: Element, outer: str) -> str:
    words = frozenset().union(*words_of(_names(element)))
    is_sup = element.tag in ("sup", "sub") or _RAISING_STYLE.search(element.attr("style") or "")
    is_note = words & {"reference", "footnote", "note", "fn"} or element.tag == "a"
    if outer == "note" or (is_note and (is_sup or outer == "sup")):
        return "note"
    if (
        is_sup
        and element.parent
        and getattr(element.parent, "tag", "") == "a"
        and len(element.parent) == 1
    ):
        return "note"
    if words & _CENTS_NAMES and len(_DIGIT.findall(element.text)) <= 3:
        return "cents"
    return "sup" if is_sup and outer != "cents" else outer or "small" * (element.tag == "small")


class _Joiner:
    """Joins the pieces into one text, in which each number is the one that a reader sees."""

    def __init__(self, element: Element, is_price: bool, pieces: list[_Piece]) -> None:
        self._element, self._is_price = element, is_price
        self._done: list[str] = []
        self._done_length = 0
        self._tail = ""
        self.roles: list[tuple[int, int, _Role]] = []
        last = None
        has_plain_digits = any(
            _DIGIT.search(one.text) and one.raised not in ("sup", "note") for one in pieces
        )
        for index, piece in enumerate(pieces):
            start = self._done_length + len(self._tail)
            if _DIGIT.search(piece.text):
                following = "".join(one.text for one in pieces[index + 1 : index + 3])
                if (
                    piece.raised
                    and following.lstrip().startswith(("/", "⁄"))
                    and _DIGIT.match(following.lstrip()[1:])
                ):
                    self._tail = self._tail.rstrip() + " " + piece.text
                    piece = piece._replace(raised="")
                else:
                    self._add_number(piece, last, has_plain_digits)
                last = piece
            else:
                self._tail += piece.text
            if piece.role:
                self.roles.append((start, self._done_length + len(self._tail), piece.role))
            if len(self._tail) > 2 * _TAIL:
                self._done.append(self._tail[:-_TAIL])
                self._done_length += len(self._done[-1])
                self._tail = self._tail[-_TAIL:]
        self.text = "".join(self._done) + self._tail

    @cached_property
    def _is_money(self) -> bool:
        near = [one for one in (self._element, self._element.parent) if isinstance(one, Element)]
        texts = [near[0].text[:1000], *(one.text for one in near[1:] if len(one.text.strip()) < 30)]
        return (
            self._is_price
            or any("price" in f"{_names(one)} {one.attr('itemprop')}".lower() for one in near)
            or any(amount.sign for one in texts for amount in amounts(plain(one), None))
        )

    def _add_number(self, piece: _Piece, last: _Piece | None, has_plain_digits: bool) -> None:
        tail = self._tail
        is_same = last is not None and (last.role >= _Role.USUAL) == (piece.role >= _Role.USUAL)
        whole = _WHOLE.search(tail[-_TAIL:]) if is_same and piece.raised != "note" else None
        cents = _CENTS.fullmatch(piece.text) if whole else None
        if whole and cents and last and self._are_cents(whole, cents, piece, last):
            digits, sign = whole["digits"], whole["sign"] or cents["sign"]
            mark = whole["mark"] or cents["mark"] or ("," if "." in digits else ".")
            # Three decimals would read as thousands.
            fraction = cents["digits"] + "0" * (len(cents["digits"]) == 3)
            self._tail = (
                f"{tail.removesuffix(whole[0])}{digits}{mark}{fraction}{sign}{cents['rest']}"
            )
            self._tail += "" if sign or cents["rest"] else "\n"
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
            self._tail += piece.text

    def _are_cents(
        self, whole: re.Match[str], cents: re.Match[str], piece: _Piece, last: _Piece
    ) -> bool:
        length = len(cents["digits"])
        if whole["mark"] or cents["mark"]:
            # With a mark, only the spacing of the source can be in the way.
            return length < 3 and bool(
                piece.raised
                or (
                    length == 2
                    and piece.owner != last.owner
                    and self._is_money
                    and not whole["sign"]
                    and not cents["sign"]
                )
            )
        if cents["sign"] and (not piece.raised or _has_sign_before(whole)):
            return False
        if piece.raised == "cents" and last.raised != "cents":
            return length == 2 or (length == 3 and self._is_money)
        if piece.raised and piece.raised != last.raised:
            return (length == 2 or (length == 3 and piece.raised == "sup")) and self._is_money
        touches = whole[0] == whole["digits"] and piece.text[0].isdigit()
        is_named = any(
            words & {"whole", "integer", "int", "dollars", "euros", "major"}
            for words in words_of(_names(last.owner))
        )
        return (
            length == 2
            and (is_named or (touches and _look(piece) != _look(last)))
            and self._is_money
        )

    def _add_note(self, piece: _Piece, whole: re.Match[str] | None) -> None:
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

    def _between(self, piece: _Piece, last: _Piece, whole: re.Match[str] | None) -> str:
        """Digits in two elements touch. Give nothing if they are one number, or else a break."""
        digits = re.split(r"\D", piece.text)[0]
        is_named = bool(_names(piece.owner))
        if piece.owner == last.owner or len(digits) == len(last.text.strip()) == 1:
            return ""
        if piece.raised != last.raised or (re.match(r"\d+[.,]\d", piece.text) and len(digits) != 3):
            return "\n"
        if not whole:
            return (
                "\n"
                if is_named
                or re.match(r"\d+[.,]\d", piece.text)
                or (re.search(r"[.,]\d\d\Z", self._tail) and self._is_money)
                else ""
            )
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
        is_former = any(role >= _Role.USUAL for _, _, role in self.roles)
        if is_former or not any(one.sign or not self._is_money for one in earlier):
            raise ValueError(f"the amount is uncertain: {reason}")


def _has_sign_before(whole: re.Match[str]) -> bool:
    return bool(re.search(rf"{_SIGN}\s*\Z", whole.string[: whole.start()]))


def _look(piece: _Piece) -> tuple[str | None, ...]:
    return piece.owner.tag, piece.owner.attr("class"), piece.owner.attr("style")


def _without_former(element: Element, joined: str, roles: list[tuple[int, int, _Role]]) -> str:
    if all(role < _Role.USUAL for _, _, role in roles):
        return joined

    def role_of(amount: Amount) -> _Role:
        at = amount.numeral.start
        return next((role for start, end, role in roles if start <= at < end), _Role.PLAIN)

    cuts = [(start, end) for start, end, role in roles if role == _Role.STRUCK]
    found = amounts(joined, None)
    first = likeliest(found) if found else None
    former = next(
        (one for one in found if role_of(one) >= _Role.USUAL and (one is first or one is found[0])),
        None,
    )
    if former:
        surely = role_of(former) > _Role.USUAL
        plain_ones = [one for one in found if role_of(one) == _Role.PLAIN]
        others = [one for one in found if surely and role_of(one) in (_Role.OTHER, _Role.USUAL)]
        price = successor(former, plain_ones, surely=surely) or successor(
            former, others, surely=True
        )
        if price and price.start > former.start:
            # A currency that the two share may stand before the former price's element.
            start = min(start for start, end, _ in roles if end > former.start)
            cuts.append(
                (start if former.sign and not price.sign else min(start, former.start), price.start)
            )
        if price:
            return _cut(joined, cuts)
    rest = _cut(joined, cuts)
    is_lost = former and role_of(former) == _Role.STRUCK and former.sign
    if not (is_lost or (_DIGIT.search(joined) and not _DIGIT.search(rest))):
        return rest
    # The selector asked for the former price itself.
    if (
        says_former(_names(element))
        or is_struck(element)
        or (_LABELLED.search(rest) and not _DIGIT.search(rest))
    ):
        return joined
    if FREE.fullmatch(rest.strip()):
        return rest
    raise ValueError("the only amount is struck out")


def _cut(whole: str, spans: list[tuple[int, int]]) -> str:
    def kept() -> Iterator[str]:
        position = 0
        for start, end in sorted(spans):
            if start > position:
                yield whole[position:start]
            position = max(position, end)
        yield whole[position:]

    return "\n".join(kept())
