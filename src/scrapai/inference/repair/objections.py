"""The ways in which a replacement can give the earlier values and still be wrong."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import holders
from scrapai.inference.conversions import CURRENCY
from scrapai.inference.examples import Example, key_of
from scrapai.inference.old_prices import amount_in, is_former
from scrapai.inference.places import graph_of
from scrapai.inference.repair.evidence import AGREEMENT, Evidence, Sample, names
from scrapai.inference.rows import sample_of
from scrapai.inference.search import fold, json_leaves
from scrapai.inference.words import is_aside, is_elsewhere, words_in
from scrapai.markup.text import all_text
from scrapai.processors.ldjson import types_of
from scrapai.processors.numbers.old_prices import says_former
from scrapai.processors.values import as_list
from scrapai.wording import quoted

SLACK = 0.02
"""The share of the samples that may be odd without meaning anything."""

_COVERAGE = 0.8
_TELLING_CHARACTERS = 12
_UNMISTAKABLE_CHARACTERS = 60
_OTHER_SCALE = 8
_MOST_EXAMINED = 12

Struck = set[tuple[int, Any]]
"""Each sample's index with a value that the page shows as a former one."""


def objection(one: Evidence, struck: Struck) -> str | None:
    """Give the first reason not to use it, as the end of a sentence."""
    if not says_former(one.name) and (one.former or echoes(one, struck)):
        return "it reads a former value, such as a struck-out price"
    checks = (
        _too_few,
        _own_words,
        _chance,
        _twin,
        _whole_row,
        _fitted_pattern,
        _stale_copy,
        _dropped_entry,
        _other_things,
    )
    return next(filter(None, (check(one) for check in checks)), None)


def echoes(one: Evidence, struck: Struck) -> bool:
    """An attribute, or a script, may repeat what the page strikes out."""
    count = sum((index, one.trial.keys[index]) in struck for index in one.agreeing)
    return count > SLACK * len(one.due)


def _too_few(one: Evidence) -> str | None:
    agreeing, due = len(one.agreeing), len(one.due)
    if not one.is_enough:
        chance = ", mostly by chance" * (agreeing >= AGREEMENT * due)
        return f"it agrees with only {agreeing} of {due} earlier values{chance}"
    if one.filled < _COVERAGE * due:
        return f"it finds a value for only {one.filled} of {due}"
    empty = [v for v, s in zip(one.trial.values, one.samples, strict=True) if not s.earlier]
    if len(empty) > due / 5 and 2 * empty.count(None) < len(empty):
        return "it also gives values where there were none"
    return None


def _characters(one: Evidence) -> int:
    return sum(map(len, {str(one.trial.values[index]) for index in one.agreeing}))


def _chance(one: Evidence) -> str | None:
    if one.is_named or one.is_telling or _characters(one) >= _TELLING_CHARACTERS:
        return None
    return "the earlier values are too few or too alike to rule out chance"


def _twin(one: Evidence) -> str | None:
    """Find a field that it now always equals, though the two used to differ."""
    rows = [(one.samples[index], one.trial.keys[index]) for index in one.due]
    for name in rows[0][0].others:
        pairs = [(*map(key_of, sample.others[name]), key) for sample, key in rows]
        # After a shift of columns, the other field is the one that is wrong.
        is_sound = 2 * sum(then == now for then, now, _ in pairs) >= len(pairs)
        differed = any(key_of(s.others[name][0]) != key_of(s.earlier[0]) for s, _ in rows)
        if is_sound and differed and all(now == key for _, now, key in pairs):
            return f"that is the field '{name}'"
    return None


def _raw(one: Evidence, scope: Scope) -> str:
    """The text that its processors start from."""
    lead = [step for step in one.candidate.field.processors if step["type"] == "parse_ldjson"]
    return " ".join(map(str, as_list(one.candidate.changed(processors=lead).read(scope))))


def _other_texts(sample: Sample) -> Iterator[str]:
    values = (value for pair in sample.others.values() for value in pair)
    return (fold(one) for one in values if isinstance(one, str) and len(fold(one)) >= 4)


def _own_words(one: Evidence) -> str | None:
    """A selector that quotes one page's title works on no other page."""
    quoted = fold(" ".join(re.findall(r'"[^"]*"', one.candidate.css or one.candidate.source)))
    if not one.is_telling and any(len(t) >= 8 and t in quoted for t in _other_texts(one.first)):
        return "it is found by words that only this page has"
    return None


def _whole_row(one: Evidence) -> str | None:
    """The first number in a whole row is the price only until the row gains another."""
    if not one.is_visible or not one.elements or one.candidate.field.column:
        return None
    element, scope = one.elements[0], one.first.scope
    raw, own = fold(_raw(one, scope)), fold(str(one.value))
    parts = [fold(part.text) for part in element.iter_elements() if part.text.strip()]
    others = [text for text in _other_texts(one.first) if text in raw and text not in own]
    is_all = raw == fold(scope.node().text) and len(set(parts)) > 1 and len(raw) > 2 * len(own)
    if is_all or any(text in part for text in others for part in parts):
        return "it reads a whole row, and not the value's own element"
    return None


def _fitted_pattern(one: Evidence) -> str | None:
    """A pattern can cut any old value out of a longer new one, so what it cuts must be a label."""
    patterns = [step for step in one.candidate.field.processors if step["type"] == "regex"]
    if all(step in one.kept_steps for step in patterns):
        return None
    rests = [_rest(one, index) for index in sample_of(one.agreeing, _MOST_EXAMINED)]
    raw = _raw(one, one.first.scope)
    if len(rests) >= 3 and len({one.trial.keys[index] for index in one.agreeing}) >= 3:
        is_label = Counter(rests).most_common(1)[0][1] >= AGREEMENT * len(rests)
    else:
        before = raw if one.is_amount else raw.casefold().partition(str(one.value).casefold())[0]
        is_label = names(one.name, words_in(before)) and words_in(raw.casefold()) <= words_in(
            f"{before} {one.value}".casefold()
        )
    has_rival = one.is_amount and len(CURRENCY.findall(raw)) > 1 and not says_former(raw)
    if is_label and not has_rival:
        return None
    return f"the page now says {quoted(raw)}, of which the earlier value is only a part"


def _rest(one: Evidence, index: int) -> str:
    """What stands around the value, without numbers and other fields' values."""
    sample = one.samples[index]
    text = fold(_raw(one, sample.scope))
    for known in (*map(fold, map(str, as_list(one.trial.values[index]))), *_other_texts(sample)):
        text = text.replace(known, "")
    return re.sub(r"[\d.,]+", "", text)


def _stale_copy(one: Evidence) -> str | None:
    """A short value, such as an author who is also the site's owner, may stand anywhere."""
    if one.is_named or one.is_telling or _characters(one) >= _UNMISTAKABLE_CHARACTERS:
        return None
    scope = one.first.scope
    if scope.page.kind != "html":
        return None
    declared = [] if scope.element else list(_declared(one.name, scope))
    if fold(str(one.value)) in map(fold, declared):
        return None
    if declared and not one.is_amount:
        return f"the page's JSON-LD now gives {quoted(declared[0])} as its {one.name}"
    is_address = Example("", one.value).is_url
    is_apart = any(is_aside(element, one.name, scope.node()) for element in one.elements)
    if is_apart or not (one.is_visible or is_address):
        return f"nothing there says that {quoted(one.value)} is still the page's {one.name}"
    return None


def _dropped_entry(one: Evidence) -> str | None:
    """A script may keep an entry of a list that both the page and its JSON-LD have dropped."""
    scope, entries = one.first.scope, one.value
    if one.is_visible or scope.page.kind != "html" or not isinstance(entries, list):
        return None
    shown = set(map(fold, all_text(scope.node()).splitlines()))
    declared = {fold(str(value)) for _, value in json_leaves(graph_of(scope).nodes)}
    witnesses = {
        text: (fold(text) in shown) + (fold(text) in declared) for text in map(str, entries)
    }
    dropped = [text for text, count in witnesses.items() if not count]
    if dropped and 2 * [*witnesses.values()].count(2) > len(witnesses):
        return f"it has {quoted(dropped[0])}, which the page and its JSON-LD no longer list"
    return None


def _declared(name: str, scope: Scope) -> Iterator[str]:
    """Yield the texts that the page's JSON-LD has under this very name."""
    graph = graph_of(scope)
    for node in graph.nodes:
        if not is_elsewhere(name, words_in(" ".join(types_of(node)))):
            for one in map(graph.resolved, as_list(node.get(name))):
                if isinstance(text := one.get("name") if isinstance(one, dict) else one, str):
                    yield text


def _other_things(one: Evidence) -> str | None:
    """Where it disagrees, the value must have changed. It must not be reading something else."""
    examined = sample_of(one.differing, _MOST_EXAMINED)
    odd = [index for index in examined if _is_misread(one, index)]
    count = len(odd) * len(one.differing) / max(len(examined), 1)
    if count <= max(SLACK * len(one.due), 0 if len(one.due) < 20 else 1):
        return None
    now, then = one.trial.values[odd[0]], one.samples[odd[0]].earlier[0]
    return f"in places it reads something else: {quoted(now)} where {quoted(then)} was"


def _is_misread(one: Evidence, index: int) -> bool:
    sample, value = one.samples[index], one.trial.values[index]
    if len(sample.earlier) > 1:
        return False
    scope, earlier = sample.scope, sample.earlier[0]
    if one.is_amount:
        amounts = sorted(amount_in(each, scope.context) or 0 for each in (value, earlier))
        # A count may well go from 40 to 2, but a price does not.
        is_measure = not isinstance(earlier, int)
        if is_measure and 0 < _OTHER_SCALE * amounts[0] < amounts[1]:
            return True
    if isinstance(earlier, dict | list | bool) or len(str(earlier)) < 4 or not one.is_telling:
        return False
    # A selector that counts its way to the value slips where a page has a row more or less.
    own = one.candidate.elements(scope)[:1] if one.is_visible else []
    places = (place.element for place, _ in holders(scope, Example(one.name, earlier)) if own)
    return any(
        place and place.tag == own[0].tag and place != own[0] and not is_former(place)
        for place in places
    )
