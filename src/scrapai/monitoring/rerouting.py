"""What a config, which may not be the one that fetched them, would do with the stored pages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy import ColumnElement, Connection

from scrapai.records import FrontierEntry, Task
from scrapai.routing.router import Route, Router
from scrapai.store.items.reader import fruitful_sources, item_callbacks
from scrapai.store.pages import PageHead, read_heads
from scrapai.store.runs import Run


def last_sweep(runs: Sequence[Run]) -> int:
    """The last crawl that saw the whole site. Pages that it did not meet are off the site."""
    return max((run.id for run in runs if run.is_complete_crawl and run.saw_everything), default=0)


def is_page(task: Task) -> bool:
    return task.kind not in ("robots", "sitemap")


class Rerouter:
    """Rules are applied to stored URLs, which spares reading any page's links."""

    def __init__(self, router: Router) -> None:
        self._router = router
        self._config = config = router.config
        self._names = config.callback_names()
        self._targets = {name for one in config.callbacks.values() for name in one.targets()}
        self._paging = {name for name, one in config.callbacks.items() if one.paginate is not None}
        self._renamed: dict[str | None, str] = {}

    def entries(
        self,
        connection: Connection,
        spider_id: int,
        in_scope: ColumnElement[bool],
        callbacks: list[str] | None = None,
    ) -> Iterator[FrontierEntry]:
        """The start URLs, stored or not, and then the stored pages that rules led to.

        `callbacks` are those that may have given the stored items. Finding them reads every item.
        """
        yield from (entry for entry in self._router.starts() if is_page(entry.task))
        if callbacks is None:
            callbacks = item_callbacks(connection, spider_id)
        several = self._router.routes and (self._targets or len(callbacks) > 1)
        for heads in read_heads(connection, spider_id, in_scope):
            tasks = [(head, Task.from_json(head.task)) for head in heads]
            found = [(head, task) for head, task in tasks if task.kind == "link"]
            if several:
                found += self._overwritten(connection, spider_id, tasks, callbacks)
            for head, task in found:
                now = self._by_rules(task)
                # A redirect may give the page a callback; one that has lost its own must be told.
                if (
                    now.callback
                    or task.callback
                    or head.url != task.url
                    or self._router.listing_routes
                ):
                    yield self._router.entry(now)

    def _overwritten(
        self,
        connection: Connection,
        spider_id: int,
        tasks: list[tuple[PageHead, Task]],
        callbacks: list[str],
    ) -> list[tuple[PageHead, Task]]:
        """A page keeps only its last task, but items tell of the others that links gave it."""
        others = {}
        for head, task in tasks:
            own = self._router.entry(task).key
            for name in callbacks if task.method == "GET" else ():
                other = Task(task.url, "link", name, depth=task.depth)
                if (key := self._router.entry(other).key) != own:
                    others[key] = head, other
        fruitful = fruitful_sources(connection, spider_id, others)
        return [pair for key, pair in others.items() if key in fruitful]

    def _by_rules(self, task: Task) -> Task:
        router = self._router
        if not router.on_site(task.url):
            return Task(task.url, "link")
        for route in router.routes:
            if (not route.restricted or self._found_it(route, task)) and route.matches(task.url):
                return route.task(task.url, "link", task.depth)
        listed = router.listed_task(task.url)
        return replace(listed, depth=task.depth) if listed else Task(task.url, "link")

    def _found_it(self, route: Route, task: Task) -> bool:
        """Where on its page a link stood is not stored, but which rule took it up is."""
        same_place = route.position == task.rule
        if task.callback in self._names:
            return route.rule.callback == task.callback
        return same_place or (task.callback is None and route.rule.callback is None)

    def note(self, stored: Task, now: Task) -> None:
        """Learn a callback's new name from a page that the config has led to."""
        if now.callback and now.kind == "follow" and stored.callback not in self._names:
            self._renamed[stored.callback] = now.callback

    def stray(self, task: Task, is_latest: bool) -> FrontierEntry | None:
        """For a page that nothing has led to, such as one whose listing has moved on since."""
        if task.kind == "link" or not is_page(task) or not task.callback:
            return None
        if task.kind == "start":
            name = self._router.start_task(task.url).callback
            name = task.callback if task.callback in self._names and not name else name
        elif is_latest:
            # The listing that led here is stored as it was, so the config has dropped it.
            name = None
        else:
            able = self._paging if task.paging else self._targets
            name = self._renamed.get(task.callback, task.callback)
            if name not in able:
                name = min(able) if len(able) == 1 and name not in self._names else None
        return self._router.entry(replace(task, callback=name, rule=None))
