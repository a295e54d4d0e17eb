"""`scrapai reparse`: rebuild items from stored pages."""

import click

from scrapai.cli.options import NEEDS_ATTENTION, client, common_options, project_option
from scrapai.cli.output import out, warn
from scrapai.cli.summary import run_summary
from scrapai.errors import NoItemsError


@click.command("reparse")
@click.argument("spider")
@project_option
@common_options
def command(spider: str, project: str | None) -> int:
    """Read SPIDER's stored pages with its current config. Nothing is fetched."""
    api = client()
    try:
        run = api.reparse(spider, project)
    except NoItemsError as error:
        warn(f"⚠️  {error}")
        return NEEDS_ATTENTION
    out(run_summary(api.spider(spider, project).name, run))
    if removed := run.stats.counts.removed:
        out(f"\nRemoved {removed:,} that the config no longer gives; the history has their values.")
    if run.stats.holds:
        warn(f"⚠️  The last good values stay current. See `scrapai show {spider} --held`.")
    return NEEDS_ATTENTION if run.stats.lost_pages or run.stats.holds else 0
