"""Fields that could stand in for one that broke. The less they change, the less they cost."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import Candidate, find_candidates, selectors
from scrapai.inference.examples import Example
from scrapai.inference.places import Spec, element_cost
from scrapai.inference.search import fold
from scrapai.markup.text import UNSEEN

View = Callable[[Any, Scope], Any]
"""From a field's value to the stored one: a hidden field is known only through another."""

_PLACE_KEYS = (
    *("css", "xpath", "selector", "json_path", "column", "header", "first_of"),
    *("get", "get_all", "page", "processors"),
)
_ENDING = re.compile(r"(?:::text|::attr\((?P<css>[\w-]+)\)|/text\(\)|/@(?P<xpath>[\w-]+))\s*$")
_OTHER_READING, _OTHER_PROCESSORS = 2, 4
_MOST_ELEMENTS = 12


def replacements(old: Spec, scope: Scope, example: Example, view: View) -> Iterator[Candidate]:
    kept = {key: value for key, value in old.items() if key not in _PLACE_KEYS}
    steps = [one for one in old.get("processors", []) if one["type"] != "parse_ldjson"]
    defaults = [one for one in steps if one["type"] == "default"]
    if ("css" in old or "xpath" in old) and "json_path" not in old:
        yield from _moved(old, scope, example, view)
    value = example.value.get("amount") if isinstance(example.value, dict) else example.value
    if value is None or (isinstance(value, list) and isinstance(value[0], dict | list)):
        return
    for one in find_candidates(scope, Example(example.name, value))[:40]:
        own = one.spec.get("processors", [])
        lead = [step for step in own if step["type"] == "parse_ldjson"]
        for changed in (
            one.changed(_OTHER_READING, processors=lead + steps, **kept),
            # Such as a division by 100 before the field's own `parse_price`.
            one.changed(_OTHER_PROCESSORS - 0.5, processors=own[:-1] + steps, **kept),
            one.changed(_OTHER_PROCESSORS, processors=own + defaults, **kept),
        ):
            got = view(changed.read(scope), scope)
            if example.accepts(got) and type(got) is type(example.value):
                yield changed
                break


def _moved(old: Spec, scope: Scope, example: Example, view: View) -> Iterator[Candidate]:
    """The same reading and processors, on another element."""
    found = _ENDING.search(old.get("css") or old["xpath"])
    attribute = found and (found["css"] or found["xpath"])
    ending = f"::attr({attribute})" if attribute else "::text" if found else ""
    rest = {key: value for key, value in old.items() if key not in ("css", "xpath")}
    reading = Candidate({"css": f":scope{ending}", **rest}, 0, None)
    attribute = attribute or old.get("get", "").partition("@")[2]
    many, root = bool(old.get("get_all")), scope.node()
    # Reading a date is slow, so that is tried only where there may be one.
    elements = (
        element
        for element in root.iter_elements(include_self=True)
        if element.tag not in UNSEEN
        and (element.attr(attribute) is not None if attribute else element.tag != "html")
        and (
            not example.is_date or example.may_be_in(element.attr(attribute or "-") or element.text)
        )
        and _is_part(view(reading.read(scope.inside(element, None)), scope), example, many)
    )
    costed = [(element_cost(one, example.name, root), one) for one in islice(elements, 100)]
    for cost, element in sorted(costed, key=lambda pair: pair[0])[:_MOST_ELEMENTS]:
        for css, extra in selectors(element, root, many, attribute):
            candidate = Candidate({"css": css + ending, **rest}, cost + extra, element)
            if example.accepts(view(candidate.read(scope), scope)):
                yield candidate


def _is_part(got: Any, example: Example, many: bool) -> bool:
    if many and isinstance(got, list) and isinstance(example.value, list):
        return Example("", got[0]).accepts(example.value[0])
    if many and isinstance(got, str) and isinstance(example.value, str):
        return fold(example.value).startswith(fold(got))
    return example.accepts(got)
