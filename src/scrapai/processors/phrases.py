"""Yes-or-no fields, from the phrases that a text holds."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scrapai.processors.definition import ArgumentError, Context, Step, processor
from scrapai.processors.values import as_text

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
        is_negated = False
        for token in tokens.finditer("" if value is None else as_text(value)):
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
