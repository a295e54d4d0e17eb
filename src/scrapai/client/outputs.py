"""The jobs that give items out."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Any

from scrapai.client.base import BaseClient, check_range, parse_time
from scrapai.errors import ScrapaiError, UsageError
from scrapai.formats import FORMATS, implied_format

if TYPE_CHECKING:
    from scrapai.outputs.alerts import TestResult
    from scrapai.outputs.export import Exported
    from scrapai.store.items.reader import StoredItem
    from scrapai.store.outbox import Entry
    from scrapai.store.spiders import Spider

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

        start = parse_time("since", since)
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
        start = parse_time("since", since)
        found = self._one_or_project(spider, project)
        source = found if spider is None else found[0].id
        return export_items(self._db, source, target, kind, current=current, since=start, bom=bom)

    def notify(self, channel: str | None = None) -> list[TestResult]:
        """Send a test alert to each service of a channel, by default the one in SCRAPAI_NOTIFY."""
        from scrapai.outputs.alerts import send_test
        from scrapai.outputs.targets import channel_variable, is_set

        if not is_set(variable := channel_variable(channel)):
            raise ScrapaiError(
                f"{variable} is not set. Set it to one or more Apprise URLs, "
                "such as mailtos://user:password@example.com"
            )
        return send_test(variable)

    def outbox(self, spider: str | None = None, project: str | None = None) -> list[Entry]:
        """The alerts and deliveries that have not been sent yet, oldest first."""
        from scrapai.store.outbox import MESSAGES, waiting

        return waiting(self._db, MESSAGES, self._ids(spider, project))

    def send_outbox(self, spider: str | None = None, project: str | None = None) -> list[Entry]:
        """Try now to send the waiting alerts and deliveries, and return those that are left."""
        from scrapai.outputs.sender import Sender

        Sender(self._db, self._ids(spider, project), force=True).flush()
        return self.outbox(spider, project)

    def discard_outbox(self, spider: str | None = None, project: str | None = None) -> int:
        """Delete the waiting alerts and deliveries without sending them, and count them."""
        from scrapai.store.outbox import discard

        return discard(self._db, self._ids(spider, project))

    def _ids(self, spider: str | None, project: str | None) -> list[int] | None:
        if spider is None and project is None:
            return None
        return [one.id for one in self._select_some(spider, project)]

    def _send_outbox(self, spiders: Iterable[Spider]) -> None:
        """Send what these spiders' runs call for. It never raises: the outbox keeps the rest."""
        from scrapai.outputs.sender import Sender

        try:
            Sender(self._db, [one.id for one in spiders], force=True).flush()
        except Exception as error:
            log.warning("Alerts and deliveries wait in the outbox: %s", error)
