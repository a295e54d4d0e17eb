"""Conditions on an item's values, written as `price<10`."""

import operator
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import orjson

from scrapai.errors import UsageError
from scrapai.extraction.scope import is_empty
from scrapai.processors.values import as_list, is_number

Test = Callable[[dict[str, Any]], bool]

_CONDITION = re.compile(r"(.+?)(!=|<=|>=|=|<|>|~)(.*)", re.DOTALL)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def compile_filters(conditions: Sequence[str]) -> Test | None:
    """A test that all of them hold, or None if there are none."""
    tests = [_compile(one) for one in conditions]
    return (lambda values: all(test(values) for test in tests)) if tests else None


def _compile(condition: str) -> Test:
    if not (parts := _CONDITION.fullmatch(condition)):
        raise UsageError(
            f"The filter '{condition}' needs a field, one of = != < <= > >= ~, and a value, "
            "as in price<10."
        )
    name, sign, wanted = (part.strip() for part in parts.groups())
    number = None
    with suppress(ValueError):
        number = int(wanted) if wanted.isdecimal() else float(wanted)

    def holds(value: Any) -> bool:
        compare = _ORDERS.get(sign, operator.eq)
        if sign != "~" and number is not None and isinstance(value, dict):
            # A parsed price counts as its amount, as it does in a check or a watch.
            value = value.get("amount", value)
        if sign != "~" and is_number(value):
            return number is not None and bool(compare(value, number))
        text = value if isinstance(value, str) else orjson.dumps(value).decode()
        if sign == "~":
            return wanted.casefold() in text.casefold()
        if sign in _ORDERS and number is not None and not re.match(r"\d{4}-", text):
            # As text, "9" would come after "10".
            with suppress(ValueError):
                return bool(compare(float(text), number))
            return False
        return bool(compare(text.casefold(), wanted.casefold()))

    def test(values: dict[str, Any]) -> bool:
        value = _at(values, name)
        if not wanted and sign in ("=", "!="):
            return is_empty(value) == (sign == "=")
        return any(holds(one) for one in as_list(value) if one is not None) != (sign == "!=")

    return test


def _at(value: Any, name: str) -> Any:
    """The value of a field, or of a part of it such as `price.amount`."""
    if isinstance(value, list):
        return [found for one in value for found in as_list(_at(one, name))]
    if not isinstance(value, dict):
        return None
    head, _, rest = name.partition(".")
    return value.get(name) if name in value or not rest else _at(value.get(head), rest)
