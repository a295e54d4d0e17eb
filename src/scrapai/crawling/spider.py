"""The one spider: a CrawlSpider whose rules and callbacks come from the database."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from scrapy import Request
from scrapy.http import HtmlResponse, Response
from scrapy.link import Link
from scrapy.spiders import CrawlSpider, Rule
from twisted.python.failure import Failure

from scrapai.crawling.context import CrawlContext
from scrapai.crawling.outcomes import classify_error, classify_response, host_backoff
from scrapai.errors import ScrapaiError
from scrapai.packing import Packer
from scrapai.records import Lease, Outcome, Task
from scrapai.routing.reader import Reader
from scrapai.routing.router import Route

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RouteLinkExtractor:
    """One rule's share of the links that a single pass over the page found for all rules."""

    route: Route

    def extract_links(self, response: Response) -> list[Link]:
        found: dict[str, Task] = response.meta["links"]
        return [Link(url) for url, task in found.items() if task.rule == self.route.position]


class DatabaseSpider(CrawlSpider):
    """It yields nothing: links and items go to the store, in the transaction of their page."""

    finish: Callable[[Outcome, float], None]
    """Set by the scheduler. It takes a page's outcome, and the end of its host's backoff."""
    attach_files: Callable[[Outcome], Awaitable[bool]] | None = None
    """Set by the scheduler if there are downloads. It returns False if the crawl stops first."""

    def __init__(self, context: CrawlContext) -> None:
        self.context, self.config = context, context.frontier.config
        self.reader = Reader(self.config)
        self.guard, self.router, self.session = context.guard, self.reader.router, None
        self.fail, self._packer = context.fail, Packer()
        self.rules = [
            Rule(cast("Any", RouteLinkExtractor(r)), r.rule.callback, follow=r.rule.follow)
            for r in self.router.routes
        ]
        super().__init__(context.frontier.spider.name, allowed_domains=self.config.allowed_domains)

    async def start(self) -> AsyncIterator[Any]:
        """The start URLs are in the frontier already."""
        nothing: tuple[Request, ...] = ()
        for request in nothing:
            yield request

    def prepare(self, lease: Lease) -> Lease:
        """Settle whether the page needs a request at all."""
        task, router = lease.task, self.reader.router
        if lease.stored and router.renders and lease.stored.run_id == self.context.frontier.run.id:
            # A page as it was sent, and as each set of steps leaves it, are different pages.
            fetched = router.browser(Task.from_json(lease.stored.task), lease.stored.url)
            if fetched != router.browser(task, lease.stored.url):
                lease.stored = None
        stored = lease.stored
        if lease.gave_items and self.reader.may_skip(task):
            # An earlier crawl may have stopped short of this page's links, so they are still due.
            lease.known = True
            lease.offline = bool(stored or not (task.follow and self.rules))
        elif stored and task.variant and not lease.attempts:
            # Another row has led to this page in this run.
            lease.offline = stored.run_id == self.context.frontier.run.id
        return lease

    def parse_page(self, response: Response) -> Any:
        outcome = self.read(response)
        if outcome.result.items and self.attach_files:
            return self.finish_items(outcome, response)
        return self.finish(outcome, host_backoff(outcome.lease, response))

    async def finish_items(self, outcome: Outcome, response: Response) -> None:
        if not self.attach_files or await self.attach_files(outcome):
            await self.process_items(outcome, response)

    async def process_items(self, outcome: Outcome, response: Response) -> None:
        self.finish(outcome, host_backoff(outcome.lease, response))

    def parse_error(self, failure: Failure) -> None:
        lease: Lease = cast("Any", failure).request.meta["lease"]
        self.finish(classify_error(self.reader, lease, cast("Exception", failure.value)), 0)

    def read(self, response: Response) -> Outcome:
        lease: Lease = response.meta["lease"]
        try:
            if self._compiled != [*map(vars, self.rules)]:
                self._compile_rules()
            through = partial(self._follow, response)
            outcome = classify_response(self.reader, lease, response, through, self._packer)
        except Exception as error:
            log.debug("Could not read %s", lease.url, exc_info=True)
            # The page's links are lost with it, so other pages must be able to offer them again.
            self.reader.links.forget()
            return Outcome(lease, "failed", f"unreadable page: {error}")
        if lease.url != lease.task.url or "redirect_reasons" in response.meta:
            hops = response.meta.get("redirect_reasons", [None])
            outcome.result.temporary = not set(hops) <= {301, 308}
        why = next((flag for flag in response.flags if flag.startswith("incomplete: ")), None)
        if why and outcome.verdict == "done":
            # The browser had to stop short, so an item's absence says nothing.
            log.warning("%s is %s", lease.url, why)
            outcome.result.incomplete = outcome.result.partial = True
            if outcome.result.callback:
                outcome.result.problems.append(("", "miss", why, None))
        return outcome

    def _compile_rules(self) -> None:
        """Have the single pass look for the links of today's rules, which code may have changed."""
        super()._compile_rules()
        self._compiled = [{**vars(rule)} for rule in self.rules]
        routes = [route for route in map(_route_of, self.rules) if route]
        if routes != self.router.routes:
            self.reader.use_routes(routes)
        for rule in self.rules:
            if rule.callback and rule.callback not in self.config.callback_names():
                self.fail(ScrapaiError(f"A Rule names {rule.callback!r}, which the config lacks."))

    def _follow(self, response: Response, found: list[Task]) -> list[Task]:
        """Pass a page's new links through Scrapy's rules, and make tasks of their requests."""
        if not found and all(map(_route_of, self.rules)):
            return []
        lease: Lease = response.meta["lease"]
        links = response.meta["links"] = {task.url: task for task in found}
        page = self._page_for_rules(lease, response)
        tasks = []
        for request in self._requests_to_follow(page):
            if request and (task := links.get(request.url) or self._new_task(request, lease)):
                rule = self.rules[request.meta["rule"]]
                tasks.append(_as_requested(task.copy(), request, rule))
        return tasks

    def _page_for_rules(self, lease: Lease, response: Response) -> HtmlResponse:
        """Our own rules read only the links that were found, so they need no content."""
        return HtmlResponse(lease.url, request=response.request)

    def _new_task(self, request: Request, parent: Lease) -> Task | None:
        url = self.router.resolve(request.url)
        if url is None or self.router.disallowed_action(url, parent.url):
            return None
        return Task(url, "link", depth=parent.task.depth + 1, referer=parent.url)

    def _build_request(self, rule_index: int, link: Link) -> Request:
        """As Scrapy's, with the rule's priority, and with the URL left as a browser sends it."""
        route = _route_of(self.rules[rule_index])
        meta = {"rule": rule_index, "link_text": link.text, "verbatim_url": True}
        return Request(link.url, meta=meta, priority=route.rule.priority if route else 0)


def request_for(lease: Lease) -> Request:
    task = lease.task
    return Request(
        task.url,
        method=task.method,
        headers={"Content-Type": task.content_type} if task.content_type else None,
        body=task.body,
        meta={"lease": lease, "verbatim_url": True},
        priority=task.priority,
    )


def _as_requested(task: Task, request: Request, rule: Rule) -> Task:
    """The frontier keeps a request's URL, method, body and priority, and what its rule says."""
    route = _route_of(rule)
    task.callback, task.follow = cast("str | None", rule.callback), rule.follow
    task.rule, task.priority = route.position if route else None, request.priority
    if request.method != "GET":
        task.method, task.body = request.method, request.body.decode()
        task.content_type = (request.headers.get("Content-Type") or b"").decode()
    return task


def _route_of(rule: Rule) -> Route | None:
    extractor: object = rule.link_extractor
    return extractor.route if isinstance(extractor, RouteLinkExtractor) else None
