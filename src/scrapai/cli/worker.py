"""`scrapai worker`: take crawls from the queue."""

from collections.abc import Callable

import click

from scrapai.cli.options import broker_option, client, common_options, verbosity
from scrapai.cli.output import start_logging, warn

_JOBS = click.IntRange(1, 256)
jobs_option = click.option(
    "--jobs", type=_JOBS, metavar="N", help="Run N crawls at once.  [default: 100, 4 in a browser]"
)


@click.command("worker")
@broker_option
# Few by default, or the first worker to start would take all of a fleet's crawls.
@click.option(
    "--jobs", type=_JOBS, default=4, show_default=True, metavar="N", help="Run N crawls at once."
)
@click.option("--beat", is_flag=True, help="Also queue the spiders that have a schedule.")
@common_options
def command(broker: str | None, jobs: int, beat: bool) -> int:
    """Take crawls from the queue, until stopped."""
    return client().worker(broker=broker, jobs=jobs, beat=beat, on_remark=start_log())


def start_log() -> Callable[[str], None]:
    """Set up logging, and return a printer of remarks that any thread may call."""
    start_logging()
    return warn if verbosity() >= 0 else lambda text: None
