"""XPath as parsel users write it, checked and rewritten for turbohtml and a browser's tree."""

import re
from collections import deque
from collections.abc import Callable
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from cssselect import GenericTranslator
from turbohtml import Element, XPath, parse_fragment

from scrapai.patterns import TIME_LIMIT, Pattern, compile_pattern

MAX_DEPTH = 40

_NAME = r"[^\W\d][\w.-]*"
_TOKEN = re.compile(
    rf""""[^"]*"|'[^']*'|\d+\.?\d*|\.\d+|{_NAME}(?::(?:{_NAME}|\*))?|\.\.|//|::|[!<>]=|\S"""
)
_LITERAL = re.compile(r""""[^"]*"|'[^']*'""")
_SIGNS = {"|", "+", "-", "=", "!=", "<", "<=", ">", ">="}
_WORDS = {"and", "or", "div", "mod", "*"}
_NODE_TESTS = {"text", "node", "comment", "processing-instruction"}
_FUNCTIONS = re.findall(
    r"\S+",
    """boolean ceiling concat contains count false floor id lang last local-name name
    namespace-uri normalize-space not number position round starts-with string string-length
    substring substring-after substring-before sum translate true
    ends-with lower-case upper-case string-join
    set:difference set:distinct set:has-same-node set:intersection set:leading set:trailing""",
)
_REGEX_ARGUMENTS = {"re:test": (2, 3), "re:match": (2, 3), "re:replace": (4,)}
_PROBE = Element("html")


def build(expression: str, *, xml: bool = False, smart_strings: bool = False) -> XPath:
    """Compile `expression`, or raise ValueError. The engine would check calls only when run."""
    XPath(expression)
    rewritten = ", ".join(_Rewriter(expression, xml).group())
    compiled = XPath(rewritten, smart_strings=smart_strings, extensions=_EXTENSIONS)
    try:
        compiled(_PROBE)
    except TypeError as error:
        raise ValueError(str(error)) from None
    return compiled


class _Rewriter:
    def __init__(self, expression: str, xml: bool) -> None:
        self.tokens = deque(_TOKEN.findall(expression))
        self.xml = xml

    def group(self, depth: int = 0) -> list[str]:
        """The comma-separated expressions up to the closing bracket."""
        if depth > MAX_DEPTH:
            raise ValueError(f"its brackets are nested more than {MAX_DEPTH} deep")
        expressions = []
        before = path = axis = ""
        while self.tokens and (token := self.tokens.popleft()) not in (")", "]"):
            after_operand = bool(path) and not axis and not path.endswith("/")
            if token == ",":
                expressions.append(before + path)
                before = path = ""
            elif token in _SIGNS or (token in _WORDS and after_operand):
                before, path = f"{before}{path} {token} ", ""
            elif token == "@" or self._take("::"):
                axis = "attribute::" if token == "@" else f"{token}::"
            else:
                path, axis = self._extend(path, axis, token, depth), ""
        return [*expressions, before + path] if before or path else []

    def _take(self, token: str) -> bool:
        return bool(self.tokens and self.tokens[0] == token and self.tokens.popleft())

    def _extend(self, path: str, axis: str, token: str, depth: int) -> str:
        if token == "$":
            raise ValueError(f"the variable ${self.tokens[0]} has no value")
        if token in ("(", "["):
            return f"{path}{token}{self.group(depth + 1)[0]}{')' if token == '(' else ']'}"
        if not re.match(_NAME, token):
            return path + axis + token
        if self._take("("):
            return path + axis + self._call(token, self.group(depth + 1))
        if ":" in token:
            raise ValueError(
                f"the namespace prefix in '{token}' is not defined: write *[name()='{token}']"
            )
        if token == "tr" and axis in ("", "child::") and path != "/" and not path.endswith("//"):
            return f"row-parents({path[:-1] or '.'})/tr"
        if not self.xml and (cased := _svg_case(token, axis == "attribute::")) != token:
            return f"{path}{axis}*[name() = '{token}' or name() = '{cased}']"
        return path + axis + token

    def _call(self, name: str, arguments: list[str]) -> str:
        listed = ", ".join(arguments)
        if name == "has-class":
            return _has_class(arguments)
        if name in _REGEX_ARGUMENTS:
            return self._regex_call(name, arguments)
        if name in _FUNCTIONS:
            XPath(f"{name}({', '.join('.' * len(arguments))})")(_PROBE)
        elif name not in _NODE_TESTS and name != "matches-css":
            close = get_close_matches(name, [*_FUNCTIONS, *_NODE_TESTS, *_REGEX_ARGUMENTS], n=1)
            hint = f" (did you mean '{close[0]}'?)" if close else ""
            raise ValueError(f"unknown function {name}(){hint}")
        if name == "local-name" and self.xml:
            return f"unprefixed(name({listed}))"
        return f"{name}({listed})"

    def _regex_call(self, name: str, arguments: list[str]) -> str:
        """The engine's own regex functions have no time limit."""
        if len(arguments) not in _REGEX_ARGUMENTS[name]:
            counts = " or ".join(map(str, _REGEX_ARGUMENTS[name]))
            raise ValueError(f"{name}() takes {counts} arguments")
        if self._take("[") or self._take("/"):
            raise ValueError(f"{name}() gives no nodes: take a group with the regex processor")
        if _LITERAL.fullmatch(arguments[1]):
            compile_pattern(arguments[1][1:-1])
        return f"{name.replace(':', '-')}({', '.join(f'string({one})' for one in arguments)})"


def _has_class(arguments: list[str]) -> str:
    if not arguments or not all(map(_LITERAL.fullmatch, arguments)):
        raise ValueError("has-class() takes one or more quoted names")
    names = (GenericTranslator.xpath_literal(f" {name[1:-1]} ") for name in arguments)
    tests = (f"contains(concat(' ', normalize-space(@class), ' '), {name})" for name in names)
    return f"({' and '.join(tests)})"


@lru_cache(maxsize=1024)
def _svg_case(name: str, is_attribute: bool) -> str:
    """How the parser spells `name` inside SVG: `viewbox` becomes `viewBox`."""
    if not name.islower():
        return name
    last = [*parse_fragment(f"<svg><{f'g {name}' if is_attribute else name}>").iter_elements()][-1]
    spelled = next(iter(last.attrs), name) if is_attribute else last.tag
    return spelled if spelled.lower() == name else name


def _row_parents(_: Any, nodes: list[Any]) -> list[Element]:
    """Let `table/tr` step over the `tbody` that the parser added, else over one that is written."""
    parents = [node for node in nodes if isinstance(node, Element)]
    for table in [node for node in parents if node.tag == "table"]:
        bodies = [part for part in table if isinstance(part, Element) and part.tag == "tbody"]
        parents += [body for body in bodies if body.source_line is None] or bodies
    return parents


@lru_cache(maxsize=256)
def _pattern(text: str, flags: str) -> Pattern:
    return compile_pattern(f"(?i){text}" if "i" in flags else text)


def _re_test(_: Any, text: str, pattern: str, flags: str = "") -> bool:
    return bool(_pattern(pattern, flags).search(text, timeout=TIME_LIMIT))


def _re_match(_: Any, text: str, pattern: str, flags: str = "") -> str:
    found = _pattern(pattern, flags).search(text, timeout=TIME_LIMIT)
    return found[0] if found else ""


def _re_replace(_: Any, text: str, pattern: str, flags: str, new: str) -> str:
    count = 0 if "g" in flags else 1
    return _pattern(pattern, flags).sub(new, text, count=count, timeout=TIME_LIMIT)


_EXTENSIONS: dict[tuple[str | None, str], Callable[..., Any]] = {
    (None, "matches-css"): lambda context, css: context.context_node.matches(css),
    (None, "re-match"): _re_match,
    (None, "re-replace"): _re_replace,
    (None, "re-test"): _re_test,
    (None, "row-parents"): _row_parents,
    (None, "unprefixed"): lambda _, name: name.rpartition(":")[2],
}
