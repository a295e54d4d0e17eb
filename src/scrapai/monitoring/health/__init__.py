"""Whether a spider works, judged from its runs alone."""

from dataclasses import dataclass

from scrapai.monitoring.health.fields import FieldWatch, Trend
from scrapai.monitoring.health.findings import Finding
from scrapai.monitoring.health.site import site_findings
from scrapai.store.database import Database
from scrapai.store.runs import Run, list_runs
from scrapai.store.spiders import Spider, load_config

__all__ = ["Finding", "Health", "Trend", "assess"]


@dataclass(frozen=True, slots=True)
class Health:
    spider: Spider
    last_run: Run | None
    findings: list[Finding]
    trends: list[Trend]

    @property
    def broken(self) -> bool:
        return any(finding.broken for finding in self.findings)

    @property
    def status(self) -> str:
        return "broken" if self.broken else "ok" if self.last_run else "never run"


def assess(db: Database, spider: Spider) -> Health:
    config = load_config(db, spider.id)
    # Not by id: a run that is resumed or retried has news later than those after it.
    history = sorted(list_runs(db, spider_id=spider.id), key=lambda run: run.updated_at)
    telling: list[Run] = []
    for run in history:
        # With the same config, a reparse knows nothing new, and may read older, better pages.
        if run.kind == "crawl" or not telling or run.config_digest != telling[-1].config_digest:
            telling.append(run)
    watch = FieldWatch(config)
    for run in telling:
        watch.observe(run)
    of_fields = list(watch.findings())
    lacking = any(finding.broken for finding in of_fields)
    findings = [*site_findings(config, telling, lacking), *of_fields]
    findings.sort(key=lambda finding: not finding.broken)
    return Health(spider, history[-1] if history else None, findings, watch.trends())
