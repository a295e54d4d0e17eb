"""`scrapai show`: read a spider's items."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from textwrap import indent
from typing import TYPE_CHECKING, Any

import click

from scrapai.cli.options import client, common_options, json_option, project_option
from scrapai.cli.output import out, print_json, remark, table
from scrapai.terminal import printable, shorten

if TYPE_CHECKING:
    from scrapai.monitoring.holds import HeldItem
    from scrapai.store.items.reader import StoredItem

_HELD = {
    "new": "new",
    "copy": "new",
    "changed": "changed",
    "absent": "not found again",
    "suspect": "suspect page",
}
LONGEST_NAME = 30
LONGEST_VALUE = 240


@click.command("show")
@click.argument("spider")
@project_option
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1, 2**31),
    default=10,
    show_default=True,
    metavar="N",
    help="How many items.",
)
@click.option("--url", default="", metavar="TEXT", help="Only items whose URL contains this.")
@click.option("--text", default="", metavar="TEXT", help="Only items with this in some value.")
@click.option("--held", is_flag=True, help="Show the held values beside the good ones.")
@json_option
@common_options
def command(
    spider: str, project: str | None, limit: int, url: str, text: str, held: bool, as_json: bool
) -> None:
    """Read a spider's items, the newest first. Searches ignore case."""
    from scrapai.outputs.text import json_text

    if held:
        found = client().held(spider, project, url=url, text=text)
        print_held(found, limit, as_json, searched=bool(url or text))
        return
    # One more than is shown, to tell whether there are more.
    items = client().show(spider, project, limit=limit + 1, url=url, text=text)
    if as_json:
        for chunk in json_text(islice(items, limit)):
            click.echo(printable(chunk), nl=False)
    elif not print_items(islice(items, limit)):
        remark("No item matches." if url or text else f"'{spider}' has no items yet.")
    elif next(items, None):
        remark("\nThere are older items too. Raise --limit to see them.")


def print_items(items: Iterable["StoredItem"]) -> int:
    """Returns how many there were."""
    shown = 0
    for shown, item in enumerate(items, 1):
        out(("\n" if shown > 1 else "") + _describe(item))
    return shown


def print_held(
    found: Iterator["HeldItem"], limit: int, as_json: bool, *, searched: bool = False
) -> None:
    shown = list(islice(found, limit))
    if as_json:
        print_json([one._asdict() for one in shown])
        return
    for one in shown:
        good, held = one.good or {}, one.held or {}
        names = [name for name in good | held if good.get(name) != held.get(name)]
        rows = [
            (name, *(_line(side[name]) if name in side else "" for side in (good, held)))
            for name in names
        ]
        out(" ".join(f"{one.url} ({one.callback}, {_HELD[one.kind]})".split()))
        out(indent(table(("", "good", "held"), rows), "  ") + "\n")
    if not shown:
        remark("No held item matches." if searched else "Nothing is held.")
    elif next(found, None):
        remark("Raise --limit to see more.")


def _describe(item: "StoredItem") -> str:
    fields = [(_line(name), _line(value)) for name, value in json.loads(item.data).items()]
    width = min(LONGEST_NAME, max((len(name) for name, _ in fields), default=0))
    gone = ", gone" if item.gone else ""
    heading = f"{item.url} ({item.callback}, {item.scraped_at:%Y-%m-%d %H:%M} UTC{gone})"
    lines = [f"  {name:<{width}}  {value}" for name, value in fields]
    return "\n".join([" ".join(heading.split()), *lines])


def _line(value: Any) -> str:
    """One line, so that no value can pose as another field."""
    text = " ".join(value.split()) if isinstance(value, str) else ""
    return shorten(text or json.dumps(value, ensure_ascii=False), LONGEST_VALUE)
