"""Mends a `paginate` that no longer reaches the pages that it used to."""

from collections.abc import Iterator
from itertools import islice

from scrapai.config.base import validate
from scrapai.config.callbacks import Paginate
from scrapai.extraction.page import Page
from scrapai.inference.learn.paging import pagings
from scrapai.inference.places import Spec, scope_of
from scrapai.inference.repair.findings import Finding, UnsureError
from scrapai.inference.repair.stored_site import StoredSite, Visit
from scrapai.inference.rows import Rows
from scrapai.urls import canonical

_MOST_ENDS = 5
_MOST_WAYS = 6


def mend_pagination(
    site: StoredSite, name: str, callback: Spec, rows: Rows | None, is_held: bool
) -> Finding | None:
    """Change `callback` if a way on is found. Without one, the listing may just have shrunk."""
    listing = _Listing(site, name, rows)
    if not listing.lost:
        return None
    old = callback["paginate"]
    problem = f"it no longer reaches {len(listing.lost)} of the pages that it did"
    finding = Finding(f"{name}.paginate", "pagination", problem, old, 1, "pages")
    reasons = []
    for visit in islice(listing.ends(), _MOST_ENDS):
        for way, url in islice(listing.ways(visit.page), _MOST_WAYS):
            try:
                listing.prove(visit, way, url)
            except UnsureError as error:
                reasons.append(str(error))
                continue
            if "next" in old and "next" in way and old.get("param") == way.get("param"):
                # Other listings may still have the old link.
                way = way | {"next": [way["next"], *old["next"] * listing.still_works()]}
            finding.new = callback["paginate"] = validate(Paginate, way).dump()
            finding.agreeing = 1
            return finding
    finding.reason = [*reasons, "the page where it stops offers no next one"][0]
    return finding if is_held else None


class _Listing:
    """The pages of one callback."""

    def __init__(self, site: StoredSite, name: str, rows: Rows | None) -> None:
        self._site, self._name, self._rows = site, name, rows
        own = [one for one in site.known if one.task.callback == name]
        self._present = {canonical(one.task.url) for one in own if one.is_present}
        self.lost = {
            canonical(one.task.url): paging.pages
            for one in own
            if (paging := one.task.paging) and not one.is_present
        }
        """The URLs that only earlier crawls paged to, each with its place in its chain."""
        visits = (one for one in site.visits if one.task.callback == name)
        self._visits = {canonical(one.task.url): one for one in visits}

    def ends(self) -> Iterator[Visit]:
        """Yield the pages after which the config finds nothing new."""
        for visit in self._visits.values():
            url = self._next(visit)
            if following := self._visits.get(url or ""):
                goes_back = _place(following) <= _place(visit) and following.task.kind == "follow"
                is_end = not self._content(following.page) - self._content(visit.page)
                if is_end or goes_back or following is visit:
                    yield visit
            elif url not in self._present:
                yield visit

    def still_works(self) -> bool:
        return any(_place(one) for one in self._visits.values())

    def ways(self, page: Page) -> Iterator[tuple[Spec, str]]:
        scope = scope_of(page)
        return pagings(scope, self._rows.scopes(scope) if self._rows else [])

    def prove(self, visit: Visit, way: Spec, url: str) -> None:
        """Raise UnsureError unless `url` is the page after `visit`."""
        if visit.task.method != "GET":
            raise UnsureError("the pages are asked for by POST, which must be mended by hand")
        if canonical(url) == self._next(visit) or canonical(url) in self._present:
            raise UnsureError(f"the page's way on leads to {url}, which gives nothing new")
        if "param" not in way and self.lost.get(canonical(url)) == _place(visit) + 1:
            return
        page = self._site.fetch(url)
        content = self._content(page)
        seen = set().union(*(self._content(one.page) for one in self._visits.values()))
        if 2 * len(content - seen) <= len(content):
            raise UnsureError(f"the page's way on leads to {url}, which gives nothing new")
        back = (canonical(to) for other, to in self.ways(page) if other == way)
        if next(back, None) == canonical(visit.task.url):
            raise UnsureError(f"the link to {url} leads back again from there")

    def _next(self, visit: Visit) -> str | None:
        result = self._site.reader.read(visit.task, visit.page, visit.link_header, links=False)
        return next((canonical(e.task.url) for e in result.entries if e.task.paging), None)

    def _content(self, page: Page) -> set[str]:
        """What the page lists, without the values that only say where and when it was read."""
        reader = self._site.reader
        extracted = reader.plan(self._name).run(page)
        rows = (
            str([v for k, v in row.items() if k not in reader.volatile and v != page.url])
            for row in extracted.rows
        )
        return {*rows, *(follow.url for follow in extracted.follows)}


def _place(visit: Visit) -> int:
    return visit.task.paging.pages if visit.task.paging else 0
