"""`scrapai preview`: each value after every processor."""

import json
from typing import TYPE_CHECKING, Any

import click

from scrapai.cli.options import NEEDS_ATTENTION, client, common_options, json_option
from scrapai.cli.output import out, print_json, remark, start_logging
from scrapai.cli.page_source import fetch_options
from scrapai.terminal import shorten
from scrapai.wording import quoted

if TYPE_CHECKING:
    from scrapai.monitoring.preview import Record

_LONGEST_VALUE = 1000


@click.command("preview")
@click.argument("config", metavar="SPIDER|FILE")
@click.option("--rows", type=click.IntRange(1, 100), default=10, show_default=True, metavar="N")
@click.option("--field", metavar="NAME", help="Only this field, and those nested in it.")
@json_option
@fetch_options
@common_options
def command(config: str, spider: str | None, as_json: bool, **options: Any) -> int:
    """Try a config on stored pages, or on a few fetched ones. Nothing is stored."""
    start_logging()
    preview = client().preview(config, borrow=spider, **options)
    if preview.fetched and not (spider or options["browser"]):
        remark("No stored page fits this config, so a few were fetched.")
    if as_json:
        print_json([_as_json(record) for record in preview.records])
    else:
        for number, record in enumerate(preview.records, 1):
            out(("\n" if number > 1 else "") + _describe(number, record))
    for text in preview.remarks:
        remark(f"⚠️  {text}")
    return 0 if preview.gives_items else NEEDS_ATTENTION


def _as_json(record: "Record") -> dict[str, Any]:
    fields = [
        {
            "field": one.trace.field,
            "callback": one.callback,
            "raw": one.trace.raw,
            "steps": [{"processor": name, "value": value} for name, value in one.trace.steps],
            "value": one.trace.steps[-1][1] if one.trace.steps else one.trace.raw,
            "problems": one.problems,
        }
        for one in record.values
    ]
    head = {"_url": record.url, "_callback": record.callback, "note": record.note}
    return {**head, "item": record.item, "fields": fields}


def _describe(number: int, record: "Record") -> str:
    lines = []
    for one in record.values:
        lines.append((" ".join(one.trace.field.split()), _text(one.trace.raw)))
        lines += [(f"  → {name}", _text(value)) for name, value in one.trace.steps]
        lines += [("  !", " ".join(problem.split())) for problem in one.problems]
    width = max((len(label) for label, _ in lines), default=0)
    heading = f"{number}. {record.url} ({record.callback}) {record.note or ''}".rstrip()
    return "\n".join([heading, *(f"  {label:<{width}}  {text}" for label, text in lines)])


def _text(value: Any) -> str:
    """As JSON, which shows types, spaces and line breaks."""
    if isinstance(value, str):
        return json.dumps(shorten(value, _LONGEST_VALUE), ensure_ascii=False)
    return quoted(value, _LONGEST_VALUE)
