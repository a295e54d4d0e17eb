"""Processors that search text, by a regex or for phrases."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal

from scrapai.patterns import TIME_LIMIT, Pattern, compile_pattern
from scrapai.processors.definition import (
    ArgumentError,
    Context,
    MissError,
    Step,
    checking,
    processor,
)
from scrapai.processors.text import on_text
from scrapai.processors.values import as_text

_REFERENCE = re.compile(
    r"(?:\\g<|\$<)(\w+)>|\$\{(\w+)\}|[\\$]([0-9]{1,2})|(\$[&$]|\\.?)", re.DOTALL
)
_ESCAPES = {"$$": "$", r"\n": "\n", r"\r": "\r", r"\t": "\t"}
_FALSE_WORDS = ("false", "0", "no", "off")
_NEGATION = r"\b(?:not|no|never|cannot|nicht|keine?|pas|não|niet|не|нет)\b|n['’]t\b"
_CLAUSE_END = r"[,;:!?|()·•—]|\.(?!\w)|\s[-–]\s|\bbut\b"
_DENIED = r"(?!\s*+[:?]\s*+(?:no|false)\b(?! \w))"
# Scripts that put spaces between words; the others have no word edges to respect.
_SPACED = r"[^\W\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]"

_LITERAL = r"(?:[^\\.^$*+?{}\[\]|()]|\\[^\w]|\\s[+*]?)++"
_CHOICES = rf"{_LITERAL}(?:\|{_LITERAL})*"
_GROUPED = rf"(?:\((?:\?:)?{_CHOICES}\)|{_LITERAL})"
_ONLY_LITERALS = re.compile(rf"{_GROUPED}(?:\|{_GROUPED})*")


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


@processor(reads_null=True)
def contains(text: str | list[str]) -> Step:
    """Tell whether a phrase, or any of several, stands in the text and is not denied."""
    phrases = [text] if isinstance(text, str) else text
    if not phrases or not all(phrase.strip() for phrase in phrases):
        raise ArgumentError("text", "needs one or more phrases, none of them empty")
    wanted = "|".join(map(_whole_words, sorted(phrases, key=len, reverse=True)))
    tokens = re.compile(
        rf"(?P<phrase>(?<!non[- ])(?:{wanted}){_DENIED})|(?P<no>{_NEGATION})|{_CLAUSE_END}", re.I
    )

    def step(value: Any, _: Context) -> bool:
        # The field has counted a null as a miss already. Neither false was read from the page.
        if value is None:
            return False
        if not (written := as_text(value)).strip():
            raise MissError("the text is empty", False)
        is_negated = False
        for token in tokens.finditer(written):
            if not token["phrase"]:
                is_negated = bool(token["no"])
            elif not is_negated:
                return True
        return False

    return step


def _whole_words(phrase: str) -> str:
    words = phrase.split()
    start = rf"(?<!{_SPACED})" if re.match(_SPACED, words[0]) else ""
    end = rf"(?!{_SPACED})" if re.match(_SPACED, words[-1][-1]) else ""
    return start + r"\s++".join(map(re.escape, words)) + end


def with_phrase_tests(steps: Sequence[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    """Turn a regex of plain phrases, then `cast` to bool, into the `contains` that it means.

    Run as written, `(in stock|available)` would give false for "in stock", which is no true word.
    """
    position = 0
    while position < len(steps):
        step, following = steps[position], steps[position + 1 : position + 2]
        is_test = step["type"] == "regex" and list(following) == [{"type": "cast", "to": "bool"}]
        phrases = _phrases(step["pattern"]) if is_test and not step.get("all") else []
        yield {"type": "contains", "text": phrases} if phrases else step
        position += 2 if phrases else 1


def _phrases(pattern: str) -> list[str]:
    pattern = pattern.removeprefix("(?i)").replace(r"\b", "")
    if not _ONLY_LITERALS.fullmatch(pattern):
        return []
    literals = re.findall(_LITERAL, pattern.replace("(?:", "("))
    phrases = (re.sub(r"\\(.)", r"\1", re.sub(r"\\s[+*]?", " ", one)).strip() for one in literals)
    return [phrase for phrase in phrases if phrase and phrase.lower() not in _FALSE_WORDS]
