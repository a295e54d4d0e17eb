"""Moving between scraped values, text and what can be stored."""

import json
import math
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from typing import Any

from scrapai.processors.definition import MissError

MAX_DEPTH = 100
INTEGERS = range(-(2**63), 2**63)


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
    if isinstance(value, int):
        if int(value) not in INTEGERS:
            raise ValueError("the integer does not fit in 64 bits")
        return int(value)
    if isinstance(value, float | Decimal):
        if not math.isfinite(value):
            raise ValueError("the number is not finite")
        return float(value)
    if isinstance(value, str):
        return json_ready("".join(value))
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
