"""A config in the making, with the pages that it is tried on."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from html import escape
from itertools import islice
from typing import Any

from scrapai.addresses import AddressGuard
from scrapai.config.base import validate
from scrapai.config.spider import SpiderConfig
from scrapai.config.start_urls import StartRequest
from scrapai.crawling.fetch import Fetched, FetchSession
from scrapai.errors import NotFoundError, ScrapaiError, UsageError
from scrapai.extraction.page import Page
from scrapai.extraction.scope import Scope
from scrapai.inference.builder import editing
from scrapai.inference.builder.assets import Asset, Assets
from scrapai.inference.builder.picking import (
    Take,
    choose_field,
    suggest_name,
    target_of,
    values_of,
)
from scrapai.inference.builder.snapshot import elements_of, snapshot
from scrapai.inference.candidates import Candidate
from scrapai.inference.learn.draft import CALLBACK, Draft
from scrapai.inference.learn.learner import learn
from scrapai.inference.learn.report import report
from scrapai.inference.learn.target import Kind
from scrapai.inference.places import Spec, scope_of
from scrapai.inference.rows import sample_of
from scrapai.inference.url_patterns import unpaged
from scrapai.markup.tables import distinct
from scrapai.markup.tree import lineage
from scrapai.routing.reader import Reader

_MOST_PAGES = 20
_ROWS_PER_PAGE = 5
_MOST_ROWS = 60
_MOST_TEXT = 200_000


@dataclass(frozen=True, slots=True)
class DraftField:
    name: str
    definition: Spec | None
    """None for a field of a built-in reader."""
    reader: str | None
    doubts: list[str]
    """Why it may be wrong."""


@dataclass(frozen=True, slots=True)
class DraftPage:
    url: str
    records: list[dict[str, Any]]
    """The first few items that it gives."""
    marks: dict[str, list[int]]
    """By field: the numbers of the elements that it reads."""


@dataclass(frozen=True, slots=True)
class DraftView:
    config: dict[str, Any] | None
    """None until something is found or picked."""
    kind: Kind | None
    fields: list[DraftField]
    pages: list[DraftPage]
    """The page that was asked for, then others like it."""
    warnings: list[str]


class _RememberingSession(FetchSession):
    """Asks the site for each page once, however often `learn` is run."""

    def __init__(self, guard: AddressGuard, browser: bool) -> None:
        super().__init__(guard, browser=browser)
        self.known: dict[tuple[str, str, bool], Fetched] = {}

    def fetch_each(
        self,
        requests: Sequence[str | StartRequest],
        headers: Mapping[str, str] = {},
        *,
        render: bool = True,
    ) -> list[Fetched]:
        keyed = [((str(one), str(headers), render), one) for one in requests]
        new = {key: one for key, one in keyed if key not in self.known}
        fetched = super().fetch_each(list(new.values()), headers, render=render)
        self.known.update(zip(new, fetched, strict=True))
        return [self.known[key] for key, _ in keyed]


class Builder(AbstractContextManager["Builder"]):
    """Pages are numbered as in `view`, and their elements by the attribute `data-scrapai`."""

    def __init__(self, guard: AddressGuard, url: str, browser: bool, kind: Kind | None) -> None:
        self._url = url
        self._session, self._assets = _RememberingSession(guard, browser), Assets(guard)
        self._lock = threading.RLock()
        self.config: dict[str, Any] | None = None
        try:
            self._pages = self._session.fetch([url])
            if self._pages[0].kind not in ("html", "xml", "json"):
                raise ScrapaiError(f"{url} is not HTML, XML or JSON.")
            self.restart(kind)
        except BaseException:
            self.close()
            raise

    def restart(self, kind: Kind | None = None, *, find: bool = True) -> None:
        """Drop the fields, and begin with what `learn` finds. Without `find`, begin with none."""
        with self._lock:
            self.config, self._kind, self._pages = None, kind, self._pages[:1]
            self._doubts: dict[str, list[str]] = {}
            self._warnings: list[str] = []
            try:
                if find:
                    self._learn({})
            except ScrapaiError as error:
                # Its advice is to name examples, which picking does.
                self._warnings = [str(error).replace(_NAME_EXAMPLES, "")]

    def pick(self, page: int, element: int, take: Take = "value", name: str | None = None) -> str:
        """Make a field that reads an element, and return its name. `name` may be an old field's."""
        with self._lock:
            whole = scope_of(shown := self._page(page))
            if shown.kind != "html" or not 0 <= element < len(elements := elements_of(shown)):
                raise NotFoundError(f"Page {page} has no element {element}.")
            target = target_of(elements[element], take)
            if self.config is None:
                trial = name or suggest_name(target, take, whole, [])
                self._learn({trial: values_of(target, take, whole)})
                with self._editing() as callback:
                    editing.remove_field(callback, trial)
                name = name or (trial if self._kind == "detail" else None)
            with self._editing() as callback:
                pages = [scope_of(one) for one in self._pages]
                home, others = whole, pages
                if found := editing.rows_of(callback):
                    around = set(lineage(target))
                    for row in (one for one in found[1].scopes(whole) if one.element in around):
                        rows = [inner for one in pages for inner in found[1].scopes(one)]
                        home, others = row, list(sample_of(rows, _MOST_ROWS))
                taken = [one.name for one in self._fields(callback)]
                name = name or distinct([*taken, suggest_name(target, take, home, taken)])[-1]
                choice = choose_field(name, target, take, home, others)
                editing.put_field(callback, name, deepcopy(choice.spec), home is not whole)
            draft = Draft("detail", {}, {name: choice}, len(others), [])
            self._doubts[name] = report({}, draft).doubts.get(name, [])
            return name

    def rename(self, old: str, new: str) -> None:
        with self._editing() as callback:
            editing.rename_field(callback, old, new)
        self._doubts[new] = self._doubts.pop(old, [])

    def remove(self, name: str) -> None:
        """Drop a field. A built-in field is dropped together with the rest of its reader's."""
        with self._editing() as callback:
            editing.remove_field(callback, name)
        self._doubts.pop(name, None)

    def view(self) -> DraftView:
        """The config, and what it gives on each page."""
        with self._lock:
            if self.config is None:
                pages = [DraftPage(str(one.url), [], {}) for one in self._pages]
                return DraftView(None, self._kind, [], pages, self._warnings)
            callback = self.config["callbacks"][CALLBACK]
            plan = Reader(validate(SpiderConfig, self.config)).plan(CALLBACK)
            pages = [
                DraftPage(str(one.url), plan.run(one).rows[:_ROWS_PER_PAGE], _marks(callback, one))
                for one in self._pages
            ]
            return DraftView(self.config, self._kind, self._fields(callback), pages, self._warnings)

    def html(self, page: int) -> str:
        """A page without its scripts. It loads `asset-N`, relative to itself: see `asset`."""
        shown = self._page(page)
        if shown.kind != "html":
            return f'<pre style="white-space: pre-wrap">{escape(shown.text[:_MOST_TEXT])}</pre>'
        return snapshot(shown, self._assets.relink)

    def asset(self, number: int) -> Asset:
        """A style sheet, image or font that a page names, fetched through the address guard."""
        return self._assets.get(number)

    def close(self) -> None:
        with self._lock:
            self._session.close()
        self._assets.close()

    def __exit__(self, *error: object) -> None:
        self.close()

    def _page(self, number: int) -> Page:
        if not 0 <= number < len(pages := self._pages):
            raise NotFoundError(f"There is no page {number}.")
        return pages[number]

    def _learn(self, examples: dict[str, list[str]]) -> None:
        found = learn([self._url], examples, self._session, None, self._kind)
        learned = report(*found)
        config = validate(SpiderConfig, learned.config)
        self.config, self._kind = config.dump(), learned.kind
        self._doubts, self._warnings = learned.doubts, learned.warnings
        self._pages = [self._pages[0], *islice(self._alike(Reader(config)), _MOST_PAGES - 1)]

    def _alike(self, reader: Reader) -> Iterator[Page]:
        """Of the pages that `learn` fetched, those from which a crawl would take items."""
        own = str(self._pages[0].url)
        fetched = {str(one.page.url): one.page for one in self._session.known.values() if one.page}
        for url, page in fetched.items():
            route = reader.router.route(url)
            is_read = (route and route.rule.callback) or unpaged(url)[0] == unpaged(own)[0]
            if url != own and is_read and reader.plan(CALLBACK).run(page).rows:
                yield page

    @contextmanager
    def _editing(self) -> Iterator[Spec]:
        """Gives the callback. A change that fails, or leaves the config invalid, is undone."""
        with self._lock:
            if (config := deepcopy(self.config)) is None:
                raise UsageError("There are no fields yet.")
            yield config["callbacks"][CALLBACK]
            self.config = validate(SpiderConfig, config).dump()

    def _fields(self, callback: Spec) -> list[DraftField]:
        built_in, own = editing.reader_fields(callback), editing.own_fields(callback)
        return [
            DraftField(
                name,
                own.get(name),
                None if name in own else built_in[name],
                self._doubts.get(name, []),
            )
            for name in {**built_in, **own}
            if not own.get(name, {}).get("hidden")
        ]


_NAME_EXAMPLES = " Name some of its values with `examples=`."


def _marks(callback: Spec, page: Page) -> dict[str, list[int]]:
    if page.kind != "html":
        return {}
    numbers = {element: number for number, element in enumerate(elements_of(page))}
    found, whole = editing.rows_of(callback), scope_of(page)
    marks: dict[str, list[int]] = {}
    for level in editing.levels(callback):
        scopes: Sequence[Scope] = [whole]
        if found and level is found[0]:
            scopes = found[1].scopes(whole)[:_MOST_ROWS]
        for name, field in level.get("extract", {}).items():
            ways = [Candidate(one, 0, None) for one in field.get("first_of", [field])]
            for scope in () if field.get("hidden") else scopes:
                for way in islice((one for one in ways if one.read(scope) is not None), 1):
                    read = way.elements(scope)[: _MOST_ROWS if way.field.get_all else 1]
                    marks.setdefault(name, []).extend(numbers[one] for one in read)
    return marks
