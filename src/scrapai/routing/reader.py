"""Reads one page, and gives its items and the pages that it leads to."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cache, cached_property

from scrapai.config.settings import parse_since
from scrapai.config.spider import SpiderConfig
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.extraction.plan import Plan
from scrapai.extraction.results import ExtractionResult
from scrapai.markup.selectors import compile_css
from scrapai.records import PageResult, Task, digest
from scrapai.routing import pagination
from scrapai.routing.identity import Identity
from scrapai.routing.links import LinkFinder
from scrapai.routing.router import Route, Router
from scrapai.routing.sitemaps import UrlList, read_url_list, sitemaps_in_robots
from scrapai.urls import origin_of

# Sitemaps wait for the pages that they list, so that a limited crawl does not read them all.
_SITEMAP_PRIORITY = -2_000_000
_REFRESH = "head > meta[http-equiv='refresh' i]"


class Reader:
    def __init__(self, config: SpiderConfig) -> None:
        self.config = config
        self.router = Router(config)
        self.links = LinkFinder(self.router)
        self._settings = config.settings
        since = config.settings.SITEMAP_SINCE
        self._since = parse_since(since) if since else None
        self.plan = cache(self._plan)
        self._identity = cache(lambda name: Identity(name, config.callback(name), self.volatile))

    def use_routes(self, routes: list[Route]) -> None:
        """Follow links by these rules, in this order, from now on."""
        self.router.routes = routes
        self.links = LinkFinder(self.router)

    def _plan(self, name: str) -> Plan:
        order = self._settings.EXTRACTOR_ORDER
        return Plan(self.config.callback(name), locale=self.config.locale, extractor_order=order)

    @cached_property
    def volatile(self) -> frozenset[str]:
        """The fields that only tell the time, of every callback: rows are carried between them."""
        plans = map(self.plan, self.config.callback_names())
        return frozenset().union(*(plan.volatile for plan in plans))

    def page(self, body: bytes, url: str, headers: Mapping[str, str], at: datetime) -> Page:
        kind, encoding = headers.get("content-type", ""), self._settings.ENCODING
        return Page(body, url, content_type=kind, encoding=encoding, fetched_at=at)

    def read(
        self,
        task: Task,
        page: Page,
        link_header: str = "",
        *,
        items: bool = True,
        links: bool = True,
        through: Callable[[list[Task]], list[Task]] = list,
    ) -> PageResult:
        """Run the callback if `items` is set, and the rules if `links` is.

        `through` may change the tasks that the rules find. An unreadable page raises ScrapaiError.
        """
        result = PageResult()
        name, follow = self.router.after_redirect(task, page.url or task.url)
        if task.kind == "robots":
            self._queue(result, self._sitemaps(task, sitemaps_in_robots(page.text)))
        elif (listing := self._url_list(task, name, page)) is not None:
            self._queue(result, self._listed(listing, page))
            # A feed shows only what is recent, so an item's absence from it says nothing.
            result.partial = listing.is_feed or bool(self._since)
        elif target := self._refresh(page):
            self._queue(result, [replace(task, url=target, method="GET", body="")])
        else:
            if name and items:
                routed = task if name == task.callback else replace(task, callback=name)
                self._extract(result, routed, name, page, link_header)
            if links and follow and page.kind == "html" and self._may_descend(task):
                found, unjudged = self.links.find(page, task.depth + 1)
                self._queue(result, through(found))
                result.dropped_links += unjudged
                result.partial |= bool(unjudged)
        return result

    def missing(self, task: Task) -> PageResult:
        """What follows from a page that is not there, or that robots.txt bars."""
        result = PageResult()
        if task.kind == "robots":
            self._queue(result, self._sitemaps(task, []))
        elif not task.optional and not self.may_skip(task):
            result.partial = True
        elif task.carried and task.callback and not task.paging:
            # The listing row that led here is still worth having.
            blanks = dict.fromkeys(self.plan(task.callback).columns)
            row = task.carried | blanks | task.carried
            result.items = self._identity(task.callback).items([row], task, Page(b"", task.url))
        return result

    def may_skip(self, task: Task) -> bool:
        """Whether `--only-new` may pass over it. Listings are where new things turn up."""
        rules = self.config.rules
        leads_on = task.kind == "start" and rules and (task.rule is None or rules[task.rule].follow)
        return bool(task.callback) and not leads_on and not self.router.lists(task.callback or "")

    def _extract(self, result: PageResult, task: Task, name: str, page: Page, link: str) -> None:
        callback, identity = self.config.callback(name), self._identity(name)
        extracted = self.plan(name).run(page, task.carried)
        if callback.paginate is not None:
            content = self._content(extracted, name, page)
            following = pagination.next_task(
                self.router, callback.paginate, task, page, extracted.next, content, link
            )
            self._queue(result, [following] if following else [])
            if pagination.repeats(task, content):
                return
        result.callback, result.problems = name, [*extracted.problems]
        tasks = []
        occurrences: Counter[tuple[str, bytes]] = Counter()
        for url, target, values in extracted.follows:
            resolved = self.router.resolve(url)
            wanted = resolved and self.router.on_site(resolved) and self._may_descend(task)
            if resolved and wanted and self._fits(result, resolved):
                row = digest(identity.steady(values))
                occurrences[resolved, row] += 1
                variant = f"{row.hex()}-{occurrences[resolved, row]}" if values else ""
                onward = Task(resolved, "follow", target, depth=task.depth + 1, variant=variant)
                onward.priority, onward.carried = task.priority + 1, values or None
                tasks.append(onward)
            elif values:
                # The detail page is out of reach, but the row is still worth having.
                result.problems.append(("url", "miss", "the link is not followed", url))
                extracted.rows.append(values)
        result.items = identity.items(extracted.rows, task, page)
        self._queue(result, tasks)

    def _content(self, extracted: ExtractionResult, name: str, page: Page) -> str:
        """A digest of what a page lists, or nothing if it lists nothing."""
        callback = self.config.callback(name)
        if not (callback.lists_rows or callback.targets()):
            return digest(page.text).hex()
        rows = [*extracted.rows, *({**f.values, "": f.url} for f in extracted.follows)]
        steady = map(self._identity(name).steady, rows)
        listed = [[value for value in row.values() if value != page.url] for row in steady]
        return digest(listed).hex() if listed else ""

    def _url_list(self, task: Task, name: str | None, page: Page) -> UrlList | None:
        expected = task.kind == "sitemap"
        if not expected and (task.kind != "start" or (name and self.router.lists(name))):
            return None
        body = page.body if isinstance(page.body, bytes) else page.body.encode()
        found = read_url_list(body, self._settings.DOWNLOAD_MAXSIZE, expected=expected)
        if expected and found is None:
            raise ScrapaiError("not a sitemap")
        return found

    def _sitemaps(self, task: Task, named: list[str]) -> Iterable[Task]:
        for text in named or [f"{origin_of(task.url)}/sitemap.xml"]:
            if url := self.router.resolve(text, task.url):
                yield Task(url, "sitemap", priority=_SITEMAP_PRIORITY, optional=not named)

    def _listed(self, listing: UrlList, page: Page) -> Iterable[Task]:
        for text, is_sitemap, modified in listing.entries:
            url = self.router.resolve(text, page.url)
            if url is None or (self._since and modified and modified < self._since):
                continue
            if is_sitemap:
                yield Task(url, "sitemap", priority=_SITEMAP_PRIORITY, optional=False)
            elif self.router.on_site(url) and (task := self.router.listed_task(url)):
                yield task

    def _refresh(self, page: Page) -> str | None:
        """Where a page sends its visitors at once. A slow refresh is a reload, not a redirect."""
        if page.kind != "html" or compile_css(_REFRESH).first(page.html) is None:
            return None
        delay, target = page.html.meta_refresh(page.base_url or "") or (0, "")
        url = self.router.resolve(target, page.base_url)
        return url if delay <= 5 and url and url != page.url and self.router.on_site(url) else None

    def _may_descend(self, task: Task) -> bool:
        return not self._settings.DEPTH_LIMIT or task.depth < self._settings.DEPTH_LIMIT

    def _fits(self, result: PageResult, url: str) -> bool:
        """A URL past the limit is counted."""
        fits = len(url) <= self._settings.URLLENGTH_LIMIT
        result.dropped_links += not fits
        return fits

    def _queue(self, result: PageResult, tasks: Iterable[Task]) -> None:
        for task in tasks:
            may_go = task.kind == "sitemap" or self.router.on_site(task.url)
            if self._fits(result, task.url) and may_go:
                result.entries.append(self.router.entry(task))
