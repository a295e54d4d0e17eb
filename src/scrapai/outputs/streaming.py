"""An export as a stream of bytes, for a reader that is not a file."""

from collections.abc import Generator
from datetime import datetime
from functools import partial
from pkgutil import resolve_name
from tempfile import TemporaryFile
from typing import BinaryIO, cast

from scrapai.formats import FORMATS
from scrapai.outputs.export import write_items
from scrapai.outputs.snapshot import items_of
from scrapai.store.database import Database

_CHUNK = 1 << 16


def stream_items(
    db: Database, spider_id: int, kind: str, current: bool, since: datetime | None
) -> Generator[bytes]:
    """It holds one snapshot of the database until it ends or is closed."""
    with db.read() as connection:
        items = items_of(connection, spider_id, current, since)
        if FORMATS[kind].binary:
            # These formats end with their index, and their writers need a file.
            with TemporaryFile() as file:
                write_items(items, kind, cast("BinaryIO", file))
                file.seek(0)
                yield from iter(partial(file.read, _CHUNK), b"")
            return
        chunk = bytearray()
        for text in resolve_name(FORMATS[kind].writer)(items):
            chunk += text.encode()
            if len(chunk) >= _CHUNK:
                yield bytes(chunk)
                chunk.clear()
        yield bytes(chunk)
