"""Choosing among candidates by how they do on other pages, or rows, of the same kind."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import Candidate
from scrapai.inference.conversions import SLASHED_DATE, Steps
from scrapai.inference.examples import key_of
from scrapai.inference.old_prices import reads_former
from scrapai.inference.selectors import meaningful_classes
from scrapai.inference.words import is_named, words_in
from scrapai.processors.numbers.old_prices import says_former
from scrapai.processors.values import as_list

_MOST_TRIED = 80
_CLOSE = 1.0


@dataclass(eq=False)
class Trial:
    candidate: Candidate
    values: list[Any]
    """On each of the scopes; the first is the example's own."""
    crowded: float
    """The share of the scopes where there is more than one match to choose from."""
    former: list[bool]
    """Where it reads a struck-out value."""

    @cached_property
    def keys(self) -> list[Any]:
        return [key_of(value) for value in self.values]

    @property
    def filled(self) -> int:
        return sum(value is not None for value in self.values)

    def contradicts(self, other: "Trial") -> bool:
        pairs = zip(self.keys, other.keys, strict=True)
        return any(a != b and a is not None and b is not None for a, b in pairs)


@dataclass
class Choice:
    candidate: Candidate
    values: list[Any]
    rival: Candidate | None
    """Nearly as good, though it gives other values."""


def run_trial(candidate: Candidate, scopes: Sequence[Scope]) -> Trial:
    matches = [candidate.elements(scope) for scope in scopes]
    is_list = candidate.field.get_all and candidate.field.get is not None
    crowded = sum(len(found) > 1 and not is_list for found in matches) / len(scopes)
    values = [candidate.read(scope) for scope in scopes]
    is_called_so = says_former(candidate.source)
    former = [
        value is not None
        and (is_called_so or any(reads_former(one, value, scope.context) for one in found[:1]))
        for found, value, scope in zip(matches, values, scopes, strict=True)
    ]
    return Trial(candidate, values, crowded, former)


def with_variants(candidates: Sequence[Candidate], scopes: Sequence[Scope]) -> list[Trial]:
    """The trials of the candidates, and of forms that step over a struck-out value."""
    trials = [run_trial(one, scopes) for one in candidates]
    variants = (one for trial in trials if any(trial.former) for one in _past_former(trial, scopes))
    return trials + [run_trial(one, scopes) for one in variants]


def _past_former(trial: Trial, scopes: Sequence[Scope]) -> Iterator[Candidate]:
    one = trial.candidate
    firsts = [found[0] for scope in scopes if len(found := one.elements(scope)) > 1]
    marks = {name for first in firsts for name in meaningful_classes(first) if says_former(name)}
    endings = [f":not(.{name})" for name in sorted(marks)] + [":last"] * bool(firsts)
    for extra, ending in enumerate(endings, 1):
        css = str(one.field.css).replace(str(one.css), f"{one.css}{ending}", 1)
        yield one.changed(extra / 2, css=css)


def choose(name: str, candidates: Sequence[Candidate], scopes: Sequence[Scope]) -> Choice:
    """`scopes` begins with the one where the candidates were found."""
    trials = with_variants(candidates[:_MOST_TRIED], scopes)
    # A variant may have stepped over the example itself.
    given = {trial.keys[0] for trial in trials[: min(len(candidates), _MOST_TRIED)]}
    trials = [trial for trial in trials if trial.keys[0] in given]
    scores = {trial: _score(name, trial, trials) for trial in trials}
    best, *others = sorted(trials, key=scores.__getitem__)
    close = (one for one in others if scores[one] < scores[best] + _CLOSE)
    rivals = (one for one in close if one.candidate.origin != best.candidate.origin)
    rival = next((one.candidate for one in rivals if one.contradicts(best)), None)
    chosen = _widened(best.candidate, scopes)
    return Choice(chosen, [chosen.read(scope) for scope in scopes], rival)


def _score(name: str, trial: Trial, trials: list[Trial]) -> float:
    candidate, others = trial.candidate, len(trial.values) - 1
    score = candidate.cost + 2.5 * trial.crowded + 0.8 * bool(trial.crowded)
    score += 6 * (any(trial.former) and not says_former(name))
    if not others:
        return score
    # A field may well be optional, and a position always finds something. So gaps cost little.
    score += 2 * (others + 1 - trial.filled) / others
    written = str(candidate.spec)
    if trial.filled == 1 and not is_named(name, words_in(written)):
        # A label may be rare, but it yields to a place that other pages have too.
        score += 5 * (":contains(" not in written or any(map(_is_steady, trials)))
    if any(_outdoes(other, trial) for other in trials):
        score += 4
    if trial.filled > 2 and len(set(trial.keys) - {None}) == 1:
        return score + 2.5
    echoed = any(t.keys == trial.keys and t.candidate.origin != candidate.origin for t in trials)
    return score - 0.5 * echoed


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
    in_head = trial.candidate.css is None or trial.candidate.source == "content"
    return all(
        a is None or a == b or (in_head and _is_cut(a, b))
        for a, b in zip(trial.keys, better.keys, strict=True)
    )


def _is_cut(short: Any, long: Any) -> bool:
    is_text = isinstance(short, str) and isinstance(long, str)
    return is_text and len(short) > 20 and long.startswith(short.rstrip("."))


def _widened(candidate: Candidate, scopes: Sequence[Scope]) -> Candidate:
    """Settle what the example left open: whether a number has a fraction, and a date's order."""
    steps: Steps = candidate.spec.get("processors", [])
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
