"""The `repair` job."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrapai.client.base import BaseClient

if TYPE_CHECKING:
    from scrapai.inference.repair.repairer import Repair


class RepairJobs(BaseClient):
    def repair(self, spider: str, project: str | None = None, *, apply: bool = False) -> Repair:
        """Find new selectors for a spider's broken fields, from its stored pages and old values.

        Nothing is fetched. The config changes only with `apply`; `reparse` then rebuilds the items.
        """
        from scrapai.inference.repair.repairer import repair

        return repair(self._db, self._find(spider, project), apply)
