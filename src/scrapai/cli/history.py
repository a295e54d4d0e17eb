"""`scrapai history`: items' values over time."""

import sys
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import click

from scrapai.cli.options import client, common_options, json_option, project_option
from scrapai.cli.output import LONGEST_VALUE, item_line, json_list, remark
from scrapai.terminal import printable
from scrapai.wording import local_time, quoted

if TYPE_CHECKING:
    from scrapai.monitoring.history import ItemHistory, Point

_BARS = "▁▂▃▄▅▆▇█"
_MOST_BARS = 60
_MOST_POINTS = 10


@click.command("history")
@click.argument("spider")
@project_option
@click.option("--url", default="", metavar="TEXT", help="Only items with TEXT in their URL.")
@click.option("--field", metavar="NAME", help="Only this field, with all its values.")
@click.option("--changed", is_flag=True, help="Leave out the items that never changed.")
@click.option("--limit", type=click.IntRange(1, 10**15), metavar="N", help="At most N items.")
@json_option
@common_options
def command(
    spider: str,
    project: str | None,
    url: str,
    field: str | None,
    changed: bool,
    limit: int | None,
    as_json: bool,
) -> None:
    """Show the values that SPIDER's items have had, with a sparkline for numbers."""
    found = islice(client().history(spider, project, url=url, field=field, changed=changed), limit)
    # Read before anything is printed, since a misspelt field is an error.
    first = list(islice(found, 1))
    histories = chain(first, found)
    if as_json:
        lines = json_list(map(_as_json, histories))
    else:
        lines = (line for one in histories for line in _lines(one, whole=field is not None))
    sys.stdout.writelines(map(printable, lines))
    if not first:
        remark("No item matches." if url or changed else "There are no items yet.")


def _as_json(history: "ItemHistory") -> dict[str, Any]:
    fields = {
        name: [
            {"at": at, "run": run, "value": value, "number": number, "gone": gone}
            for at, run, value, number, gone in points
        ]
        for name, points in history.fields.items()
    }
    facts = {"_url": history.url, "_callback": history.callback, "_first_seen": history.first_seen}
    return {**facts, "item": history.item, "fields": fields}


def _lines(history: "ItemHistory", whole: bool) -> Iterator[str]:
    yield f"{item_line(history.url, history.item)}\n"
    if not (whole or history.has_changed):
        yield f"  No change since {local_time(history.first_seen)}.\n"
    for name, points in history.fields.items():
        if len(points) == 1 and not whole:
            continue
        yield f"  {' '.join(name.split())}  {_summary(points)}".rstrip() + "\n"
        shown = points if whole else points[-_MOST_POINTS:]
        if earlier := len(points) - len(shown):
            yield f"    … {earlier:,} earlier; --field shows them all\n"
        for point in shown:
            value = "gone" if point.gone else quoted(point.value, LONGEST_VALUE)
            yield f"    {local_time(point.at)}  {value}\n"


def _summary(points: Sequence["Point"]) -> str:
    numbers = [point.number for point in points if point.number is not None]
    if len(set(numbers)) < 2:
        return ""
    line = sparkline([point.number for point in points[-_MOST_BARS:]])
    return f"{line}  lowest {min(numbers):,.15g}, highest {max(numbers):,.15g}"


def sparkline(numbers: Sequence[float | None]) -> str:
    """A bar for each number, and a dot where there was none."""
    known = [number for number in numbers if number is not None] or [0.0]
    # Halved, so that the span of two huge numbers does not overflow.
    low, span = min(known) / 2, max(known) / 2 - min(known) / 2
    return "".join(
        "·" if number is None else _BARS[round((number / 2 - low) / (span or 1) * 7)]
        for number in numbers
    )
