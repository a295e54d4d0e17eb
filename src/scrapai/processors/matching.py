"""Processors that search text."""

import re
from collections.abc import Callable
from typing import Any, Literal

from scrapai.patterns import TIME_LIMIT, Pattern, compile_pattern
from scrapai.processors.basic import on_text
from scrapai.processors.definition import (
    ArgumentError,
    Context,
    MissError,
    Step,
    checking,
    processor,
)
from scrapai.processors.values import as_text

_REFERENCE = re.compile(
    r"(?:\\g<|\$<)(\w+)>|\$\{(\w+)\}|[\\$]([0-9]{1,2})|(\$[&$]|\\.?)", re.DOTALL
)
_ESCAPES = {"$$": "$", r"\n": "\n", r"\r": "\r", r"\t": "\t"}


@processor()
def replace(old: str, new: str, regex: bool = False) -> Step:
    """Replace every `old` with `new`."""
    if not old:
        raise ArgumentError("old", "cannot be empty")
    if not regex:
        return on_text(lambda text: text.replace(old, new))
    with checking("old"):
        pattern = compile_pattern(old)
    expand = _template(new, pattern)
    return on_text(lambda text: pattern.sub(expand, text, timeout=TIME_LIMIT))


def _template(new: str, pattern: Pattern) -> Callable[[Any], str]:
    """Compile a replacement that names groups as Python does, or as JavaScript does."""
    parts: list[tuple[str, int | None]] = []
    position = 0
    for match in _REFERENCE.finditer(new):
        text, position = new[position : match.start()], match.end()
        if not (escape := match[4]):
            parts.append((text, _group(match[match.lastindex or 0], pattern, "new")))
        elif escape == "$&":
            parts.append((text, 0))
        elif escape in _ESCAPES or (escape[1:] and not escape[1].isalnum()):
            parts.append((text + _ESCAPES.get(escape, escape[1]), None))
        else:
            raise ArgumentError("new", f"unknown escape '{escape}': write \\\\ for a backslash")
    parts.append((new[position:], None))
    return lambda match: "".join(
        text if group is None else text + (match[group] or "") for text, group in parts
    )


def _group(name: int | str, pattern: Pattern, argument: str) -> int:
    number = int(name) if str(name).isdecimal() else pattern.groupindex.get(str(name))
    if number is None or number > pattern.groups:
        problem = f"no group '{name}' in the pattern, which has {pattern.groups}"
        hint = " (write $$ for a dollar sign)" if argument == "new" else ""
        raise ArgumentError(argument, problem + hint, pattern.groupindex)
    return number


@processor()
def regex(
    pattern: str,
    group: int | str | None = None,
    all: bool = False,
    no_match: Literal["keep", "null"] = "keep",
) -> Step:
    """Take a group of the first match, or of `all` matches."""
    with checking("pattern"):
        compiled = compile_pattern(pattern)
    wanted = min(compiled.groups, 1) if group is None else _group(group, compiled, "group")

    def step(value: Any, _: Context) -> Any:
        text = as_text(value)
        if all:
            groups = (match[wanted] for match in compiled.finditer(text, timeout=TIME_LIMIT))
            if found := [one for one in groups if one is not None]:
                return found
        elif match := compiled.search(text, timeout=TIME_LIMIT):
            if (one := match[wanted]) is None:
                raise MissError(f"group {wanted} took no part in the match")
            return one
        raise MissError("no match", value if no_match == "keep" else None)

    return step
