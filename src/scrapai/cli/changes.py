"""`scrapai changes`: the items that were added, changed or are gone."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from scrapai.cli.options import client, common_options, json_option, project_option
from scrapai.cli.output import LONGEST_VALUE, item_line, json_list, remark
from scrapai.terminal import printable, shorten

if TYPE_CHECKING:
    from scrapai.monitoring.changes import Change


@click.command("changes")
@click.argument("spider", required=False)
@project_option
@click.option(
    "--since",
    metavar="WHEN",
    help="From a date, a time (UTC unless it has an offset) or an age such as 7d, until now.",
)
@click.option(
    "--ignore",
    multiple=True,
    metavar="FIELDS",
    help="Fields whose changes do not count, with commas between them.",
)
@click.option("--ignore-order", is_flag=True, help="A list in another order is no change.")
@json_option
@common_options
def command(
    spider: str | None,
    project: str | None,
    since: str | None,
    ignore: tuple[str, ...],
    ignore_order: bool,
    as_json: bool,
) -> None:
    """List what changed between the last two complete crawls of SPIDER.

    With --project and no SPIDER, do so for each spider of that project.
    """
    names = {name.strip() for text in ignore for name in text.split(",")} - {""}
    period, changes = client().changes(
        spider, project, since=since, ignore=sorted(names), ignore_order=ignore_order
    )
    counts: Counter[str] = Counter()
    counted = _counting(changes, counts)
    named = spider is None
    lines = json_list(_rows(counted, named)) if as_json else _lines(counted, named)
    sys.stdout.writelines(map(printable, lines))
    sys.stdout.flush()
    totals = ", ".join(f"{counts[kind]:,} {kind}" for kind in ("added", "changed", "gone"))
    remark(f"{period}: {totals}.")


def _counting(changes: Iterable["Change"], counts: Counter[str]) -> Iterator["Change"]:
    for change in changes:
        counts[change.change] += 1
        yield change


def _rows(changes: Iterable["Change"], named: bool) -> Iterator[dict[str, Any]]:
    for change in changes:
        owner = {"_spider": change.spider} if named else {}
        head = {"change": change.change, **owner, "_url": change.url, "_callback": change.callback}
        for row in change.rows():
            yield head | row


def _lines(changes: Iterable["Change"], named: bool) -> Iterator[str]:
    for change in changes:
        owner = f"{change.spider}  " if named else ""
        yield f"{change.change:<8} {owner}{item_line(change.url, change.item)}\n"
        for name, old, new in change.fields:
            yield f"           {' '.join(name.split())}: {_difference(old, new)}\n"


def _difference(before: Any, after: Any) -> str:
    """Long values are shown from just before where they part."""
    old, new = (json.dumps(value, ensure_ascii=False) for value in (before, after))
    same = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), 0)
    if max(len(old), len(new)) > LONGEST_VALUE and same > 30:
        old, new = "…" + old[same - 20 :], "…" + new[same - 20 :]
    return f"{shorten(old, LONGEST_VALUE)} → {shorten(new, LONGEST_VALUE)}"
