"""A new selector for rows, or for a nested list's records, when the old one matches nothing."""

from collections.abc import Sequence
from typing import Any

from scrapai.extraction.results import Values
from scrapai.extraction.scope import Scope
from scrapai.inference.examples import Example
from scrapai.inference.repair.absence import other_pages
from scrapai.inference.repair.evidence import AGREEMENT
from scrapai.inference.repair.findings import UnsureError
from scrapai.inference.rows import Rows, rows_around
from scrapai.processors.values import is_number

Held = tuple[Scope, list[Values]]
"""A page or a part of one, and the records that it used to give."""

_SEEDS = 4
_MOST_TRIED = 30


def find_rows(held: Sequence[Held], names: Sequence[str]) -> tuple[Rows, int]:
    """The rows that hold the earlier records one each, and in how many of `held` they do."""
    options = {
        rows: None
        for scope, records in held[:: len(held) // _SEEDS + 1]
        for example in _still_there(records[len(records) // 2], names, _text(scope))[:2]
        for rows, _ in rows_around(scope, example)
    }
    tried = held[:_MOST_TRIED]
    best = max(options, key=lambda rows: _rank(rows, tried, names), default=None)
    if best is None:
        for scope, records in tried:
            if any(one.may_be_in(scope.page.text) for one in _examples(records[0], names)[:1]):
                raise UnsureError("the earlier values are on the pages, but not in repeated rows")
        if held[0][0].element is not None:
            raise UnsureError("the earlier rows are no longer on the pages")
        raise UnsureError(other_pages([scope for scope, _ in tried]))
    agreeing = sum(_fit(best, one, names) >= 0.5 for one in held)
    if agreeing < AGREEMENT * len(held):
        raise UnsureError(f"'{best.text}' comes closest, but fits only {agreeing} of {len(held)}")
    if sum(len(best.scopes(scope)) for scope, _ in held) > 1.3 * sum(len(r) for _, r in held) + 2:
        raise UnsureError(f"'{best.text}' comes closest, but it matches much else")
    return best, agreeing


def _examples(record: Values, names: Sequence[str]) -> list[Example]:
    """The most telling first."""
    values = ((name, record.get(name)) for name in names)
    plain = [Example(*one) for one in values if is_number(one[1]) or isinstance(one[1], str)]
    return sorted(plain, key=lambda one: -len(str(one.value)) * (not one.is_url))


def _still_there(record: Values, names: Sequence[str], text: str) -> list[Example]:
    """A redesign may drop or shorten some of a row's values, such as its summary."""
    return [one for one in _examples(record, names) if one.may_be_in(text)]


def _text(scope: Scope) -> str:
    markup = "" if scope.page.kind == "json" else f"{scope.node().text} {scope.node().html}"
    return f"{markup} {scope.data}"


def _rank(rows: Rows, held: Sequence[Held], names: Sequence[str]) -> tuple[Any, ...]:
    fit = sum(_fit(rows, one, names) for one in held) / len(held)
    gap = sum(abs(len(rows.scopes(scope)) - len(records)) for scope, records in held)
    is_named = "." in rows.text.rpartition(" ")[2]
    return round(fit, 2), -gap, ":" not in rows.text, is_named, -len(rows.text)


def _fit(rows: Rows, held: Held, names: Sequence[str]) -> float:
    """The share of the earlier values that lie in their record's own row."""
    scope, records = held
    free = [
        str(row.data) if rows.key == "json_path" else f"{row.node().text} {row.node().html}"
        for row in rows.scopes(scope)[:200]
    ]
    found = wanted = 0
    everything = " ".join(free)
    for record in records[:20]:
        examples = _still_there(record, names, everything)
        wanted += len(_examples(record, names))
        own = (text for text in free if examples and examples[0].may_be_in(text))
        if (text := next(own, None)) is not None:
            free.remove(text)
            found += sum(one.may_be_in(text) for one in examples)
    return found / max(wanted, 1)
