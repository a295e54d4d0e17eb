"""The sources of a field's raw value: markup, JSON, pairs, a cell, other fields or the page."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC
from functools import lru_cache
from typing import Any, NamedTuple

from scrapai.config.fields import Field
from scrapai.extraction.amounts import respelled
from scrapai.extraction.chain import Doubtful
from scrapai.extraction.payloads import NEXT_MARK
from scrapai.extraction.results import Problem, Values
from scrapai.extraction.scope import Scope, is_empty
from scrapai.jsonpath import compile_path, gives_list
from scrapai.markup import Element, tables, text
from scrapai.markup.display import link_of
from scrapai.markup.pairs import read_pairs
from scrapai.markup.selectors import Match, compile_selector
from scrapai.processors import Blocks
from scrapai.processors.clock import note_use
from scrapai.processors.values import as_list, as_text, json_ready


class Wanted(NamedTuple):
    """What a source needs to know of the compiled field."""

    all_blocks: bool
    """Whether its first processor reads all the matches as one document."""
    records: Callable[[Iterable[Scope], bool], Any] | None
    """Reads its own `extract` in the first of the scopes or, given True, in them all."""
    choices: list[Callable[[Scope], tuple[Any, Any]]]
    """For each field in its `first_of`, what reads the raw and the processed value."""
    number_reader: str | None
    """The processor that will read a number from it, and so needs to know its markup."""
    is_link: bool
    """Whether an element is read for the address that it links to, as for a download."""


Finder = tuple[Callable[[Scope], Any], str]
"""How to find the raw value, and what to report when there is none."""
Build = Callable[[Field, Wanted], Finder]

FINDERS: dict[str, Build] = {}
"""By the key that `Field.source` gives."""

_FIRST_KEY = re.compile(r"(?:\$\.\.?)?([A-Za-z_]*)")
_OUTPUTS: dict[str, Callable[[Match], Any]] = {
    **text.READERS,
    "table_json": tables.table_json,
    "table_array": tables.table_array,
}


def source(key: str) -> Callable[[Build], Build]:
    return lambda build: FINDERS.setdefault(key, build)


@source("selector")
def _in_markup(field: Field, wanted: Wanted) -> Finder:
    selector = field.compiled()
    assert selector
    what = f" with {field.get}" if (field.get or "").startswith(("@", "table")) else ""
    miss = f"nothing{what} matches '{selector.text}'"
    if records := wanted.records:
        return lambda scope: records(
            (scope.inside(one, scope.data) for one in selector.elements(scope.node())),
            field.get_all,
        ), miss
    output = _output(field.get or ("text" if wanted.all_blocks else "outer_html"))
    output = _for_numbers(output, field, wanted)
    if wanted.is_link and not wanted.all_blocks:
        output = _link

    def every(scope: Scope) -> list[Any]:
        return [v for match in selector.all(scope.node()) if (v := output(match)) is not None]

    def first(scope: Scope) -> Any:
        found = selector.first(scope.element or scope.node())
        return None if found is None else output(found)

    if field.get_all:
        return every, miss
    if wanted.all_blocks:
        return lambda scope: Blocks(every(scope)) or None, miss
    if selector.gives_text and not field.get:
        return lambda scope: selector.first(scope.element or scope.node()), miss
    return first, miss


@source("json_path")
def _in_json(field: Field, wanted: Wanted) -> Finder:
    path, selector, many = field.json_path or "", field.compiled(), field.get_all
    value_at, spreads = compile_path(path, every=many), gives_list(path)
    output = _output(field.get or "text")
    # A script that lacks the path's first key need not be parsed.
    key = name[1] if (name := _FIRST_KEY.match(path)) else ""

    def documents(scope: Scope) -> Iterator[Any]:
        if not selector:
            yield scope.data
            return
        from scrapai.extraction.embedded import values_in

        texts = (str(output(match) or "") for match in selector.all(scope.node()))
        likely = (one for one in texts if key in one or NEXT_MARK in one)
        # A search with `..` reaches the inner values by itself, and would find them twice.
        yield from values_in(likely, scope.page, inner=".." not in path)

    def find(scope: Scope) -> Any:
        values = (value_at(document) for document in documents(scope))
        hits = (value for value in values if value is not None and (value or not spreads))
        if many:
            found: Any = [item for hit in hits for item in as_list(hit)]
        else:
            found = next(hits, [] if spreads else None)
        if not wanted.records or found is None:
            return json_ready(found)
        scopes = (scope.inside(scope.element, item) for item in as_list(found))
        return wanted.records(scopes, isinstance(found, list))

    if selector or spreads or many or wanted.records:
        return find, f"nothing at '{path}'"
    return lambda scope: json_ready(value_at(scope.data)), f"nothing at '{path}'"


@source("keys")
def _pairs(field: Field, _: Wanted) -> Finder:
    keys, values = compile_selector(field.labels or ""), compile_selector(field.values or "")
    selector, units = field.compiled(), compile_selector(field.units) if field.units else None

    def find(scope: Scope) -> Any:
        holders = selector.elements(scope.node()) if selector else [scope.node()]
        if field.get_all:
            return [found for one in holders if (found := read_pairs([one], keys, values, units))]
        return read_pairs(holders, keys, values, units) or None

    return find, f"no label matches '{field.labels}'"


@source("column")
def _cell(field: Field, wanted: Wanted) -> Finder:
    header = compile_selector(field.header or "")
    output = text.visible_text if field.get in (None, "text") else _output(field.get)
    output = _link if wanted.is_link else output
    output = _for_numbers(output, field, wanted)

    # Looked up once for a table, not for each of its rows.
    @lru_cache(maxsize=1)
    def position(table: Element) -> int | None:
        return tables.position_of(field.column or "", header.elements(table))

    def find(scope: Scope) -> Any:
        cells, index = tables.cells_of(scope.node()), position(scope.outer or scope.node())
        return output(cells[index]) if index is not None and index < len(cells) else None

    return find, f"no cell under the header '{field.column}'"


@source("path")
def _other_field(field: Field, _: Wanted) -> Finder:
    value_at = _lookup(field.path or "")
    return lambda scope: value_at(scope.values), f"nothing at '{field.path}'"


@source("from")
def _joined(field: Field, _: Wanted) -> Finder:
    lookups = [_lookup(path) for path in field.sources]

    def find(scope: Scope) -> str | None:
        found = (item for lookup in lookups for item in as_list(lookup(scope.raw)))
        return field.separator.join(as_text(item) for item in found if not is_empty(item)) or None

    return find, f"nothing in {', '.join(field.sources)}"


@source("page")
def _page(field: Field, _: Wanted) -> Finder:
    if field.page == "url":
        return lambda scope: scope.page.url, "the page has no URL"

    def fetch_time(scope: Scope) -> str:
        note_use()
        return scope.context.now.astimezone(UTC).isoformat(timespec="seconds")

    return fetch_time, ""


@source("first_of")
def _first_of(field: Field, wanted: Wanted) -> Finder:
    def find(scope: Scope) -> Any:
        # Once a choice has a value, what went wrong with the earlier ones is no fault of the field.
        failures: list[Problem] = []
        # `contains` and `default` give a value for nothing, which yields to one from the page.
        unmeasured: list[tuple[Any, list[Problem]]] = []
        for read in wanted.choices:
            trial = replace(scope, problems=[], traces=None)
            raw, value = read(trial)
            if is_empty(value):
                failures += (one for one in trial.problems if one.kind == "failure")
            elif is_empty(raw):
                unmeasured.append((value, trial.problems))
            else:
                scope.problems += trial.problems
                return value
        value, problems = unmeasured[0] if unmeasured else (None, failures[:1])
        scope.problems += problems
        return value

    return find, "no choice in first_of has a value"


def _lookup(path: str) -> Callable[[Values], Any]:
    value_at = compile_path(path)
    return lambda row: row[path] if path in row else value_at(row)


def _for_numbers(
    output: Callable[[Match], Any], field: Field, wanted: Wanted
) -> Callable[[Match], Any]:
    """Let a number processor have the amount that the element shows, where plain text loses it."""
    if not wanted.number_reader or field.get not in (None, "text", "all_text"):
        return output
    is_price = wanted.number_reader == "parse_price"
    # Without `get`, a `css` field gives HTML, whose attributes may hold numbers too.
    as_written = output if field.get or field.column else text.text

    def read(match: Match) -> Any:
        if not isinstance(match, Element):
            return output(match)
        try:
            return respelled(match, is_price=is_price) or as_written(match)
        except ValueError as doubt:
            return Doubtful(text.all_text(match), str(doubt))

    return read


def _link(match: Match) -> str | None:
    """An element that links to nothing may have the address as its text, as in a feed."""
    return (isinstance(match, Element) and link_of(match)) or text.text(match) or None


def _output(name: str) -> Callable[[Match], Any]:
    if not name.startswith("@"):
        return _OUTPUTS[name]
    attribute = name[1:]

    def read(match: Match) -> str | None:
        if isinstance(match, Element):
            return match.attr(attribute)
        return match if isinstance(match, str) else None

    return read
