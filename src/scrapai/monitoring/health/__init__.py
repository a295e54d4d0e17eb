"""Whether a spider works, judged from its runs alone. Crawls and alerts use the same verdict."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from scrapai.config.spider import SpiderConfig
from scrapai.errors import ConfigError
from scrapai.monitoring.health.fields import FieldWatch, Trend
from scrapai.monitoring.health.findings import Finding
from scrapai.monitoring.health.progress import overdue, unfinished
from scrapai.monitoring.health.samples import Fields
from scrapai.monitoring.health.site import site_findings
from scrapai.store import outbox
from scrapai.store.baseline import Hold, load_baseline
from scrapai.store.database import Database
from scrapai.store.queued import scheduled_spiders
from scrapai.store.runs import Run, list_runs
from scrapai.store.spiders import Spider, load_config

__all__ = ["WORST_FIRST", "Finding", "Health", "Trend", "assess"]

WORST_FIRST = ("broken", "needs attention", "never run", "ok", "unknown")
"""The statuses of a spider. It is `unknown` in an overview that had no time to assess it."""

# A hold does not lapse, so forgetting older runs cannot make a held spider look healthy.
_MOST_RUNS = 500


@dataclass(frozen=True, slots=True)
class Health:
    spider: Spider
    last_run: Run | None
    findings: list[Finding]
    trends: list[Trend]
    holds: list[Hold]

    @property
    def broken(self) -> bool:
        return any(finding.broken for finding in self.findings)

    @property
    def needs_attention(self) -> bool:
        """It is broken, or its last crawl has left some pages unread."""
        return any(finding.needs_attention for finding in self.findings)

    @property
    def status(self) -> str:
        if self.needs_attention:
            return "broken" if self.broken else "needs attention"
        return "ok" if self.last_run else "never run"


def assess(db: Database, spider: Spider) -> Health:
    # Not by id: a run that is resumed or retried has news later than those after it.
    history = sorted(
        list_runs(db, spider_id=spider.id, limit=_MOST_RUNS), key=lambda run: run.updated_at
    )
    last = history[-1] if history else None
    last_id = last.id if last else None
    try:
        config = load_config(db, spider.id)
    except ConfigError as error:
        return Health(spider, last, [Finding("failed", str(error), last_id)], [], [])
    with db.read() as connection:
        baseline = load_baseline(connection, spider.id)
    telling = _telling(history)
    watch = FieldWatch(config, baseline.optional)
    for run in telling:
        watch.observe(run)
    of_fields = list(watch.findings())
    lacking = any(finding.broken for finding in of_fields)
    findings = [*site_findings(config, telling, lacking), *of_fields, *unfinished(history)]
    findings = list(_with_holds(findings, baseline.holds, spider, config))
    if baseline.error:
        findings.insert(0, Finding("failed", f"the last crawl failed: {baseline.error}", last_id))
    for schedule in scheduled_spiders(db, spider.id):
        findings += overdue(schedule, last)
    for stuck in outbox.stuck(db, spider.id):
        findings.append(Finding("outbox", stuck.message, last_id, stuck.serious))
    findings.sort(key=lambda finding: (not finding.broken, not finding.needs_attention))
    return Health(spider, last, findings, watch.trends(), baseline.holds)


def _telling(history: list[Run]) -> list[Run]:
    """The runs that say something about the spider as it is now."""
    telling: list[Run] = []
    for run in history:
        if run.kind == "accept":
            # What was accepted is the new baseline.
            crawls = [at for at, one in enumerate(telling) if one.kind == "crawl"]
            telling = telling[crawls[-1] :] if crawls else telling
        # With the same config, a reparse knows nothing new, and may read older, better pages.
        elif run.kind == "crawl" or not telling or run.config_digest != telling[-1].config_digest:
            telling.append(run)
    return telling


def _with_holds(
    findings: list[Finding], holds: list[Hold], spider: Spider, config: SpiderConfig
) -> Iterator[Finding]:
    name = spider.reference
    advice = (
        f"The last good values stay current. Compare them with `scrapai show {name} --held`. "
        f"If the site has changed its layout, run `scrapai repair {name}`. "
        f"If the new values are right, run `scrapai runs {name} --accept`."
    )
    # A carried field is blamed on its listing, and held with the callback that stores it.
    fields = Fields(config)
    left = {
        ((fields.owners(hold.callback, hold.field) or [hold.callback])[0], hold.field): hold
        for hold in holds
        if hold.field
    }
    named = {(one.callback, one.field) for one in findings if one.broken}
    for finding in findings:
        if finding.broken and (key := (finding.callback or "", finding.field or "")) in left:
            del left[key]
            finding = replace(finding, message=f"held: {finding.message}", advice=advice)
        yield finding
    for hold in (*left.values(), *(one for one in holds if not one.field)):
        place = hold.callback, hold.field
        yield Finding("held", f"held: {hold.message}", hold.run, True, *place, advice)
        for field in hold.lacking:
            if (hold.callback, field) not in named:
                message = f"{hold.callback}.{field} has no value on those pages"
                yield Finding("fill_rate", message, hold.run, True, hold.callback, field)
