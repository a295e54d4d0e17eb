"""The jobs that give items out."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import TYPE_CHECKING, Any

from scrapai.client.base import BaseClient, check_range
from scrapai.errors import UsageError
from scrapai.formats import FORMATS, implied_format

if TYPE_CHECKING:
    from scrapai.outputs.export import Exported
    from scrapai.store.items.reader import StoredItem


class OutputJobs(BaseClient):
    def items(
        self, spider: str, project: str | None = None, *, current: bool = False
    ) -> Iterator[dict[str, Any]]:
        """A spider's items as `export` writes them, oldest first and streamed from one snapshot.

        With `current`, the items that are gone from the site are left out.
        """
        from scrapai.outputs.snapshot import flat
        from scrapai.store.items.reader import read_items

        found = self._find(spider, project)

        def stream() -> Iterator[dict[str, Any]]:
            with self._db.read() as connection:
                yield from map(flat, read_items(connection, found.id, current))

        return stream()

    def show(
        self,
        spider: str,
        project: str | None = None,
        *,
        limit: int = 10,
        url: str = "",
        text: str = "",
    ) -> Iterator[StoredItem]:
        """The newest items with `url` in their URL and `text` in some value, ignoring case."""
        from scrapai.store.items.reader import search_items

        check_range("limit", limit, 1, 2**32)
        found = self._find(spider, project)

        def stream() -> Iterator[StoredItem]:
            with (
                self._db.read() as connection,
                closing(search_items(connection, found.id, url, text)) as items,
            ):
                yield from islice(items, limit)

        return stream()

    def export(
        self,
        spider: str,
        output: str | os.PathLike[str],
        project: str | None = None,
        *,
        format: str | None = None,
        current: bool = False,
        bom: bool = False,
    ) -> Exported:
        """Write a spider's items to a file, which appears whole or not at all.

        `format` defaults to the file's extension. The output `-` is standard output. `bom` starts
        a CSV file with a byte order mark, for Excel.
        """
        from scrapai.outputs.export import export_items

        target = os.fspath(output)
        kind = format or implied_format(target)
        if kind not in FORMATS:
            raise UsageError(
                f"'{format or target}' names no format. Add `format={'|'.join(FORMATS)}`."
            )
        if bom and kind != "csv":
            raise UsageError("`bom=` is only for CSV.")
        found = self._find(spider, project)
        return export_items(self._db, found.id, target, kind, current=current, bom=bom)
