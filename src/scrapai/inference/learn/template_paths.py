"""Selectors made only of the names that a site's other pages have too.

One page cannot show which of its ids and classes belong to the template, and which to its own
subject, as `stars-4` and `#oak-stool` do.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice

from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import Candidate, selector_cost
from scrapai.inference.rows import sample_of
from scrapai.inference.selectors import steps_for
from scrapai.markup import Element
from scrapai.markup.selectors import compile_css
from scrapai.markup.tree import lineage

_MOST_PAGES = 12
_MOST_PLACES = 8
_READINGS_PER_PLACE = 3
_PATHS_PER_PLACE = 3
_MOST_LEVELS = 10


def on_template_paths(candidates: Sequence[Candidate], scopes: Sequence[Scope]) -> list[Candidate]:
    """Other ways to the candidates' places. `scopes` begins with the one that has those."""
    root, others = scopes[0].node(), [one.node() for one in sample_of(scopes[1:], _MOST_PAGES)]

    @cache
    def share(css: str) -> float:
        return sum(compile_css(css).first(one) is not None for one in others) / len(others)

    readings = {
        (one.origin, one.source, str(one.field.processors)): one
        for one in reversed(candidates)
        if one.css and isinstance(one.origin, Element) and not one.field.get_all
    }
    counts: Counter[Element] = Counter()
    found = []
    for one in sorted(readings.values(), key=lambda one: one.cost):
        if one.origin in counts or len(counts) < _MOST_PLACES:
            counts[one.origin] += 1
        if 0 < counts[one.origin] <= _READINGS_PER_PLACE:
            for css in islice(_paths(one.origin, root, share), _PATHS_PER_PLACE):
                extra = selector_cost(css) + 0.2 * css.count(">") - selector_cost(str(one.css))
                found.append(one.with_css(css, extra))
    return found


def _paths(element: Element, root: Element, share: Callable[[str], float]) -> Iterator[str]:
    """Yield ever longer paths whose first match is `element`, until it is their only match."""
    steps: list[str] = []
    for one in lineage(element, _MOST_LEVELS):
        if one == root:
            return
        *names, tag = steps_for(one)
        usual = max(names, key=share, default=None)
        step = usual if usual and share(usual) >= 0.3 else tag
        if any(isinstance(e, Element) and e.matches(step) for e in one.previous_siblings):
            before = sum(isinstance(e, Element) and e.tag == one.tag for e in one.previous_siblings)
            step += f":nth-of-type({before + 1})"
        steps.insert(0, step)
        if step == usual or step == "h1":
            matches = compile_css(css := " > ".join(steps)).elements(root)
            if matches[:1] == [element]:
                yield css
            if matches == [element]:
                return
