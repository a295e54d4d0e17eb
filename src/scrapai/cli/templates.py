"""`scrapai templates`: the example configs."""

import json

import click

from scrapai.cli.options import common_options, json_option
from scrapai.cli.output import out, print_json, table
from scrapai.errors import ScrapaiError
from scrapai.resources import folder


def _short(name: str) -> str:
    return name.lower().replace("-", "_").removesuffix(".json").removesuffix("_spider")


@click.command("templates")
@click.argument("name", required=False)
@json_option
@common_options
def command(name: str | None, as_json: bool) -> None:
    """List the example configs, or print the one called NAME."""
    paths = {_short(path.name): path for path in sorted(folder("templates").glob("*.json"))}
    if name is None:
        about = {key: json.loads(path.read_bytes())["description"] for key, path in paths.items()}
        if as_json:
            print_json([{"name": key, "description": text} for key, text in about.items()])
        else:
            out(table(["Name", "Description"], about.items()))
    elif path := paths.get(_short(name)):
        out(path.read_text("utf-8").rstrip())
    else:
        from scrapai.config.base import suggest

        hint = suggest(_short(name), paths)
        raise ScrapaiError(f"No template '{name}'{hint}. There are: {', '.join(paths)}.")
