"""The changes that a spider's owner wants to be told of."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, FiniteFloat, model_validator

from scrapai.config.base import Model, suggest
from scrapai.config.callbacks import Callback
from scrapai.config.checks import refusal
from scrapai.config.references import referent


def _check_movement(written: Any) -> Any:
    is_share = isinstance(written, str) and re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9})? ?%", written)
    is_amount = type(written) in (int, float) and 0 <= written < 1e300
    if not (written is True or is_share or is_amount):
        raise ValueError('write a share such as "10%", an amount such as 5, or true for any')
    return written


Movement = Annotated[bool | float | str, BeforeValidator(_check_movement)]


class Watch(Model):
    """A kind of change to send an alert for. All the conditions that are given must hold."""

    on: Literal["added", "changed", "gone"]
    field: str | None = None
    fell: Movement | None = None
    rose: Movement | None = None
    below: FiniteFloat | None = None
    above: FiniteFloat | None = None

    @property
    def conditions(self) -> list[str]:
        return [key for key in ("fell", "rose", "below", "above") if getattr(self, key) is not None]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in self.conditions:
            if self.field is None:
                raise refusal("needs a 'field' to look at", key)
            if key in ("fell", "rose") and self.on != "changed":
                raise refusal('needs "on": "changed"', key)
        if {"fell", "rose"} <= set(self.conditions):
            raise refusal("a value cannot both fall and rise; use two watches", "rose")
        if self.below is not None and self.above is not None and self.below <= self.above:
            raise refusal(f"no value is also below {self.below:g}; use two watches", "above")
        return self


def field_names(callbacks: Iterable[Callback]) -> dict[str, None] | None:
    """The fields that items may have, or None if the config does not list them all."""
    names: dict[str, None] = {}
    for callback in callbacks:
        scopes = list(callback.walk())
        if callback.readers() or any(scope.keeps_objects for scope in scopes):
            return None
        names |= {name: None for scope in scopes for name in scope.names()}
    return names


def unknown_fields(
    watches: Iterable[Watch], callbacks: Iterable[Callback]
) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Yield a problem for each watch on a misspelt field, which would otherwise never fire."""
    if (names := field_names(callbacks)) is None:
        return
    for index, watch in enumerate(watches):
        if watch.field is not None and (name := referent(watch.field, names)) not in names:
            yield ("watch", index, "field"), f"there is no field '{name}'{suggest(name, names)}"
