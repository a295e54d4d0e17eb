"""Paths into JSON data: `a.b`, `a.0`, `a.-1`, `a.*.b`, `$.a[0]["b.c"]`."""

import re
from collections.abc import Callable
from typing import Any

Keys = tuple[str | None, ...]
"""A parsed path. None is the wildcard."""

MAX_KEYS = 100

_KEY = re.compile(
    r"""\.?\[\s*(?: (?P<index>-?\d+|\*) | "(?P<double>[^"]*)" | '(?P<single>[^']*)' )\s*\]
      | \.(?P<name>(?:\\.|[^.\[\\])+)""",
    re.VERBOSE,
)
_INDEX = re.compile(r"-?[0-9]{1,18}")


def parse_path(path: str) -> Keys:
    rest = re.sub(r"^\$(?=$|[.\[])", "", path)
    if rest and rest[0] not in ".[":
        rest = "." + rest
    keys: list[str | None] = []
    position = 0
    while position < len(rest):
        if not (match := _KEY.match(rest, position)):
            raise ValueError(
                f"invalid path '{path}' at '{rest[position:]}': write a.b, a.0 or a.*.b,"
                ' and an unusual key as a["the key"]'
            )
        kind = str(match.lastgroup)
        if kind in ("double", "single"):
            keys.append(match[kind])
        else:
            keys.append(None if match[kind] == "*" else re.sub(r"\\(.)", r"\1", match[kind]))
        position = match.end()
    if len(keys) > MAX_KEYS:
        raise ValueError(f"invalid path: it has more than {MAX_KEYS} steps")
    return tuple(keys)


def compile_path(path: str) -> Callable[[Any], Any]:
    """A function from data to the value at `path`, or None. With a wildcard it gives a list."""
    keys = parse_path(path)
    return lambda data: follow(data, keys)


def as_index(key: str | None) -> int | None:
    return int(key) if key and _INDEX.fullmatch(key) else None


def follow(data: Any, keys: Keys, view: Callable[[Any, Keys], Any] | None = None) -> Any:
    """Walk `keys`. `view` may stand another value in for each one met, given the keys left."""
    if view:
        data = view(data, keys)
    if not keys:
        return data
    key, rest = keys[0], keys[1:]
    if key is None:
        if not isinstance(data, dict | list):
            return None
        children = data.values() if isinstance(data, dict) else data
        found = [value for child in children if (value := follow(child, rest, view)) is not None]
        return [value for values in found for value in values] if None in rest else found
    if isinstance(data, list):
        index = as_index(key)
        if index is not None and -len(data) <= index < len(data):
            return follow(data[index], rest, view)
    elif isinstance(data, dict):
        # A key may itself hold dots, as `og.title` and `No. of rooms` do.
        while key not in data and rest and rest[0] is not None:
            key, rest = f"{key}.{rest[0]}", rest[1:]
        if key in data:
            return follow(data[key], rest, view)
    return None
