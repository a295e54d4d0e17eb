"""One page in; its items and the pages that it leads to, out."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cache, cached_property

from scrapai.config.settings import parse_since
from scrapai.config.spider import SpiderConfig
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.extraction.plan import Plan
from scrapai.extraction.results import Harvest
from scrapai.markup.selectors import compile_css
from scrapai.navigation import pagination
from scrapai.navigation.identity import Identity
from scrapai.navigation.links import LinkFinder
from scrapai.navigation.router import Router
from scrapai.navigation.sitemaps import UrlList, read_url_list, sitemaps_in_robots
from scrapai.records import Reading, Task, digest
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
        self._identity = cache(self._identity_of)

    def _plan(self, name: str) -> Plan:
        order = self._settings.EXTRACTOR_ORDER
        return Plan(self.config.callback(name), locale=self.config.locale, extractor_order=order)

    @cached_property
    def volatile(self) -> frozenset[str]:
        """The fields that only tell the time, of every callback: rows are carried between them."""
        plans = map(self.plan, self.config.callback_names())
        return frozenset().union(*(plan.volatile for plan in plans))

    def _identity_of(self, name: str) -> Identity:
        return Identity(name, self.config.callback(name), self.volatile)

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
    ) -> Reading:
        """`items` runs the callback and `links` the rules. A hopeless page raises ScrapaiError."""
        reading = Reading()
        name, follow = self.router.after_redirect(task, page.url or task.url)
        if task.kind == "robots":
            self._queue(reading, self._sitemaps(task, sitemaps_in_robots(page.text)))
        elif (listing := self._url_list(task, name, page)) is not None:
            self._queue(reading, self._listed(listing, page))
            if listing.is_feed or self._since:
                # It shows only what is recent, so an item's absence says nothing.
                reading.counts["partial"] = 1
        elif target := self._refresh(page):
            self._queue(reading, [replace(task, url=target, method="GET", body="")])
        else:
            if name and items:
                routed = task if name == task.callback else replace(task, callback=name)
                self._harvest(reading, routed, name, page, link_header)
            if links and follow and page.kind == "html" and self._may_descend(task):
                found, unjudged = self.links.find(page, task.depth + 1)
                self._queue(reading, found)
                if unjudged:
                    _count_dropped(reading, unjudged)
                    reading.counts["partial"] = 1
        return reading

    def missing(self, task: Task) -> Reading:
        """What follows from a page that is not there, or that robots.txt bars."""
        reading = Reading()
        if task.kind == "robots":
            self._queue(reading, self._sitemaps(task, []))
        elif not task.optional and not self.may_skip(task):
            reading.counts["partial"] = 1
        elif task.carried and task.callback and not task.paging:
            # The listing row that led here is still worth having.
            blanks = dict.fromkeys(self.plan(task.callback).columns)
            row = task.carried | blanks | task.carried
            reading.items = self._identity(task.callback).items([row], task, Page(b"", task.url))
        return reading

    def may_skip(self, task: Task) -> bool:
        """Whether `--only-new` may pass over it. Listings are where new things turn up."""
        rules = self.config.rules
        leads_on = task.kind == "start" and rules and (task.rule is None or rules[task.rule].follow)
        return bool(task.callback) and not leads_on and not self.router.lists(task.callback or "")

    def _harvest(self, reading: Reading, task: Task, name: str, page: Page, link: str) -> None:
        callback, identity = self.config.callback(name), self._identity(name)
        harvest = self.plan(name).run(page, task.carried)
        if callback.paginate is not None:
            content = self._content(harvest, name, page)
            following = pagination.next_task(
                self.router, callback.paginate, task, page, harvest.next, content, link
            )
            self._queue(reading, [following] if following else [])
            if pagination.repeats(task, content):
                return
        reading.callback, reading.problems = name, [*harvest.problems]
        tasks = []
        occurrences: Counter[tuple[str, bytes]] = Counter()
        for url, target, values in harvest.follows:
            resolved = self.router.resolve(url)
            wanted = resolved and self.router.on_site(resolved) and self._may_descend(task)
            if resolved and wanted and self._fits(reading, resolved):
                row = digest(identity.steady(values))
                occurrences[resolved, row] += 1
                variant = f"{row.hex()}-{occurrences[resolved, row]}" if values else ""
                onward = Task(resolved, "follow", target, depth=task.depth + 1, variant=variant)
                onward.priority, onward.carried = task.priority + 1, values or None
                tasks.append(onward)
            elif values:
                # The detail page is out of reach, but the row is still worth having.
                reading.problems.append(("url", "miss", "the link is not followed", url))
                harvest.rows.append(values)
        reading.items = identity.items(harvest.rows, task, page)
        self._queue(reading, tasks)

    def _content(self, harvest: Harvest, name: str, page: Page) -> str:
        """A digest of what a page lists, or nothing if it lists nothing."""
        callback = self.config.callback(name)
        if not (callback.lists_rows or callback.targets()):
            return digest(page.text).hex()
        rows = [*harvest.rows, *({**f.values, "": f.url} for f in harvest.follows)]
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

    def _fits(self, reading: Reading, url: str) -> bool:
        """A URL past the limit is counted."""
        fits = len(url) <= self._settings.URLLENGTH_LIMIT
        if not fits:
            _count_dropped(reading, 1)
        return fits

    def _queue(self, reading: Reading, tasks: Iterable[Task]) -> None:
        for task in tasks:
            if not self._fits(reading, task.url):
                continue
            if task.kind == "sitemap" or self.router.on_site(task.url):
                reading.entries.append(self.router.entry(task))


def _count_dropped(reading: Reading, links: int) -> None:
    reading.counts["dropped_links"] = reading.counts.get("dropped_links", 0) + links
