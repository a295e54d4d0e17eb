"""The data of Next.js and Nuxt pages, with the references in it resolved."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from scrapai.jsonpath import follow
from scrapai.processors.values import DECODER, acyclic, json_integer
from scrapai.regexes import lazy_regex

NEXT_MARK = "__next_f"

_CHUNK = lazy_regex(r'__next_f(?:\s*\|\|\s*\[\]\))?\.push\(\s*\[\s*1\s*,\s*(?=")')
_ROW = lazy_regex(rb"([\da-f]*):(?:([TAOoUSsLlGgMmV])([\da-f]{1,8}),)?")
_REFERENCE = lazy_regex(r"\$[L@QW]?([\da-f]+)((?::[^:]*)*)")
# The places in a React element, which is written as ["$", type, key, props].
_ELEMENT = {"type": "1", "key": "2", "props": "3"}
_EMPTY = {"0": 0, "false": False, '""': ""}
_NUXT_KEYS = {"serverRendered", "prerenderedAt"}


def next_values(scripts: Iterable[str]) -> list[Any]:
    """Decode the App Router's stream, which is cut at any point into many scripts.

    The stream is made of numbered rows that refer to one another. Each row that no other refers to
    is one of the values.
    """
    chunks = []
    for script in scripts:
        for start in _CHUNK.finditer(script):
            with suppress(ValueError):
                chunks.append(DECODER.raw_decode(script, start.end())[0])
    # A character may be cut in two as well.
    text = "".join(chunks).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    stream = _Stream(text.encode())
    roots = stream.resolve()
    return [one for one in acyclic(roots, len(text) + 1) if isinstance(one, dict | list)]


class _Stream:
    def __init__(self, stream: bytes) -> None:
        self._rows: dict[str, Any] = {}
        self._texts: dict[str, str] = {}
        self._used: set[str] = set()
        self._done: dict[str, Any] = {}
        position = 0
        while position < len(stream):
            row = _ROW.match(stream, position)
            if row and row[2]:
                # Long text has its length in bytes, and no newline after it.
                position = row.end() + int(row[3], 16)
                if row[2] == b"T" and position <= len(stream):
                    self._texts[row[1].decode()] = stream[row.end() : position].decode(
                        errors="replace"
                    )
                continue
            end = stream.find(b"\n", position) % (len(stream) + 1)
            # Rows of other kinds, such as modules and hints, start with a letter.
            with suppress(ValueError):
                if row:
                    self._rows[row[1].decode()] = DECODER.decode(stream[row.end() : end].decode())
            position = end + 1

    def resolve(self) -> list[Any]:
        """Put each reference's target in its place, and give the rows that are in no other."""
        rows = self._rows
        waiting: list[Any] = [rows]
        changes = []
        for holder in waiting:
            for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
                if isinstance(value, dict | list):
                    waiting.append(value)
                elif isinstance(value, str) and value.startswith("$"):
                    changes.append((holder, key, self._meaning(value)))
        for holder, key, value in changes:
            holder[key] = value
        return [value for name, value in rows.items() if name not in self._used]

    def _meaning(self, value: Any) -> Any:
        if not isinstance(value, str) or not value.startswith("$") or value == "$":
            return value
        if value[1] in "$D":
            return value[1:] if value[1] == "$" else value[2:]
        if re.fullmatch(r"\$n-?[0-9]+", value):
            return json_integer(value[2:])
        if value not in self._done and (reference := _REFERENCE.fullmatch(value)):
            self._done[value] = None
            self._done[value] = self._follow(reference[1], reference[2].split(":")[1:])
        return self._done.get(value)

    def _follow(self, name: str, keys: list[str]) -> Any:
        if not keys:
            self._used.add(name)
        value = self._texts.get(name) or self._meaning(self._rows.get(name))
        for key in keys:
            if isinstance(value, list):
                value = self._meaning(follow(value, (_ELEMENT.get(key, key),)))
            else:
                value = self._meaning(value.get(key)) if isinstance(value, dict) else None
        return value


def is_nuxt(value: Any) -> bool:
    """Tell whether JSON is a Nuxt 3 payload, in which every member is an index into one list."""
    if not isinstance(value, list) or len(value) < 2:
        return False
    if isinstance(root := value[0], dict):
        return bool(root.keys() & _NUXT_KEYS) and all(type(one) is int for one in root.values())
    return root in (["Reactive", 1], ["ShallowReactive", 1])


def nuxt_value(table: list[Any], length: int) -> Any:
    """Decode a Nuxt 3 payload, which is in the format of the devalue library."""
    built: dict[int, Any] = {}

    def at(index: Any) -> Any:
        # Negative indexes stand for undefined, NaN and the like.
        if type(index) is not int or not 0 <= index < len(table):
            return None
        if index not in built:
            built[index] = None
            built[index] = build(table[index])
        return built[index]

    def build(entry: Any) -> Any:
        match entry:
            case dict():
                return {key: at(index) for key, index in entry.items()}
            case ["Date" | "RegExp" | "URL" | "Object", value, *_] if type(value) is not int:
                return value
            case ["BigInt", str(digits)] if re.fullmatch("-?[0-9]+", digits):
                return json_integer(digits)
            case ["Set", *items]:
                return [*map(at, items)]
            case ["Map" | "null" as kind, *items]:
                keys = items[::2] if kind == "null" else map(at, items[::2])
                return {
                    str(k): at(v)
                    for k, v in zip(keys, items[1::2], strict=False)
                    if isinstance(k, str | int)
                }
            case ["EmptyRef" | "EmptyShallowRef", index]:
                return _EMPTY.get(text) if isinstance(text := at(index), str) else None
            case [str(), index]:
                # A wrapper such as Ref or Reactive.
                return at(index)
            case list():
                return [*map(at, entry)]
        return entry

    return acyclic(at(0), length)
