"""`scrapai worker`: take crawls from the queue."""

import click

from scrapai.cli.options import broker_option, client, common_options
from scrapai.cli.output import remark_printer, start_logging


@click.command("worker")
@broker_option
# Few by default, or the first worker to start would take all of a fleet's crawls.
@click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    default=4,
    show_default=True,
    metavar="N",
    help="Run N crawls at once.",
)
@click.option("--beat", is_flag=True, help="Also queue the spiders that have a schedule.")
@common_options
def command(broker: str | None, jobs: int, beat: bool) -> int:
    """Take crawls from the queue, until stopped."""
    start_logging()
    return client().worker(broker=broker, jobs=jobs, beat=beat, on_remark=remark_printer())
