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


class _CompiledStep(NamedTuple):
    name: str
    run: Step
    maps: bool
    reads_null: bool


class CompiledChain:
    """Never raises: a step that fails gives null and adds to `problems`."""

    def __init__(self, steps: list[_CompiledStep], field: str) -> None:
        self._steps = steps
        self._field = field
        self.wants_all_matches = bool(steps) and steps[0].name == "parse_ldjson"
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
        name = next((step.name for step in self._steps if step.name not in tidying), None)
        return name if name in ("parse_int", "parse_float", "parse_price") else None

    def __call__(self, value: Any, context: Context, problems: list[Problem]) -> Any:
        for step in self._steps:
            value = self._apply(step, value, context, problems)
        return value

    def trace(self, value: Any, context: Context) -> list[tuple[str, Any]]:
        """Each processor's name, and the value after it."""
        values = []
        for step in self._steps:
            value = self._apply(step, value, context, [])
            values.append((step.name, value))
        return values

    def _apply(
        self, step: _CompiledStep, value: Any, context: Context, problems: list[Problem]
    ) -> Any:
        name, run, maps, reads_null = step
        if value is None and not reads_null:
            return None
        try:
            if maps and type(value) is list:
                return json_ready([self._apply(step, item, context, problems) for item in value])
            if type(value) is Doubtful:
                raise ValueError(value.reason)
            try:
                result = json_ready(run(value, context))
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
    compiled = []
    for written in with_phrase_tests(steps):
        arguments = dict(written)
        name = arguments.pop("type")
        if not (found := find(name)):
            raise ConfigError([f"{field_name}: unknown processor '{name}'"])
        compiled.append(_CompiledStep(name, found.build(**arguments), found.maps, found.reads_null))
    if check:
        compiled.append(_CompiledStep("check", check_step(check), maps=True, reads_null=False))
    return CompiledChain(compiled, field_name)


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
