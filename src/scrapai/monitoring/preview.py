"""A config's first rows, with each value after every processor."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from sqlalchemy import Connection

from scrapai.addresses import AddressGuard
from scrapai.config.base import suggest
from scrapai.config.spider import SpiderConfig
from scrapai.errors import ScrapaiError
from scrapai.extraction.rendering import EMPTY_SHELL, is_empty_shell
from scrapai.extraction.results import Values
from scrapai.extraction.rows import Row
from scrapai.extraction.scope import Trace, is_empty
from scrapai.monitoring.rerouting import Rerouter, is_page, last_sweep
from scrapai.records import FrontierEntry, PageResult, StoredPage, Task
from scrapai.routing.reader import Reader
from scrapai.store.database import Database
from scrapai.store.pages import find_pages
from scrapai.store.run_start import RunOptions
from scrapai.store.runs import list_runs
from scrapai.store.spiders import Spider
from scrapai.store.tables import pages

# Listings and menus to get through, beyond one page for each row.
_SPARE_PAGES = 40
_MOST_EMPTY = 500
_MOST_REMARKS = 3
_MOST_HOPS = 100


@dataclass(frozen=True, slots=True)
class Value:
    callback: str
    trace: Trace
    problems: list[str]


@dataclass(frozen=True, slots=True)
class Record:
    url: str
    callback: str
    item: Values
    values: list[Value]
    """Those of a listing row first, then those of the page that it led to."""
    note: str | None = None
    """Why a crawl would not store it like this."""
    rejected: bool = False


@dataclass(slots=True)
class Preview:
    records: list[Record] = field(default_factory=list)
    pages: int = 0
    """How many a callback read."""
    empty: int = 0
    remarks: list[str] = field(default_factory=list)
    """Warnings, such as on the first few pages that gave nothing."""
    fetched: bool = False
    """No stored page fitted, so some were fetched."""
    gives_items: bool = False
    empty_shell: bool = False
    """A page that was not rendered has next to nothing to read until its scripts have run."""


def preview(
    db: Database,
    owner: Spider | None,
    config: SpiderConfig,
    guard: AddressGuard,
    rows: int,
    only: str | None,
) -> Preview:
    """On the pages that `owner` has stored, or else on a few fetched ones."""
    result = owner and _preview_stored(db, owner, config, rows)
    if not result or not result.pages:
        result = _preview_fetched(config, guard, rows)
        result.fetched = True
    result.gives_items = not all(record.rejected for record in result.records)
    if result.empty_shell and not result.gives_items:
        result.remarks.append(EMPTY_SHELL)
    if only is not None:
        result.records = _only(only, result, config)
    return result


def _only(name: str, result: Preview, config: SpiderConfig) -> list[Record]:
    records = result.records

    def wanted(value: Value) -> bool:
        return value.trace.field == name or value.trace.field.startswith(f"{name}.")

    kept = [replace(record, values=list(filter(wanted, record.values))) for record in records]
    known = {value.trace.field for record in records for value in record.values}
    known.update(n for one in config.callbacks.values() for s in one.walk() for n in s.names())
    if records and name not in known and name.partition(".")[0] not in known:
        raise ScrapaiError(f"There is no field '{name}'{suggest(name, known)}")
    if records and not any(record.values for record in kept):
        result.remarks.append(f"None of these rows has '{name}'{suggest(name, known - {name})}")
    return [
        replace(record, item={key: value for key, value in record.item.items() if key == name})
        for record in kept
        if record.values
    ]


def _preview_stored(db: Database, spider: Spider, config: SpiderConfig, rows: int) -> Preview:
    runs = list_runs(db, spider_id=spider.id)
    callbacks = sorted({name for run in runs for name in run.stats.items})
    with db.read() as connection:
        return _Walk(connection, spider.id, last_sweep(runs), Reader(config)).run(rows, callbacks)


def _preview_fetched(config: SpiderConfig, guard: AddressGuard, rows: int) -> Preview:
    from scrapai.crawling.scratch import scratch_crawl

    given, budget = config.settings, 2 * rows + _SPARE_PAGES
    brief = {
        "STORE_PAGES": True,
        "CLOSESPIDER_PAGECOUNT": min(given.CLOSESPIDER_PAGECOUNT or budget, budget),
        "CONCURRENT_REQUESTS": min(given.CONCURRENT_REQUESTS, 2),
        "CONCURRENT_REQUESTS_PER_DOMAIN": min(given.CONCURRENT_REQUESTS_PER_DOMAIN, 2),
        "RETRY_TIMES": min(given.RETRY_TIMES, 1),
    }
    trial = config.model_copy(update={"settings": given.model_copy(update=brief)})
    with scratch_crawl(trial, guard, RunOptions(limit=rows)) as frontier:
        stats = frontier.run.stats
        reasons = [reason for by in stats.reasons.values() for reason in by]
        if not (stats.counts.done or stats.counts.items):
            raise ScrapaiError(
                f"Cannot fetch a page: {reasons[-1] if reasons else frontier.run.note}"
            )
        preview = _preview_stored(frontier.db, frontier.spider, config, rows)
    if not preview.pages:
        preview.remarks += [f"No callback reads any of the {stats.counts.done:,} pages fetched."]
        preview.remarks += [f"Some pages were not read: {reason}" for reason in reasons]
    return preview


class _Walk:
    """Depth first, so that a listing's first rows are finished before the next page is read."""

    def __init__(
        self, connection: Connection, spider_id: int, since_run: int, reader: Reader
    ) -> None:
        self._connection, self._spider_id, self._since_run = connection, spider_id, since_run
        self._reader, self._preview = reader, Preview()
        self._seen: set[object] = set()
        self._unfinished: list[Record] = []
        self._rows = 0

    def run(self, rows: int, callbacks: list[str]) -> Preview:
        self._rows = rows
        entries = Rerouter(self._reader.router).entries(
            self._connection, self._spider_id, pages.c.run_id >= self._since_run, callbacks
        )
        records = self._preview.records = list(islice(self._walk(entries), rows))
        records += self._unfinished[: rows - len(records)]
        return self._preview

    def _stored(
        self, entries: Iterable[FrontierEntry]
    ) -> Iterator[tuple[FrontierEntry, StoredPage | None]]:
        waiting = iter(entries)
        while chunk := list(islice(waiting, 50)):
            found = find_pages(self._connection, self._spider_id, [e.page_key for e in chunk])
            for entry in chunk:
                page = found.get(entry.page_key)
                yield entry, page if page and page.run_id >= self._since_run else None

    def _walk(self, entries: Iterable[FrontierEntry]) -> Iterator[Record]:
        stack = [self._stored(entries)]
        while stack and self._preview.empty < _MOST_EMPTY:
            if (found := next(stack[-1], None)) is None:
                stack.pop()
            elif (stored := found[1]) and found[0].key not in self._seen:
                self._seen.add(found[0].key)
                onward: list[FrontierEntry] = []
                yield from self._read(found[0].task, stored, [], onward)
                stack.append(self._stored(onward))

    def _read(
        self, task: Task, stored: StoredPage, before: list[Value], onward: list[FrontierEntry]
    ) -> Iterator[Record]:
        """`onward` collects the pages that it leads to with no row to carry."""
        reader = self._reader
        page = reader.page(stored.body, stored.url, stored.headers, stored.fetched_at)
        try:
            result = reader.read(task, page, links=False)
        except ScrapaiError as error:
            result = PageResult(problems=[("page", "failure", str(error), None)])
        leads = [entry for entry in result.entries if is_page(entry.task)]
        onward += [entry for entry in leads if not entry.task.variant or entry.task.paging]
        if not self._preview.empty_shell and not reader.router.browser(task, stored.url):
            self._preview.empty_shell = is_empty_shell(page)
        twin = (stored.url, task.body, result.callback)
        if (name := result.callback) is None or (not before and twin in self._seen):
            return
        self._seen.add(twin)
        self._preview.pages += 1
        rows = [
            row for row in reader.plan(name).trace(page, task.carried) if row.values or row.follows
        ]
        if not rows and not leads:
            self._preview.empty += 1
            if self._preview.empty <= _MOST_REMARKS:
                why = "; ".join(f"{p[0]}: {p[2]}" for p in result.problems[:3]) or "no rows"
                self._preview.remarks.append(f"{stored.url} ({name}) gave nothing. {why}")
        details = {entry.task.url: entry for entry in leads if not entry.task.paging}
        for row in rows:
            values = before + [Value(name, t, _problems(t, result)) for t in row.traces or ()]
            record = _record(stored.url, name, row, values)
            urls = [reader.router.resolve(url) for url, _ in row.follows if not row.lacking]
            led = [details[url] for url in urls if url in details]
            if not led:
                yield record
            for entry, detail in self._stored(led):
                # The bound ends a row that is carried round in a circle.
                if detail and entry.task.depth <= _MOST_HOPS:
                    carrying = replace(entry.task, carried=row.values or None)
                    yield from self._read(carrying, detail, values, onward)
                elif len(self._unfinished) < self._rows:
                    note = f"leads to {entry.task.url}, which is not stored"
                    self._unfinished.append(replace(record, note=note))


def _record(url: str, callback: str, row: Row, values: list[Value]) -> Record:
    note = None
    if row.lacking:
        note = f"rejected: '{row.lacking}' is required, but missing"
    elif is_empty(row.values):
        note = "rejected: no field has a value"
    return Record(url, callback, row.values, values, note, note is not None)


def _problems(trace: Trace, result: PageResult) -> list[str]:
    """Problems are kept by page; each names its input, which tells the row that it is from."""
    inputs: list[Any] = [trace.raw, *(value for _, value in trace.steps[:-1])]
    texts = [str(one) for v in inputs for one in (v, *(v if isinstance(v, list) else ()))]
    reasons = []
    for name, kind, reason, sample in result.problems:
        if name != trace.field or kind == "rejected":
            continue
        if sample is None:
            ours = trace.raw is None or trace.raw == []
        elif sample.endswith("…"):
            ours = any(text.startswith(sample[:-1]) for text in texts)
        else:
            ours = sample in texts
        reasons += [reason] * ours
    return list(dict.fromkeys(reasons))
