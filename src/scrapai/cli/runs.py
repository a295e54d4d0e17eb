"""`scrapai runs`: the history of crawls."""

from typing import TYPE_CHECKING

import click

from scrapai.cli.options import client, common_options, json_option, project_option
from scrapai.cli.output import out, print_json, remark, table
from scrapai.cli.reports import label
from scrapai.cli.show import print_held
from scrapai.cli.summary import duration, percent, run_as_json, run_summary
from scrapai.wording import local_time

if TYPE_CHECKING:
    from scrapai.store.frontier.queue import FailedUrl
    from scrapai.store.runs import Run
    from scrapai.store.spiders import Spider

_HEADER = ("Run", "Spider", "State", "Started", "Took", "Pages", "Items", "Failed", "Fields", "On")


@click.command("runs")
@click.argument("spider", required=False)
@project_option
@click.option("--failed", is_flag=True, help="List the URLs last given up on, with reasons.")
@click.option("--held", is_flag=True, help="Show the held values beside the good ones.")
@click.option("--accept", is_flag=True, help="Store the held values as correct.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, metavar="N", show_default=True)
@json_option
@common_options
def command(
    spider: str | None,
    project: str | None,
    failed: bool,
    held: bool,
    accept: bool,
    limit: int,
    as_json: bool,
) -> None:
    """List the latest runs, of SPIDER or of all spiders."""
    api = client()
    if failed + held + accept > 1:
        raise click.UsageError("Give only one of --failed, --held and --accept.")
    if failed or held or accept:
        if spider is None:
            raise click.UsageError(
                f"--{'failed' if failed else 'held' if held else 'accept'} needs a SPIDER."
            )
        if failed:
            _print_failed(api.failed_urls(spider, project), as_json)
        elif held:
            print_held(api.held(spider, project), limit, as_json)
        else:
            _print_accepted(api.accept(spider, project), as_json)
        return
    found = api.runs(spider, project, limit=limit)
    owners = {owner.id: owner for owner in api.spiders()}
    listed = [(owners[run.spider_id], run) for run in found if run.spider_id in owners]
    if as_json:
        print_json([{"spider": s.name, "project": s.project, **run_as_json(r)} for s, r in listed])
    elif not listed:
        remark("No runs yet.")
    else:
        out(table(_HEADER, [_row(owner, run) for owner, run in listed]))
        if spider is not None:
            out(f"\n{run_summary(listed[0][0].name, found[0])}")


def _row(spider: "Spider", run: "Run") -> list[object]:
    stats = run.stats
    rates = [(rate, field) for by in stats.fill_rates().values() for field, rate in by.items()]
    gaps = [f"{field} {percent(rate)}" for rate, field in sorted(rates) if rate < 1]
    return [
        run.id,
        label(spider),
        run.state + ", held" * bool(stats.holds) + f" ({run.kind})" * (run.kind != "crawl"),
        local_time(run.started_at),
        duration(run.seconds),
        f"{stats.counts.done:,}",
        f"{stats.counts.items:,}",
        f"{stats.lost_pages:,}",
        ", ".join(gaps[:3] + ["…"] * (len(gaps) > 3)) or ("all filled" if rates else ""),
        ", ".join(run.workers),
    ]


def _print_accepted(run: "Run", as_json: bool) -> None:
    counts = run.stats.counts
    if as_json:
        print_json(run_as_json(run))
    else:
        out(f"Accepted: {counts.added:,} new, {counts.changed:,} changed, {counts.gone:,} gone.")
        remark("The last crawl is now the baseline.")


def _print_failed(pages: list["FailedUrl"], as_json: bool) -> None:
    if as_json:
        print_json(pages)
    elif pages:
        out(table(("URL", "State", "Reason", "Tries"), [list(page.values()) for page in pages]))
    else:
        remark("The last crawl gave up on no page.")
