"""The jobs that give items out."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Any

from scrapai.client.base import BaseClient, check_range, moment
from scrapai.errors import UsageError
from scrapai.formats import FORMATS, implied_format

if TYPE_CHECKING:
    from scrapai.outputs.export import Exported
    from scrapai.store.items.reader import StoredItem

log = logging.getLogger(__name__)


class OutputJobs(BaseClient):
    def items(
        self,
        spider: str,
        project: str | None = None,
        *,
        current: bool = False,
        since: datetime | str | None = None,
    ) -> Iterator[dict[str, Any]]:
        """A spider's items as `export` writes them, oldest first and streamed from one snapshot.

        With `current`, the items that are gone from the site are left out. With `since`, a time or
        an age such as `7d`, only those that were added, changed or went after it are given.
        """
        from scrapai.outputs.snapshot import flat, items_of

        start = None if since is None else moment("since", since)
        found = self._find(spider, project)

        def stream() -> Iterator[dict[str, Any]]:
            with self._db.read() as connection:
                yield from map(flat, items_of(connection, found.id, current, start))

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
        spider: str | None,
        output: str | os.PathLike[str],
        project: str | None = None,
        *,
        format: str | None = None,
        current: bool = False,
        since: datetime | str | None = None,
        bom: bool = False,
    ) -> Exported:
        """Write a spider's items to a file, which appears whole or not at all.

        `format` defaults to the file's extension. The output `-` is standard output. `bom` starts
        a CSV file with a byte order mark, for Excel. `current` and `since` are as for `items`.
        With None for `spider`, the whole project is written, with a `_spider` column.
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
        if spider is None and project is None:
            raise UsageError("Name a spider, or a whole project with `project=`.")
        start = None if since is None else moment("since", since)
        found = self._select_some(spider, project)
        source = found if spider is None else found[0].id
        return export_items(self._db, source, target, kind, current=current, since=start, bom=bom)
