"""`scrapai crawl`: run a spider."""

from typing import TYPE_CHECKING, Any

import click

from scrapai.cli.options import (
    INTERRUPTED,
    NEEDS_ATTENTION,
    address_guard,
    common_options,
    database,
    project_option,
)
from scrapai.cli.output import out, remark, start_logging
from scrapai.cli.progress import progress_bar
from scrapai.cli.summary import run_summary

if TYPE_CHECKING:
    from scrapai.addresses import AddressGuard
    from scrapai.store.database import Database
    from scrapai.store.run_start import RunOptions
    from scrapai.store.spiders import Spider


@click.command("crawl")
@click.argument("spider")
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
@common_options
def command(spider: str, project: str | None, timeout: float | None, **choices: Any) -> int:
    """Run SPIDER, or resume its interrupted run."""
    from scrapai.store.run_start import RunOptions
    from scrapai.store.spiders import find_spider

    options = RunOptions(**choices)
    if options.retry_failed and (options.fresh or options.only_new or options.limit):
        raise click.UsageError("--retry-failed cannot go with --fresh, --only-new or --limit.")
    db = database()
    return crawl_and_report(db, find_spider(db, spider, project), address_guard(), options, timeout)


def crawl_and_report(
    db: "Database",
    spider: "Spider",
    guard: "AddressGuard",
    options: "RunOptions",
    timeout: float | None = None,
) -> int:
    """Returns the exit status."""
    from scrapai.crawling.work import Work
    from scrapai.fleet.local import crawl
    from scrapai.store.run_start import NothingToRetryError
    from scrapai.store.shift import Shift
    from scrapai.store.spiders import load_config

    start_logging()
    shift = Shift(db, spider, load_config(db, spider.id))
    try:
        with progress_bar(spider.name) as show:
            crawl(work := Work(shift, guard, timeout, show), options, remark)
    except NothingToRetryError as nothing:
        remark(str(nothing))
        return 0
    out(run_summary(spider.name, shift.run))
    if shift.run.state == "interrupted":
        remark("Nothing is lost: the same command resumes.")
    if work.stopped == "signal":
        return INTERRUPTED
    if trouble := work.trouble():
        click.echo(f"⚠️  {trouble}", err=True)
    return NEEDS_ATTENTION if trouble else 0
