"""A field's processors, compiled once and run on each value."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from scrapai.config.fields import Check
from scrapai.errors import ConfigError
from scrapai.extraction.checks import check_step
from scrapai.extraction.results import Problem
from scrapai.patterns import TIME_LIMIT
from scrapai.processors import Context, MissError, Step, find
from scrapai.processors.patterns import with_phrase_tests
from scrapai.processors.values import Approximate, json_ready
from scrapai.terminal import shorten

SAMPLE_LENGTH = 120


class Doubtful(str):
    """A text whose markup leaves its number in doubt. The first processor to get it fails."""

    reason: str

    def __new__(cls, text: str, reason: str = "") -> "Doubtful":
        doubtful = super().__new__(cls, text)
        doubtful.reason = reason
        return doubtful


class _Link(NamedTuple):
    name: str
    step: Step
    maps: bool
    reads_null: bool


class CompiledChain:
    """Never raises: a step that fails gives null and adds to `problems`."""

    def __init__(self, links: list[_Link], field: str) -> None:
        self._links = links
        self._field = field
        self.wants_all_matches = bool(links) and links[0].name == "parse_ldjson"
        """Whether a single-valued field should pass all its matches, as `Blocks`."""

    def number_reader(self, of_markup: bool) -> str | None:
        """Name the step that reads a number from the field's text, if only tidying comes first."""
        tidying = (
            "strip",
            "squish",
            "lowercase",
            "strip_html",
            *(() if of_markup else ("replace",)),
        )
        name = next((link.name for link in self._links if link.name not in tidying), None)
        return name if name in ("parse_int", "parse_float", "parse_price") else None

    def __call__(self, value: Any, context: Context, problems: list[Problem]) -> Any:
        for link in self._links:
            value = self._apply(link, value, context, problems)
        return value

    def trace(self, value: Any, context: Context) -> list[tuple[str, Any]]:
        """Each processor's name, and the value after it."""
        values = []
        for link in self._links:
            value = self._apply(link, value, context, [])
            values.append((link.name, value))
        return values

    def _apply(self, link: _Link, value: Any, context: Context, problems: list[Problem]) -> Any:
        name, step, maps, reads_null = link
        if value is None and not reads_null:
            return None
        try:
            if maps and type(value) is list:
                return json_ready([self._apply(link, item, context, problems) for item in value])
            if type(value) is Doubtful:
                raise ValueError(value.reason)
            try:
                result = json_ready(step(value, context))
                if type(value) is Approximate and type(result) is str:
                    return Approximate(result, value.moment, value.precision)
                return result
            except MissError as miss:
                result = json_ready(miss.result)
                problems.append(Problem(self._field, "miss", f"{name}: {miss}", _sample(value)))
                return result
        except (Exception, SystemExit) as error:
            reason = f"{name}: {_reason(error)}"
            problems.append(Problem(self._field, "failure", reason, _sample(value)))
            return None


def compile_chain(
    steps: Sequence[Mapping[str, Any]], field_name: str, check: Check | None = None
) -> CompiledChain:
    """Compile steps that `config.processors.Chain` has validated."""
    links = []
    for step in with_phrase_tests(steps):
        arguments = dict(step)
        name = arguments.pop("type")
        if not (found := find(name)):
            raise ConfigError([f"{field_name}: unknown processor '{name}'"])
        links.append(_Link(name, found.build(**arguments), found.maps, found.reads_null))
    if check:
        links.append(_Link("check", check_step(check), maps=True, reads_null=False))
    return CompiledChain(links, field_name)


def _reason(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return f"took more than {TIME_LIMIT:g} s on one value"
    if isinstance(error, RecursionError):
        return "the value is nested too deeply"
    text = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
    return _shorten(text, 2 * SAMPLE_LENGTH)


def _sample(value: Any) -> str:
    try:
        return _shorten(str(value), SAMPLE_LENGTH)
    except (ValueError, RecursionError):  # Too many digits, or too deep, to print.
        return "…"


def _shorten(text: str, length: int) -> str:
    return str(json_ready(shorten(text, length)))
