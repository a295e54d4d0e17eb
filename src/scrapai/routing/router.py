"""Which pages a spider wants, and which callback reads each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import unquote, urlencode

import orjson

from scrapai.config.browser import Browser
from scrapai.config.rules import Rule
from scrapai.config.spider import SpiderConfig
from scrapai.config.start_urls import StartRequest, expand, has_range, url_of
from scrapai.extraction.page import Page
from scrapai.patterns import TIME_LIMIT, Pattern, compile_pattern
from scrapai.records import FrontierEntry, Task, TaskKind, digest
from scrapai.routing.actions import Action, action_of
from scrapai.routing.downloads import file_extension, is_download
from scrapai.urls import canonical, host_of, ignoring, origin_of, resolve, within

JSON, FORM = "application/json", "application/x-www-form-urlencoded"
_URL_LIST = re.compile(r"sitemap|\.xml\b|\b(?:rss|atom|feeds?)\b[^/]*/?$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Route:
    """A compiled rule."""

    position: int
    rule: Rule
    allow: list[Pattern]
    deny: list[Pattern]

    @property
    def restricted(self) -> bool:
        return bool(self.rule.restrict_css or self.rule.restrict_xpaths)

    def matches(self, url: str) -> bool:
        """A pattern may be written as the address bar shows a URL, or as it is sent."""
        forms = (url, unquote(url)) if "%" in url else (url,)
        return (not self.allow or _found(self.allow, forms)) and not _found(self.deny, forms)

    def names(self, action: Action, url: str) -> bool:
        """Whether an `allow` pattern asks for this very action, as against catching it."""
        named = (
            p
            for p, text in zip(self.allow, self.rule.allow, strict=True)
            if action.is_named_in(text)
        )
        return _found([*named], (url, unquote(url))) and self.matches(url)

    def task(self, url: str, kind: TaskKind, depth: int) -> Task:
        rule = self.rule
        return Task(url, kind, rule.callback, rule.follow, self.position, rule.priority, depth)


def _found(patterns: list[Pattern], forms: tuple[str, ...]) -> bool:
    for pattern in patterns:
        for url in forms:
            if pattern.search(url, timeout=TIME_LIMIT):
                return True
    return False


class Router:
    def __init__(self, config: SpiderConfig) -> None:
        self.config = config
        self.domains = frozenset(config.allowed_domains)
        self.routes = [
            Route(position, rule, *([*map(compile_pattern, p)] for p in (rule.allow, rule.deny)))
            for position, rule in sorted(enumerate(config.rules), key=lambda r: -r[1].priority)
        ]
        self._entry_callback = config.entry_callback()
        self.renders = config.renders
        self._ignored = ignoring(config.settings.IGNORE_PARAMS)

    def canonical(self, url: str) -> str:
        """The URL without what says nothing about the page, `IGNORE_PARAMS` included."""
        return canonical(url, self._ignored)

    def resolve(self, reference: str, base: str | None = None) -> str | None:
        return resolve(reference, base, routes=self.renders)

    def link(self, href: str, page: Page) -> str | None:
        """Resolve a reference as a browser on that page would."""
        encoding = page.query_encoding(href)
        return resolve(href, page.base_url, routes=self.renders, encoding=encoding)

    def browser(self, task: Task, url: str | None = None) -> Browser | None:
        """How to render a task's page, if at all. `url` is where redirects have led."""
        if not self.renders or task.kind in ("robots", "sitemap") or self.is_probe(task):
            return None
        name, position = self.after_redirect(task, url or task.url)[0], task.rule
        if url and name != task.callback and (route := self.route(url)):
            position = route.position
        choices = (
            self.config.callback(name).browser if name else None,
            None if position is None else self.config.rules[position].browser,
            self.config.browser,
        )
        choice = next((choice for choice in choices if choice is not None), False)
        return Browser() if choice is True else choice or None

    def on_site(self, url: str) -> bool:
        return within(host_of(url), self.domains)

    def disallowed_action(self, url: str, referer: str = "") -> Action | None:
        """What a URL would do to the site, unless it does nothing or a rule asks for that."""
        action = action_of(url, referer)
        return None if not action or any(r.names(action, url) for r in self.routes) else action

    def redirect_action(self, task: Task, url: str) -> str | None:
        """The name of the action that a redirect leads to, if it may not be followed."""
        if not (action := self.disallowed_action(url, task.url)) or action_of(task.url):
            return None
        # A site may insist on a language, or on a token, before it shows the page asked for.
        same_page = url.partition("?")[0] == task.url.partition("?")[0]
        insisted = same_page or task.kind != "link"
        return None if insisted and action.name in ("language", "token") else action.name

    def is_probe(self, task: Task) -> bool:
        """Whether a link is named like a file, and is fetched only in case it is a page."""
        extension = file_extension(task.url) if task.kind == "link" else ""
        if not extension or task.rule is None:
            return bool(extension)
        spelled = re.compile(rf"(?<![a-z]){extension}(?![a-z])", re.IGNORECASE)
        return not any(map(spelled.search, self.config.rules[task.rule].allow))

    def wants(self, task: Task, content_type: str) -> bool:
        """Whether a response's body is worth downloading, to judge by its headers."""
        if task.kind != "link":
            return True
        probe = self.is_probe(task)
        if "pdf" in content_type.lower():
            return not probe and bool(task.callback and self.config.callback(task.callback).article)
        return not is_download(content_type, suspect=probe)

    def entry(self, task: Task) -> FrontierEntry:
        """A page is read once for each callback, and once for each row that leads to it."""
        if self.renders and "#" in task.url and not self.browser(task):
            # Without scripts, all the routes of an application are one page.
            task = replace(task, url=task.url.partition("#")[0])
        page_key = digest(task.method, self.canonical(task.url), task.body)
        plain = self.config.settings.VISIT_ONCE or not (task.callback or task.variant)
        key = page_key if plain else digest(page_key.hex(), task.callback, task.variant)
        return FrontierEntry(task, host_of(task.url), key, page_key)

    def route(self, url: str) -> Route | None:
        """The rule for a URL that no link on a page gave.

        A rule that knows its links only by their place on a page says nothing about such a URL,
        unless it leads to listings: the first page of a listing is like the next.
        """
        for route in self.routes:
            name = route.rule.callback
            telling = route.allow or not route.restricted or (name and self.lists(name))
            if telling and route.matches(url):
                return route
        return None

    def lists(self, name: str) -> bool:
        """Whether a callback reads listings, as against the page of one thing."""
        callback = self.config.callback(name)
        return bool(callback.lists_rows or callback.targets() or callback.paginate is not None)

    @property
    def listing_routes(self) -> list[Route]:
        """The rules that lead to listings."""
        return [r for r in self.routes if r.rule.callback and self.lists(r.rule.callback)]

    @cached_property
    def start_urls(self) -> frozenset[str]:
        """In canonical form, and with their ranges as written."""
        urls = (self.resolve(url_of(start)) for start in self.config.start_urls)
        return frozenset(self.canonical(url) for url in urls if url)

    def starts(self) -> Iterator[FrontierEntry]:
        origins = set()
        for start in self.config.start_urls:
            request = start if isinstance(start, StartRequest) else None
            pattern = url_of(start)
            # A range is expected to have holes, whereas a start page that is missing is a fault.
            ranged = has_range(pattern)
            for text in expand(pattern) if ranged else [pattern]:
                if url := self.resolve(text):
                    task = self.start_task(url, request)
                    task.optional = ranged
                    yield self.entry(task)
                    if self.config.settings.USE_SITEMAP and origin_of(url) not in origins:
                        origins.add(origin_of(url))
                        yield self.entry(Task(f"{origin_of(url)}/robots.txt", "robots"))

    def start_task(self, url: str, request: StartRequest | None = None) -> Task:
        route = self.route(url)
        task = route.task(url, "start", 0) if route else Task(url, "start")
        task.follow, task.optional = True, False
        if request and request.callback:
            task.callback, task.rule = request.callback, None
        elif not task.callback and (name := self._entry_callback):
            # Beside rules or a sitemap, a start page is a way in, not a page to store.
            only_way_in = self.routes or self.config.settings.USE_SITEMAP
            task.callback = name if not only_way_in or self.lists(name) else None
        if request and request.json_body is not None:
            task.body, task.content_type = orjson.dumps(request.json_body).decode(), JSON
        elif request and request.form is not None:
            task.body, task.content_type = urlencode(request.form), FORM
        if request and (task.content_type or request.method == "POST"):
            task.method = "POST"
        return task

    def listed_task(self, url: str) -> Task | None:
        """For a URL in a sitemap or a feed."""
        if not self.routes:
            return Task(url, "link", self._entry_callback)
        route = self.route(url)
        return route.task(url, "link", 0) if route else None

    def revisit(self, url: str, callback: str) -> FrontierEntry | None:
        """Ask for an item's page that nothing linked to, if the config could still lead there."""
        if not self.on_site(url) or self.disallowed_action(url):
            return None
        config = self.config
        matching = [route for route in self.routes if route.matches(url)]
        own = next((route for route in matching if route.rule.callback == callback), None)
        is_followed = any(callback in one.targets() for one in config.callbacks.values())
        is_listed = not self.routes and callback == self._entry_callback and self._reads_url_lists
        if not (own or is_followed or is_listed):
            return None
        position = own.position if own else None
        return self.entry(Task(url, "link", callback, rule=position, unlinked=True))

    @cached_property
    def _reads_url_lists(self) -> bool:
        """Whether a sitemap or feed may be its way in, to judge by the config alone."""
        named = any(_URL_LIST.search(url) for url in self.start_urls)
        return self.config.settings.USE_SITEMAP or named

    def after_redirect(self, task: Task, url: str) -> tuple[str | None, bool]:
        """The callback and `follow` for a page that ended at `url`.

        A withdrawn product that redirects to its category must not be read as a product.
        """
        if url != task.url and task.kind in ("start", "link") and (route := self.route(url)):
            assigned = task.rule is not None or task.callback is None
            if assigned and (route.allow or task.callback is None):
                return route.rule.callback, route.rule.follow or task.kind == "start"
        return task.callback, task.follow
