"""`scrapai learn`: a config from a page and example values."""

import json
from typing import TYPE_CHECKING, Any

import click

from scrapai.cli.options import address_guard, common_options
from scrapai.cli.output import print_json, remark, start_logging, table
from scrapai.terminal import shorten

if TYPE_CHECKING:
    from scrapai.inference.learn.draft import Draft

MAX_EXAMPLES = 100


def _by_name(ctx: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> Any:
    if len(given) > MAX_EXAMPLES:
        raise click.BadParameter(f"give at most {MAX_EXAMPLES}")
    examples: dict[str, list[str]] = {}
    for pair in given:
        name, _, value = map(str.strip, pair.partition("="))
        if not name or not value:
            raise click.BadParameter(f"'{pair}' is not NAME=VALUE, such as price=129.00")
        examples.setdefault(name, []).append(value)
    return examples


@click.command("learn")
@click.argument("url")
@click.option(
    "-e",
    "--example",
    "examples",
    multiple=True,
    required=True,
    metavar="NAME=VALUE",
    callback=_by_name,
    help="A field, and its value on this page. Repeat a name for a list.",
)
@click.option("--name", metavar="NAME", help="The spider's name; by default from the domain.")
@click.option(
    "--kind",
    type=click.Choice(["listing", "detail"]),
    help="Whether the page gives many items or one, where that is misjudged.",
)
@common_options
def command(url: str, examples: dict[str, list[str]], name: str | None, kind: Any) -> None:
    """Print a config that gives the example values on URL, and their like on the whole site."""
    from scrapai.crawling.fetch import fetch_pages
    from scrapai.inference.learn.learner import learn

    start_logging()
    guard = address_guard()
    config, draft = learn(url, examples, lambda urls: fetch_pages(urls, guard), name, kind)
    print_json(config)
    _report(draft)


def _report(draft: "Draft") -> None:
    kind = "a listing" if draft.kind == "listing" else "a detail page"
    if draft.pages:
        remark(f"Read as {kind}, and checked on {draft.pages} more like it.")
    else:
        remark(f"Read as {kind}. ⚠️  No other page like it was found to check on.")
    rows = []
    for name, choice in draft.choices.items():
        filled = [value for value in choice.values if value is not None]
        sample = shorten(json.dumps(filled[-1], ensure_ascii=False), 60)
        rows.append((name, f"{len(filled)} of {len(choice.values)}", sample))
    remark(table(("Field", "Filled", "Such as"), rows))
    if draft.is_mixed:
        remark(
            "⚠️  Other pages have URLs like this one's, and may give items too. "
            "Make a field `required` that only the right pages have."
        )
    for name, choice in draft.choices.items():
        if choice.rival:
            remark(
                f"⚠️  {name}: {json.dumps(choice.rival.spec, ensure_ascii=False)} also gives the "
                "example, but other values elsewhere. Check, or learn from another page."
            )
