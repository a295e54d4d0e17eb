"""What a processor is. Its validation, JSON Schema and documentation all follow from this."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(slots=True)
class Context:
    """What a processor may know of the page."""

    url: str | None
    """The base for relative URLs."""
    locale: str | None
    """The spider's locale, else the page's `lang`. It may be junk."""
    now: datetime
    """The time of the fetch, with a time zone."""
    query_encoding: Callable[[str], str | None] | None = None
    """Names the encoding in which a browser would send a link's query."""


Step = Callable[[Any, Context], Any]
"""Gives the new value. Any exception is a failure: the value becomes null and is counted."""


class Blocks(list[Any]):
    """The texts of several elements, which `parse_ldjson` reads as one document."""


class MissError(Exception):
    """Raised by a step that found nothing to work on. The chain goes on with `result`."""

    def __init__(self, reason: str, result: Any = None) -> None:
        super().__init__(reason)
        self.result = result


class ArgumentError(ValueError):
    """Raised while building a step. `choices` feed a did-you-mean."""

    def __init__(self, argument: str, problem: str, choices: Iterable[str] = ()) -> None:
        super().__init__(problem)
        self.argument = argument
        self.choices = choices


@contextmanager
def checking(argument: str) -> Iterator[None]:
    """Turn a ValueError into an ArgumentError that names this argument."""
    try:
        yield
    except ValueError as error:
        raise ArgumentError(argument, str(error)) from None


@dataclass(frozen=True)
class Processor:
    build: Callable[..., Step]
    """Takes the config's arguments, once. Its signature and docstring describe the processor."""
    maps: bool = True
    """Whether a list is processed element by element."""
    reads_null: bool = False

    @property
    def help(self) -> str:
        return " ".join((self.build.__doc__ or "").split())

    @property
    def arguments(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.build, eval_str=True).parameters


def processor(
    *, maps: bool = True, reads_null: bool = False
) -> Callable[[Callable[..., Step]], Processor]:
    """Define a processor by a function that takes its arguments and returns its step."""
    return lambda build: Processor(build, maps, reads_null)
