"""Chooses a field among its candidates, by how they do on other pages or rows."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import Candidate, selectors
from scrapai.inference.conversions import SLASHED_DATE, Steps
from scrapai.inference.examples import key_of, resembles
from scrapai.inference.old_prices import is_former
from scrapai.inference.places import Spec
from scrapai.inference.selectors import selectors_for
from scrapai.inference.trial import Trial, run_trial, with_variants
from scrapai.inference.words import is_aside, is_named, label_of, words_in, words_on
from scrapai.markup import Element
from scrapai.markup.selectors import compile_css
from scrapai.markup.tree import lineage
from scrapai.processors.numbers.old_prices import says_former
from scrapai.processors.values import as_list

_MOST_TRIED = 120
_MOST_FALLBACKS = 2
_CLOSE = 1.0


@dataclass
class Choice:
    candidate: Candidate
    values: list[Any]
    """On each page or row that it was tried on. The first is the example's."""
    rival: Candidate | None = None
    """Nearly as good, though it gives other values."""
    fallbacks: list[Candidate] = field(default_factory=list)
    """For the pages on which `candidate` finds nothing."""
    crowded: bool = False
    """Whether a page has several matches for it that say different things."""
    misses: list[Any] = field(default_factory=list)
    """The examples from other pages that it does not give."""
    became_list: bool = False
    """Whether it gives a list for an example of one value, because other pages have several."""

    @property
    def spec(self) -> Spec:
        specs = [one.spec for one in (self.candidate, *self.fallbacks)]
        return {"first_of": specs} if self.fallbacks else specs[0]

    @property
    def is_shaky(self) -> bool:
        return self.crowded or self.candidate.is_positional or None in self.values

    def read(self, scope: Scope) -> Any:
        found = (one.read(scope) for one in (self.candidate, *self.fallbacks))
        return next((value for value in found if value is not None), None)


def choose(name: str, candidates: Sequence[Candidate], scopes: Sequence[Scope]) -> Choice:
    """`scopes` begins with the one where the candidates were found."""
    tried = _varied(candidates)
    trials = with_variants(tried, scopes)
    # A variant may have stepped over the example itself.
    given = {trial.keys[0] for trial in trials[: len(tried)]}
    trials = [trial for trial in trials if trial.keys[0] in given]
    agreed = _agreed(trials)
    scores = {trial: _score(name, trial, trials, agreed) for trial in trials}
    for trial, share in _dissent(scores).items():
        scores[trial] += 6 * share + 0.7 * bool(share)
    best, *others = sorted(trials, key=scores.__getitem__)
    close = (one for one in others if scores[one] < scores[best] + _CLOSE)
    rivals = (one for one in close if one.candidate.origin != best.candidate.origin)
    rival = next((one.candidate for one in rivals if one.contradicts(best)), None)
    fallbacks = [_settled(one, scopes) for one in _fallbacks(name, best, others, scopes)]
    choice = Choice(_settled(best.candidate, scopes), [], rival, fallbacks, bool(best.crowded))
    choice.values = [choice.read(scope) for scope in scopes]
    return choice


def _varied(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The cheapest, but without letting the many ways to read one place crowd out the others."""
    counts: Counter[Any] = Counter()
    kept = []
    for one in candidates:
        way = (one.origin, one.css, one.source)
        if counts[way] < 4 and counts[one.origin] < 30:
            counts.update((way, one.origin))
            kept.append(one)
    return kept[:_MOST_TRIED]


def _agreed(trials: list[Trial]) -> list[set[Any]]:
    """For each page, the values that separate places there agree on, as they do on the example."""
    steady = [one for one in trials if _is_steady(one)]
    agreed = []
    for page in range(len(trials[0].keys)):
        places: dict[Any, dict[Any, float]] = defaultdict(dict)
        for trial in steady:
            places[trial.keys[page]][trial.candidate.origin] = 1
        agreed.append({key for key in places if len(_apart(places[key])) > 1} - {None})
    return agreed


def _score(name: str, trial: Trial, trials: list[Trial], agreed: list[set[Any]]) -> float:
    candidate, others = trial.candidate, len(trial.values) - 1
    score = candidate.cost + 2.5 * trial.crowded + 0.8 * bool(trial.crowded)
    score += 6 * (any(trial.former) and not says_former(name))
    if not others:
        return score
    # A field may well be optional, and a position always finds something. So gaps cost little.
    score += 2 * (others + 1 - trial.filled) / others
    pages = list(zip(trial.values, trial.keys, agreed, strict=True))
    doubted = (value for value, key, known in pages if value is not None and key not in known)
    odd = sum(not resembles(trial.values[0], one) for one in doubted)
    score += 5 * odd / others + 0.5 * bool(odd)
    is_called_so = is_named(name, words_in(f"{candidate.css or ''} {candidate.source}"))
    if trial.filled == 1 and not is_called_so:
        # A label may be rare, but it yields to a place that other pages have too.
        score += 5 * (not candidate.has_label or any(map(_is_steady, trials)))
    else:
        missed = sum(key is None and bool(known) for _, key, known in pages) / others
        score += missed * (4 - 2 * is_called_so - 2 * candidate.has_label)
    if any(_outdoes(other, trial) for other in trials):
        score += 4
    if trial.filled > 2 and len(set(trial.keys) - {None}) == 1:
        return score + 2.5
    echoed = any(t.keys == trial.keys and t.candidate.origin != candidate.origin for t in trials)
    return score - 0.5 * echoed


def _dissent(scores: dict[Trial, float]) -> dict[Trial, float]:
    """For each trial, the share of the other pages on which its value is outvoted.

    A page often says a thing in several places. Each place has one vote, weighed by its score.
    """
    pages, least = len(next(iter(scores)).keys), min(scores.values())
    outvoted: Counter[Trial] = Counter()
    for page in range(1, pages):
        votes: dict[Any, dict[Any, float]] = defaultdict(dict)
        for trial, score in scores.items():
            # What never varies is the site's own text, however many places repeat it.
            if trial.keys[page] is not None and len(set(trial.keys) - {None}) > 1:
                by_place, place = votes[trial.keys[page]], trial.candidate.origin
                by_place[place] = max(by_place.get(place, 0), math.exp((least - score) / 3))
        weights = {key: _apart(by_place) for key, by_place in votes.items()}
        totals = {key: sum(found) for key, found in weights.items()}
        most = max((totals[key] for key in votes if len(weights[key]) > 1), default=0)
        for trial in scores:
            key = trial.keys[page]
            outvoted[trial] += key is not None and totals.get(key, 0) < 0.9 * most
    return {trial: count / (pages - 1) for trial, count in outvoted.items()}


def _apart(weights: dict[Any, float]) -> list[float]:
    """Count an element and those around it as one place, with the greatest of their weights."""
    kept: dict[Any, float] = {}
    for place in sorted(weights, key=weights.__getitem__, reverse=True):
        elements = (one for one in kept if isinstance(one, Element) and isinstance(place, Element))
        if not any(one in lineage(place) or place in lineage(one) for one in elements):
            kept[place] = weights[place]
    return list(kept.values())


def _is_steady(trial: Trial) -> bool:
    is_vague = trial.candidate.is_positional or trial.crowded
    return not is_vague and len(set(trial.keys) - {None}) > 0.7 * len(trial.keys)


def _outdoes(better: Trial, trial: Trial) -> bool:
    """Whether it says all that `trial` does, and more: on more pages, or where that is cut off."""
    if better.crowded or any(better.former) or better.candidate.is_positional:
        return False
    if better.candidate.cost > max(trial.candidate.cost, 0) + 4 or better.keys == trial.keys:
        return False
    # It must have shown, on a second page, that it is the same thing.
    if trial.filled < 2 and better.candidate.origin != trial.candidate.origin:
        return False
    in_head = not trial.candidate.reads_elements or trial.candidate.source == "content"
    return all(
        a == b or (resembles(better.values[0], value) if a is None else _is_cut(a, b, in_head))
        for a, b, value in zip(trial.keys, better.keys, better.values, strict=True)
    )


def _is_cut(short: Any, long: Any, in_head: bool) -> bool:
    if not (isinstance(short, str) and isinstance(long, str)):
        return False
    may_be_cut = short.endswith("...") or (in_head and len(short) > 20)
    return may_be_cut and long.startswith(short.rstrip(".")) and not long.endswith("...")


def _fallbacks(
    name: str, best: Trial, others: list[Trial], scopes: Sequence[Scope]
) -> Iterator[Candidate]:
    """Yield fields for the pages where the best one finds nothing, such as another layout."""
    if len(scopes) < 3:
        yield from _second_source(best, others)
        return
    gaps = {index for index, value in enumerate(best.values) if value is None}
    usable = [one for one in others if _is_same_thing(one, best) and _keeps_label(one, scopes)]
    if best.candidate.has_label:
        # Where a label is missing, the value is too, unless another place is known to be the same.
        usable = [one for one in usable if _is_known_as(name, one.candidate)]
    usable += _counterparts(name, best, scopes, sorted(gaps))
    for _ in range(_MOST_FALLBACKS):
        for trial in usable:
            filled = {index for index in gaps if trial.values[index] is not None}
            if filled and all(resembles(best.values[0], trial.values[i]) for i in filled):
                gaps -= filled
                yield trial.candidate
                break


def _second_source(best: Trial, others: list[Trial]) -> list[Candidate]:
    """With too few pages to tell, back up structured data, which some pages of a site lack."""
    if best.candidate.reads_elements or best.candidate.field.css is None:
        return []
    shown = (one.candidate for one in others if one.candidate.reads_elements and not one.crowded)
    return [one for one in islice(shown, 1) if one.cost <= 1.5 and not one.is_positional]


def _is_same_thing(trial: Trial, best: Trial) -> bool:
    if trial.candidate.is_positional or any(trial.former) or trial.contradicts(best):
        return False
    both = {a for a, b in zip(trial.keys, best.keys, strict=True) if None not in (a, b)}
    is_sturdy = not trial.crowded and trial.candidate.cost <= max(best.candidate.cost, 0) + 4
    return len(both) >= (2 if is_sturdy else 5)


def _is_known_as(name: str, candidate: Candidate) -> bool:
    is_structured = not candidate.reads_elements and not candidate.is_incidental
    place = f"{candidate.css or ''} {candidate.source}"
    return candidate.has_label or is_structured or is_named(name, words_in(place))


def _keeps_label(trial: Trial, scopes: Sequence[Scope]) -> bool:
    """Whether it never slides to a value under another label, as in a list with a line missing."""
    found = (one for scope in scopes for one in trial.candidate.elements(scope)[:1])
    labels = [label_of(one) for one in found]
    is_labelled = labels and labels[0] and labels.count(labels[0]) > 1
    return not is_labelled or set(labels) <= {labels[0], ""}


def _counterparts(
    name: str, best: Trial, scopes: Sequence[Scope], gaps: list[int]
) -> Iterator[Trial]:
    """Where the example has `price-sale` or `in-stock`, other pages have another class there."""
    own, words = best.candidate, words_in(name)
    if len(words) != 1 or not own.css or ":contains(" in own.css or own.field.get_all:
        return
    root = scopes[0].node()
    around = [one for found in own.elements(scopes[0])[:1] for one in islice(lineage(found), 1, 4)]
    holders = [selectors_for(one, root, 1)[0] for one in around if root in lineage(one)]
    for scope in (scopes[index] for index in gaps[:4]):
        found = (compile_css(css).elements(scope.node())[:1] for css in holders)
        for element in (e for one in found for box in one for e in islice(box.iter_elements(), 30)):
            is_plain = not is_former(element) and not is_aside(element, name, scope.node())
            if is_plain and is_named(name, words_on(element) - {element.tag}):
                for css, _ in selectors(element, scope.node(), False, own.source)[:2]:
                    trial = run_trial(own.with_css(css), scopes)
                    # It must never stand beside the field, unless as its struck-out former value.
                    pairs = zip(trial.keys, best.keys, trial.former, strict=True)
                    if all(None in (a, b) or a == b or former for a, b, former in pairs):
                        yield trial


def _settled(candidate: Candidate, scopes: Sequence[Scope]) -> Candidate:
    """Settle what the example left open: markup in JSON, a fraction, and the order of a date."""
    steps: Steps = candidate.spec.get("processors", [])
    if not candidate.reads_elements and "strip_html" not in str(steps):
        values = [one for scope in scopes for one in as_list(candidate.read(scope))]
        # Sites put markup into the texts of JSON-LD, though the few pages seen may have none.
        is_prose = (
            len(scopes) < 3 and "parse_ldjson" in str(steps) and len(str(values).split()) > 15
        )
        is_text = all(isinstance(one, str) for one in values)
        if is_text and (is_prose or any(re.search(r"</\w+>", one) for one in values)):
            plain = candidate.as_plain_text()
            if key_of(plain.read(scopes[0])) == key_of(candidate.read(scopes[0])):
                return plain
    for index, one in enumerate(steps):
        if one["type"] not in ("parse_int", "parse_datetime") or "dayfirst" in one:
            continue
        if one["type"] == "parse_int":
            settled = {**one, "type": "parse_float"}
            wide = candidate.changed(processors=[*steps[:index], settled])
            pairs = [(candidate.read(scope), wide.read(scope)) for scope in scopes]
            if pairs[0][0] != pairs[0][1] or all(a == b for a, b in pairs):
                continue
        else:
            before = candidate.changed(processors=steps[:index])
            texts = (str(text) for scope in scopes for text in as_list(before.read(scope)))
            dates = filter(None, map(SLASHED_DATE.search, texts))
            orders = {int(d[1]) > 12 for d in dates if max(int(d[1]), int(d[2])) > 12}
            if len(orders) != 1:
                continue
            settled = {**one, "dayfirst": orders.pop()}
        return candidate.changed(processors=[*steps[:index], settled, *steps[index + 1 :]])
    return candidate
