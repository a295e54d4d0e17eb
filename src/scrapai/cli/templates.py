"""`scrapai templates`: the example configs."""

import click

from scrapai.cli.options import client, common_options, json_option
from scrapai.cli.output import out, print_json, table


@click.command("templates")
@click.argument("name", required=False)
@json_option
@common_options
def command(name: str | None, as_json: bool) -> None:
    """List the example configs, or print the one called NAME."""
    if name is not None:
        out(client().template(name).text.rstrip())
        return
    about = [(template.name, template.description) for template in client().templates()]
    if as_json:
        print_json([{"name": key, "description": text} for key, text in about])
    else:
        out(table(["Name", "Description"], about))
