"""Finds the links that the rules follow.

Most links on a page were on the last one too. So each href is looked up as written, before
any work is done on it; only a new one is resolved and matched. The frontier has the last word on
what is new, which lets this memory be dropped whenever it grows large.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from scrapai.extraction.page import Page
from scrapai.markup.selectors import compile_css, compile_xpath
from scrapai.records import Task
from scrapai.routing.router import Router

_MOST_REMEMBERED = 200_000
_SHARED = ("/", "http://", "https://")
_NOT_A_PAGE = re.compile(
    r"https?://[^/]*+/[^?]*\.(?:7z|aac|apk|avi|avif|bin|bmp|bz2|css|deb|dmg|docx?|eps|epub|exe|flac"
    r"|gif|gz|ico|iso|jar|jpe?g|m4[av]|mkv|mov|mp[34]|mpe?g|msi|od[pst]|ogg|pdf|png|pptx?|psd|rar"
    r"|rpm|svg|tar|tgz|tiff?|ttf|wav|web[mp]|wm[av]|woff2?|xlsx?|xz|zip|zst)$",
    re.IGNORECASE,
)


@dataclass(slots=True)
class _Region:
    """The links that some rules look at, and those of them that were already handled."""

    areas: list[Any]
    targets: Any
    routes: set[int] = field(default_factory=set)
    handled: dict[tuple[str, int], set[str]] = field(default_factory=dict)

    def hrefs(self, page: Page) -> list[str]:
        if not self.areas:
            found: list[str] = self.targets.all(page.html)
            return found
        nodes = (node for area in self.areas for node in area.all(page.html))
        return [href for n in nodes if not isinstance(n, str) for href in self.targets.all(n)]


class LinkFinder:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._remembered = 0
        by_shape: dict[object, _Region] = {}
        for route in router.routes:
            rule = route.rule
            shape = str((rule.restrict_css, rule.restrict_xpaths, rule.tags, rule.attrs))
            if shape not in by_shape:
                areas = [*map(compile_css, rule.restrict_css)]
                areas += map(compile_xpath, rule.restrict_xpaths)
                paths = (f"descendant-or-self::{t}/@{a}" for t in rule.tags for a in rule.attrs)
                by_shape[shape] = _Region(areas, compile_xpath(" | ".join(paths).lower()))
            by_shape[shape].routes.add(route.position)
        self._regions = [*by_shape.values()]

    def find(self, page: Page, depth: int) -> tuple[list[Task], int]:
        """Tasks for the links not met before, and how many a rule took too long to judge."""
        if self._remembered > _MOST_REMEMBERED:
            self.forget()
        base = page.base_url or ""
        on_page = [region.hrefs(page) for region in self._regions]
        # Under a depth limit, the same link met nearer the start is a new one.
        level = depth if self._router.config.settings.DEPTH_LIMIT else 0
        fresh: dict[str, None] = {}
        for region, hrefs in zip(self._regions, on_page, strict=True):
            fresh.update(dict.fromkeys(self._unhandled(region, hrefs, base, level)))
        if not fresh:
            return [], 0

        urls = {href: self._url(href, page) for href in fresh}
        places = [set(hrefs) for hrefs in on_page] if len(on_page) > 1 else []
        eligible: dict[str, set[int]] = {}
        for href, url in urls.items():
            if url:
                routes = eligible.setdefault(url, set())
                for index, region in enumerate(self._regions):
                    if not places or href in places[index]:
                        routes |= region.routes
        tasks, unjudged = [], 0
        for url, routes in eligible.items():
            matching = (r for r in self._router.routes if r.position in routes and r.matches(url))
            try:
                if route := next(matching, None):
                    tasks.append(route.task(url, "link", depth))
            except TimeoutError:
                unjudged += 1
        return tasks, unjudged

    def forget(self) -> None:
        self._remembered = 0
        for region in self._regions:
            region.handled.clear()

    def _unhandled(self, region: _Region, hrefs: list[str], base: str, level: int) -> list[str]:
        """Each href is remembered with as much of the base as its meaning depends on."""
        path = base.partition("?")[0].partition("#")[0]
        by_origin = region.handled.setdefault(("/".join(path.split("/", 3)[:3]), level), set())
        folder = (path[: path.rfind("/") + 1], level)
        new = []
        for href in [href for href in hrefs if href not in by_origin]:
            if href.startswith(_SHARED):
                handled = by_origin
            elif href[:1] > " " and href[0] not in "?#" and not href.lower().startswith("http"):
                handled = region.handled.setdefault(folder, set())
                href_in_folder = href.partition("#")[0]
                if href_in_folder in handled:
                    continue
                handled.add(href_in_folder)
            else:
                # It leans on the whole URL. A bare fragment is this very page.
                if not href.startswith("#") or href.startswith(("#/", "#!")):
                    new.append(href)
                continue
            handled.add(href)
            new.append(href)
        self._remembered += len(new)
        return new

    def _url(self, href: str, page: Page) -> str | None:
        url = self._router.link(href, page)
        return url if url and self._router.on_site(url) and not _NOT_A_PAGE.match(url) else None
