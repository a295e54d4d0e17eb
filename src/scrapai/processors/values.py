"""Moving between scraped values, text and what can be stored."""

import json
import math
from collections.abc import Mapping
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from scrapai.processors.definition import MissError

MAX_DEPTH = 100
MAX_GROWTH = 20
"""Values that shared references may add up to, for each character of their source."""
INTEGERS = range(-(2**63), 2**63)


class Approximate(str):
    """A date that was told from the time of the fetch, as "3 days ago" is.

    It moves with every fetch, so a difference within its `precision` is no change.
    """

    moment: datetime
    precision: float
    """The seconds in the unit that it was told in."""

    def __new__(cls, text: str, moment: datetime, precision: float) -> "Approximate":
        approximate = super().__new__(cls, text)
        approximate.moment, approximate.precision = moment, precision
        return approximate

    def __reduce__(self) -> tuple[Any, ...]:
        return Approximate, (str(self), self.moment, self.precision)


def json_integer(digits: str) -> int | str:
    # As a float, a long id would lose its last digits.
    return int(digits) if len(digits) <= 20 and int(digits) in INTEGERS else digits


def json_float(digits: str) -> float | str:
    return number if math.isfinite(number := float(digits)) else digits


DECODER = json.JSONDecoder(
    strict=False, parse_int=json_integer, parse_float=json_float, parse_constant=lambda _: None
)


def as_text(value: Any) -> str:
    """Text as it is; anything else as JSON writes it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def text_to_parse(value: Any) -> str:
    """The trimmed text of a single value. A blank is a miss, not a failure."""
    if isinstance(value, dict | bool):
        raise ValueError(f"needs text, not {'an object' if isinstance(value, dict) else 'a bool'}")
    if text := as_text(value).strip():
        return text
    raise MissError("the text is empty")


def json_ready(value: Any, depth: int = 0) -> Any:
    """`value` in the plain types that every store and export takes, or ValueError."""
    if type(value) is str:
        # Half of a surrogate pair, as in a cut-off emoji, has no UTF-8 form.
        if value.isascii():
            return value
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    kind = type(value)
    if value is None or kind is bool or (kind is float and math.isfinite(value)):
        return value
    if kind is int and value in INTEGERS:
        return value
    if isinstance(value, int):
        if int(value) not in INTEGERS:
            raise ValueError("the integer does not fit in 64 bits")
        return int(value)
    if isinstance(value, float | Decimal):
        if not math.isfinite(value):
            raise ValueError("the number is not finite")
        return float(value)
    if isinstance(value, str):
        return value if type(value) is Approximate else json_ready("".join(value))
    if isinstance(value, date | time):
        return value.isoformat()
    if depth >= MAX_DEPTH:
        raise ValueError(f"the value is nested more than {MAX_DEPTH} deep")
    if isinstance(value, list | tuple):
        return [json_ready(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {
            as_text(json_ready(key, depth + 1)): json_ready(item, depth + 1)
            for key, item in value.items()
        }
    raise ValueError(f"a {type(value).__name__} is not a JSON value")


def acyclic(value: Any, length: int) -> Any:
    """Copy data whose parts refer to one another, with null where a part would hold itself.

    `length` is that of its source. A few references can stand for billions of values, and every
    later step would visit each, so such data raises ValueError.
    """
    copies: dict[int, tuple[Any, int]] = {}

    def copy(part: Any) -> tuple[Any, int]:
        if not isinstance(part, dict | list):
            return part, 1 + (len(part) // 100 if isinstance(part, str) else 0)
        if id(part) not in copies:
            copies[id(part)] = None, 1
            inner = [copy(one) for one in (part.values() if isinstance(part, dict) else part)]
            if (size := 1 + sum(size for _, size in inner)) > MAX_GROWTH * length:
                raise ValueError("the data repeats itself too often to be written out")
            items = [one for one, _ in inner]
            copies[id(part)] = (
                dict(zip(part, items, strict=True)) if isinstance(part, dict) else items,
                size,
            )
        return copies[id(part)]

    return copy(value)[0]
