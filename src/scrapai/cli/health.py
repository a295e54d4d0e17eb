"""`scrapai health`: which spiders are broken, and why."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from scrapai.cli.flags import with_flags
from scrapai.cli.options import NEEDS_ATTENTION, client, common_options, json_option, project_option
from scrapai.cli.output import out, print_json, remark, table
from scrapai.cli.reports import label
from scrapai.cli.summary import percent
from scrapai.wording import local_time

if TYPE_CHECKING:
    from scrapai.monitoring.health import Health, Trend


@click.command("health")
@click.argument("spider", required=False)
@project_option
@json_option
@common_options
def command(spider: str | None, project: str | None, as_json: bool) -> int:
    """Judge SPIDER, or all spiders, from past runs. Exits with 3 if one needs attention."""
    reports = client().health(spider, project)
    if as_json:
        print_json([_as_json(health) for health in reports])
    elif not reports:
        remark("No spiders yet.")
    else:
        for health in reports:
            _print(health, trends=spider is not None or health.broken)
    return NEEDS_ATTENTION if any(health.needs_attention for health in reports) else 0


def _as_json(health: "Health") -> dict[str, Any]:
    run = health.last_run
    return {
        "spider": health.spider.name,
        "project": health.spider.project,
        "status": health.status,
        "last_run": run and run.id,
        "last_run_at": run and run.updated_at,
        "findings": [asdict(finding) for finding in health.findings],
        "holds": [asdict(hold) for hold in health.holds],
        "fields": [asdict(trend) for trend in health.trends],
    }


def _print(health: "Health", trends: bool) -> None:
    spider, run = health.spider, health.last_run
    name = label(spider)
    when = f" (run {run.id}, {local_time(run.updated_at)})" if run else ""
    out(f"{name}: {health.status}{when}")
    for finding in health.findings:
        out(f"  {'❌' if finding.broken else '⚠️ '} {with_flags(' '.join(finding.message.split()))}")
    for advice in dict.fromkeys(one.advice for one in health.findings if one.advice):
        out(f"  {advice}")
    for callback in dict.fromkeys(trend.callback for trend in health.trends if trends):
        rows = [_row(trend) for trend in health.trends if trend.callback == callback]
        out()
        for line in table((callback, "type", "baseline", "filled, run by run"), rows).splitlines():
            out(f"  {line}")
    if trends and health.trends:
        out()


def _row(trend: "Trend") -> list[str]:
    kind = next((point.type for point in reversed(trend.runs) if point.type), "")
    rates = " → ".join(percent(point.fill_rate) for point in trend.runs)
    return [trend.field, kind, percent(trend.baseline), rates + " ❌" * trend.broken]
