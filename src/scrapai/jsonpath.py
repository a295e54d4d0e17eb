"""Paths into JSON data: dotted ones such as `a.0.b` and `a.*.b`, and RFC 9535 JSONPath.

A path of plain names, indexes and wildcards is followed here, with or without a leading `$`.
The library takes every other path that starts with `$`.
"""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from scrapai.patterns import TIME_LIMIT, compile_pattern

Keys = tuple[str | None, ...]
"""A parsed path. None is the wildcard."""

MAX_KEYS = 100
MAX_DEPTH = 400
"""How deep `..` searches."""

_KEY = re.compile(
    r"""\.?\[\s*(?: (?P<index>-?\d+|\*) | "(?P<double>[^"]*)" | '(?P<single>[^']*)' )\s*\]
      | \.(?P<name>(?:\\.|[^.\[\\])+)""",
    re.VERBOSE,
)
_STRING = re.compile(r""" "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' """, re.VERBOSE)
_INDEX = re.compile(r"-?[0-9]{1,18}")
_pattern = lru_cache(maxsize=256)(compile_pattern)


def parse_path(path: str) -> Keys:
    """Give the keys of a dotted path, or those that a JSONPath query starts with."""
    keys, rest = _split(path)
    if rest:
        _compile_query(path, rest)
    return keys


def compile_path(path: str, *, every: bool = False) -> Callable[[Any], Any]:
    """Make a function from data to the value at `path`, or None.

    A wildcard, slice or union gives a list. A filter or `..` gives its first match, unless
    `every` asks for the items of them all.
    """
    keys, rest = _split(path)
    if not rest:
        return partial(_follow_names, keys)
    query, is_list = _compile_query(path, rest), gives_list(path)

    def find(data: Any) -> Any:
        found = (node.value for node in query.finditer(data) if node.value is not None)
        if every and not is_list:
            return [item for one in found for item in (one if isinstance(one, list) else [one])]
        return list(found) if is_list else next(found, None)

    return find


def is_query(path: str) -> bool:
    """Tell whether the path needs more than names, indexes and wildcards."""
    return bool(_split(path)[1])


def gives_list(path: str) -> bool:
    keys, rest = _split(path)
    if not rest:
        return None in keys
    _compile_query(path, rest)
    # The library's syntax tree is private. In a valid query, and outside its strings and filters,
    # these three signs can only mean a union, a wildcard and a slice.
    depth, is_filter = 0, False
    for sign in _STRING.sub("", path):
        depth += (sign in "[(") - (sign in "])")
        is_filter = depth > 0 and (is_filter or sign == "?")
        if (sign == "," and depth == 1) or (sign in "*:" and not is_filter):
            return True
    return False


def _split(path: str) -> tuple[Keys, str]:
    """Give the leading keys, and the rest of the path."""
    rest = re.sub(r"^\$(?=$|[.\[])", "", path)
    if rest and rest[0] not in ".[":
        rest = "." + rest
    keys: list[str | None] = []
    while match := _KEY.match(rest):
        kind = str(match.lastgroup)
        if kind not in ("double", "single"):
            keys.append(None if match[kind] == "*" else re.sub(r"\\(.)", r"\1", match[kind]))
        elif "\\" in match[kind] and path.startswith("$"):
            break
        else:
            keys.append(match[kind])
        rest = rest[match.end() :]
        if len(keys) > MAX_KEYS:
            raise ValueError(f"invalid path: it has more than {MAX_KEYS} steps")
    return tuple(keys), rest


@lru_cache(maxsize=1024)
def _compile_query(path: str, rest: str) -> Any:
    if not path.startswith("$"):
        raise ValueError(
            f"invalid path '{path}' at '{rest}': write a.b, a.0 or a.*.b, an unusual key as"
            ' a["the key"], or JSONPath that starts with $'
        )
    from jsonpath_rfc9535 import JSONPathEnvironment, JSONPathError

    environment = JSONPathEnvironment()
    environment.max_recursion_depth = MAX_DEPTH
    # Release 2, which needs Python 3.12, renamed this table.
    functions = getattr(environment, "functions", None) or vars(environment)["function_extensions"]
    base: Any = type(functions["match"])

    class Timed(base):  # type: ignore[misc]
        """The library's own `match()` and `search()` have no time limit."""

        def __init__(self, method: str) -> None:
            self.method = method

        def __call__(self, string: object, pattern: object) -> bool:
            if not isinstance(string, str) or not isinstance(pattern, str):
                return False
            return bool(getattr(_pattern(pattern), self.method)(string, timeout=TIME_LIMIT))

    functions |= {"match": Timed("fullmatch"), "search": Timed("search")}
    try:
        return environment.compile(path)
    except (JSONPathError, RecursionError, OverflowError) as error:
        raise ValueError(f"invalid path '{path}': {error}") from None


def as_index(key: str | None) -> int | None:
    return int(key) if key and _INDEX.fullmatch(key) else None


def _follow_names(keys: Keys, data: Any) -> Any:
    """As `follow`, and quicker for the usual path through objects."""
    value = data
    for key in keys:
        if type(value) is not dict or key not in value:
            return follow(data, keys)
        value = value[key]
    return value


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
