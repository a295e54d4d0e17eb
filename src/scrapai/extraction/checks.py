"""A field's `check`, compiled into a last step that fails the values which do not pass it."""

from typing import Any

from scrapai.config.fields import Check
from scrapai.patterns import TIME_LIMIT, compile_pattern
from scrapai.processors import Context, Step
from scrapai.processors.values import as_text, is_number


def check_step(check: Check) -> Step:
    pattern = None if check.pattern is None else compile_pattern(check.pattern)
    # Python takes True for 1, and JSON does not.
    allowed = [(one, type(one) is bool) for one in check.one_of or ()]

    def step(value: Any, _: Context) -> Any:
        if check.min is not None and not _number(value) >= check.min:
            raise ValueError(f"less than the minimum of {check.min:.15g}")
        if check.max is not None and not _number(value) <= check.max:
            raise ValueError(f"more than the maximum of {check.max:.15g}")
        if pattern and not pattern.search(as_text(value), timeout=TIME_LIMIT):
            raise ValueError(f"does not match '{check.pattern}'")
        if allowed and (value, type(value) is bool) not in allowed:
            raise ValueError(f"not one of {as_text(check.one_of)}")
        return value

    return step


def _number(value: Any) -> float:
    """A price is judged by its amount, and a text by the plain number that it is."""
    value = value.get("amount") if isinstance(value, dict) else value
    try:
        return float(value if is_number(value) else as_text(value))
    except ValueError:
        raise ValueError("not a number, which 'min' and 'max' need") from None
