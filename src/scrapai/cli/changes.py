"""`scrapai changes`: the items that were added, changed or are gone."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from scrapai.cli.options import client, common_options, json_option, project_option
from scrapai.cli.output import remark
from scrapai.terminal import printable, shorten

if TYPE_CHECKING:
    from scrapai.monitoring.changes import Change

_LONGEST_VALUE = 100


@click.command("changes")
@click.argument("spider")
@project_option
@click.option(
    "--since",
    metavar="WHEN",
    help="From a date, a time (UTC unless it has an offset) or an age such as 7d, until now.",
)
@json_option
@common_options
def command(spider: str, project: str | None, since: str | None, as_json: bool) -> None:
    """List what changed between the last two complete crawls of SPIDER."""
    period, changes = client().changes(spider, project, since=since)
    counts: Counter[str] = Counter()
    counted = (counts.update([change.change]) or change for change in changes)
    sys.stdout.writelines(map(printable, _json(counted) if as_json else _lines(counted)))
    sys.stdout.flush()
    totals = ", ".join(f"{counts[kind]:,} {kind}" for kind in ("added", "changed", "gone"))
    remark(f"{period}: {totals}.")


def _json(changes: Iterable["Change"]) -> Iterator[str]:
    import orjson

    yield "["
    separator = "\n"
    for change in changes:
        head = {"change": change.change, "_url": change.url, "_callback": change.callback}
        details = [{"field": name, "old": old, "new": new} for name, old, new in change.fields]
        for detail in details or [{}]:
            yield separator + orjson.dumps({**head, **detail, "item": change.item}).decode()
            separator = ",\n"
    yield "\n]\n"


def _lines(changes: Iterable["Change"]) -> Iterator[str]:
    for change in changes:
        # Rows share a URL, so a value helps to tell which is meant.
        label = next((value for value in change.item.values() if value), None)
        yield f"{change.change:<8} {change.url}  {shorten(_text(label), _LONGEST_VALUE)}\n"
        for name, old, new in change.fields:
            yield f"           {' '.join(name.split())}: {_difference(_text(old), _text(new))}\n"


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _difference(old: str, new: str) -> str:
    """Long values are shown from just before where they part."""
    same = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), 0)
    if max(len(old), len(new)) > _LONGEST_VALUE and same > 30:
        old, new = "…" + old[same - 20 :], "…" + new[same - 20 :]
    return f"{shorten(old, _LONGEST_VALUE)} → {shorten(new, _LONGEST_VALUE)}"
