"""Mends a `paginate` that no longer reaches the pages that it used to."""

from collections.abc import Iterator, Sequence
from itertools import islice

from scrapai.config.base import validate
from scrapai.config.callbacks import Paginate
from scrapai.config.start_urls import StartRequest
from scrapai.crawling.fetch import Fetched
from scrapai.extraction.page import Page
from scrapai.inference.learn.pagination import find_pagination, request_of
from scrapai.inference.places import Spec, scope_of
from scrapai.inference.repair.findings import Finding, UnsureError
from scrapai.inference.repair.stored_site import StoredSite, Visit
from scrapai.inference.rows import Rows, repeated_rows
from scrapai.records import FrontierEntry, Task

_MOST_ENDS = 3


def mend_pagination(
    site: StoredSite, name: str, callback: Spec, rows: Rows | None, is_held: bool
) -> Finding | None:
    """Change `callback` if a way on is found. Without one, the listing may just have shrunk."""
    listing = _Listing(site, name, rows)
    if not listing.lost:
        return None
    old, reasons = callback["paginate"], []
    problem = f"it no longer reaches {len(listing.lost)} of the pages that it did"
    finding = Finding(f"{name}.paginate", "pagination", problem, old, 0, "pages")
    for visit in islice(listing.ends(is_held), _MOST_ENDS):
        try:
            if listing.goes_on(visit):
                continue
            new, finding.agreeing, finding.compared = listing.way_on(visit)
        except UnsureError as error:
            reasons.append(str(error))
            continue
        if "next" in old and "next" in new and old.get("param") == new.get("param"):
            # Other listings may still have the old link.
            new["next"] += old["next"] * listing.still_works()
        finding.new = callback["paginate"] = new
        return finding
    finding.reason = reasons[0] if reasons else None
    return finding if is_held and reasons else None


class _Listing:
    """The pages of one callback."""

    def __init__(self, site: StoredSite, name: str, rows: Rows | None) -> None:
        self._site, self._name, self._rows = site, name, rows
        own = [one for one in site.known if one.task.callback == name]
        self._present = {one.key for one in own if one.is_present}
        self.lost = [one.task.url for one in own if one.task.paging and not one.is_present]
        """The URLs that only earlier crawls paged to."""
        visits = (one for one in site.visits if one.task.callback == name)
        self._visits = {self._key(one.task): one for one in visits}

    def ends(self, is_held: bool) -> Iterator[Visit]:
        """Yield the pages after which the config finds nothing new, the earliest first.

        A listing that still pages, and only ends sooner, is in doubt only if a crawl is held.
        """
        for visit in self._visits.values():
            key = entry.page_key if (entry := self._next(visit)) else b""
            if following := self._visits.get(key):
                goes_back = _place(following) < _place(visit)
                if goes_back or not self._content(following.page) - self._content(visit.page):
                    yield visit
            elif key not in self._present and (is_held or not _place(visit)):
                yield visit

    def goes_on(self, visit: Visit) -> bool:
        """Whether the config does lead to more rows, as it may once the rows are mended."""
        entry = self._next(visit)
        if entry is None or entry.page_key in self._visits:
            return False
        (fetched,) = self._site.fetch_each([request_of(entry.task)])
        return bool(fetched.page and self._content(fetched.page) - self._content(visit.page))

    def still_works(self) -> bool:
        return any(map(_place, self._visits.values()))

    def way_on(self, visit: Visit) -> tuple[Spec, int, int]:
        """Give a `paginate`, how many of the pages it led to had new rows, and of how many."""
        scope, rows = scope_of(visit.page), self._rows
        problems: list[str] = []
        if rows is None and visit.page.kind == "html":
            rows = next((Rows("selector", css) for css, _ in repeated_rows(scope.node())), None)
        if rows is None or not rows.scopes(scope):
            raise UnsureError(f"it stops at {visit.page.url}, which lists nothing")

        def fetch_each(requests: Sequence[str | StartRequest]) -> list[Fetched]:
            results = self._site.fetch_each(requests)
            problems.extend(f"{one.url}: {one.problem}" for one in results if not one.page)
            return results

        way, pages = find_pagination(scope, rows, request_of(visit.task), fetch_each)
        seen = set().union(*(self._content(one.page) for one in self._visits.values()))
        fresh = [2 * len(own - seen) > len(own) for own in map(self._content, pages)]
        if not any(fresh[:1]):
            cause = f" ({problems[0]})" if problems else ""
            raise UnsureError(f"nothing on {visit.page.url} leads to further rows{cause}")
        found = validate(Paginate, {} if way is True else way)
        if found == self._site.reader.config.callback(self._name).paginate:
            raise UnsureError("the site pages as it should again, so the next crawl will do")
        return found.dump(), sum(fresh), len(fresh)

    def _next(self, visit: Visit) -> FrontierEntry | None:
        entries = self._site.reader.read(visit.task, visit.page, links=False).entries
        return next((one for one in entries if one.task.paging), None)

    def _key(self, task: Task) -> bytes:
        return self._site.reader.router.entry(task).page_key

    def _content(self, page: Page) -> set[str]:
        extracted = self._site.reader.plan(self._name).run(page)
        rows = (str(self._site.steady(row, page)) for row in extracted.rows)
        return {*rows, *(follow.url for follow in extracted.follows)}


def _place(visit: Visit) -> int:
    return visit.task.paging.pages if visit.task.paging else 0
