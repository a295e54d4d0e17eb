"""`scrapai serve`: the schedules, the web page and the HTTP API, in one process."""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from scrapai import processes
from scrapai.cli.options import broker_option, client, common_options
from scrapai.cli.output import out, remark_printer, start_logging

if TYPE_CHECKING:
    from scrapai.client import Client


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="[default: 8640, or else any that is free]"
)
@click.option(
    "--server-name",
    "names",
    multiple=True,
    metavar="NAME",
    help="A host name by which browsers reach the server, as through a proxy.",
)
@click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    metavar="N",
    help="Run N crawls at once.  [default: 100, 4 in a browser]",
)
@broker_option
@common_options
def command(
    host: str, port: int | None, names: tuple[str, ...], jobs: int | None, broker: str | None
) -> None:
    """Run the schedules, and serve the web page and the HTTP API, until stopped.

    The page's URL is printed first. It holds a random token, unless SCRAPAI_TOKEN is set. Crawls
    run on this machine, or on the fleet's workers if a broker is set.
    """
    serve(client(), host, port, names, jobs, broker)


def serve(
    api: "Client",
    host: str = "127.0.0.1",
    port: int | None = None,
    names: Sequence[str] = (),
    jobs: int | None = None,
    broker: str | None = None,
    on_ready: Callable[[str], object] = lambda url: None,
) -> None:
    from scrapai.web.access import is_loopback
    from scrapai.web.server import WebServer

    start_logging()
    remark = remark_printer()
    # A database that cannot be opened should give an error before any URL is printed.
    api.spiders()
    server = WebServer(api, host, port, names=names, broker=broker)
    with processes.stopping_on_signal() as should_stop, server:
        out(server.url)
        with api.serve(jobs=jobs, broker=broker, on_remark=remark):
            if not is_loopback(host):
                remark("Other machines can reach this server over plain HTTP. Put TLS before it.")
            on_ready(server.url)
            while not (reason := should_stop()):
                time.sleep(0.1)
    if "SIGINT" in reason:
        raise KeyboardInterrupt
