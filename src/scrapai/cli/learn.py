"""`scrapai learn`: a config from a page and example values."""

import json
from typing import Any

import click

from scrapai.cli.options import client, common_options
from scrapai.cli.output import print_json, remark, start_logging, table, warn
from scrapai.cli.page_source import fetch_options
from scrapai.terminal import shorten


def _by_name(ctx: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> Any:
    examples: dict[str, list[str]] = {}
    for pair in given:
        name, _, value = map(str.strip, pair.partition("="))
        if not name or not value:
            raise click.BadParameter(f"'{pair}' is not NAME=VALUE, such as price=129.00")
        examples.setdefault(name, []).append(value)
    return examples


@click.command("learn")
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
@click.option(
    "-e",
    "--example",
    "examples",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_by_name,
    help="A field and its value. Repeat a name for a list, or for each URL.",
)
@click.option("--name", metavar="NAME", help="The spider's name; by default from the domain.")
@click.option(
    "--kind",
    type=click.Choice(["listing", "detail"]),
    help="Whether the page gives many items or one, where that is misjudged.",
)
@fetch_options
@common_options
def command(urls: tuple[str, ...], examples: dict[str, list[str]], **options: Any) -> None:
    """Print a config that takes from the whole site what URL shows.

    Without examples, it finds a product, an article or a listing's rows by itself.
    """
    start_logging()
    learned = client().learn(urls, examples, **options)
    print_json(learned.config)
    kind = "a listing" if learned.kind == "listing" else "a detail page"
    remark(f"Read as {kind}, and checked on {learned.pages} more like it.")
    rows = []
    for field, values in learned.values.items():
        filled = [json.dumps(value, ensure_ascii=False) for value in values if value is not None]
        samples = "  ".join(shorten(one, 32) for one in list(dict.fromkeys(filled))[:-4:-1])
        mark = " ⚠️" * (field in learned.doubts)
        rows.append((field + mark, f"{len(filled)} of {len(values)}", samples))
    remark(table(("Field", "Filled", "Such as"), rows))
    for note in learned.notes:
        remark(note)
    for field, reasons in learned.doubts.items():
        remark(f"⚠️  {field}: {'; '.join(reasons)}.")
    for warning in learned.warnings:
        warn(f"⚠️  {warning}")
