"""Reads one page, and gives its items and the pages that it leads to."""

from collections import defaultdict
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
from scrapai.markup.xml import XmlLossError
from scrapai.records import Item, PageResult, Task, digest
from scrapai.routing import pagination
from scrapai.routing.first_page import listing_callback
from scrapai.routing.identity import Identity
from scrapai.routing.links import LinkFinder, nests
from scrapai.routing.listings import empty_digest, rows_digest
from scrapai.routing.memo import NO_MEMO, Memo, code_digest
from scrapai.routing.redirects import has_moved_away, refresh_target
from scrapai.routing.router import Route, Router
from scrapai.routing.sitemaps import UrlList, read_url_list, sitemaps_in_robots
from scrapai.urls import folder_of, origin_of

# Sitemaps wait for the pages that they list, so that a limited crawl does not read them all.
_SITEMAP_PRIORITY = -2_000_000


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

    def _identity_of(self, name: str) -> Identity:
        return Identity(name, self.config.callback(name), self.volatile, self.router.canonical)

    def page(self, body: bytes, url: str, headers: Mapping[str, str], at: datetime) -> Page:
        kind, encoding = headers.get("content-type", ""), self._settings.ENCODING
        return Page(body, url, content_type=kind, encoding=encoding, fetched_at=at, headers=headers)

    def memo(self, page: Page, earlier: bytes) -> Memo:
        """For reading a page that is to be stored. `earlier` was made from the same body."""
        if not self._settings.STORE_PAGES:
            return NO_MEMO
        given = [page.url, page.content_type, page.headers.get("refresh"), page.fetched_at.year]
        return Memo(digest(self._version, given).hex()[:16], earlier)

    @cached_property
    def _version(self) -> str:
        return self.config.digest().hex() + code_digest()

    def read(
        self,
        task: Task,
        page: Page,
        *,
        items: bool = True,
        links: bool = True,
        through: Callable[[list[Task]], list[Task]] = list,
        memo: Memo = NO_MEMO,
    ) -> PageResult:
        """Run the callback if `items` is set, and the rules if `links` is.

        `through` may change the tasks that the rules find. An unreadable page raises ScrapaiError.
        """
        result = PageResult()
        name, follow = self.router.after_redirect(task, page.url or task.url)
        if task.kind == "robots":
            self._queue(result, self._sitemaps(task, sitemaps_in_robots(page.text)))
        elif (listing := self._url_list(task, name, page)) is not None:
            # A feed shows only what is recent, so an item's absence from it says nothing.
            result.partial = listing.is_feed or bool(self._since)
            try:
                self._queue(result, self._listed(result, listing, page))
            except XmlLossError as error:
                result.failure, result.partial = str(error), True
        elif target := memo.recall("refresh", lambda: self._refresh(page)):
            self._redirect(result, task, target)
        else:
            if has_moved_away(self.router, task, page.url or task.url):
                result = PageResult(self._carried_row(task), moved_away=True)
                name = None if name == task.callback else name
            elif not name and follow:
                question = f"listing {self.links.rules}"
                name = memo.recall(question, lambda: listing_callback(self.router, page))
            if name and items:
                routed = task if name == task.callback else replace(task, callback=name)
                self._extract(result, routed, name, page, memo)
                result.nests = bool(result.items) and nests(task, page, memo)
            if links and follow and page.kind == "html" and self._may_descend(task):
                self._follow_links(result, task, page, through, memo)
            for entry in result.entries:
                entry.task.referer = page.url or ""
        return result

    def missing(self, task: Task) -> PageResult:
        """What follows from a page that is not there, or that robots.txt disallows."""
        result = PageResult()
        if task.kind == "robots":
            self._queue(result, self._sitemaps(task, []))
        elif not task.optional and not self.may_skip(task):
            result.partial = True
        else:
            result.items = self._carried_row(task)
        return result

    def _carried_row(self, task: Task) -> list[Item]:
        """The listing row that led to a page is worth having without that page."""
        if not (task.carried and task.callback) or task.paging:
            return []
        blanks = dict.fromkeys(self.plan(task.callback).columns)
        row = task.carried | blanks | task.carried
        return self._identity(task.callback).items([row], task, Page(b"", task.url))

    def may_skip(self, task: Task) -> bool:
        """Whether `--only-new` may skip it. Listings are where new things turn up."""
        rules = self.config.rules
        leads_on = task.kind == "start" and rules and (task.rule is None or rules[task.rule].follow)
        return bool(task.callback) and not leads_on and not self.router.lists(task.callback or "")

    def _extract(self, result: PageResult, task: Task, name: str, page: Page, memo: Memo) -> None:
        callback, identity = self.config.callback(name), self._identity(name)
        question = f"rows {name} {digest([*task.carried.items()]).hex() if task.carried else ''}"
        extracted = memo.extraction(question, lambda: self.plan(name).run(page, task.carried))
        if callback.paginate is not None:
            content = self._content(extracted, name, page)
            try:
                following = pagination.next_task(
                    self.router, callback.paginate, task, page, extracted.next, content
                )
                if (
                    following
                    and following.url != task.url
                    and not pagination.repeats(task, content)
                ):
                    self._queue_apart(result, task, following, following.url)
                elif following:
                    self._queue(result, [following])
            except pagination.UnfollowableError as error:
                result.failure, result.partial = str(error), True
            if pagination.repeats(task, content):
                return
        result.callback, result.problems = name, [*extracted.problems]
        if not (extracted.rows or extracted.follows) and self.router.lists(name):
            result.empty_listing = empty_digest(callback, page)
        tasks = []
        occurrences: defaultdict[tuple[str, bytes], int] = defaultdict(int)
        for url, target, values in extracted.follows:
            resolved = self.router.resolve(url)
            wanted = resolved and self.router.on_site(resolved) and self._may_descend(task)
            pages_on = target == name or page.kind == "json"
            if resolved and wanted and self._may_follow(result, resolved, page.url, pages_on):
                row = digest(identity.steady(values))
                occurrences[resolved, row] += 1
                variant = f"{row.hex()}-{occurrences[resolved, row]}" if values else ""
                onward = Task(resolved, "follow", target, depth=task.depth + 1, variant=variant)
                onward.priority, onward.carried = task.priority + 1, values or None
                onward.precision = identity.precision(values) or None
                tasks.append(onward)
            elif values:
                # The detail page is out of reach, but the row is still worth having.
                result.problems.append(("url", "miss", "the link is not followed", url))
                extracted.rows.append(values)
        result.items = identity.items(extracted.rows, task, page, memo)
        self._queue(result, tasks)

    def _content(self, extracted: ExtractionResult, name: str, page: Page) -> str:
        """A digest of what a page lists, or nothing if it lists nothing."""
        callback = self.config.callback(name)
        if not (callback.lists_rows or callback.targets()):
            return digest(page.text).hex()
        rows = [*extracted.rows, *({**f.values, "": f.url} for f in extracted.follows)]
        return rows_digest(map(self._identity(name).steady, rows), page)

    def _follow_links(
        self,
        result: PageResult,
        task: Task,
        page: Page,
        through: Callable[[list[Task]], list[Task]],
        memo: Memo,
    ) -> None:
        found, left = self.links.find(page, task.depth + 1, task.budget, memo)
        if result.items and found:
            folder = folder_of(page.url or "")
            for link in found:
                # What lies under an item's page may be a copy of another, which must come first.
                is_under = link.url.startswith(folder) and "/" in link.url[len(folder) :]
                link.priority -= is_under and folder.count("/") > 3
        self._queue(result, through(found))
        for name in left.actions:
            result.count_action(name)
        result.dropped_links += left.unjudged
        result.partial |= bool(left.unjudged)

    def _url_list(self, task: Task, name: str | None, page: Page) -> UrlList | None:
        expected = task.kind == "sitemap"
        if not expected and (task.kind != "start" or (name and self.router.lists(name))):
            return None
        body = page.body if isinstance(page.body, bytes) else page.body.encode()
        most = self._settings.DOWNLOAD_MAXSIZE
        found = read_url_list(body, most, expected=expected, encoding=page.charset)
        if expected and found is None:
            raise ScrapaiError("not a sitemap")
        return found

    def _sitemaps(self, task: Task, named: list[str]) -> Iterable[Task]:
        for text in named or [f"{origin_of(task.url)}/sitemap.xml"]:
            if url := self.router.resolve(text, task.url):
                yield Task(url, "sitemap", priority=_SITEMAP_PRIORITY, optional=not named)

    def _listed(self, result: PageResult, listing: UrlList, page: Page) -> Iterable[Task]:
        for text, is_sitemap, modified in listing.entries:
            url = self.router.resolve(text, page.url)
            if self._since and modified and modified < self._since:
                continue
            if url is None or "\ufffd" in text:
                if "\ufffd" in text or text.lower().startswith("http"):
                    result.failure, result.partial = "it lists a URL that cannot be read", True
            elif is_sitemap:
                yield Task(url, "sitemap", priority=_SITEMAP_PRIORITY, optional=False)
            elif self.router.on_site(url):
                task = self.router.listed_task(url)
                yield from [task] if task and self._may_follow(result, url) else []

    def _refresh(self, page: Page) -> str | None:
        url = self.router.link(target, page) if (target := refresh_target(page)) else None
        return url if url and url != page.url and self.router.on_site(url) else None

    def _redirect(self, result: PageResult, task: Task, url: str) -> None:
        if action := self.router.redirect_action(task, url):
            result.count_action(action)
            return
        if has_moved_away(self.router, task, url):
            result.items, result.moved_away = self._carried_row(task), True
            route = self.router.route(url)
            self._queue(result, [route.task(url, "link", task.depth)] if route else [])
            return
        moved = replace(task, url=url, method="GET", body="", budget="", trail=None)
        self._queue_apart(result, task, moved, "refresh")

    def _queue_apart(self, result: PageResult, task: Task, onward: Task, mark: str) -> None:
        """Queue a task even if it differs from this one only in what `canonical` leaves out.

        A site may redirect only to add a session id, or keep its cursor in a parameter `sid`.
        """
        own = self.router.entry(task)
        if self._fits(result, onward.url):
            entry = self.router.entry(onward)
            if entry.page_key == own.page_key:
                entry.key, entry.page_key = (digest(k.hex(), mark) for k in (own.key, own.page_key))
            result.entries.append(entry)

    def _may_follow(
        self, result: PageResult, url: str, referer: str | None = None, pages_on: bool = False
    ) -> bool:
        """Count a link that acts or is too long. Where a listing `pages_on`, tokens are cursors."""
        action = self.router.disallowed_action(url, referer or "")
        if action and not (pages_on and action.may_be_cursor):
            result.count_action(action.name)
            return False
        return self._fits(result, url)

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
