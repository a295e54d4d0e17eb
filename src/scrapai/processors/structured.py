"""JSON as pages embed it, which is often not quite JSON."""

import html
import re
from typing import Any

from scrapai.processors.definition import Step, processor
from scrapai.processors.values import DECODER, text_to_parse

_STRING_OR_NOISE = re.compile(
    r"""(?P<string> "(?:[^"\\]++|\\.)*+"? )
      | //[ ]*<!\[CDATA\[ | //[^\n]* | /\*.*?(?:\*/|\Z)
      | <!\[CDATA\[ | \]\]>(?=[\s*/]*+\Z) | <!-- | --> | ,(?=\s*+[}\]])""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"""\\(?:(["\\/bfnrt]|u[0-9a-fA-F]{4})|(')|)""")
_BETWEEN = re.compile(r"[\s;,\ufeff]*")


@processor()
def parse_json() -> Step:
    """Read JSON, or a JavaScript object literal."""
    return lambda value, _: _only(value) if type(value) is str else value


def _only(text: str) -> Any:
    try:
        found = documents(text_to_parse(text))
    except ValueError:
        from scrapai.processors.javascript import literal

        return literal(text)
    if len(found) != 1:
        raise ValueError("not one JSON value")
    return found[0]


def documents(text: str) -> list[Any]:
    """The values that stand one after another in `text`, which is mended only if it must be."""
    for read in (_in_turn, _mended, lambda text: _mended(html.unescape(text)), _json5):
        try:
            return read(text)
        except ValueError:
            continue
    raise ValueError("not JSON")


def _in_turn(text: str) -> list[Any]:
    found = []
    position = 0
    while (gap := _BETWEEN.match(text, position)) and gap.end() < len(text):
        value, position = DECODER.raw_decode(text, gap.end())
        found.append(value)
    return found


def _mended(text: str) -> list[Any]:
    """Without comments, wrappers, trailing commas and escapes that JSON lacks."""
    # The second pass finds the commas that stood before a comment.
    for _ in range(2):
        text = _STRING_OR_NOISE.sub(lambda match: match["string"] or " ", text)
    return _in_turn(_ESCAPE.sub(lambda match: match[0] if match[1] else match[2] or r"\\", text))


def _json5(text: str) -> list[Any]:
    import pyjson5

    try:
        return [pyjson5.decode(text.rstrip("; \t\r\n"))]
    except pyjson5.Json5Exception as error:
        raise ValueError from error
