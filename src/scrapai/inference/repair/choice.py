"""Chooses the replacement that is surely the broken field. A wrong repair is worse than none."""

from collections.abc import Callable, Sequence

from scrapai.inference.repair.evidence import Evidence, described
from scrapai.inference.repair.findings import NoMatchError, UnsureError
from scrapai.inference.repair.objections import SLACK, echoes, objection
from scrapai.markup.tree import lineage


def best_of(tried: Sequence[Evidence], admits: Callable[[Evidence], bool]) -> Evidence:
    """Choose among those that `admits` lets through, or raise UnsureError."""
    found = [one for one in tried if one.agreeing]
    if not found:
        raise NoMatchError
    found.sort(key=lambda one: (-len(one.agreeing), one.candidate.cost))
    struck = {(index, one.trial.keys[index]) for one in found for index in one.former}
    objections = {one: objection(one, struck) for one in found if admits(one)}
    sound = [one for one, said in objections.items() if not said]
    if not sound:
        closest = next(iter(objections), found[0])
        error = UnsureError if closest.is_enough else NoMatchError
        raise error(f"{described(closest.candidate)} comes closest, but {objections.get(closest)}")
    slack = SLACK * len(found[0].due)
    close = [one for one in sound if len(one.agreeing) >= len(sound[0].agreeing) - slack]
    close = [one for one in close if one.filled >= max(o.filled for o in close) - slack]
    best = min(close, key=lambda one: one.candidate.cost + 3 * one.trial.crowded)
    # A price that is only higher than its neighbour may yet be the right one.
    trials = [one.trial for one in tried]
    marked = {(i, t.keys[i]) for t in trials for i, former in enumerate(t.former) if former}
    for other in found:
        if _is_rival(other, best, other in close) and not echoes(other, marked):
            both = f"{described(best.candidate)} and {described(other.candidate)}"
            raise UnsureError(f"{both} both fit, but they differ")
    return best


def _is_rival(other: Evidence, best: Evidence, is_close: bool) -> bool:
    """Of two amounts, the one that agrees more may only be the one that is out of date."""
    trial = other.trial
    for place in trial.candidate.elements(best.first.scope)[:1] if best.elements else ():
        # A worse reading of the same place, or of what is around it, is no second opinion.
        is_around = place in lineage(best.elements[0])
        if is_around and trial.candidate.source == best.candidate.source and not is_close:
            return False
    if trial.crowded or trial.candidate.is_positional or any(trial.former):
        return False
    if not (is_close or (best.is_amount and other.reaches(0.3))):
        return False
    pairs = zip(trial.keys, best.trial.keys, strict=True)
    return sum(a != b and None not in (a, b) for a, b in pairs) > SLACK * len(best.due)
