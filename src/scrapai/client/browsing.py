"""The jobs that a screen needs: many spiders at a glance, and items a page at a time."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from scrapai.client.base import BaseClient, check_range, parse_time
from scrapai.errors import NotFoundError, UsageError
from scrapai.formats import FORMATS

if TYPE_CHECKING:
    from scrapai.monitoring.browsing import ChangePage, ItemPage, Presence
    from scrapai.monitoring.overview import SpiderStatus, StatusCache

MAX_PAGE = 1000


class BrowsingJobs(BaseClient):
    def overview(self, project: str | None = None, *, wait: bool = True) -> list[SpiderStatus]:
        """Every spider, the worst first, with its health, trend, and last and next run.

        The client remembers each verdict until the spider changes, so later calls are quick.
        With `wait` off it returns at once, and marks those it had no time to judge as `outdated`.
        """
        return self._statuses.of(self._db, self._select(None, project), wait)

    def status(self, spider: str, project: str | None = None) -> SpiderStatus:
        """One spider, as `overview` gives it."""
        for found in self._statuses.of(self._db, [self._find(spider, project)]):
            return found
        raise NotFoundError(f"Spider '{spider}' was deleted.")

    def item_page(
        self,
        spider: str,
        project: str | None = None,
        *,
        text: str = "",
        where: Sequence[str] = (),
        presence: Presence = "all",
        cursor: int | None = None,
        limit: int = 50,
    ) -> ItemPage:
        """The newest items with `text` in their URL or a value, and that meet each of `where`.

        A condition reads `price<10`, with one of `= != < <= > >= ~`. A long search returns early
        with what it has: pass the result's `next` as `cursor`, until that is None.
        """
        from scrapai.monitoring.browsing import item_page

        check_range("limit", limit, 1, MAX_PAGE)
        found = self._find(spider, project)
        return item_page(self._db, found, text, where, presence, cursor, limit)

    def change_page(
        self,
        spider: str,
        project: str | None = None,
        *,
        since: datetime | str | None = None,
        cursor: int | None = None,
        limit: int = 50,
    ) -> ChangePage:
        """What `changes` gives, with the newest items first, and paged as by `item_page`."""
        from scrapai.monitoring.browsing import change_page

        check_range("limit", limit, 1, MAX_PAGE)
        start = parse_time("since", since)
        return change_page(self._db, self._find(spider, project), start, cursor, limit)

    def export_stream(
        self,
        spider: str,
        project: str | None = None,
        *,
        format: str = "jsonl",
        current: bool = False,
        since: datetime | str | None = None,
    ) -> Generator[bytes]:
        """The bytes that `export` would write, in chunks. Close it if you stop early."""
        from scrapai.outputs.export import check_format
        from scrapai.outputs.streaming import stream_items

        if format not in FORMATS:
            raise UsageError(f"'{format}' names no format. There are: {', '.join(FORMATS)}.")
        check_format(format)
        start = parse_time("since", since)
        return stream_items(self._db, self._find(spider, project).id, format, current, start)

    @cached_property
    def _statuses(self) -> StatusCache:
        from scrapai.monitoring.overview import StatusCache

        return StatusCache()
