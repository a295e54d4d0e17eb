"""`scrapai crawl`: run spiders, here or on the fleet."""

from typing import TYPE_CHECKING, Any

import click

from scrapai.cli.options import (
    address_guard,
    common_options,
    database,
    json_option,
    project_option,
)
from scrapai.cli.output import out, remark, start_logging
from scrapai.cli.progress import progress_bar
from scrapai.cli.queueing import broker_option, open_broker
from scrapai.cli.reports import label, print_report, print_reports
from scrapai.errors import ScrapaiError

if TYPE_CHECKING:
    from scrapai.addresses import AddressGuard
    from scrapai.store.database import Database
    from scrapai.store.run_start import RunOptions
    from scrapai.store.spiders import Spider

_JOBS = 4
_NEEDS = {"jobs": "all", "wait": "queue", "cancel": "queue"}
_EXCLUDES = {
    "retry_failed": ("fresh", "only_new", "limit"),
    "queue": ("timeout", "jobs"),
    "cancel": ("wait", "fresh", "only_new", "limit", "retry_failed", "as_json"),
}


@click.command("crawl")
@click.argument("spider", required=False)
@project_option
@click.option("--limit", type=click.IntRange(1, 10**15), metavar="N", help="Stop at N items.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 10**9, min_open=True),
    metavar="S",
    help="Stop after S seconds; the same command resumes.",
)
@click.option("--fresh", is_flag=True, help="Start over instead of resuming.")
@click.option("--only-new", is_flag=True, help="Pass over pages that already gave an item.")
@click.option("--retry-failed", is_flag=True, help="Take up the pages last given up on.")
@click.option(
    "--workers", type=click.IntRange(1, 32), default=1, metavar="N", help="Use N processes."
)
@click.option("--all", is_flag=True, help="Run every spider, or every one in --project.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    metavar="N",
    help=f"With --all: N spiders at once.  [default: {_JOBS}]",
)
@click.option("--queue", is_flag=True, help="Hand the crawl to `scrapai worker` processes.")
@click.option("--wait", is_flag=True, help="With --queue: wait for the end, and report it.")
@click.option("--cancel", is_flag=True, help="With --queue: take it out of the queue instead.")
@broker_option
@json_option
@common_options
def command(spider: str | None, project: str | None, **given: Any) -> int:
    """Run SPIDER, or resume its interrupted run."""
    from scrapai.store.run_start import RunOptions
    from scrapai.store.spiders import find_spider, list_spiders

    _check_usage(spider, given)
    options = RunOptions(**{name: given[name] for name in RunOptions.__slots__})
    db, as_json = database(), given["as_json"]
    chosen = list_spiders(db, project) if spider is None else [find_spider(db, spider, project)]
    if not chosen:
        raise ScrapaiError(
            "There are no spiders" + (f" in project '{project}'." if project else ".")
        )
    start_logging()
    if given["cancel"]:
        return _cancel(db, chosen)
    if options.queue:
        return _queue(db, chosen, options, given)
    if spider is not None:
        return crawl_and_report(db, chosen[0], address_guard(), options, given["timeout"], as_json)
    from scrapai.scheduling.batch import crawl_all

    jobs = given["jobs"] or _JOBS
    reports = crawl_all(db, chosen, address_guard(), options, given["timeout"], jobs)
    return print_reports(reports, len(chosen), as_json)


def _check_usage(spider: str | None, given: dict[str, Any]) -> None:
    flags = {option.name: option.opts[0] for option in command.params}
    if (spider is not None) == given["all"]:
        raise click.UsageError("Give either a SPIDER or --all.")
    for name, needed in _NEEDS.items():
        if given[name] and not given[needed]:
            raise click.UsageError(f"{flags[name]} needs {flags[needed]}.")
    for name, others in _EXCLUDES.items():
        for other in others:
            if given[name] and given[other]:
                raise click.UsageError(f"{flags[name]} cannot go with {flags[other]}.")


def crawl_and_report(
    db: "Database",
    spider: "Spider",
    guard: "AddressGuard",
    options: "RunOptions",
    timeout: float | None = None,
    as_json: bool = False,
) -> int:
    """Returns the exit status."""
    from scrapai.crawling.context import CrawlContext
    from scrapai.crawling.local_workers import crawl
    from scrapai.store.frontier.client import FrontierClient
    from scrapai.store.spiders import load_config

    start_logging()
    frontier = FrontierClient(db, spider, load_config(db, spider.id))
    with progress_bar(spider.name) as show:
        report = crawl(CrawlContext(frontier, guard, timeout, show), options, remark)
    return print_report(report, as_json)


def _queue(
    db: "Database", chosen: list["Spider"], options: "RunOptions", given: dict[str, Any]
) -> int:
    broker = open_broker(given["broker"], db)
    from scrapai.scheduling.submission import submit_all, wait_for

    reports = submit_all(db, broker, chosen, options)
    if given["wait"]:
        submitted = list(reports)
        if any(report.run for report in submitted):
            remark("Waiting for the workers. Ctrl-C ends the wait, not the crawl.")
        reports = wait_for(db, submitted)
    if given["all"]:
        return print_reports(reports, len(chosen), given["as_json"])
    return print_report(next(reports), given["as_json"])


def _cancel(db: "Database", chosen: list["Spider"]) -> int:
    from scrapai.store.queued import withdraw_spider

    cancelled = [spider for spider in chosen if withdraw_spider(db, spider.id, "cancelled")]
    for spider in cancelled:
        out(f"{label(spider)}: taken out of the queue")
    remark("Nothing is lost: a later crawl resumes." if cancelled else "Nothing was in the queue.")
    return 0
