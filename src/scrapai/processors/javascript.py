"""The data in JavaScript source, read from tree-sitter's syntax tree. No code is ever run.

A member that is not data, such as a function or a variable, reads as null.
"""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import unquote

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from scrapai.processors.values import DECODER, acyclic, json_float, json_integer

MAX_LENGTH = 10_000_000
"""Characters in a script that is not plain JSON."""
SECONDS_PER_MEGABYTE = 4
"""CPU time for the parser, which is slow on text that is not JavaScript. It gets at least 1 s."""
MAX_PASSES = 20
"""How often, in all, a script is read for the sake of its inner values."""

_CHUNK = 4096
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_DATA = ("object", "array", "call_expression")
_FUNCTIONS = ("function_expression", "arrow_function")
_WRAPPERS = (b"Object.freeze", b"Object.seal", b"jQuery.parseJSON", b"$.parseJSON", b"JSON.parse")
_ESCAPE = re.compile(
    r"\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|u\{([\da-fA-F]{1,6})\}|(\r\n|.))", re.S
)
_ESCAPES = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True))
_ESCAPES |= dict.fromkeys(("\n", "\r\n", "\r", "\u2028", "\u2029"), "")

Names = dict[bytes, Any]


def literals(script: str, *, inner: bool = False) -> Iterator[tuple[int, Any]]:
    """Give each outermost object or array in a script, after the length of the data in it.

    With `inner`, one that holds code is followed by the objects and arrays in it. Such an object is
    often just a wrapper of options and callbacks around the data.
    """
    budget = MAX_PASSES * len(script) if inner else 0
    reader, cursor = _Reader(), _parse(script).walk()
    while node := cursor.node:
        is_read = False
        if node.type in _DATA and not node.has_error and (node.id not in reader.seen or budget > 0):
            budget -= node.end_byte - node.start_byte
            with suppress(RecursionError):
                if isinstance(value := reader.whole(node), dict | list):
                    yield node.end_byte - node.start_byte - reader.skipped, value
                    # The code in an object may hold more data.
                    is_read = not reader.skipped
        if is_read or not cursor.goto_first_child():
            while not cursor.goto_next_sibling():
                if not cursor.goto_parent():
                    return


def literal(source: str) -> Any:
    """Read a text that is one object or array and nothing else, or raise ValueError."""
    root = _parse(f"({source.rstrip().rstrip(';')}\n)")
    if not root.has_error and len(statements := _parts(root)) == 1:
        value = _Reader().whole(_parts(statements[0])[0])
        if isinstance(value, dict | list):
            return value
    raise ValueError("not JSON")


@cache
def _language() -> Language:
    return Language(tree_sitter_javascript.language())


def _parse(script: str) -> Node:
    if len(script) > MAX_LENGTH:
        raise ValueError(f"the script is over {MAX_LENGTH:,} characters long")
    source = script.encode(errors="replace")
    deadline = time.thread_time() + 1 + SECONDS_PER_MEGABYTE * len(source) / 1e6
    is_late = is_parsed = False

    def read(offset: int, _: Any) -> bytes:
        nonlocal is_late
        is_late = is_late or (not is_parsed and time.thread_time() > deadline)
        return b"" if is_late else source[offset : offset + _CHUNK]

    tree = Parser(_language()).parse(read)
    is_parsed = True
    if is_late:
        raise ValueError("the script takes too long to parse")
    return tree.root_node


def _parts(node: Node | None) -> list[Node]:
    return [one for one in node.named_children if one.type != "comment"] if node else []


def _source(node: Node | None) -> bytes:
    return (node.text if node else None) or b""


class _Reader:
    def __init__(self) -> None:
        self.seen: set[int] = set()
        """The nodes that are part of a value already."""
        self.skipped = 0
        """The length of the code that stood in place of data."""
        self._shares = False

    def whole(self, node: Node) -> Any:
        self._shares, self.skipped = False, 0
        if node.type != "call_expression":
            with suppress(ValueError):
                return DECODER.decode(_source(node).decode())
        value = self._value(node, {})
        return acyclic(value, node.end_byte - node.start_byte) if self._shares else value

    def _value(self, node: Node | None, names: Names) -> Any:
        if node is None:
            return None
        match kind := node.type:
            case "string":
                return _string(node)
            case "number":
                return _number(_source(node).decode().replace("_", ""))
            case "object":
                self.seen.add(node.id)
                return dict(self._members(node, names))
            case "array":
                self.seen.add(node.id)
                return self._items(node, names)
            case "identifier" if _source(node) in names:
                return names[_source(node)]
            case "template_string" if all(
                one.type != "template_substitution" for one in node.children
            ):
                return _string(node)
            case "parenthesized_expression" | "sequence_expression":
                return self._value(_parts(node)[-1], names)
            case "unary_expression":
                return _unary(node.children[0].type, self._value(node.children[-1], names))
            case "binary_expression" if node.children[1].type == "+":
                left, right = (self._value(node.children[at], names) for at in (0, -1))
                if type(left) is type(right) is str and len(left) + len(right) <= MAX_LENGTH:
                    return left + right
            case "call_expression" | "new_expression":
                if (value := self._call(node, names)) is not None:
                    return value
        if kind not in _CONSTANTS:
            self.skipped += node.end_byte - node.start_byte
        return _CONSTANTS.get(kind)

    def _members(self, node: Node, names: Names) -> Iterator[tuple[str, Any]]:
        for member in _parts(node):
            if (
                member.type == "pair"
                and (key := member.children[0]).type != "computed_property_name"
            ):
                name = _string(key) if key.type == "string" else _source(key).decode()
                yield name, self._value(member.child_by_field_name("value"), names)
            elif member.type == "shorthand_property_identifier":
                self.skipped += member.end_byte - member.start_byte
                yield _source(member).decode(), names.get(_source(member))
            else:
                self.skipped += member.end_byte - member.start_byte

    def _items(self, node: Node, names: Names) -> list[Any]:
        items, is_hole = [], True
        for child in node.children[1:-1]:
            if child.type == ",":
                items += [None] * is_hole
                is_hole = True
            elif child.type != "comment":
                items.append(self._value(child, names))
                is_hole = False
        return items

    def _call(self, node: Node, names: Names) -> Any:
        callee = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        arguments = _parts(node.child_by_field_name("arguments"))
        while callee and callee.type == "parenthesized_expression":
            callee = _parts(callee)[-1]
        if callee and callee.type in _FUNCTIONS:
            return self._invoke(callee, arguments, names)
        if not callee or callee.end_byte - callee.start_byte > 20 or len(arguments) != 1:
            return None
        name = _source(callee)
        if name not in (*_WRAPPERS, b"decodeURIComponent", b"Array", b"Date"):
            return None
        value = self._value(arguments[0], names)
        if name == b"Array":
            return [] if type(value) is int else None
        if name == b"decodeURIComponent":
            return unquote(value) if isinstance(value, str) else None
        if name in _WRAPPERS and isinstance(value, str):
            with suppress(ValueError):
                return DECODER.decode(value)
            return None
        return value

    def _invoke(self, function: Node, arguments: list[Node], outer: Names) -> Any:
        """Read a function that only returns data built from its arguments, as Nuxt 2 writes."""
        statements = _parts(function.child_by_field_name("body"))
        if not statements or statements[-1].type != "return_statement":
            return None
        assignments = [part for one in statements[:-1] for part in _parts(one)]
        if any(one.type != "assignment_expression" for one in assignments):
            return None
        self._shares = True
        parameters = map(_source, _parts(function.child_by_field_name("parameters")))
        names = dict(zip(parameters, (self._value(one, outer) for one in arguments), strict=False))
        for assignment in assignments:
            target, value = assignment.children[0], self._value(assignment.children[-1], names)
            if target.type == "identifier":
                names[_source(target)] = value
                continue
            holder = self._value(target.child_by_field_name("object"), names)
            index = self._value(target.child_by_field_name("index"), names)
            if isinstance(holder, dict):
                holder[_source(target.child_by_field_name("property")).decode() or str(index)] = (
                    value
                )
            elif isinstance(holder, list) and type(index) is int and 0 <= index < len(holder) + 100:
                holder += [None] * (index + 1 - len(holder))
                holder[index] = value
        return self._value(next(iter(_parts(statements[-1])), None), names)


def _string(node: Node) -> str:
    def unescape(match: re.Match[str]) -> str:
        if code := match[1] or match[2] or match[3]:
            return chr(min(int(code, 16), 0x10FFFF))
        return _ESCAPES.get(match[4], match[4])

    return _ESCAPE.sub(unescape, _source(node)[1:-1].decode(errors="replace"))


def _number(written: str) -> Any:
    written = written.removesuffix("n")
    if written[:2].lower() in ("0x", "0o", "0b"):
        return json_integer(str(int(written, 0))) if len(written) < 100 else None
    return json_integer(written) if written.isdigit() else json_float(written)


def _unary(operator: str, value: Any) -> Any:
    if operator == "!" and isinstance(value, int):
        return not value
    if operator in ("-", "+") and type(value) in (int, float):
        return -value if operator == "-" else value
    return None
