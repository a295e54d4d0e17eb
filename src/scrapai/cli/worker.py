"""`scrapai worker`: take crawls from the queue."""

import click

from scrapai.cli.options import address_guard, common_options, database
from scrapai.cli.output import remark, start_logging
from scrapai.cli.queueing import broker_option, open_broker


@click.command("worker")
@broker_option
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
    db = database()
    opened = open_broker(broker, db)
    from scrapai.scheduling.worker import run_worker

    start_logging()
    return run_worker(db, opened, address_guard(), jobs=jobs, beat=beat, remark=remark)
