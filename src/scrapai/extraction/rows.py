"""The rows of a page: `iterate`, `branches` and `follow`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from scrapai.config.callbacks import Branch, Iterate, Link
from scrapai.config.fields import RESERVED, Field
from scrapai.extraction.fields import CompiledField, CompiledMap, failure
from scrapai.extraction.results import Problem, Values
from scrapai.extraction.scope import Scope, Trace, is_empty
from scrapai.jsonpath import compile_path
from scrapai.markup import Element
from scrapai.processors.values import as_list, as_text, json_ready
from scrapai.urls import resolve


class Row(NamedTuple):
    values: Values
    """Without hidden fields."""
    follows: list[tuple[str, str]]
    """The URLs and callbacks that it is carried to; none for an item."""
    lacking: str | None
    """A required field that has no value."""
    traces: list[Trace] | None


class CompiledLink:
    def __init__(self, name: str, link: Link, every: bool = False) -> None:
        field = link.url
        self._field = CompiledField(name, _with_every_match(field) if every else field)
        self._callback = link.callback

    def read(self, scope: Scope) -> list[tuple[str, str]]:
        """Each HTTP URL that the field gives, with the callback."""
        _, value = self._field.read(scope)
        written = (as_text(one).strip() for one in as_list(value) if type(one) in (str, int))
        # A bare fragment is a button, unless it is a route of a single-page application.
        leading = (one for one in written if one.startswith(("#/", "#!")) or one[:1] not in "#")
        urls = (
            resolve(one, scope.context.url, routes=True, encoding=scope.page.query_encoding(one))
            for one in leading
        )
        return [(url, self._callback) for url in dict.fromkeys(urls) if url]


class CompiledBranch:
    def __init__(self, branch: Branch, outer: tuple[Branch, ...] = ()) -> None:
        iterate = branch.iterate or Iterate()
        self._iterate = iterate
        self._repeats = iterate.repeats
        self._selector = iterate.compiled()
        self._items = (
            None if iterate.json_path is None else compile_path(iterate.json_path, every=True)
        )
        self._keeps_objects = branch.keeps_objects
        self._is_top = not outer
        own = _url_parts(iterate) | branch.extract
        self._fields = CompiledMap(own)
        self._follow = CompiledLink("follow", iterate.follow) if iterate.follow else None
        self._branches = [CompiledBranch(inner, (*outer, branch)) for inner in branch.branches]
        self._names = [name for scope in (*outer, branch) for name in scope.names()]
        fields = {name: one for scope in (*outer, branch) for name, one in scope.extract.items()}
        self._hidden = {name for name, field in fields.items() if field.hidden}
        self._required = [name for name, field in fields.items() if field.required]

    def rows(self, parent: Scope, first: list[str]) -> list[Row]:
        """`first` names the values that lead each row, such as those carried into the page."""
        rows: list[Row] = []
        matched = skipped = 0
        limit, blank = self._iterate.limit, dict.fromkeys(first + self._names)
        for scope in self._scopes(parent):
            if matched - skipped == limit:
                break
            matched += 1
            mark = len(scope.problems)
            found = self._read(scope)
            follows = self._follow.read(scope) if self._follow else []
            inner: list[Row] = []
            for branch in self._branches:
                inner += branch.rows(scope, first)
            if inner:
                # A row that leads nowhere itself goes where its parent leads.
                rows += [row if row.follows else row._replace(follows=follows) for row in inner]
            elif found or follows or (self._is_top and not self._repeats):
                rows.append(self._row(scope, blank, follows))
            else:
                # A header row or a spacer: its misses say nothing about the selectors.
                skipped += 1
                problems = scope.problems[mark:]
                kept = [one for one in problems if one.kind != "miss" or not self._repeats]
                scope.problems[mark:] = kept
        if self._repeats and not rows:
            where = self._selector.text if self._selector else self._iterate.json_path
            reason = "no field has a value in any match of" if matched else "nothing matches"
            parent.problems.append(Problem("iterate", "miss", f"{reason} '{where}'"))
        return rows

    def _scopes(self, parent: Scope) -> Iterator[Scope]:
        places: list[tuple[Element | None, Any]] = [(parent.element, parent.data)]
        try:
            if self._items:
                places = [(parent.element, item) for item in as_list(self._items(parent.data))]
            elif self._selector:
                places = [(one, parent.data) for one in self._selector.elements(parent.node())]
        except Exception as error:
            parent.problems.append(failure("iterate", error))
            places = []
        for element, data in places:
            scope = parent.inside(element, data)
            scope.values |= parent.values
            scope.raw |= parent.raw
            if parent.traces is not None:
                scope.traces = list(parent.traces)
            yield scope

    def _read(self, scope: Scope) -> bool:
        """Tell whether there is a row here."""
        found = self._fields.read(scope)
        if not self._keeps_objects:
            return found or (bool(self._fields.names) and not self._fields.reads_page)
        whole = scope.data if isinstance(scope.data, dict) else {"value": scope.data}
        for key, value in whole.items():
            name = f"{key}_2" if key in RESERVED else json_ready(key)
            try:
                value = json_ready(value)
            except ValueError as error:
                scope.problems.append(failure(name, error))
                value = None
            if value is not None or name not in scope.values:
                scope.values[name] = scope.raw[name] = value
            if scope.traces is not None:
                scope.traces.append(Trace(name, value, []))
        return not is_empty(whole)

    def _row(self, scope: Scope, blank: Values, follows: list[tuple[str, str]]) -> Row:
        # Merging keeps the place that a name has first.
        stored = blank | scope.values
        for name in self._hidden:
            del stored[name]
        return Row(stored, follows, scope.lacking(self._required), scope.traces)


def _with_every_match(field: Field) -> Field:
    if field.compiled() and field.json_path is None:
        return field.model_copy(update={"get_all": True})
    return field.model_copy(update={"first_of": [*map(_with_every_match, field.first_of)]})


def _url_parts(iterate: Iterate) -> dict[str, Field]:
    return {
        name: Field.model_validate(
            {
                "page": "url",
                "processors": [{"type": "regex", "pattern": part.regex, "no_match": "null"}],
            }
        )
        for name, part in iterate.url_context.items()
    }
