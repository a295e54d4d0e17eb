"""CSS to XPath: parsel's translation, with the jQuery forms that browser-based tools allow."""

import re
from typing import Any

from cssselect import parser
from cssselect.xpath import ExpressionError
from cssselect.xpath import XPathExpr as Path
from parsel.csstranslator import HTMLTranslator, XPathExpr
from turbohtml import Element

_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_PIECE = re.compile(
    rf"""(?P<string>{_STRING})
      | :contains\(\s*(?P<words>[^"'\s()][^()]*)\)
      | \[(?P<test>[^\]="']+=)\s*(?P<value>[^\]"'\s\\]+)\s*\]
      | (?P<called>:(?:first|last|only)(?:-child|-of-type)?)\(\s*\)
      | :not\( | \\. | .""",
    re.VERBOSE | re.DOTALL,
)
# A jQuery position counts across everything matched so far: `(path)[2]`. This stands for that
# closing bracket until the whole path is known.
_CLOSE = "\ue000"
# Without the space, parsel would read `self::*/*` before `::text` as "any descendant".
_SELF = "self:: "
_POSITIONS = {
    "first": "position() = 1",
    "last": "position() = last()",
    "even": "position() mod 2 = 1",
    "odd": "position() mod 2 = 0",
}
_COMPARISONS = {"eq": "=", "nth": "=", "lt": "<", "gt": ">"}
_KINDS = {
    "parent": "node()",
    "selected": "@selected",
    "header": " or ".join(f"self::h{level}" for level in range(1, 7)),
    "input": "self::input or self::select or self::textarea or self::button",
    "button": "self::button or self::input[@type = 'button']",
    **{kind: f"self::input[@type = '{kind}']" for kind in ("checkbox", "radio")},
}


def to_xpath(css: str, *, xml: bool = False) -> str:
    """Raises cssselect's SelectorError. Names keep their case in XML only."""
    translator = _Translator(xhtml=xml)
    return " | ".join(
        _bracket(translator.selector_to_xpath(selector, translate_pseudo_elements=True))
        for selector in parser.parse(_standard(css))
    )


def alternatives(css: str) -> list[str]:
    """The selectors that commas join."""
    parts, depth = [""], 0
    for match in _PIECE.finditer(css):
        depth += (match[0] in ("(", ":not(")) - (match[0] == ")")
        if match[0] == "," and not depth:
            parts.append("")
        else:
            parts[-1] += match[0]
    return [part.strip() for part in parts]


def _standard(css: str) -> str:
    """Respell what jQuery takes and the CSS grammar does not."""
    pieces: list[str] = []
    opened: list[str] = []
    at_start = True
    for match in _PIECE.finditer(css):
        piece = match["called"] or match[0]
        if match["string"]:
            piece = _escape_breaks(piece)
        elif match["words"]:
            piece = f":contains({_quote(match['words'].strip())})"
        elif match["value"]:
            piece = f"[{match['test']}{_quote(match['value'])}]"
        elif piece in ("(", ":not("):
            opened.append(piece)
        elif piece == ")":
            del opened[-1:]
        elif piece == "," and opened[-1:] == [":not("]:
            piece = "):not("
        elif at_start and piece in (">", "+", "~"):
            piece = f":scope {piece}"
        at_start = (piece == "," and not opened) or (at_start and piece.isspace())
        pieces.append(piece)
    return "".join(pieces)


def _escape_breaks(string: str) -> str:
    return re.sub(r"(?<!\\)(?:\r\n?|\n)", r"\\00000a ", string)


def _quote(text: str) -> str:
    return _escape_breaks('"' + re.sub(r'(?<!\\)"', r'\\"', text) + '"')


def _bracket(path: str) -> str:
    return "(" * path.count(_CLOSE) + path.replace(_CLOSE, ")")


def _position(tree: Any) -> str | None:
    """The predicate for a jQuery position such as `:first` or `:eq(2)`."""
    if isinstance(tree, parser.Pseudo):
        return _POSITIONS.get(tree.ident)
    if not isinstance(tree, parser.Function) or tree.name not in _COMPARISONS:
        return None
    try:
        index = int("".join(token.value or "" for token in tree.arguments))
    except ValueError:
        raise ExpressionError(f":{tree.name}() takes a whole number") from None
    place = index + 1 if index >= 0 else f"last() - {-index - 1}"
    return f"position() {_COMPARISONS[tree.name]} {place}"


class _Translator(HTMLTranslator):
    def xpath(self, parsed_selector: Any) -> Path:
        tree = parsed_selector
        predicate = _position(tree)
        if isinstance(tree, parser.Negation):
            inner: Any = tree.subselector
            if _position(inner) and inner.selector.canonical() == "*":
                predicate = f"not({_position(inner)})"
            elif _CLOSE in str(self.xpath(inner)):
                raise ExpressionError("a position such as :first must stand alone in :not()")
        if predicate:
            return XPathExpr(path=f"{self.xpath(tree.selector)}{_CLOSE}[{predicate}]/{_SELF}")
        if isinstance(tree, parser.Pseudo) and tree.ident in _KINDS:
            return self.xpath(tree.selector).add_condition(_KINDS[tree.ident])
        name = getattr(tree, "ident", "") or getattr(tree, "name", "")
        if name.endswith("-of-type") and (path := self.xpath(tree.selector)).element == "*":
            return path.add_condition(f"matches-css({self.xpath_literal(_of_type(tree))})")
        return super().xpath(tree)

    def xpath_direct_adjacent_combinator(self, left: Path, right: Path) -> Path:
        return left.join(f"/following-sibling::*[1]/{_SELF}", right)

    def xpath_relation_descendant_combinator(self, right: Path) -> str:
        return _bracket(super().xpath_relation_descendant_combinator(right))

    def xpath_relation_child_combinator(self, right: Path) -> str:
        return _bracket(super().xpath_relation_child_combinator(right))

    def xpath_attr_functional_pseudo_element(self, xpath: Path, function: Any) -> XPathExpr:
        path = super().xpath_attr_functional_pseudo_element(xpath, function)
        if path.attribute and not self.xhtml:
            path.attribute = path.attribute.lower()
        return path


def _of_type(tree: Any) -> str:
    """XPath cannot count the siblings of an element whose name the selector leaves open."""
    if isinstance(tree, parser.Pseudo):
        css = f":{tree.ident}"
    else:
        step, offset = parser.parse_series(tree.arguments)
        css = f":{tree.name}({step}n{offset:+})"
    Element("p").matches(css)
    return css
