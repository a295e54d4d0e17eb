"""One export, from the database to its destination."""

from collections.abc import Iterable
from pkgutil import resolve_name
from typing import BinaryIO, NamedTuple

from scrapai import extras
from scrapai.errors import ScrapaiError
from scrapai.formats import FORMATS
from scrapai.outputs.destination import open_destination
from scrapai.outputs.snapshot import Snapshot
from scrapai.store.database import Database
from scrapai.terminal import printable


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
    chosen, remarks = FORMATS[kind], []
    if chosen.extra:
        extras.require(chosen.extra, kind.title())
    write = resolve_name(chosen.writer)
    with open_destination(target, db.path) as file, db.read() as connection:
        items = Snapshot(connection, spider_id, current)
        if not chosen.binary:
            _write_text(["\ufeff"] if bom else [], file)
            _write_text(write(items), file)
        elif file.isatty():
            raise ScrapaiError(f"A terminal cannot show {kind}. Name a file with -o.")
        else:
            remarks = write(items, file)
    return Exported(items.count, remarks)


def _write_text(chunks: Iterable[str], file: BinaryIO) -> None:
    if file.isatty():
        chunks = (printable(chunk.replace("\r\n", "\n")) for chunk in chunks)
    file.writelines(map(str.encode, chunks))
