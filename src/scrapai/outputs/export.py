"""One export, from the database to its destination."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pkgutil import resolve_name
from typing import BinaryIO, NamedTuple

from scrapai import extras
from scrapai.errors import ScrapaiError
from scrapai.formats import FORMATS
from scrapai.outputs.destination import open_destination
from scrapai.outputs.snapshot import Snapshot, items_of, items_of_project
from scrapai.store.database import Database
from scrapai.store.spiders import Spider
from scrapai.terminal import printable


class Exported(NamedTuple):
    items: int
    remarks: list[str]


def export_items(
    db: Database,
    source: int | Sequence[Spider],
    target: str,
    kind: str,
    *,
    current: bool = False,
    since: datetime | None = None,
    bom: bool = False,
) -> Exported:
    """Write items as `kind` to the path `target`, or `-` for standard output.

    `source` is one spider's id, or the spiders of a project.
    """
    check_format(kind)
    with open_destination(target, db.path) as file, db.read() as connection:
        if isinstance(source, int):
            items = items_of(connection, source, current, since)
        else:
            items = items_of_project(connection, source, current, since)
        _write_text(["\ufeff"] if bom else [], file)
        remarks = write_items(items, kind, file)
    return Exported(items.count, remarks)


def check_format(kind: str) -> None:
    if extra := FORMATS[kind].extra:
        extras.require(extra, kind.title())


def write_items(items: Snapshot, kind: str, file: BinaryIO) -> list[str]:
    """Returns remarks for the user."""
    write = resolve_name(FORMATS[kind].writer)
    if not FORMATS[kind].binary:
        _write_text(write(items), file)
        return []
    if file.isatty():
        raise ScrapaiError(f"A terminal cannot show {kind}. Name a file with `output=`.")
    return list(write(items, file))


def _write_text(chunks: Iterable[str], file: BinaryIO) -> None:
    if file.isatty():
        chunks = (printable(chunk.replace("\r\n", "\n")) for chunk in chunks)
    file.writelines(map(str.encode, chunks))
