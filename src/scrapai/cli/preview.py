"""`scrapai preview`: each value after every processor."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scrapai.cli.options import (
    NEEDS_ATTENTION,
    address_guard,
    common_options,
    database,
    json_option,
    project_option,
)
from scrapai.cli.output import out, print_json, remark, start_logging
from scrapai.errors import ScrapaiError
from scrapai.terminal import shorten

if TYPE_CHECKING:
    from scrapai.config.spider import SpiderConfig
    from scrapai.monitoring.preview import Record, Value
    from scrapai.store.database import Database
    from scrapai.store.spiders import Spider

_LONGEST_VALUE = 1000


@click.command("preview")
@click.argument("spider", metavar="SPIDER|FILE")
@project_option
@click.option("--rows", type=click.IntRange(1, 100), default=10, show_default=True, metavar="N")
@click.option("--field", metavar="NAME", help="Only this field, and those nested in it.")
@json_option
@common_options
def command(spider: str, project: str | None, rows: int, field: str | None, as_json: bool) -> int:
    """Try a config on stored pages, or on a few fetched ones. Nothing is stored."""
    from scrapai.monitoring.preview import preview_fetched, preview_stored

    start_logging()
    db = database()
    owner, config = _config(db, spider, project)
    preview = owner and preview_stored(db, owner, config, rows)
    if not preview or not preview.pages:
        remark("No stored page fits this config; fetching a few.")
        preview = preview_fetched(config, address_guard(), rows)
    records = preview.records if field is None else _only(field, preview.records, config)
    if as_json:
        print_json([_as_json(record) for record in records])
    else:
        for number, record in enumerate(records, 1):
            out(("\n" if number > 1 else "") + _describe(number, record))
    for text in preview.remarks:
        remark(f"⚠️  {text}")
    return NEEDS_ATTENTION if all(record.rejected for record in preview.records) else 0


def _config(
    db: "Database", reference: str, project: str | None
) -> tuple["Spider | None", "SpiderConfig"]:
    from scrapai.config.loading import load_file
    from scrapai.config.spider import NAME_PATTERN
    from scrapai.store.spiders import find_spider, list_spiders, load_config

    names = {spider.name for spider in list_spiders(db, project)}
    is_file = reference == "-" or not re.match(NAME_PATTERN, reference) or Path(reference).is_file()
    if reference in names or not is_file:
        spider = find_spider(db, reference, project)
        return spider, load_config(db, spider.id)
    loaded = load_file(reference, address_guard())
    for warning in loaded.warnings:
        remark(f"⚠️  {warning}")
    config = loaded.config
    return find_spider(db, config.name, project) if config.name in names else None, config


def _only(name: str, records: list["Record"], config: "SpiderConfig") -> list["Record"]:
    from scrapai.config.base import suggest

    def wanted(value: "Value") -> bool:
        return value.trace.field == name or value.trace.field.startswith(f"{name}.")

    kept = [replace(record, values=list(filter(wanted, record.values))) for record in records]
    known = {value.trace.field for record in records for value in record.values}
    known.update(n for one in config.callbacks.values() for s in one.walk() for n in s.names())
    if records and name not in known and name.partition(".")[0] not in known:
        raise ScrapaiError(f"There is no field '{name}'{suggest(name, known)}")
    if records and not any(record.values for record in kept):
        remark(f"None of these rows has '{name}'{suggest(name, known - {name})}")
    return [
        replace(record, item={key: value for key, value in record.item.items() if key == name})
        for record in kept
        if record.values
    ]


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
    return shorten(json.dumps(value, ensure_ascii=False), _LONGEST_VALUE)
