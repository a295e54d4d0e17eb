"""`scrapai mcp`: serve an agent."""

import click

from scrapai.cli.options import client, common_options
from scrapai.cli.output import start_logging


@click.command("mcp")
@common_options
def command() -> None:
    """Let an agent build, run and mend spiders, over MCP on standard input and output."""
    from scrapai.mcp.server import build_server

    start_logging()
    api = client()
    # A database that cannot be opened should stop the server, not fail each of its tools.
    api.spiders()
    build_server(api).run()
