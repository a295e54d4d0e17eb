"""A value that a field should give, and how to know it on a page."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from scrapai.inference.search import fold
from scrapai.inference.words import TEXTUAL, words_in
from scrapai.processors.characters import plain
from scrapai.processors.values import is_number

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?P<time>[T ]\d\d:\d\d[\d:.]*(?:Z|[-+]\d\d:\d\d)?)?")
RELATIVE_DATE = re.compile(r"ago|today|yesterday", re.IGNORECASE)

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,8}|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?")
_DECIMAL_COMMA = re.compile(r"-?(?:\d{1,9}|[1-9]\d{0,2}(?:\.\d{3})+),\d\d?")
_NOT_WORDS = re.compile(r"[\W_]+")
_ASCII_SIGNS = {code: None for code in range(128) if not chr(code).isalnum()}


@dataclass(frozen=True)
class Example:
    name: str
    value: Any
    """Text, a number, a truth value, or a list of one of these."""
    is_whole: bool = False
    """Whether an ellipsis at its end is part of it, as where the page itself cuts a name short."""

    @cached_property
    def first(self) -> "Example":
        """Of a list, its first entry. Any other example is its own first."""
        return Example(self.name, self.value[0]) if isinstance(self.value, list) else self

    @cached_property
    def is_date(self) -> bool:
        return isinstance(self.value, str) and bool(ISO_DATE.fullmatch(self.value))

    @cached_property
    def is_url(self) -> bool:
        return isinstance(self.value, str) and bool(re.fullmatch(r"https?://\S+", self.value))

    @cached_property
    def is_start(self) -> bool:
        """Whether it is only the start of a long text, as an ellipsis says."""
        is_text = isinstance(self.value, str) and not self.is_whole
        return is_text and fold(self.value)[10:].endswith("...")

    @cached_property
    def _is_phrase(self) -> bool:
        """Whether it has words enough to be known whatever its punctuation."""
        is_text = isinstance(self.value, str) and not self.is_start
        return is_text and len(re.findall(r"(?:^|\s)[^\W\d]{2}", self.value)) >= 2

    @cached_property
    def _needle(self) -> str:
        if isinstance(self.value, bool):
            return fold(self.name.replace("_", "").replace("-", "")).removeprefix("is")
        if is_number(self.value):
            return _digits(f"{self.value:f}" if abs(self.value) < 1 else str(self.value)).strip("0")
        if self.is_url:
            return fold(max(re.split(r"\W+", unquote(self.value).rstrip("/").rpartition("/")[2])))
        if self._is_phrase:
            return bare(self.value)
        return fold(str(self.value)).removesuffix("..." * self.is_start)

    @cached_property
    def _shortest(self) -> int:
        return 0 if self.is_date else len(self._needle)

    def may_be_in(self, text: str) -> bool:
        """A quick test, which also holds for any longer text."""
        # Most attributes and small elements are too short, which is quicker to see than to fold.
        if len(text) < self._shortest and text.isascii():
            return False
        if self.is_date:
            digits = _digits(text)
            return (
                self.value[2:4] in digits or len(digits) >= 10 or bool(RELATIVE_DATE.search(text))
            )
        if is_number(self.value):
            return self._needle in (digits := _digits(text)) and bool(digits)
        if self._is_phrase:
            return self._needle in bare(text)
        return self._needle in fold(unquote(text) if self.is_url else text)

    def has_digits_of(self, numeral: str) -> bool:
        return _digits(numeral).strip("0") == self._needle

    def nearly(self, got: Any) -> bool:
        """Like `accepts`, but a phrase may differ in its punctuation."""
        if isinstance(self.value, list) and isinstance(got, list):
            return self.accepts(got) or [*map(bare, self.value)] == [*map(bare, got)]
        is_phrase = self._is_phrase and isinstance(got, str)
        return self.accepts(got) or (is_phrase and bare(got) == self._needle)

    def accepts(self, got: Any) -> bool:
        if isinstance(self.value, list):
            # A user need not type a long list in full.
            return isinstance(got, list) and {*map(key_of, self.value)} <= {*map(key_of, got)}
        if type(got) is int and isinstance(self.value, str):
            # An id that JSON gives as a number stays one.
            return str(got) == self.value
        if self.is_start and isinstance(got, str):
            return fold(got).startswith(self._needle)
        return bool(key_of(got) == key_of(self.value))


def typed_example(name: str, texts: list[str]) -> Example:
    """What a user means by `texts`: a number where it looks like one, and is not a code."""
    values = [_typed(text.strip()) for text in texts]
    if words_in(name) & TEXTUAL or any(isinstance(value, str) for value in values):
        values = [text.strip() for text in texts]
    return Example(name, values if len(values) > 1 else values[0])


def _typed(text: str) -> Any:
    if text in ("true", "false"):
        return text == "true"
    if _NUMBER.fullmatch(text):
        return (float if "." in text else int)(text.replace(",", ""))
    if _DECIMAL_COMMA.fullmatch(text):
        return float(text.replace(".", "").replace(",", "."))
    return text


def resembles(example: Any, value: Any) -> bool:
    """Whether a value could be of the same field as the example, to judge by its form."""
    if not (isinstance(example, str) and isinstance(value, str) and example and value):
        return True
    if value.rstrip().endswith(":") != example.rstrip().endswith(":") or not bare(value):
        return False
    if len(example) < 100 and len(value) > 6 * len(example) + 60:
        return False
    own, its = (len(_digits(one)) / max(len(bare(one)), 1) for one in (example, value))
    return not ((own > 0.4 and not its) or (own == 1 and its < 0.7) or (not own and its > 0.7))


def bare(value: Any) -> str:
    """Only the letters and digits of a value, in lower case."""
    text = fold(str(value))
    return text.translate(_ASCII_SIGNS) if text.isascii() else _NOT_WORDS.sub("", text)


def key_of(value: Any) -> Any:
    """Hashable, and equal for values that say the same."""
    if isinstance(value, str):
        return fold(value)
    if isinstance(value, list):
        return tuple(map(key_of, value))
    if isinstance(value, dict):
        # The wording of a price may change while the price does not.
        kept = value.keys() - {"raw"} if "amount" in value else value.keys()
        return tuple((name, key_of(value[name])) for name in sorted(kept))
    return str(value) if isinstance(value, bool) else value


def _digits(text: str) -> str:
    return re.sub(r"\D+", "", text if text.isascii() else plain(text))
