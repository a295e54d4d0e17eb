"""Small parts of the validators for fields and callbacks."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from pydantic import AfterValidator, ValidationError
from pydantic_core import InitErrorDetails

MAX_NESTING = 16
NEEDS_ELEMENTS = "must select elements here, not text or an attribute"

_depth = ContextVar("depth", default=0)


def refusal(problem: str, *path: str) -> ValidationError:
    """An error below the value being validated."""
    detail = InitErrorDetails(type="value_error", loc=path, input=None, ctx={"error": problem})
    return ValidationError.from_exception_data("Field", [detail])


def checked_by(check: Any) -> AfterValidator:
    """Keep the text, if `check` takes it."""

    def validate(text: str) -> str:
        check(text)
        return text

    return AfterValidator(validate)


@contextmanager
def one_level_down() -> Iterator[None]:
    """Refuse on the way in, before a very deep config can exhaust the stack."""
    if _depth.get() >= MAX_NESTING:
        raise ValueError(f"nested more than {MAX_NESTING} deep")
    token = _depth.set(_depth.get() + 1)
    try:
        yield
    finally:
        _depth.reset(token)
