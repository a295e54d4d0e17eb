"""Config files as people save them."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from scrapai.errors import ScrapaiError

MAX_BYTES = 100 * 2**20

_COMMENT = r"//[^\n]*|/\*.*?\*/"
_LOOSE = re.compile(
    rf"""
      (?P<string>"(?:[^"\\\n]|\\.)*+")
    | '(?P<single>(?:[^'\\\n]|\\.)*+)'
    | (?P<blank>{_COMMENT} | ,(?=(?:\s|{_COMMENT})*+[\]}}]) | [\xa0\ufeff])
    | (?P<key>[\w$]++)(?=\s*:)
    | [\w$]++
    """,
    re.VERBOSE | re.DOTALL,
)


def read_document(source: str) -> Any:
    """The data in a file, or on standard input for `-`."""
    name = "standard input" if source == "-" else source
    try:
        with sys.stdin.buffer if source == "-" else Path(source).open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ScrapaiError(f"Cannot read {name}: {error.strerror}") from None
    if len(raw) > MAX_BYTES:
        raise ScrapaiError(f"{name} is larger than {MAX_BYTES >> 20} MB, the limit for a config.")
    try:
        return parse_json(raw.decode(json.detect_encoding(raw)), name)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise ScrapaiError(f"{name}, line {line}: not UTF-8 text. Save it as UTF-8.") from None


def parse_json(text: str, name: str) -> Any:
    """JSON, with the comments, trailing commas, bare keys and single quotes of JSON5.

    A JSON5 reader would turn the `\\d` of a regex into `d`, and keep the last of two equal keys,
    both without a word. So the text is rewritten for the strict reader, which refuses them.
    """
    if not text.strip():
        raise ScrapaiError(f"{name} is empty.")
    try:
        return json.loads(_LOOSE.sub(_strict, text), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        hint = " (write a backslash as \\\\)" if "escape" in error.msg else ""
        raise ScrapaiError(
            f"{name}, line {error.lineno}, column {error.colno}: invalid JSON: {error.msg}{hint}"
        ) from None
    except ValueError as error:
        raise ScrapaiError(f"{name}: {error}") from None
    except RecursionError:
        raise ScrapaiError(f"{name} is nested too deeply.") from None


def _strict(token: re.Match[str]) -> str:
    match token.lastgroup:
        case "single":
            swaps = {"\\'": "'", '"': '\\"'}
            return '"' + re.sub(r'\\.|"', lambda m: swaps.get(m[0], m[0]), token["single"]) + '"'
        case "blank":
            return re.sub(r"[^\n]", " ", token[0])
        case "key":
            return f'"{token[0]}"'
    return token[0]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key '{key}' is given twice in one object")
        found[key] = value
    return found
