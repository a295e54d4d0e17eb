"""Fields that read other fields, through `path` and `from`."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, Protocol

from scrapai.config.checks import refusal
from scrapai.jsonpath import parse_path


class Referring(Protocol):
    def references(self) -> list[str]: ...


def referent(path: str, names: Mapping[str, Any]) -> str:
    """The field that a path starts from. A name may itself hold dots."""
    if path in names:
        return path
    keys = [key or "*" for key in parse_path(path)]
    starts = (".".join(keys[:length]) for length in range(1, len(keys) + 1))
    return next((start for start in starts if start in names), keys[0] if keys else path)


def unknown_references(fields: Mapping[str, Referring]) -> list[tuple[str, str]]:
    """Each field that reads a name which is not in `fields`, with that name."""
    return [
        (name, source)
        for name, field in fields.items()
        for path in field.references()
        if (source := referent(path, fields)) not in fields
    ]


def evaluation_order(fields: Mapping[str, Referring]) -> list[str]:
    """The names, each after those that it reads."""
    graph = {
        name: [
            source for path in field.references() if (source := referent(path, fields)) in fields
        ]
        for name, field in fields.items()
    }
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise refusal(f"depends on itself: {' → '.join(cycle)}", cycle[0]) from None
