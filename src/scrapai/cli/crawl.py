"""`scrapai crawl`: run spiders, here or on the fleet."""

from typing import Any

import click

from scrapai.cli.options import (
    broker_option,
    client,
    common_options,
    json_option,
    project_option,
)
from scrapai.cli.output import out, print_json, remark, start_logging
from scrapai.cli.progress import progress_bar
from scrapai.cli.reports import announcer, label, print_report, print_reports
from scrapai.client import Client
from scrapai.client.crawls import CrawlOptions
from scrapai.processes import stopping_on_signal, tune_gc

_NEEDS = {"jobs": "all", "wait": "queue", "cancel": "queue"}
_EXCLUDES = {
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
@click.option("--only-new", is_flag=True, help="Skip pages that already gave an item.")
@click.option("--retry-failed", is_flag=True, help="Try again the pages that last failed.")
@click.option(
    "--workers",
    type=click.IntRange(1, 32),
    metavar="N",
    help="Use N processes.  [default: 1, or 2 once a core is fully used]",
)
@click.option("--all", is_flag=True, help="Run every spider, or every one in --project.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    metavar="N",
    help="With --all: N spiders at once.  [default: 100, or 4 with a browser]",
)
@click.option("--queue", is_flag=True, help="Hand the crawl to `scrapai worker` processes.")
@click.option("--wait", is_flag=True, help="With --queue: wait for the end, and report it.")
@click.option("--cancel", is_flag=True, help="With --queue: take it out of the queue instead.")
@broker_option
@json_option
@common_options
def command(spider: str | None, project: str | None, **given: Any) -> int:
    """Run SPIDER, or resume its interrupted run."""
    _check_usage(spider, given)
    start_logging()
    api, as_json = client(), given["as_json"]
    options: Any = {name: given[name] for name in CrawlOptions.__annotations__}
    options["workers"] = given["workers"] or 1
    if given["cancel"]:
        cancelled = api.cancel(spider, project)
        for one in cancelled:
            out(f"{label(one)}: taken out of the queue")
        remark(
            "Nothing is lost: a later crawl resumes." if cancelled else "Nothing was in the queue."
        )
        return 0
    if spider is not None and not given["queue"]:
        options |= {"timeout": given["timeout"], "second_core": not given["workers"]}
        return crawl_and_report(api, spider, project, as_json, **options)

    active = [one.active for one in api.spiders(project)] if given["all"] else []
    if active and not any(active):
        remark("All spiders are paused.")
        if as_json:
            print_json([])
        return 0
    announce = announcer(sum(active)) if given["all"] else lambda result: None
    if given["queue"]:
        results = api.enqueue(spider, project, broker=given["broker"], **options)
        if given["wait"]:
            if any(result.run for result in results):
                remark("Waiting for the workers. Ctrl-C ends the wait, not the crawl.")
            results = api.wait(results, announce)
    else:
        options |= {"jobs": given["jobs"], "timeout": given["timeout"]}
        with stopping_on_signal() as should_stop:
            results = api.crawl_all(project, on_result=announce, should_stop=should_stop, **options)
    return print_reports(results, as_json) if given["all"] else print_report(results[0], as_json)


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
    api: Client, spider: str, project: str | None = None, as_json: bool = False, **options: Any
) -> int:
    """Returns the exit status."""
    tune_gc("scrapai.crawling.local_workers")
    with progress_bar(spider) as show, stopping_on_signal() as should_stop:
        result = api.crawl(
            spider, project, on_progress=show, on_remark=remark, should_stop=should_stop, **options
        )
    return print_report(result, as_json)
