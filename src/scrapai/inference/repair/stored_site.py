"""The site as the stored pages show it: what the last crawl reached, and what earlier ones did."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import Connection

from scrapai.config.start_urls import StartRequest
from scrapai.crawling.fetch import Fetched
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.extraction.results import Values
from scrapai.inference.repair.findings import UnsureError
from scrapai.inference.url_patterns import own_links
from scrapai.records import Task
from scrapai.routing.links import LinkFinder
from scrapai.routing.reader import Reader
from scrapai.store.items.past_values import versions
from scrapai.store.pages import find_pages, read_heads

MAX_FETCHED = 60
"""The most pages that one repair asks the site for."""

_MOST_KNOWN = 50_000
_MOST_READ = 300
_MOST_ITEM_PAGES = 30


class Known(NamedTuple):
    """A page that some crawl fetched."""

    task: Task
    key: bytes
    is_present: bool
    """Whether the last whole crawl, or a later one, fetched it."""


@dataclass(eq=False)
class Visit:
    """A page as it is now, with the task that leads to it."""

    task: Task
    page: Page

    @cached_property
    def links(self) -> list[str]:
        return own_links(self.page) if self.page.kind == "html" else []


class StoredSite:
    def __init__(
        self,
        connection: Connection,
        spider_id: int,
        reader: Reader,
        since_run: int,
        fetch_each: Callable[[Sequence[str | StartRequest]], list[Fetched]] | None,
    ) -> None:
        self._connection, self._spider_id, self._fetch = connection, spider_id, fetch_each
        self.reader = reader
        """For the config with the repairs made so far."""
        self._fetched: dict[str, Fetched] = {}
        self._followed: tuple[Reader | None, int, list[Task]] = None, 0, []
        kinds: dict[object, list[Known]] = defaultdict(list)
        for heads in read_heads(connection, spider_id):
            for head in heads:
                task, is_present = Task.from_json(head.task), head.run_id >= since_run
                alike = kinds[task.callback, task.rule, task.kind, is_present]
                if len(alike) < _MOST_KNOWN and task.kind not in ("robots", "sitemap"):
                    alike.append(Known(task, head.key, is_present))
        self.known = [one for alike in kinds.values() for one in alike]
        present = [one for one in self.known if one.is_present]
        present.sort(key=lambda one: (one.task.depth, _number(one.task)))
        leading = [one for one in present if not reader.may_skip(one.task)]
        leaves = [one for one in present if reader.may_skip(one.task)]
        self.is_whole = len(leading) <= _MOST_READ
        """Whether `visits` has all the start pages and listings."""
        self.visits = self._read(leading[:_MOST_READ] + leaves[:_MOST_ITEM_PAGES])
        """Pages of the last crawl, those nearest to the start first."""

    def _read(self, chosen: Sequence[Known]) -> list[Visit]:
        found = find_pages(self._connection, self._spider_id, [one.key for one in chosen])
        copies = ((one.task, found[one.key]) for one in chosen if one.key in found)
        return [
            Visit(t, self.reader.page(p.body, p.url, p.headers, p.fetched_at)) for t, p in copies
        ]

    def followed(self) -> list[Task]:
        """The links that the rules take from the pages of `visits`."""
        if self._followed[:2] != (self.reader, len(self.visits)):
            finder = LinkFinder(self.reader.router)
            pages = (one.page for one in self.visits if one.task.follow and one.page.kind == "html")
            found = [task for page in pages for task in finder.find(page, 1)[0]]
            self._followed = self.reader, len(self.visits), found
        return self._followed[2]

    def steady(self, row: Values, page: Page) -> Values:
        """Leave out the values that only say where and when the row was read."""
        return {k: v for k, v in row.items() if k not in self.reader.volatile and v != page.url}

    def items(self, urls: Iterable[str]) -> list[Values]:
        """Every state that the items of these pages have had."""
        return [one.data for one in versions(self._connection, self._spider_id, set(urls))]

    def fetch_each(self, requests: Sequence[str | StartRequest]) -> list[Fetched]:
        """Ask the site, as the spider would. Raises UnsureError if that cannot be done."""
        if self._fetch is None:
            raise UnsureError("it takes a request to the site to tell")
        for request in (one for one in requests if str(one) not in self._fetched):
            if len(self._fetched) >= MAX_FETCHED:
                raise UnsureError(f"it would take more than {MAX_FETCHED} requests to tell")
            try:
                (self._fetched[str(request)],) = self._fetch([request])
            except ScrapaiError as error:
                raise UnsureError(f"the site cannot be asked: {error}") from None
        return [self._fetched[str(one)] for one in requests]

    def fetch(self, url: str) -> Page:
        (fetched,) = self.fetch_each([url])
        if fetched.page is None:
            raise UnsureError(f"{url} cannot be fetched: {fetched.problem}")
        return fetched.page


def _number(task: Task) -> int:
    return task.paging.pages if task.paging else 0
