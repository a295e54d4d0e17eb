"""Processors, the steps that turn an extracted value into the stored one, and their registry."""

from importlib.metadata import entry_points

from scrapai.processors import coordinates, dates, ldjson, numbers, patterns, structured, text
from scrapai.processors.definition import (
    ArgumentError,
    Blocks,
    Context,
    MissError,
    Processor,
    Step,
    processor,
)
from scrapai.processors.numbers import prices

__all__ = ["ArgumentError", "Blocks", "Context", "MissError", "Processor", "Step", "processor"]

GROUP = "scrapai.processors"

BUILT_IN: dict[str, Processor] = {
    name: found
    for module in (text, patterns, numbers, prices, dates, structured, ldjson, coordinates)
    for name, found in vars(module).items()
    if isinstance(found, Processor)
}


def names() -> list[str]:
    return [*BUILT_IN, *sorted(entry_points(group=GROUP).names - BUILT_IN.keys())]


def find(name: str) -> Processor | None:
    """The processor of that name, if any. ValueError where its package is broken."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    entries = {entry.value: entry for entry in entry_points(group=GROUP, name=name)}
    if not entries:
        return None
    if len(entries) > 1:
        raise ValueError(f"processor '{name}' is registered twice: {' and '.join(sorted(entries))}")
    [(source, entry)] = entries.items()
    try:
        loaded = entry.load()
    except (Exception, SystemExit) as error:
        raise ValueError(f"processor '{name}' ({source}) cannot be loaded: {error!r}") from error
    if isinstance(loaded, Processor):
        return loaded
    if not callable(loaded):
        raise ValueError(f"processor '{name}' ({source}) is not a function")
    return Processor(lambda: lambda value, _: loaded(value))
