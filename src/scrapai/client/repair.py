"""The `repair` job."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrapai.client.base import BaseClient

if TYPE_CHECKING:
    from scrapai.inference.repair.repairer import Repair


class RepairJobs(BaseClient):
    def repair(self, spider: str, project: str | None = None, *, apply: bool = False) -> Repair:
        """Mend the fields, pagination and rules that a change of the site has broken.

        It works from the stored pages and the earlier values, and fetches a few pages only to test
        a new pagination or rule. The config changes only with `apply`. Then call `reparse`, or
        `crawl` if the result `needs_crawl`.
        """
        from scrapai.inference.repair.repairer import repair

        return repair(self._db, self._find(spider, project), apply, self._guard)
