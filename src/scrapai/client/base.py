"""What every job of the client shares: the database and the address guard."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Self

from scrapai.errors import NotFoundError, UsageError

if TYPE_CHECKING:
    from scrapai.addresses import AddressGuard
    from scrapai.config.spider import SpiderConfig
    from scrapai.store.database import Database
    from scrapai.store.spiders import Spider


class BaseClient:
    """Methods import what they need when they are called, so that each command starts quickly."""

    def __init__(
        self,
        database: str | os.PathLike[str] | None = None,
        allow_hosts: str | Iterable[str] | None = None,
    ) -> None:
        """Nothing is opened until a method needs it.

        `database` is a SQLite file or a database URL. It defaults to `SCRAPAI_DATABASE_URL`, and
        then to a file in the user's data folder. `allow_hosts` names the private hosts and
        networks that may be fetched from, and defaults to `SCRAPAI_ALLOW_HOSTS`.
        """
        self._location = os.fspath(database or os.environ.get("SCRAPAI_DATABASE_URL", ""))
        if allow_hosts is None:
            allow_hosts = os.environ.get("SCRAPAI_ALLOW_HOSTS", "")
        self._allowed = allow_hosts if isinstance(allow_hosts, str) else ",".join(allow_hosts)
        self._opened: Database | None = None
        self._opening = threading.Lock()

    def close(self) -> None:
        """Close the database's connections. A later call opens them again."""
        if self._opened:
            self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def _db(self) -> Database:
        from scrapai.store.database import Database

        with self._opening:
            if self._opened is None:
                self._opened = db = Database(self._location)
                for journal in db.side_folder.glob("*.reparse") if db.path else ():
                    from scrapai.store.items.rebuild import finish_killed

                    finish_killed(db, journal)
        return self._opened

    @property
    def _guard(self) -> AddressGuard:
        from scrapai.addresses import AddressGuard

        return AddressGuard(self._allowed)

    def _find(self, spider: str, project: str | None) -> Spider:
        from scrapai.store.spiders import find_spider

        return find_spider(self._db, str(spider), project)

    def _select(self, spider: str | None, project: str | None) -> list[Spider]:
        """The one named, or else all of the project's, or else all."""
        from scrapai.store.spiders import list_spiders

        return list_spiders(self._db, project) if spider is None else [self._find(spider, project)]

    def _select_some(self, spider: str | None, project: str | None) -> list[Spider]:
        if found := self._select(spider, project):
            return found
        raise NotFoundError(
            "There are no spiders" + (f" in project '{project}'." if project else ".")
        )

    def _one_or_project(self, spider: str | None, project: str | None) -> list[Spider]:
        if spider is None and project is None:
            raise UsageError("Name a spider, or a whole project with `project=`.")
        return self._select_some(spider, project)

    def _config(self, spider: str, project: str | None) -> SpiderConfig:
        from scrapai.store.spiders import load_config

        return load_config(self._db, self._find(spider, project).id)


def check_range(name: str, value: float | None, least: float, most: float) -> None:
    if value is not None and not least <= value <= most:
        raise UsageError(f"`{name}=` must be from {least:,} to {most:,}, not {value}.")


def parse_time(name: str, value: datetime | str | None) -> datetime | None:
    """A time in UTC, from a time, an ISO date or an age such as `7d`."""
    if value is None:
        return None
    from scrapai.config.settings import parse_since

    try:
        text = value.isoformat() if isinstance(value, datetime) else value.strip()
        return parse_since(text).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise UsageError(f"`{name}=`: {error}") from None
