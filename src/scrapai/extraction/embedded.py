"""JSON inside a script: the whole of it, `window.state = {...};` or `JSON.parse("...")`."""

import re
from collections.abc import Iterator
from typing import Any

from scrapai.processors.structured import documents

MAX_PASSES = 20
"""How often, in all, the text may be scanned in the search for values that parse."""

_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_START = re.compile(rf"(?:^|[=(,:]|\breturn)\s*(?=[{{\[])|JSON\.parse\(\s*({_STRING})", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)|[{{}}\[\]\"']", re.DOTALL)
_SCRIPT_ONLY = re.compile(rf"{_STRING}|(?<![\w$])(?:undefined|void 0|!0|!1)(?![\w$])", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|.)")
_CONSTANTS = {"undefined": "null", "void 0": "null", "!0": "true", "!1": "false"}


def embedded_values(text: str) -> Iterator[tuple[int, Any]]:
    """Each outermost object or array written in `text`, after its length there."""
    if whole := _parse(text):
        yield from ((len(text), value) for value in whole)
        return
    position, budget = 0, MAX_PASSES * (len(text))
    while budget > 0 and (start := _START.search(text, position)):
        position = max(start.end(), position + 1)
        if start[1]:
            source, end = "".join(_parse_literal(start[1])), start.end()
        else:
            end = _end(text, start.end())
            source = text[start.end() : end]
        budget -= len(source)
        for value in _parse_literal(source):
            position = end
            yield len(source), value


def _end(text: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if depth == 0:
            return token.end()
        if token[0] in ('"', "'"):
            break
    return len(text)


def _parse(source: str) -> list[Any]:
    """The values that make up the whole of `source`, if it holds nothing else."""
    try:
        return documents(source)
    except (ValueError, RecursionError):
        return []


def _parse_literal(source: str) -> list[Any]:
    """As `_parse`, with the escapes and constants that only JavaScript has."""
    if "\\x" in source:
        source = _ESCAPE.sub(lambda found: rf"\u00{found[1]}" if found[1] else found[0], source)
    return _parse(source) or _parse(
        _SCRIPT_ONLY.sub(lambda found: _CONSTANTS.get(found[0], found[0]), source)
    )
