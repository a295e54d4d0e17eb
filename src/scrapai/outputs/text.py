"""JSON Lines, JSON and CSV, as streams of text."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any

import orjson

from scrapai.outputs.snapshot import Row, Snapshot, cell_text, facts, fields_json, flat_json
from scrapai.store.items.reader import StoredItem

# Spreadsheets skip blanks before a formula, and some take the full-width signs too.
_FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f\ufeff\u200b]*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:[.,][0-9]+)*(?:[eE][+-]?[0-9]+)?")
# The csv module leaves semicolons and tabs bare, and a spreadsheet may start a new cell at one.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def jsonl_text(items: Iterable[StoredItem | Row]) -> Iterator[str]:
    for item in items:
        yield _one_line(item) + "\n"


def json_text(items: Iterable[StoredItem | Row]) -> Iterator[str]:
    yield "["
    separator = "\n"
    for item in items:
        yield separator + _one_line(item)
        separator = ",\n"
    yield "\n]\n"


def _one_line(item: StoredItem | Row) -> str:
    """JSON allows these line breaks in a string, but many readers of lines split at them."""
    text = flat_json(item)
    if text.isascii():
        return text
    return text.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def csv_text(items: Snapshot) -> Iterator[str]:
    names: dict[str, Any] = {}
    for fields in items.fields():
        names.update(fields)
    yield ",".join(map(_csv_cell, [*names, *items.facts])) + "\r\n"
    for item in items:
        fields = orjson.loads(fields_json(item))
        cells = *map(_csv_cell, map(fields.get, names)), *map(_fact_cell, facts(item).values())
        yield ",".join(cells) + "\r\n"


@lru_cache(maxsize=64)
def _fact_cell(value: str | datetime | None) -> str:
    """Neighbouring items have most of their facts in common."""
    return value.isoformat() if isinstance(value, datetime) else _csv_cell(value)


def _csv_cell(value: Any) -> str:
    if value is None:
        return ""
    text = cell_text(value)
    if type(value) in (int, float):
        return text
    if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
