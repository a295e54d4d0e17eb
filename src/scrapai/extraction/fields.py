"""Fields, compiled: each finds its raw value in a scope, then runs its processors."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from scrapai.config.fields import Field
from scrapai.config.references import evaluation_order
from scrapai.extraction.chain import SAMPLE_LENGTH, compile_chain
from scrapai.extraction.results import Problem, Values
from scrapai.extraction.scope import Scope, Trace, is_empty
from scrapai.extraction.sources import FINDERS, Wanted
from scrapai.patterns import TIME_LIMIT
from scrapai.processors.values import as_text
from scrapai.terminal import shorten
from scrapai.urls import resolve


class CompiledField:
    """Never raises: what goes wrong gives null, and adds to the scope's problems."""

    def __init__(self, name: str, field: Field, outer: Wanted | None = None) -> None:
        """`outer` is what the field around it wants, where this is a choice in a `first_of`."""
        self.name = name
        self.reads_page = not all(one.page or one.references() for one in field.choices())
        self._many, self._downloads = field.get_all, field.download
        self._chain = compile_chain(field.processors, name, field.check)
        self._has_steps = bool(field.processors or field.check)
        inner = CompiledMap(field.extract, f"{name}.") if field.extract else None
        gives_html = field.source() == "selector" and field.get is None
        wanted = Wanted(
            all_blocks=self._chain.wants_all_matches,
            records=partial(self._nested, inner) if inner else None,
            choices=[],
            number_reader=self._chain.number_reader(of_markup=gives_html),
            is_link=field.download and field.get is None,
        )
        if outer and not field.processors:
            is_link = outer.is_link and field.get in (None, "text")
            wanted = wanted._replace(number_reader=outer.number_reader, is_link=is_link)
        wanted.choices.extend(CompiledField(name, one, wanted).read for one in field.first_of)
        self._find, self._miss = FINDERS[field.source()](field, wanted)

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
        value = self._chain(raw, scope.context, scope.problems) if self._has_steps else raw
        return raw, self._files(value, scope) if self._downloads else value

    def _files(self, value: Any, scope: Scope) -> Any:
        """Give a record for each URL, which the crawler completes once it has the file."""
        if isinstance(value, list):
            return [file for one in value if (file := self._files(one, scope))]
        if is_empty(value):
            return None
        link = value.strip() if isinstance(value, str) else "#"
        encoding = scope.page.query_encoding(link)
        if link[0] != "#" and (url := resolve(link, scope.context.url, encoding=encoding)):
            return {"url": url, "path": None, "sha256": None, "size": None}
        sample = shorten(as_text(value), SAMPLE_LENGTH)
        scope.problems.append(Problem(self.name, "failure", "download: not an HTTP URL", sample))
        return None

    def _nested(self, fields: "CompiledMap", scopes: Iterable[Scope], many: bool) -> Any:
        records = []
        for scope in scopes:
            fields.read(scope)
            if lacking := scope.lacking(fields.required):
                reason = "required, so its record was left out"
                scope.problems.append(Problem(f"{self.name}.{lacking}", "failure", reason))
            elif many:
                records.append(fields.stored(scope))
            else:
                return fields.stored(scope)
        return records if many else None


class CompiledMap:
    def __init__(self, fields: Mapping[str, Field], prefix: str = "") -> None:
        self._fields = [
            (name, CompiledField(prefix + name, fields[name])) for name in evaluation_order(fields)
        ]
        self.names = list(fields)
        self.reads_page = any(field.reads_page for _, field in self._fields)
        self.required = [name for name, field in fields.items() if field.required]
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

    def stored(self, scope: Scope) -> Values:
        if self._stored_as_read:
            return scope.values
        return {name: scope.values[name] for name in self._stored}


def failure(name: str, error: Exception) -> Problem:
    slow = isinstance(error, TimeoutError)
    reason = f"a regex took more than {TIME_LIMIT:g} s on one value" if slow else str(error)
    return Problem(name, "failure", reason)
