"""Config files as people save them."""

import json
import re
import sys
from collections.abc import Callable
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
# Configs are shared in Markdown, and copied from web pages with their no-break spaces.
_FENCE = re.compile(r"\A(\s*+)```\w*+(.*)```\s*+\Z", re.DOTALL)
_MARGIN = re.compile(r"^[ \xa0-]*+(?:[\w.-]++[ \xa0]*+[:=][ \xa0]*+)?", re.MULTILINE)
_TOML_LINE = re.compile(
    r"""(?:[\w.\s-]|"[^"]*"|'[^']*')++= | \[\[?\s*[A-Za-z][^\]]*\]""", re.VERBOSE
)


def read_document(source: str) -> Any:
    """The JSON, TOML or YAML in a file, or on standard input for `-`."""
    name = "standard input" if source == "-" else source
    text = _FENCE.sub(r"\1\2", read_text(source, name))
    parse = PARSERS_BY_SUFFIX.get(Path(source).suffix.lower()) or _by_first_line(text)
    data = parse(text, name)
    if data is None or (data == {} and parse is parse_toml):
        raise ScrapaiError(f"{name} is empty.")
    return unquoted(data, name)


def unquoted(data: Any, name: str) -> Any:
    """Other tools pass their JSON about as a string, and users paste that."""
    is_quoted = isinstance(data, str) and data.lstrip().startswith("{")
    return parse_json(data, name) if is_quoted else data


def read_text(source: str, name: str) -> str:
    try:
        with sys.stdin.buffer if source == "-" else Path(source).open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ScrapaiError(f"Cannot read {name}: {error.strerror}") from None
    if len(raw) > MAX_BYTES:
        raise ScrapaiError(f"{name} is larger than {MAX_BYTES >> 20} MB, the limit for a config.")
    try:
        return re.sub(r"\r+\n?", "\n", raw.decode(json.detect_encoding(raw)))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise ScrapaiError(f"{name}, line {line}: not UTF-8 text. Save it as UTF-8.") from None


def _by_first_line(text: str) -> Callable[[str, str], Any]:
    first = re.search(r"^[^\S\n]*+([^\s#].{0,1000})", text, re.MULTILINE)
    line = first[1] if first else ""
    if _TOML_LINE.match(line):
        return parse_toml
    return parse_json if re.match(r"""[{\[/]|["']\s*\{""", line) else _parse_yaml


def _spaced(text: str) -> str:
    return (
        _MARGIN.sub(lambda found: found[0].replace("\xa0", " "), text) if "\xa0" in text else text
    )


def parse_toml(text: str, name: str) -> Any:
    import tomllib

    try:
        # Through JSON, so that a bare date becomes the text that it stands for.
        return json.loads(
            json.dumps(tomllib.loads(_spaced(text)), default=lambda day: day.isoformat())
        )
    except ValueError as error:
        hint = " (write a regex in 'single quotes')" if "Unescaped" in str(error) else ""
        raise ScrapaiError(f"{name}: invalid TOML: {error}{hint}") from None
    except RecursionError:
        raise ScrapaiError(f"{name} is nested too deeply.") from None


def _parse_yaml(text: str, name: str) -> Any:
    from scrapai.config.yaml_data import parse_yaml

    try:
        return parse_yaml(_spaced(text))
    except ValueError as error:
        raise ScrapaiError(f"{name}, {error}") from None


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


PARSERS_BY_SUFFIX = {
    **dict.fromkeys((".json", ".json5", ".jsonc"), parse_json),
    **dict.fromkeys((".yaml", ".yml"), _parse_yaml),
    ".toml": parse_toml,
}
