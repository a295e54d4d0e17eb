"""`scrapai reparse`: rebuild items from stored pages."""

import click

from scrapai.cli.options import NEEDS_ATTENTION, common_options, database, project_option
from scrapai.cli.output import out
from scrapai.cli.summary import run_summary


@click.command("reparse")
@click.argument("spider")
@project_option
@common_options
def command(spider: str, project: str | None) -> int:
    """Read SPIDER's stored pages with its current config. Nothing is fetched."""
    from scrapai.monitoring.reparse import NoItemsError, reparse
    from scrapai.store.spiders import find_spider

    db = database()
    found = find_spider(db, spider, project)
    try:
        run = reparse(db, found)
    except NoItemsError as error:
        click.echo(f"⚠️  {error}", err=True)
        return NEEDS_ATTENTION
    out(run_summary(found.name, run))
    if removed := run.stats.counts.removed:
        out(f"\nRemoved {removed:,} that the config no longer gives; the history has their values.")
    return NEEDS_ATTENTION if run.stats.lost_pages else 0
