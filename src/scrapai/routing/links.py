"""Finds the links that the rules follow.

Most links on a page were on the last one too. So each href is looked up as written, before
any work is done on it; only a new one is resolved and matched. The frontier has the last word on
what is new, which lets this memory be dropped whenever it grows large.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any
from urllib.parse import unquote

from scrapai.extraction.page import Page
from scrapai.markup.selectors import compile_css, compile_xpath
from scrapai.records import Task
from scrapai.routing.actions import Action, action_of
from scrapai.routing.downloads import MEDIA, file_extension
from scrapai.routing.memo import NO_MEMO, Memo
from scrapai.routing.router import Route, Router
from scrapai.urls import folder_of

_MOST_REMEMBERED = 200_000
_SHARED = ("/", "http://", "https://")
# Rails, Turbo, Yii, htmx and Magento send these links by script, or after asking the user.
_SCRIPTED = (
    "a:is([data-method], [data-turbo-method], [data-confirm], [data-turbo-confirm], [hx-post], "
    "[hx-put], [hx-patch], [hx-delete], [data-post^='{'], [onclick*='confirm('])"
    ":not([data-method=get i], [data-turbo-method=get i])"
)
_PAGERS = "a:is([rel~=next i], [class*=next i], :is([class*=pagina i], [class*=pager i]) *)"
_RELATIVE = "a[href*='/']:not([href^='/'], [href*='://'])"
_NEXT = re.compile(r"\W*(?:next|older|(?:load |show )?more)(?: \w+)?\W*", re.IGNORECASE)


@dataclass(slots=True)
class Unfollowed:
    """The links that were not followed."""

    unjudged: int = 0
    """How many a rule took too long over."""
    actions: list[str] = field(default_factory=list)
    """For each one that acts, the name of its action."""


@dataclass(slots=True)
class _Region:
    """The links that some rules look at, and those of them that were already handled."""

    areas: list[Any]
    targets: Any
    routes: set[int] = field(default_factory=set)
    handled: dict[tuple[str, object], set[str]] = field(default_factory=dict)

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
        self._counted: set[str] = set()
        self._pager: tuple[Page | None, set[str | None]] = None, set()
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
        self.rules = " ".join(str(route.position) for route in router.routes)
        """Which of the config's rules it goes by, since an extension may change that."""

    def find(
        self, page: Page, depth: int, budget: str = "", memo: Memo = NO_MEMO
    ) -> tuple[list[Task], Unfollowed]:
        """Return tasks for the links not met before. `budget` is that of the page's own task."""
        if self._remembered > _MOST_REMEMBERED:
            self.forget()
        named, on_page, scripted = memo.recall(f"links {self.rules}", lambda: self._parse(page))
        # So that resolving a link does not parse the page.
        page.base_url = named or page.url
        base, left = page.base_url or "", Unfollowed()
        if scripted:
            on_page = [self._unscripted(hrefs, scripted, page, left) for hrefs in on_page]
        # The same link is a new one if it is met nearer the start, or outside a suspected trap.
        level = (depth if self._router.config.settings.DEPTH_LIMIT else 0, budget)
        fresh: dict[str, None] = {}
        for region, hrefs in zip(self._regions, on_page, strict=True):
            fresh.update(dict.fromkeys(self._unhandled(region, hrefs, base, level)))
        if not fresh:
            return [], left

        urls = {href: self._url(href, page) for href in fresh}
        places = [set(hrefs) for hrefs in on_page] if len(on_page) > 1 else []
        eligible: dict[str, set[int]] = {}
        for href, url in urls.items():
            if url:
                routes = eligible.setdefault(url, set())
                for index, region in enumerate(self._regions):
                    if not places or href in places[index]:
                        routes |= region.routes
        tasks = []
        for url, positions in eligible.items():
            rules = (r for r in self._router.routes if r.position in positions and r.matches(url))
            try:
                if route := self._route(url, rules, page, left):
                    tasks.append(route.task(url, "link", depth))
            except TimeoutError:
                left.unjudged += 1
        return tasks, left

    def _parse(self, page: Page) -> list[Any]:
        """The page's `<base>`, each region's hrefs, and the scripted hrefs with their methods."""
        scripted = [
            [a.attr("href") or "", a.attr("data-method") or a.attr("data-turbo-method") or "post"]
            for a in page.html.select(_SCRIPTED)
        ]
        named = None if page.base_url == page.url else page.base_url
        on_page = [region.hrefs(page) for region in self._regions]
        # Only beside a scripted link does it matter how often an href occurs.
        return [
            named,
            on_page if scripted else [[*dict.fromkeys(one)] for one in on_page],
            scripted,
        ]

    def forget(self) -> None:
        self._remembered = 0
        self._counted.clear()
        for region in self._regions:
            region.handled.clear()

    def _unhandled(self, region: _Region, hrefs: list[str], base: str, level: object) -> list[str]:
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
        return url if url and self._router.on_site(url) else None

    def _route(
        self, url: str, matching: Iterator[Route], page: Page, left: Unfollowed
    ) -> Route | None:
        """The first of the matching rules that may take the link."""
        if (route := next(matching, None)) is None:
            return None
        action = action_of(url, page.url or "")
        if action and not (action.may_be_cursor and url in self._pager_links(page)):
            naming = next((r for r in chain([route], matching) if r.names(action, url)), None)
            left.actions += [] if naming else [action.name]
            return naming
        is_catch_all = not (route.allow or route.restricted or route.rule.callback)
        return None if is_catch_all and MEDIA.fullmatch(file_extension(url)) else route

    def _pager_links(self, page: Page) -> set[str | None]:
        """A token in one of these is a cursor."""
        if self._pager[0] is not page:
            texts = (a for a in page.html.select("a") if _NEXT.fullmatch(a.text))
            hrefs = (a.attr("href") or "" for a in chain(page.html.select(_PAGERS), texts))
            self._pager = page, {self._router.link(href, page) for href in hrefs}
        return self._pager[1]

    def _unscripted(
        self, hrefs: list[str], scripted: list[list[str]], page: Page, left: Unfollowed
    ) -> list[str]:
        """Leave out each scripted link, but not a plain one to the same URL."""
        remaining = Counter(hrefs)
        for href, method in scripted:
            if not remaining[href] or not (url := self._url(href, page)):
                continue
            name = "delete" if method.lower() == "delete" else "button"
            action = action_of(url) or Action(name, (name,))
            routes = [route for route in self._router.routes if route.matches(url)]
            if routes and not any(route.names(action, url) for route in routes):
                remaining[href] -= 1
                if url not in self._counted:
                    self._counted.add(url)
                    self._remembered += 1
                    left.actions.append(action.name)
        return [href for href in hrefs if remaining[href]]


def nests(task: Task, page: Page, memo: Memo = NO_MEMO) -> bool:
    """Whether a relative link led down to this page, which offers the same way down again."""
    folder = folder_of(task.referer)
    if not task.referer or not task.url.startswith(folder) or page.kind != "html":
        return False
    step, slash, _ = task.url[len(folder) :].partition("?")[0].partition("/")
    if not slash:
        return False
    hrefs = memo.recall(
        "relative", lambda: [link.attr("href") or "" for link in page.html.select(_RELATIVE)]
    )
    return any(unquote(href).removeprefix("./").startswith(f"{unquote(step)}/") for href in hrefs)
