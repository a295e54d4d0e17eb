"""Rebuilding a spider's items from its stored pages."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import partial

import orjson

from scrapai.config.spider import SpiderConfig
from scrapai.errors import NoItemsError, ScrapaiError
from scrapai.monitoring.changes import BEGINNING, END
from scrapai.monitoring.readers import Readers, Result
from scrapai.monitoring.rerouting import Rerouter, is_page, last_sweep
from scrapai.records import FrontierEntry, Item, PageResult, Task, digest
from scrapai.routing.reader import Reader
from scrapai.store.batches import stamp
from scrapai.store.database import Database
from scrapai.store.files import has_downloads, with_known_files
from scrapai.store.frontier.workers import lock_idle_spider
from scrapai.store.items import rebuild
from scrapai.store.items.replay import Read, Replay, Staged, Visit
from scrapai.store.review.reparses import ReparseReview
from scrapai.store.review.scope import Scope
from scrapai.store.runs import Run, get_run, list_runs
from scrapai.store.spiders import Spider, load_config
from scrapai.store.stats import Stats


def reparse(db: Database, spider: Spider) -> Run:
    """All or nothing."""
    started_at = datetime.now(UTC)
    # A pool of its own has one connection, so the write finds the read's temporary tables.
    with closing(Database(db.location)) as db:
        db.write(lambda connection: lock_idle_spider(db, connection, spider))
        with db.read() as connection:
            state = rebuild.spider_state(connection, spider.id)
        reader, runs = Reader(load_config(db, spider.id)), list_runs(db, spider_id=spider.id)
        _refuse_pipelines(reader.config)
        with db.read() as connection:
            replay = Replay(connection, spider.id, last_sweep(runs))
            known = partial(with_known_files, connection, spider.id)
            job = _Reparser(reader, replay, runs, known if has_downloads(reader.config) else list)
            if not job.pages:
                raise ScrapaiError(
                    f"Spider '{spider.name}' has no stored pages. Crawl it with STORE_PAGES on."
                )
            stats = job.run(job.rerouter.entries(connection, spider.id, replay.in_scope))
            if not stats.counts.items:
                raise NoItemsError(
                    f"The config finds no items in {job.pages:,} stored pages, so nothing was "
                    f"changed. `scrapai preview {spider.name}` shows what the selectors see."
                )
            distinct = rebuild.match(connection, spider.id)
            stats.counts.duplicates = stats.counts.items - distinct
            stats.counts.items = distinct
            run = Run.unsaved(spider.id, "reparse", reader.config.digest(), stats)
            review = ReparseReview(
                Scope(connection, run, reader.config), job.latest_run, job.latest
            )
            review.screen()
            connection.commit()
        return get_run(
            db,
            rebuild.commit(db, spider, state, reader.config.digest(), stats, started_at, review),
        )


def _refuse_pipelines(config: SpiderConfig) -> None:
    """A reparse would undo their changes. Scrapy is imported only where there may be some."""
    if os.environ.get("SCRAPAI_SCRAPY_SETTINGS"):
        from scrapai.crawling.settings import has_pipelines

        if has_pipelines(config):
            raise ScrapaiError(
                "Item pipelines run only in a crawl, so a reparse would undo their work. "
                "Crawl instead: a page that has not changed is not downloaded again."
            )


class _Reparser:
    """A crawl over the stored pages, which stages what they give."""

    def __init__(
        self,
        reader: Reader,
        replay: Replay,
        runs: list[Run],
        with_files: Callable[[list[Item]], list[Item]],
    ) -> None:
        self._reader, self._replay, self._with_files = reader, replay, with_files
        self.rerouter = Rerouter(reader.router)
        self.pages, self.latest_run = replay.extent()
        self._began = {run.id: run.started_at for run in runs}
        callbacks = reader.config.callbacks.items()
        self._with_id = {name for name, one in callbacks if one.id and one.lists_rows}
        self._stats = Stats()
        self.latest = Stats()
        """Counts only the items from the latest copies."""

    def run(self, entries: Iterator[FrontierEntry]) -> Stats:
        self._replay.queue((entry, None) for entry in entries)
        depth = -1
        with closing(Readers(self._reader, self.pages)) as readers:
            while True:
                for batch in readers.drain(self._replay.take):
                    self._record(batch)
                # Nearest the start first, since a stray listing may lead to other strays.
                deeper = {e.task.depth for e in self._strays() if e.task.depth > depth}
                if not deeper:
                    return self._stats
                depth = min(deeper)
                self._replay.queue((e, 0) for e in self._strays() if e.task.depth == depth)

    def _strays(self) -> Iterator[FrontierEntry]:
        for heads in self._replay.unvisited():
            for head in heads:
                task = Task.from_json(head.task)
                if entry := self.rerouter.stray(task, head.run_id == self.latest_run):
                    yield entry

    def _record(self, batch: list[tuple[Visit, Result]]) -> None:
        reads, items, onward = [], [], []
        for visit, result in batch:
            page = visit.page
            if isinstance(result, str):
                self._stats.count_page("failed", result)
                reads.append(Read(digest(page.url), page.url, page.run_id, END))
                continue
            result.items = self._with_files(result.items)
            self._count(visit, result)
            reads.append(Read(digest(page.url), page.url, page.run_id, self._since(visit, result)))
            # An item was last seen whole when the older of its two pages was.
            run_id = min(page.run_id, visit.listed_in or page.run_id)
            plain = not (visit.task.carried or visit.task.body)
            for one in result.items:
                identity = (one.key, one.variant, visit.key, one.digest, run_id)
                content = (
                    stamp(one.scraped_at),
                    one.url,
                    one.callback,
                    orjson.dumps(one.data).decode(),
                )
                hints = (one.callback in self._with_id, page.run_id if plain else None)
                traits = (
                    orjson.dumps(one.traits).decode(),
                    one.traits.canonical,
                    one.traits.listing,
                )
                items.append(Staged(*identity, *content, page.key, *traits, *hints))
            onward += [(entry, page.run_id) for entry in result.entries if is_page(entry.task)]
            if visit.listed_in:
                self.rerouter.note(Task.from_json(page.task), visit.task)
        self._replay.record(reads, items)
        self._replay.queue(onward)

    def _count(self, visit: Visit, result: PageResult) -> None:
        self._stats.counts.queued += 1
        self._stats.count_page("done", None)
        self._stats.count_items(result.items)
        if visit.page.run_id == self.latest_run:
            self.latest.count_items(result.items)
        if result.problems and result.callback:
            self._stats.count_problems(result.callback, visit.page.url, result.problems)

    def _since(self, visit: Visit, result: PageResult) -> datetime:
        """From when on a page's stored items are superseded, even if nothing takes their place.

        Only those that this very copy gave are: what a better copy gave could not be rebuilt.
        """
        if result.callback is None and visit.task.callback is None:
            return BEGINNING
        # The site may have changed its layout since this copy, and the config with it.
        if visit.page.run_id < self.latest_run and not (result.items or result.entries):
            return END
        # Other rows, which the stored listings no longer show, may have led here too.
        if visit.listed_in not in (None, visit.page.run_id):
            return END
        carried = {entry.page_key for entry in result.entries if entry.task.variant}
        return self._began[visit.page.run_id] if self._replay.has_pages(carried) else END
