"""Processors that search text."""

from typing import Any, Literal

from scrapai.patterns import TIME_LIMIT, compile_pattern
from scrapai.processors.basic import on_text
from scrapai.processors.definition import Context, MissError, Step, checking, processor
from scrapai.processors.values import as_text


@processor()
def replace(old: str, new: str, regex: bool = False) -> Step:
    """Replace every `old` with `new`."""
    if not regex:
        return on_text(lambda text: text.replace(old, new))
    with checking("old"):
        pattern = compile_pattern(old)
    return on_text(lambda text: pattern.sub(new, text, timeout=TIME_LIMIT))


@processor()
def regex(
    pattern: str,
    group: int | str | None = None,
    all: bool = False,
    no_match: Literal["keep", "null"] = "keep",
) -> Step:
    """Take a group of the first match."""
    with checking("pattern"):
        compiled = compile_pattern(pattern)
    wanted = min(compiled.groups, 1) if group is None else group

    def step(value: Any, _: Context) -> Any:
        if all:
            found = [m[wanted] for m in compiled.finditer(as_text(value), timeout=TIME_LIMIT)]
            if found:
                return found
        elif match := compiled.search(as_text(value), timeout=TIME_LIMIT):
            return match[wanted]
        raise MissError("no match", value if no_match == "keep" else None)

    return step
