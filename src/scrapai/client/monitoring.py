"""The jobs that check a spider against its past."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from scrapai.client.base import check_range, parse_time
from scrapai.client.outputs import OutputJobs
from scrapai.errors import NotFoundError

if TYPE_CHECKING:
    from scrapai.monitoring.changes import Change
    from scrapai.monitoring.health import Health
    from scrapai.monitoring.history import ItemHistory
    from scrapai.monitoring.holds import HeldItem
    from scrapai.store.frontier.queue import FailedUrl
    from scrapai.store.runs import Run


class Changes(NamedTuple):
    period: str
    """Which two times are compared, in words."""
    changes: Iterator[Change]


class MonitoringJobs(OutputJobs):
    def runs(
        self, spider: str | None = None, project: str | None = None, *, limit: int = 20
    ) -> list[Run]:
        """The latest runs of one spider, or of all, newest first."""
        from scrapai.store.runs import list_runs

        check_range("limit", limit, 1, 10**9)
        spider_id = None if spider is None else self._find(spider, project).id
        return list_runs(self._db, spider_id=spider_id, project=project, limit=limit)

    def failed_urls(self, spider: str, project: str | None = None) -> list[FailedUrl]:
        """The pages that the last crawl gave up on, with the reasons."""
        from scrapai.store.frontier.queue import given_up
        from scrapai.store.run_start import last_with_failures, resumable_runs

        found = self._find(spider, project)
        with self._db.read() as connection:
            run = last_with_failures(resumable_runs(connection, found.id))
            return list(given_up(connection, run.id)) if run else []

    def held(
        self, spider: str, project: str | None = None, *, url: str = "", text: str = ""
    ) -> Iterator[HeldItem]:
        """The items whose new values are held back, each with its last good values.

        `url` keeps those with that text in their URL, and `text` those with it in a good or a
        held value. Both ignore case.
        """
        from scrapai.monitoring.holds import held_items
        from scrapai.store.items.reader import mentions

        url, text = url.lower(), text.lower()
        return (
            one
            for one in held_items(self._db, self._find(spider, project))
            if url in one.url.lower() and (not text or mentions([one.good, one.held], text))
        )

    def accept(self, spider: str, project: str | None = None) -> Run:
        """Store the held values as correct, and as the new baseline. This is recorded as a run."""
        from scrapai.monitoring.holds import accept_held

        run = accept_held(self._db, found := self._find(spider, project))
        self._send_outbox([found])
        return run

    def health(self, spider: str | None = None, project: str | None = None) -> list[Health]:
        """Judge one spider, or all, from past runs. Nothing is fetched."""
        from scrapai.monitoring.health import assess

        found = self._select(spider, project)
        if project is not None and not found:
            # A misspelt project must not pass for a healthy one.
            raise NotFoundError(f"Project '{project}' has no spiders.")
        return [assess(self._db, one) for one in found]

    def changes(
        self,
        spider: str | None,
        project: str | None = None,
        *,
        since: datetime | str | None = None,
        ignore: str | Iterable[str] = (),
        ignore_order: bool = False,
    ) -> Changes:
        """The items that were added, changed or are gone between the last two complete crawls.

        `since` compares a time, or an age such as `7d`, with now instead. `ignore` names fields
        that do not count, and with `ignore_order` neither does the order of a list. With None for
        `spider`, the changes of the whole project are given.
        """
        from scrapai.monitoring.changes import check_fields, period_of, read_changes

        start = parse_time("since", since)
        db, found = self._db, self._one_or_project(spider, project)
        names = [ignore] if isinstance(ignore, str) else list(ignore)
        check_fields(db, found, names)
        periods = [period_of(db, one, start) for one in found]
        changes = chain.from_iterable(
            read_changes(db, one, begin, end, ignore=names, ignore_order=ignore_order)
            for one, (_, begin, end) in zip(found, periods, strict=True)
        )
        is_shared = start or spider is not None
        return Changes(periods[0][0] if is_shared else "In each spider's last crawl", changes)

    def history(
        self,
        spider: str,
        project: str | None = None,
        *,
        url: str = "",
        field: str | None = None,
        changed: bool = False,
        item_id: int | None = None,
    ) -> Iterator[ItemHistory]:
        """Each item with the values that it has had, oldest item first and streamed.

        `url` keeps the items with that text in their URL, and `item_id` the one with that `id`.
        `field` keeps one field, with dots for a nested one. `changed` leaves out the items that
        have only ever had one value.
        """
        from scrapai.monitoring.history import read_history

        check_range("item_id", item_id, 1, 2**63 - 1)
        found = self._find(spider, project)
        return read_history(self._db, found, url=url, item_id=item_id, field=field, changed=changed)

    def reparse(self, spider: str, project: str | None = None) -> Run:
        """Rebuild a spider's items from its stored pages with its present config."""
        from scrapai.monitoring.reparse import reparse

        run = reparse(self._db, found := self._find(spider, project))
        self._send_outbox([found])
        return run
