"""Which earlier record a row of today is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from scrapai.extraction.results import Values
from scrapai.extraction.scope import Scope, is_empty
from scrapai.inference.examples import key_of
from scrapai.inference.repair.baseline import Group

Row = tuple[Group, int, Scope]
"""A row's group, its position there, and the row."""


def pair(
    rows: Sequence[Row], readings: Mapping[str, list[Any]], era: int
) -> list[list[Values]] | None:
    """For each row, the records that share its most telling value; None if no value tells.

    `readings` has the value of each field that works, for each row.
    """
    best: list[list[Values]] | None = None
    most = 0
    groups = {id(group): group for group, _, _ in rows}.values()
    for name, values in readings.items():
        here: dict[Any, list[Values]] = defaultdict(list)
        anywhere: dict[Any, list[Values]] = defaultdict(list)
        for group in groups:
            for record in group.eras[era]:
                if not is_empty(value := record.get(name)):
                    here[id(group), key_of(value)].append(record)
                    anywhere[key_of(value)].append(record)
        found = []
        for (group, _, _), key in zip(rows, map(key_of, values), strict=True):
            # A row may have moved to another page.
            moved = anywhere.get(key, [])
            found.append(here.get((id(group), key), moved if len(moved) == 1 else []))
        told = len({id(records[0]) for records in found if records})
        if told > most and 2 * told >= sum(map(bool, found)) and 3 * told >= len(rows):
            best, most = found, told
    return best


def is_telling(values: Sequence[Any]) -> bool:
    """Whether a value is known by itself, wherever its row has moved."""
    texts = [str(value) for value in values if not is_empty(value)]
    return bool(texts) and len(set(texts)) >= 0.7 * len(texts) and max(map(len, texts)) >= 5
