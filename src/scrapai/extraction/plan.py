"""A callback, compiled once and run on each page."""

from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import Any

from scrapai.config.callbacks import READERS, Branch, Callback
from scrapai.config.fields import Field
from scrapai.config.references import evaluation_order, referent
from scrapai.extraction.chain import SAMPLE_LENGTH
from scrapai.extraction.fields import CompiledField, failure
from scrapai.extraction.page import Page
from scrapai.extraction.readers import READ, Options
from scrapai.extraction.results import ExtractionResult, Follow, Problem, Values
from scrapai.extraction.rows import CompiledBranch, CompiledLink, Row
from scrapai.extraction.scope import Scope, Trace, is_empty
from scrapai.markup.parsing import root_of
from scrapai.processors import Context
from scrapai.terminal import shorten


def _as_text(source: Field) -> Field:
    if source.first_of:
        return source.model_copy(update={"first_of": [*map(_as_text, source.first_of)]})
    is_markup = source.get is None and source.json_path is None
    return source.model_copy(update={"get": "text"}) if is_markup else source


class EmbeddedJson:
    """A callback's `json`: the data in a page that its JSON paths read."""

    def __init__(self, source: Field) -> None:
        self._field = CompiledField("json", _as_text(source))

    def read(self, scope: Scope) -> Any:
        """Text stands for the longest JSON value written in it."""
        _, value = self._field.read(scope)
        if not isinstance(value, str):
            return value
        from scrapai.extraction.embedded import embedded_values

        return max(embedded_values(value), key=lambda found: found[0], default=(0, None))[1]


class Plan:
    """No method raises, whatever the page."""

    def __init__(
        self,
        callback: Callback,
        *,
        locale: str | None = None,
        extractor_order: Sequence[str] = ("trafilatura",),
    ) -> None:
        self._locale = locale
        self._readers, self._options = callback.readers(), Options(locale, extractor_order)
        self._top = CompiledBranch(callback)
        self._links = [CompiledLink("links", link, every=True) for link in callback.links]
        following = callback.paginate.next if callback.paginate else []
        self._next = [CompiledField("next", field) for field in following]
        source = callback.embedded
        self._embedded = EmbeddedJson(source) if source else None
        scopes = list(callback.walk())
        follows = [one.iterate.follow for one in scopes if one.iterate and one.iterate.follow]
        fields = [field for scope in scopes for field in scope.extract.values()]
        others = [*following, *(link.url for link in (*callback.links, *follows))]
        self._reads_json = any(map(_reads_json, [source] if source else fields + others)) or (
            not source and any(one.iterate and one.iterate.json_path is not None for one in scopes)
        )
        self._gives_items = bool(self._readers or callback.names())
        hidden = {name for one in scopes for name, field in one.extract.items() if field.hidden}
        names = [*callback.reader_fields(), *(n for one in scopes for n in one.names())]
        self.columns = [name for name in dict.fromkeys(names) if name not in hidden]
        """The stored names, in order."""
        self.volatile = frozenset(_volatile(callback, set())) - hidden
        """The stored names whose values depend on the time of the fetch."""

    def run(self, page: Page, carried: Values | None = None) -> ExtractionResult:
        """`carried` is the row that led to this page."""
        extracted = ExtractionResult()
        scope = self._open(page, carried, extracted.problems, None)
        if scope is None:
            extracted.rows = [dict(carried)] if carried else []
            return extracted
        for row in self._rows(scope, carried):
            if row.lacking:
                extracted.problems.append(Problem(row.lacking, "rejected", "required, but missing"))
            elif row.follows:
                extracted.follows += [Follow(*link, dict(row.values)) for link in row.follows]
            elif not is_empty(row.values):
                extracted.rows.append(row.values)
            elif self._gives_items:
                extracted.problems.append(Problem("item", "rejected", "no field has a value"))
        for link in self._links:
            extracted.follows += [Follow(url, callback, {}) for url, callback in link.read(scope)]
        extracted.next = self._find_next(scope)
        return extracted

    def trace(self, page: Page, carried: Values | None = None) -> list[Row]:
        """Every row, even one that `run` rejects, with the `traces` of its fields."""
        scope = self._open(page, carried, [], [])
        return self._rows(scope, carried) if scope else []

    def read(self, page: Page, problems: list[Problem]) -> list[Row]:
        """Every row, even one that `run` rejects."""
        scope = self._open(page, None, problems, None)
        return self._rows(scope, None) if scope else []

    def _open(
        self,
        page: Page,
        carried: Values | None,
        problems: list[Problem],
        traces: list[Trace] | None,
    ) -> Scope | None:
        """The scope of the whole page, or None where it lacks the JSON that the callback reads."""
        now = page.fetched_at if page.fetched_at.tzinfo else page.fetched_at.replace(tzinfo=UTC)
        context = Context(page.base_url, self._locale or page.lang, now, page.query_encoding)
        scope = Scope(page, context, problems, traces)
        if self._reads_json:
            scope.data = page.json
            if scope.data is None:
                sample = shorten(page.text[:200].strip(), SAMPLE_LENGTH)
                problems.append(Problem("json", "rejected", "the page is not JSON", sample))
                return None
        if self._embedded:
            scope.data = self._embedded.read(scope)
            if scope.data is None:
                problems.append(Problem("json", "failure", "found no JSON in the page"))
        if page.kind not in ("json", "pdf"):
            scope.element = root_of(page.html)
        scope.values.update(carried or {})
        for reader in self._readers:
            self._run_reader(reader, scope)
        scope.raw.update(scope.values)
        return scope

    def _run_reader(self, reader: str, scope: Scope) -> None:
        try:
            found = READ[reader](scope.page, self._options, scope.problems)
        except Exception as error:
            scope.problems.append(failure(reader, error))
            found = {}
        for name in READERS[reader]:
            value = found.get(name)
            if value is not None or name not in scope.values:
                scope.values[name] = value
            if scope.traces is not None:
                scope.traces.append(Trace(name, value, []))

    def _rows(self, scope: Scope, carried: Values | None) -> list[Row]:
        rows = self._top.rows(scope, list(scope.values))
        # The row that led here is not lost when the page adds nothing to it.
        return rows or ([Row(dict(carried), [], None, scope.traces)] if carried else [])

    def _find_next(self, scope: Scope) -> Any:
        mark = len(scope.problems)
        values = (field.read(scope)[1] for field in self._next)
        found = next((value for value in values if not is_empty(value)), None)
        # The last page has no next one.
        scope.problems[mark:] = [one for one in scope.problems[mark:] if one.kind != "miss"]
        return found


def _inner(field: Field) -> list[Field]:
    return [*field.first_of, *(field.extract or {}).values()]


def _reads_json(field: Field) -> bool:
    """Whether it reads the JSON around it, as against JSON that its own selector finds."""
    if field.json_path is not None:
        return field.compiled() is None
    return any(map(_reads_json, _inner(field)))


def _is_timed(field: Field) -> bool:
    return field.page == "scraped_at" or any(map(_is_timed, _inner(field)))


def _volatile(scope: Branch, outer: set[str]) -> Iterator[str]:
    names = dict.fromkeys(outer)
    for name in evaluation_order(scope.extract):
        field = scope.extract[name]
        if _is_timed(field) or any(referent(path, names) in names for path in field.references()):
            names[name] = None
    yield from names
    for branch in scope.branches:
        yield from _volatile(branch, set(names))
