"""Tells a field that reads the wrong thing from one whose values have simply changed.

This is asked only where no crawl has held the new values. An earlier value that is still somewhere
on the page proves little, since yesterday's top story is today's second.
"""

from scrapai.extraction.readers.text import words
from scrapai.inference.candidates import Candidate
from scrapai.inference.examples import key_of
from scrapai.inference.old_prices import amount_in
from scrapai.inference.repair.absence import still_shown
from scrapai.inference.repair.evidence import Evidence, names
from scrapai.inference.words import is_aside, words_around, words_on
from scrapai.markup import Element
from scrapai.markup.tree import lineage

NEARLY_ALL = 0.9


def shows_misreading(old: Candidate, one: Evidence) -> bool:
    """Tell whether the replacement is a better home for the field than what `old` reads now."""
    scope, steps = one.first.scope, one.candidate.field.processors
    if any(step["type"] == "regex" and step not in one.kept_steps for step in steps):
        return False
    is_sure = one.is_telling and one.reaches(NEARLY_ALL)
    is_same_source = bool(old.source) and old.source == one.candidate.source
    read = old.elements(scope)
    if not read:
        # In JSON, only the same key in another unit is a misreading.
        return is_sure and is_same_source
    if isinstance(one.value, list):
        # A page may hold its list twice, once for small screens.
        if key_of(one.first.now) == 2 * key_of(one.value):
            return True
        return _has_strays(one, [each for each in read if each not in one.elements], len(read))
    present, root = read[0], scope.node()
    is_named = names(one.name, words_around(present))
    is_apart = any(is_aside(each, one.name, root) for each in one.elements)
    if is_aside(present, one.name, root) and not is_apart:
        is_current = one.is_visible or not one.is_amount
        return is_current and (is_sure or (one.is_named and not is_named) or _is_title(one))
    if not is_named and _is_declared(one):
        return True
    is_comparable = one.is_visible or is_same_source
    if not is_comparable or is_apart or (is_named and not one.is_named):
        return False
    if one.is_named and not is_named:
        return is_sure or not one.is_amount
    if not is_sure or not one.elements:
        return is_sure
    own = one.elements[0]
    if own == present or own.parent == present or present.parent == own:
        return True
    if scope.element is None and _make(own) == _make(present):
        return False
    return not one.is_amount or not _moved_together(one)


def _is_title(one: Evidence) -> bool:
    return one.is_named and any(each.tag == "h1" for each in one.elements)


def _is_declared(one: Evidence) -> bool:
    """Whether the page's JSON-LD still gives the earlier text under this name, and it is shown."""
    steps = one.candidate.field.processors
    if one.is_amount or not (one.is_named and steps and steps[0]["type"] == "parse_ldjson"):
        return False
    is_unrelated = set(words(str(one.first.now))).isdisjoint(words(str(one.value)))
    return is_unrelated and still_shown([one.samples[i] for i in one.agreeing]) is not None


def _has_strays(one: Evidence, strays: list[Element], read: int) -> bool:
    """Tell whether a list has taken in elements of some other list."""
    if not (strays and one.is_visible and one.is_named) or read - len(strays) != len(one.elements):
        return False
    around = (outer for each in strays for outer in list(lineage(each))[:4])
    own = {outer for each in one.elements for outer in lineage(each)}
    is_named = any(names(one.name, words_on(outer)) for outer in around if outer not in own)
    return not is_named and not any(each.parent in own for each in strays)


def _make(element: Element) -> list[frozenset[str]]:
    return [words_on(one) for one in list(lineage(element))[:2]]


def _moved_together(one: Evidence) -> bool:
    """In a sale or a price rise, the amounts go one way by a part, and still differ."""
    samples = [(one.samples[index], one.trial.values[index]) for index in one.agreeing]
    pairs = [[amount_in(v, s.scope.context) or 0 for v in (s.now, then)] for s, then in samples]
    risen = sum(now > then for now, then in pairs) / len(pairs)
    is_varied = len({key_of(sample.now) for sample, _ in samples}) > 2
    is_near = 2 * sum(then / 5 <= now <= 5 * then for now, then in pairs) > len(pairs)
    return is_varied and is_near and max(risen, 1 - risen) >= NEARLY_ALL
