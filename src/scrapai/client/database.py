"""The jobs on the database as a whole: its size, pruning and copying."""

from __future__ import annotations

import os
from contextlib import closing
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from scrapai.client.base import BaseClient, parse_time
from scrapai.errors import UsageError

if TYPE_CHECKING:
    from scrapai.store.space import Usage
    from scrapai.store.spiders import Spider


class Size(NamedTuple):
    database: str
    bytes: int
    spiders: dict[Spider, dict[str, Usage]]
    """What each spider's `items`, `pages` and `history` take up."""


class Pruned(NamedTuple):
    database: str
    pages: int
    versions: int
    bytes_before: int
    bytes_after: int


class Copied(NamedTuple):
    database: str
    rows: dict[str, int]
    """By table."""


class DatabaseJobs(BaseClient):
    def db_size(self, project: str | None = None) -> Size:
        """How much space the database takes, and how much of it each spider does."""
        from scrapai.store.space import Usage, bytes_on_disk, usage

        kinds = usage(self._db)
        spiders = {
            spider: {kind: by_spider.get(spider.id, Usage()) for kind, by_spider in kinds.items()}
            for spider in self._select(None, project)
        }
        return Size(str(self._db), bytes_on_disk(self._db), spiders)

    def db_prune(
        self,
        spider: str | None = None,
        project: str | None = None,
        *,
        older_than: datetime | str | None = None,
        history: bool = False,
    ) -> Pruned:
        """Delete stored pages, and with `history` the earlier versions of items. Items stay.

        `older_than` keeps what is newer than a time, or than an age such as `30d`.
        """
        from scrapai.store import space

        before = parse_time("older_than", older_than)
        db, chosen = self._db, self._select(spider, project)
        was = space.bytes_on_disk(db)
        pages = sum(space.prune_pages(db, one, before) for one in chosen)
        versions = sum(space.prune_history(db, one.id, before) for one in chosen if history)
        space.reclaim(db)
        return Pruned(str(db), pages, versions, was, space.bytes_on_disk(db))

    def db_copy(self, url: str | os.PathLike[str]) -> Copied:
        """Copy everything into an empty database: PostgreSQL, or a SQLite file."""
        from scrapai.store.copying import copy_database
        from scrapai.store.database import Database

        if not url:
            # An unset variable, which would otherwise mean the default file.
            raise UsageError("The URL to copy to is empty.")
        source = self._db
        with closing(Database(os.fspath(url))) as target:
            return Copied(str(target), copy_database(source, target))
