"""Where ScrapingBee's rules mean something else than the same words do in a field map."""

import re
from collections.abc import Mapping
from typing import Any

from scrapai.config.checks import MAX_NESTING
from scrapai.config.spellings import read_selector

_RELEVANT = ("text_relevant", "markdown_relevant")
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|//|\S""")
# A first step that counts its siblings means something else on the descendant axis.
_UNCOUNTED_STEP = re.compile(
    r"\s*(?:\*|[\w-]++(?!\s*[(:]))(?!(?:\[[^\]]*\])*?\[(?:\s*\d|[^\]]*(?:last|position)\())"
)


def recognises(rules: Any, depth: int = 0) -> bool:
    """Whether a word is used that only ScrapingBee has."""
    return (
        isinstance(rules, Mapping)
        and depth <= MAX_NESTING
        and any(
            rule.get("type") in ("list", "item")
            or "selector_type" in rule
            or rule.get("output") in _RELEVANT
            or recognises(rule.get("output"), depth + 1)
            for rule in rules.values()
            if isinstance(rule, Mapping)
        )
    )


def respell(rules: Any, around: tuple[str, ...] = ()) -> Any:
    """`around` has the selectors of the enclosing rules. Mistakes are left to validation."""
    if not isinstance(rules, Mapping) or len(around) > MAX_NESTING:
        return rules
    return {name: _rule(rule, around) for name, rule in rules.items()}


def _rule(written: Any, around: tuple[str, ...]) -> Any:
    rule = {"selector": written} if isinstance(written, str) else written
    if not isinstance(rule, Mapping) or not isinstance(rule.get("selector"), str):
        return written
    try:
        place, _ = read_selector(rule["selector"], rule.get("selector_type"))
    except ValueError:
        return written
    changed = {"clean": True, **rule}
    if around and "xpath" in place:
        changed["selector"] = _within(rule["selector"].strip(), around[-1])
    if rule.get("output") == "html":
        changed["output"] = "outer_html"
    elif "output" in rule:
        changed["output"] = respell(rule["output"], (*around, rule["selector"].strip()))
    return changed


def _within(path: str, parent: str) -> str:
    """A nested rule sees only its parent's element, however its XPath starts."""
    if parent.startswith("/") and (path == parent or path.startswith(f"{parent}/")):
        return "." + path.removeprefix(parent)
    previous, predicates = "(", 0

    def anchored(token: re.Match[str]) -> str:
        nonlocal previous, predicates
        starts, previous = previous in ("(", "|", ",") and not predicates, token[0]
        predicates += (token[0] == "[") - (token[0] == "]")
        if token[0] != "//" or not starts:
            return token[0]
        return "./descendant-or-self::" if _UNCOUNTED_STEP.match(path, token.end()) else ".//"

    return _TOKEN.sub(anchored, path)
