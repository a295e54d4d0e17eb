"""`scrapai show`"""

import json
from contextlib import closing
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from scrapai.cli.options import common_options, database, json_option, project_option
from scrapai.cli.output import out, remark
from scrapai.terminal import printable, shorten

if TYPE_CHECKING:
    from scrapai.store.database import Database
    from scrapai.store.items.reader import StoredItem
    from scrapai.store.spiders import Spider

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
@json_option
@common_options
def command(
    spider: str, project: str | None, limit: int, url: str, text: str, as_json: bool
) -> None:
    """Read a spider's items, the newest first. Searches ignore case."""
    from scrapai.store.spiders import find_spider

    db = database()
    found = find_spider(db, spider, project)
    if print_items(db, found, limit, url, text, as_json=as_json):
        remark(f"\nThese are the newest {limit:,}. Raise --limit to see more.")


def print_items(
    db: "Database",
    spider: "Spider",
    limit: int,
    url: str = "",
    text: str = "",
    *,
    as_json: bool = False,
) -> bool:
    """Tells whether a reader should hear that there are more."""
    from scrapai.outputs.text import json_text
    from scrapai.store.items.reader import search_items

    with db.read() as connection, closing(search_items(connection, spider.id, url, text)) as items:
        if as_json:
            for chunk in json_text(islice(items, limit)):
                click.echo(printable(chunk), nl=False)
            return False
        shown = 0
        for shown, item in enumerate(islice(items, limit), 1):
            out(("\n" if shown > 1 else "") + _describe(item))
        if not shown:
            remark("No item matches." if url or text else f"'{spider.name}' has no items yet.")
        return next(items, None) is not None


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
