"""JSON inside a script: the whole of it, `window.state = {...};` or `JSON.parse("...")`."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pyjson5

MAX_PASSES = 20
"""How often, in all, the text may be scanned in the search for values that parse."""

_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_START = re.compile(rf"(?:^|[=(,:]|\breturn)\s*(?=[{{\[])|JSON\.parse\(\s*({_STRING})", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)|[{{}}\[\]\"']", re.DOTALL)
_SCRIPT_ONLY = re.compile(rf"{_STRING}|(?<![\w$])(?:undefined|void 0|!0|!1)(?![\w$])", re.DOTALL)
_CONSTANTS = {"undefined": "null", "void 0": "null", "!0": "true", "!1": "false"}


def embedded_values(text: str) -> Iterator[tuple[int, Any]]:
    """Each outermost object or array written in `text`, after its length there."""
    text = text.strip().removeprefix("<!--")
    if (whole := _parse(text)) is not None:
        yield len(text), whole
        return
    position, budget = 0, MAX_PASSES * len(text)
    while budget > 0 and (start := _START.search(text, position)):
        position = max(start.end(), position + 1)
        if start[1]:
            source, end = _parse(start[1]) or "", start.end()
        else:
            end = _end(text, start.end())
            source = text[start.end() : end]
        budget -= len(source)
        if isinstance(value := _parse(source), dict | list):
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


def _parse(source: str) -> Any:
    try:
        return json.loads(source, strict=False, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        pass
    if not source.startswith(("{", "[", '"', "'")) or not source.endswith(("}", "]", '"', "'")):
        return None
    try:
        literal = _SCRIPT_ONLY.sub(lambda found: _CONSTANTS.get(found[0], found[0]), source)
        return pyjson5.decode(literal, maxdepth=100)
    except pyjson5.Json5Exception:
        return None
