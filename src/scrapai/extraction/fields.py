"""Fields, compiled: each finds its raw value in a scope, then runs its processors."""

from collections.abc import Callable, Mapping
from datetime import UTC
from functools import lru_cache
from typing import Any

from scrapai.config.fields import Field
from scrapai.config.references import evaluation_order
from scrapai.extraction.chain import Blocks, compile_chain
from scrapai.extraction.results import Problem, Values
from scrapai.extraction.scope import Scope, Trace, is_empty
from scrapai.jsonpath import compile_path, parse_path
from scrapai.markup import Element, tables, text
from scrapai.markup.pairs import read_pairs
from scrapai.markup.selectors import Match, Selector, compile_selector
from scrapai.patterns import TIME_LIMIT
from scrapai.processors.values import as_text, json_ready

Find = Callable[[Scope], Any]

_OUTPUTS: dict[str, Callable[[Match], Any]] = {
    **text.READERS,
    "table_json": tables.table_json,
    "table_array": tables.table_array,
}


class CompiledField:
    """Never raises: what goes wrong gives null, and adds to the scope's problems."""

    def __init__(self, name: str, field: Field) -> None:
        self.name = name
        self.reads_page = not (field.page or field.references())
        self._many = field.get_all
        self._chain = compile_chain(field.processors, name)
        self._processes = bool(field.processors)
        self._records = CompiledMap(field.extract, f"{name}.") if field.extract else None
        self._find, self._miss = self._finder(field)

    def read(self, scope: Scope) -> tuple[Any, Any]:
        """The raw value, and the processed one."""
        try:
            raw = self._find(scope)
        except Exception as error:
            scope.problems.append(failure(self.name, error))
            raw = [] if self._many else None
        else:
            if raw is None or (self._many and not raw):
                scope.problems.append(Problem(self.name, "miss", self._miss))
        if scope.traces is not None:
            scope.traces.append(Trace(self.name, raw, self._chain.trace(raw, scope.context)))
        return raw, self._chain(raw, scope.context, scope.problems) if self._processes else raw

    def _finder(self, field: Field) -> tuple[Find, str]:
        """How to find the raw value, and what to say when there is none."""
        selector = field.compiled()
        if field.json_path is not None:
            return self._in_json(field, selector), f"nothing at '{field.json_path}'"
        if field.labels is not None:
            return self._pairs(field, selector), f"no label matches '{field.labels}'"
        if field.column is not None:
            return _cell(field), f"no cell under the header '{field.column}'"
        if selector:
            what = f" with {field.get}" if (field.get or "").startswith(("@", "table")) else ""
            return self._in_markup(field, selector), f"nothing{what} matches '{selector.text}'"
        if field.path is not None:
            value_at = _lookup(field.path)
            return lambda scope: value_at(scope.values), f"nothing at '{field.path}'"
        if field.sources:
            return _joined(field), f"nothing in {', '.join(field.sources)}"
        if field.page == "url":
            return lambda scope: scope.page.url, "the page has no URL"
        return lambda scope: scope.context.now.astimezone(UTC).isoformat(timespec="seconds"), ""

    def _in_markup(self, field: Field, selector: Selector) -> Find:
        if records := self._records:
            return lambda scope: self._nested(
                records, (scope.inside(one, scope.data) for one in selector.elements(scope.node()))
            )
        blocks = self._chain.wants_all_matches
        output = _output(field.get or ("text" if blocks else "outer_html"))

        def every(scope: Scope) -> list[Any]:
            return [v for match in selector.all(scope.node()) if (v := output(match)) is not None]

        def first(scope: Scope) -> Any:
            found = selector.first(scope.element or scope.node())
            return None if found is None else output(found)

        if self._many:
            return every
        if selector.gives_text and not field.get and not blocks:
            return lambda scope: selector.first(scope.element or scope.node())
        return (lambda scope: Blocks(every(scope)) or None) if blocks else first

    def _in_json(self, field: Field, selector: Selector | None) -> Find:
        path = field.json_path or ""
        value_at, spreads = compile_path(path), None in parse_path(path)
        output = _output(field.get or "text")

        def documents(scope: Scope) -> Any:
            if not selector:
                yield scope.data
                return
            from scrapai.extraction.embedded import embedded_values

            for match in selector.all(scope.node()):
                yield from (value for _, value in embedded_values(str(output(match) or "")))

        def find(scope: Scope) -> Any:
            values = (value_at(document) for document in documents(scope))
            hits = (value for value in values if value is not None and (value or not spreads))
            if self._many:
                found: Any = [item for hit in hits for item in as_list(hit)]
            else:
                found = next(hits, [] if spreads else None)
            if not self._records or found is None:
                return json_ready(found)
            scopes = (scope.inside(scope.element, item) for item in as_list(found))
            return self._nested(self._records, scopes, many=isinstance(found, list))

        if selector or spreads or self._many or self._records:
            return find
        return lambda scope: json_ready(value_at(scope.data))

    def _pairs(self, field: Field, selector: Selector | None) -> Find:
        keys, values = compile_selector(field.labels or ""), compile_selector(field.values or "")
        units = compile_selector(field.units) if field.units else None

        def find(scope: Scope) -> Any:
            holders = selector.elements(scope.node()) if selector else [scope.node()]
            if self._many:
                return [
                    found for one in holders if (found := read_pairs([one], keys, values, units))
                ]
            return read_pairs(holders, keys, values, units) or None

        return find

    def _nested(self, fields: "CompiledMap", scopes: Any, many: bool = False) -> Any:
        records = []
        for scope in scopes:
            fields.read(scope)
            if lacking := fields.lacking(scope):
                reason = "required, so its record was left out"
                scope.problems.append(Problem(f"{self.name}.{lacking}", "failure", reason))
            elif self._many or many:
                records.append(fields.stored(scope))
            else:
                return fields.stored(scope)
        return records if self._many or many else None


class CompiledMap:
    def __init__(self, fields: Mapping[str, Field], prefix: str = "") -> None:
        self._fields = [
            (name, CompiledField(prefix + name, fields[name])) for name in evaluation_order(fields)
        ]
        self.names = list(fields)
        self.reads_page = any(field.reads_page for _, field in self._fields)
        self._required = [name for name, field in fields.items() if field.required]
        self._stored = [name for name, field in fields.items() if not field.hidden]
        self._stored_as_read = self._stored == [name for name, _ in self._fields]

    def read(self, scope: Scope) -> bool:
        """Add the fields to the scope's row, where a null yields to a value already there.

        Tell whether the page supplied anything: a default or the page's URL does not count.
        """
        values, raws = scope.values, scope.raw
        found = False
        for name, field in self._fields:
            raw, value = field.read(scope)
            found = found or (field.reads_page and not is_empty(raw))
            if name not in values or (value is not None and value != []):
                raws[name], values[name] = raw, value
        return found

    def lacking(self, scope: Scope) -> str | None:
        """The first required field that has no value."""
        for name in self._required:
            if is_empty(scope.values[name]):
                return name
        return None

    def stored(self, scope: Scope) -> Values:
        if self._stored_as_read:
            return scope.values
        return {name: scope.values[name] for name in self._stored}


def failure(name: str, error: Exception) -> Problem:
    slow = isinstance(error, TimeoutError)
    reason = f"a regex took more than {TIME_LIMIT:g} s on one value" if slow else str(error)
    return Problem(name, "failure", reason)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _output(name: str) -> Callable[[Match], Any]:
    if not name.startswith("@"):
        return _OUTPUTS[name]
    attribute = name[1:]

    def read(match: Match) -> str | None:
        if isinstance(match, Element):
            return match.attr(attribute)
        return match if isinstance(match, str) else None

    return read


def _cell(field: Field) -> Find:
    header, output = compile_selector(field.header or ""), _output(field.get or "text")

    # Looked up once for a table, not for each of its rows.
    @lru_cache(maxsize=1)
    def position(table: Element) -> int | None:
        return tables.position_of(field.column or "", header.elements(table))

    def find(scope: Scope) -> Any:
        cells, index = tables.cells_of(scope.node()), position(scope.outer or scope.node())
        return output(cells[index]) if index is not None and index < len(cells) else None

    return find


def _lookup(path: str) -> Callable[[Values], Any]:
    value_at = compile_path(path)
    return lambda row: row[path] if path in row else value_at(row)


def _joined(field: Field) -> Find:
    sources = [_lookup(path) for path in field.sources]

    def find(scope: Scope) -> str | None:
        found = (item for source in sources for item in as_list(source(scope.raw)))
        return field.separator.join(as_text(item) for item in found if not is_empty(item)) or None

    return find
