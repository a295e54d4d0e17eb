"""`scrapai runs`: the history of crawls."""

from typing import TYPE_CHECKING

import click

from scrapai.cli.options import common_options, database, json_option, project_option
from scrapai.cli.output import out, print_json, remark, table
from scrapai.cli.reports import label
from scrapai.cli.summary import duration, percent, run_as_json, run_summary

if TYPE_CHECKING:
    from scrapai.store.database import Database
    from scrapai.store.runs import Run
    from scrapai.store.spiders import Spider

_HEADER = ("Run", "Spider", "State", "Started", "Took", "Pages", "Items", "Failed", "Fields", "On")


@click.command("runs")
@click.argument("spider", required=False)
@project_option
@click.option("--failed", is_flag=True, help="List the URLs last given up on, with reasons.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, metavar="N", show_default=True)
@json_option
@common_options
def command(
    spider: str | None, project: str | None, failed: bool, limit: int, as_json: bool
) -> None:
    """List the latest runs, of SPIDER or of all spiders."""
    from scrapai.store.runs import list_runs
    from scrapai.store.spiders import find_spider, list_spiders

    if failed and spider is None:
        raise click.UsageError("--failed needs a SPIDER.")
    db = database()
    one = None if spider is None else find_spider(db, spider, project)
    if one and failed:
        _list_failed(db, one, as_json)
        return
    found = list_runs(db, spider_id=one.id if one else None, project=project, limit=limit)
    owners = {owner.id: owner for owner in list_spiders(db)}
    listed = [(owners[run.spider_id], run) for run in found if run.spider_id in owners]
    if as_json:
        print_json([{"spider": s.name, "project": s.project, **run_as_json(r)} for s, r in listed])
    elif not listed:
        remark("No runs yet.")
    else:
        out(table(_HEADER, [_row(owner, run) for owner, run in listed]))
        if one:
            out(f"\n{run_summary(one.name, found[0])}")


def _row(spider: "Spider", run: "Run") -> list[object]:
    stats = run.stats
    rates = [(rate, field) for by in stats.fill_rates().values() for field, rate in by.items()]
    gaps = [f"{field} {percent(rate)}" for rate, field in sorted(rates) if rate < 1]
    return [
        run.id,
        label(spider),
        run.state if run.kind == "crawl" else f"{run.state} ({run.kind})",
        f"{run.started_at.astimezone():%Y-%m-%d %H:%M}",
        duration(run.seconds),
        f"{stats.counts.done:,}",
        f"{stats.counts.items:,}",
        f"{stats.lost_pages:,}",
        ", ".join(gaps[:3] + ["…"] * (len(gaps) > 3)) or ("all filled" if rates else ""),
        ", ".join(run.workers),
    ]


def _list_failed(db: "Database", spider: "Spider", as_json: bool) -> None:
    from scrapai.store.frontier.queue import given_up
    from scrapai.store.run_start import last_with_failures, resumable_runs

    with db.read() as connection:
        run = last_with_failures(resumable_runs(connection, spider.id))
        pages = list(given_up(connection, run.id)) if run else []
    if as_json:
        print_json(pages)
    elif pages:
        out(table(("URL", "State", "Reason", "Tries"), [list(page.values()) for page in pages]))
    else:
        remark("The last crawl gave up on no page.")
