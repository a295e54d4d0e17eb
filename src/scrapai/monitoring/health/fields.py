"""Each field's fill rate and type, from run to run."""

from collections import Counter, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from scrapai.config.spider import SpiderConfig
from scrapai.monitoring.health.collapse import Gauge
from scrapai.monitoring.health.findings import Finding, Kind
from scrapai.monitoring.health.samples import ROWS, Fields, Sample, is_whole, rejections
from scrapai.store.baseline import is_optional
from scrapai.store.runs import Run

_TREND_RUNS = 8


@dataclass(frozen=True, slots=True)
class Point:
    run: int
    rows: int
    fill_rate: float
    type: str | None


@dataclass(frozen=True, slots=True)
class Trend:
    callback: str
    field: str
    baseline: float
    broken: bool
    runs: list[Point]
    """The latest, oldest first."""


class _Series:
    def __init__(self) -> None:
        self.fill, self.typing = Gauge(), Gauge()
        self.usual_type: str | None = None
        self.points: deque[Point] = deque(maxlen=_TREND_RUNS)
        self._digest = b""

    def observe(self, run: Run, sample: Sample, types: dict[str, int], whole: bool) -> None:
        self.fill.observe(run, sample, whole)
        commonest = max(types, key=types.__getitem__, default=None)
        if commonest:
            before = next((point.type for point in reversed(self.points) if point.type), None)
            # A type that changes together with the config was meant to.
            if not self.usual_type or (run.config_digest != self._digest and commonest != before):
                self.usual_type, self.typing = commonest, Gauge()
            self._digest = run.config_digest
            usual = Sample(types.get(self.usual_type, 0), sum(types.values()))
            self.typing.observe(run, usual, whole)
        self.points.append(Point(run.id, sample.rows, sample.rate, commonest))


class FieldWatch:
    """Is shown a spider's runs, oldest first."""

    def __init__(self, config: SpiderConfig, optional: Collection[str]) -> None:
        """`optional` names the fields, as `callback.field`, that the site fills only at times."""
        self._fields, self._optional = Fields(config), optional
        self._series: dict[tuple[str, str], _Series] = {}
        self._rejected: dict[str, int] = {}
        self._last: Run | None = None
        self._saw_site = False

    def observe(self, run: Run) -> None:
        stats = run.stats
        # A reparse covers as much of the site as the crawls before it.
        whole = is_whole(run) and (run.kind == "crawl" or self._saw_site)
        self._saw_site |= whole
        if stats.items or (stats.problems and not stats.counts.known):
            self._last = run
        for callback in {**stats.items, **stats.problems}:
            rejected = sum(rejections(stats, callback).values())
            if whole:
                self._rejected[callback] = rejected
            # `--only-new` reads again just the pages that have never given an item.
            elif stats.counts.known and 0 < rejected <= self._rejected.get(callback, 0):
                continue
            self._observe(run, callback, whole)

    def _observe(self, run: Run, callback: str, whole: bool) -> None:
        types = run.stats.fields.get(callback, {})
        now = self._present_name(callback, set(types))
        if now is None or self._fields.hands_on(now):
            return
        known = [name for owner, name in self._series if owner == now]
        renamed = _as_if_named(run, callback, now)
        for name in dict.fromkeys([ROWS, *types, *self._fields.names(now), *known]):
            sample = self._fields.owners(now, name) and self._fields.sample(renamed, now, name)
            if sample and sample.rows:
                series = self._series.setdefault((now, name), _Series())
                series.observe(renamed, sample, types.get(name, {}), whole)

    def _present_name(self, callback: str, names: set[str]) -> str | None:
        """A renamed callback keeps its past: it is the only one that has most of those fields."""
        fields = self._fields
        if callback in fields.callbacks:
            return callback
        heirs = [c for c in fields.callbacks if 2 * len(names & {*fields.names(c)}) > len(names)]
        return heirs[0] if len(heirs) == 1 else None

    def findings(self) -> Iterator[Finding]:
        found = {key: list(self._judge(*key, series)) for key, series in self._series.items()}
        named = {key for key, some in found.items() if key[1] and any(f.broken for f in some)}
        for (callback, name), findings in found.items():
            if name != ROWS or callback not in dict(named):
                yield from findings
        # With every row rejected, no baseline is needed to name the cause.
        if (run := self._last) and not run.stats.items:
            for callback in run.stats.problems:
                for name, count in rejections(run.stats, callback).items():
                    field = self._fields.definition(callback, name)
                    if field and field.required and (callback, name) not in named:
                        message = f"is required, and {count:,} rows were rejected for lack of it"
                        yield self._finding("rejected", run, callback, name, message)

    def _judge(self, callback: str, name: str, series: _Series) -> Iterator[Finding]:
        fill, last = series.fill, series.points[-1]
        if fill.collapse and not is_optional(self._optional, callback, name):
            run, sample = fill.collapse
            fall = f"{sample.rate:.0%} of {sample.rows:,} rows, down from {fill.baseline.rate:.0%}"
            if name == ROWS:
                message = f"{callback} finds anything at all in {fall}"
                yield Finding("rejected", message, run.id, callback=callback)
            else:
                yield self._finding("fill_rate", run, callback, name, f"has a value in {fall}")
        elif series.typing.collapse and not self._is_cast(callback, name):
            message = f"was {series.usual_type}, and is now {last.type}"
            yield self._finding("type", series.typing.collapse[0], callback, name, message)
        elif (
            not fill.baseline.filled
            and not last.fill_rate
            and last.rows >= 10
            and self._is_defined(callback, name)
        ):
            message = f"{callback}.{name} has never had a value"
            yield Finding("fill_rate", message, last.run, False, callback, name)

    def _finding(self, kind: Kind, run: Run, callback: str, name: str, what: str) -> Finding:
        owner, cause = (
            self._fields.owners(callback, name)[0],
            self._fields.cause(run, callback, name),
        )
        message = f"{owner}.{name} {what}" + (f": {cause}" if cause else "")
        return Finding(kind, message, run.id, callback=owner, field=name)

    def _is_cast(self, callback: str, name: str) -> bool:
        """Then the type is the config's choice, and a value that does not fit it is a fault."""
        field = self._fields.definition(callback, name)
        return bool(field and any(step["type"] == "cast" for step in field.processors))

    def _is_defined(self, callback: str, name: str) -> bool:
        """By the config, as against a built-in reader, which offers fields that few sites have."""
        return (
            self._is_shown(callback, name) and self._fields.definition(callback, name) is not None
        )

    def _is_shown(self, callback: str, name: str) -> bool:
        field = self._fields.definition(callback, name)
        hidden = field is not None and field.hidden
        return not (name == ROWS or hidden or self._fields.is_nested(callback, name))

    def trends(self) -> list[Trend]:
        trends = []
        for (callback, name), series in self._series.items():
            broken = any(finding.broken for finding in self._judge(callback, name, series))
            if self._is_shown(callback, name) or (broken and name != ROWS):
                baseline = series.fill.baseline.rate
                trends.append(Trend(callback, name, baseline, broken, list(series.points)))
        return trends


def _as_if_named(run: Run, old: str, new: str) -> Run:
    if old == new:
        return run
    stats = run.stats
    moved = replace(
        stats,
        items=Counter({new: stats.items[old]}),
        fields={new: stats.fields.get(old, {})},
        problems={**stats.problems, new: stats.problems.get(old, {})},
    )
    return replace(run, stats=moved)
