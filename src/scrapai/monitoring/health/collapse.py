"""Telling a collapse from chance, in a share that each run measures."""

from dataclasses import dataclass
from math import sqrt

from scrapai.monitoring.health.samples import Sample
from scrapai.store.runs import Run

_STANDARD_ERRORS = 2.5
_NEARLY_ALWAYS = 0.9


@dataclass(frozen=True, slots=True)
class _Pool:
    """Good runs, taken together."""

    total: Sample = Sample()  # noqa: RUF009
    runs: int = 0
    whole: bool = False

    @property
    def merit(self) -> float:
        """The rate, less what a small sample owes to luck."""
        return self.total.filled / (self.total.rows + 4)


class Gauge:
    """The baseline is the best that the good runs have averaged, so it never follows a fall."""

    def __init__(self) -> None:
        self._pool = self._best = _Pool()
        self._doubtful = Sample()
        self.collapse: tuple[Run, Sample] | None = None
        """The latest run that showed it."""

    @property
    def baseline(self) -> Sample:
        return self._best.total

    def observe(self, run: Run, sample: Sample, whole: bool) -> None:
        low = bool(self.baseline.filled) and 2 * sample.rate <= self.baseline.rate
        if self.collapse:
            broke, before = self.collapse
            # A few rows of a broken run may be the very ones that were still good.
            proven = whole or sample.filled > before.filled
            if low:
                self.collapse = (run, sample) if whole or not before.filled else self.collapse
            if low or not (proven or run.config_digest != broke.config_digest):
                return
            self.collapse = None
        # Each `--only-new` run sees other items, so little by little they add up to a sample.
        adding = low and run.only_new and not whole and self.baseline.rate >= _NEARLY_ALWAYS
        self._doubtful = sample = self._doubtful + sample if adding else sample
        if low and self._is_beyond_chance(sample, whole):
            self.collapse = run, sample
        elif whole or not self._pool.whole:
            self._learn(sample, whole)
        if not adding:
            self._doubtful = Sample()

    def _learn(self, sample: Sample, whole: bool) -> None:
        if whole and not self._pool.whole:
            self._pool = self._best = _Pool()
        self._pool = _Pool(self._pool.total + sample, self._pool.runs + 1, whole)
        if self._pool.merit >= self._best.merit:
            self._best = self._pool

    def _is_beyond_chance(self, sample: Sample, whole: bool) -> bool:
        base, runs = self.baseline, self._best.runs
        # Part of a site is no random draw: it may be just the rows with, or without, a value.
        if not self._best.whole and (
            2 * sample.filled * runs > base.filled or (not whole and base.rows < 10 * runs)
        ):
            return False
        many = base.rate >= _NEARLY_ALWAYS and sample.empty >= 50
        if not whole and not many and sample.empty < base.empty / runs + 5:
            return False
        if not base.empty and not sample.filled:
            return True
        if base.rate < 0.5:
            # Optional values, such as discounts, come and go.
            return not sample.filled and base.rate >= 0.25 and base.rate * sample.rows >= 20
        joint = (base + sample).rate
        error = sqrt(joint * (1 - joint) * (runs / base.rows + 1 / sample.rows))
        return base.rate - sample.rate >= _STANDARD_ERRORS * error
