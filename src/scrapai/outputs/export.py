"""One export, from the database to its destination."""

from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

from scrapai import extras
from scrapai.errors import ScrapaiError
from scrapai.outputs.destination import open_destination
from scrapai.outputs.snapshot import Snapshot
from scrapai.outputs.text import csv_text, json_text, jsonl_text
from scrapai.store.database import Database
from scrapai.terminal import printable

_TEXT_FORMATS = {"jsonl": jsonl_text, "json": json_text, "csv": csv_text}


class Exported(NamedTuple):
    items: int
    remarks: list[str]


def export_items(
    db: Database,
    spider_id: int,
    target: str,
    kind: str,
    *,
    current: bool = False,
    bom: bool = False,
) -> Exported:
    """Write a spider's items as `kind` to the path `target`, or `-` for standard output."""
    if kind == "parquet":
        extras.require("parquet", "Parquet")
    remarks = []
    with open_destination(target, db.path) as file, db.read() as connection:
        items = Snapshot(connection, spider_id, current)
        if kind in _TEXT_FORMATS:
            _write_text(["\ufeff"] if bom else [], file)
            _write_text(_TEXT_FORMATS[kind](items), file)
        elif file.isatty():
            raise ScrapaiError(f"A terminal cannot show {kind}. Name a file with -o.")
        elif kind == "xlsx":
            from scrapai.outputs.xlsx import write_xlsx

            remarks = write_xlsx(items, file)
        else:
            from scrapai.outputs.parquet import write_parquet

            write_parquet(items, file)
    return Exported(items.count, remarks)


def _write_text(chunks: Iterable[str], file: BinaryIO) -> None:
    if file.isatty():
        chunks = (printable(chunk.replace("\r\n", "\n")) for chunk in chunks)
    file.writelines(map(str.encode, chunks))
