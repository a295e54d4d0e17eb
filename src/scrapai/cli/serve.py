"""`scrapai serve`: run schedules, and send alerts and deliveries."""

import time

import click

from scrapai import processes
from scrapai.cli.options import broker_option, client, common_options
from scrapai.cli.worker import jobs_option, start_log


@click.command("serve")
@jobs_option
@broker_option
@common_options
def command(jobs: int, broker: str | None) -> None:
    """Run the spiders' schedules, and send their alerts and deliveries, until stopped.

    Crawls run on this machine, or on the fleet's workers if a broker is set.
    """
    service = client().serve(jobs=jobs, broker=broker, on_remark=start_log())
    with processes.stopping_on_signal() as should_stop, service:
        while not (reason := should_stop()):
            time.sleep(0.1)
    if "SIGINT" in reason:
        raise KeyboardInterrupt
