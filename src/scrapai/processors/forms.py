"""The processors as data from which a form can be made."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from inspect import Parameter
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from scrapai.processors import find, names

_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
}


@dataclass(frozen=True, slots=True)
class ArgumentForm:
    name: str
    types: list[str]
    """The JSON types that it takes, besides null. An empty list stands for any."""
    choices: list[Any]
    required: bool
    default: Any


@dataclass(frozen=True, slots=True)
class ProcessorForm:
    name: str
    help: str
    arguments: list[ArgumentForm]


@cache
def processor_forms() -> tuple[ProcessorForm, ...]:
    """The built-in ones, then the installed ones that can be loaded."""
    forms = []
    for name in names():
        with suppress(ValueError):
            if found := find(name):
                arguments = [_argument(one) for one in found.arguments.values()]
                forms.append(ProcessorForm(name, found.help, arguments))
    return tuple(forms)


def _argument(parameter: Parameter) -> ArgumentForm:
    written, required = parameter.annotation, parameter.default is parameter.empty
    options = get_args(written) if get_origin(written) in (Union, UnionType) else (written,)
    choices = [value for one in options if get_origin(one) is Literal for value in get_args(one)]
    kinds = [*map(type, choices), *(get_origin(one) or one for one in options)]
    types = list(dict.fromkeys(_TYPES[kind] for kind in kinds if kind in _TYPES))
    is_plain = type(parameter.default) in _TYPES
    default = parameter.default if is_plain else None
    return ArgumentForm(parameter.name, types, choices, required, default)
