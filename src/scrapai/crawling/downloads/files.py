"""Fetching a page's files before the page is committed.

The page keeps its lease meanwhile, so an item is stored once, with its files, or not at all. Each
file is recorded as soon as it is in, so a page that is read again waits only for the others.
"""

import asyncio
import mimetypes
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request

from scrapai.crawling.context import CrawlContext
from scrapai.crawling.downloads.partial import PartialFile, open_partial, remove_stale
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.fetching.errors import CUT_OFF
from scrapai.records import Lease, Outcome, Task, Verdict, digest
from scrapai.routing.blocks import block_reason
from scrapai.store.files import FileStore, StoredFile, find_file, save_file, wanted_urls, with_files
from scrapai.urls import host_of

_MOST_OPEN = 64
_NOT_A_PAGE = re.compile(r"^(image|audio|video|font)/|pdf|zip|csv|msword|/vnd\.")
_VALIDATORS = {"etag": "If-None-Match", "last_modified": "If-Modified-Since"}


@dataclass(frozen=True, slots=True)
class _Result:
    file: StoredFile | None
    """After a failure, the copy that an earlier run fetched."""
    verdict: Verdict = "done"
    reason: str | None = None
    counts_as: str | None = None
    """The count of the page's result that it adds to."""


class Downloads:
    def __init__(
        self,
        context: CrawlContext,
        send: Callable[[Lease], "asyncio.Future[Outcome]"],
    ) -> None:
        """`send` puts a lease in its host's line, where robots.txt and the delays apply to it."""
        self._context, self._frontier = context, context.frontier
        self._settings, self._send = context.frontier.config.settings, send
        self._store = FileStore(context.frontier.db)
        remove_stale(self._store.partials)
        self._open = asyncio.Semaphore(_MOST_OPEN)
        self._tasks: dict[str, asyncio.Task[_Result]] = {}
        """Those under way, and those that failed: other pages need not try them again."""
        self._cancelled = False

    async def attach(self, outcome: Outcome) -> bool:
        """Put the files into the outcome's items. Returns False if the crawl stopped first."""
        result = outcome.result
        urls = dict.fromkeys(url for item in result.items for url in wanted_urls(item.data))
        if self._cancelled or not urls:
            return not urls
        own = [url for url in urls if url not in self._tasks]
        # Sites that guard against hotlinking give a file only to those who come from their pages.
        wanted = (Task(url, "file", referer=outcome.lease.url) for url in own)
        self._tasks.update({task.url: asyncio.create_task(self._obtain(task)) for task in wanted})
        tasks = {url: self._tasks[url] for url in urls}
        await asyncio.wait(tasks.values())
        if any(task.cancelled() for task in tasks.values()):
            return False
        results = {url: task.result() for url, task in tasks.items()}
        for url in own:
            if count := results[url].counts_as:
                setattr(result, count, getattr(result, count) + 1)
        for url, one in results.items():
            if one.reason:
                result.problems.append(("download", "failure", one.reason, url))
            if one.verdict in ("failed", "blocked"):
                outcome.verdict, outcome.reason = "failed", f"a download failed: {one.reason}"
        result.items = [with_files(item, lambda url: results[url].file) for item in result.items]
        return True

    def cancel(self) -> None:
        self._cancelled = True
        for task in self._tasks.values():
            task.cancel()

    async def _obtain(self, task: Task) -> _Result:
        url = task.url
        name = digest(str(self._frontier.db), self._frontier.spider.id, url).hex()
        most = self._settings.FILES_MAXSIZE
        try:
            result = _Result(known := self._known(url))
            if not self._is_current(known):
                async with self._open, open_partial(self._store.partials / name, most) as partial:
                    result = await self._update(task, partial)
        except Exception as error:
            # The fault is this machine's or the store's, so the page is left for the next crawl.
            ours = isinstance(error, ScrapaiError)
            self._context.fail(error if ours else ScrapaiError(f"Cannot store a download: {error}"))
            raise asyncio.CancelledError from error
        if result.verdict == "done":
            del self._tasks[url]
        return result

    async def _update(self, task: Task, partial: PartialFile) -> _Result:
        url = task.url
        # Another worker may have fetched it while this one waited.
        if self._is_current(known := self._known(url)):
            return _Result(known)
        if known and not await asyncio.to_thread(self._store.has, known):
            known = None
        outcome = await self._download(task, known, partial)
        run_id = self._frontier.run.id
        if outcome.verdict != "done":
            return _Result(known, outcome.verdict, outcome.reason)
        if known and outcome.result.not_modified:
            file = replace(known, run_id=run_id)
        elif reason := _not_the_file(url, known, partial):
            partial.discard()
            return _Result(known, "failed", reason)
        else:
            content = await asyncio.to_thread(self._store.add, partial.path, _media_type(partial))
            sent = partial.headers
            # A file can change again within the second that it was sent in.
            modified = (
                None if sent.get("last-modified") == sent.get("date") else sent.get("last-modified")
            )
            file = StoredFile(run_id, *content, sent.get("etag"), modified)
        partial.discard()
        self._frontier.db.write(lambda c: save_file(c, self._frontier.spider.id, url, file))
        same = known and known.sha256 == file.sha256
        return _Result(file, counts_as="files_unchanged" if same else "files_downloaded")

    async def _download(
        self, task: Task, known: StoredFile | None, partial: PartialFile
    ) -> Outcome:
        url = task.url
        headers: dict[str, Any] = {"Accept": "*/*", "Accept-Encoding": "identity"}
        for name, condition in _VALIDATORS.items():
            if validator := known and getattr(known, name):
                headers[condition] = validator
        attempts = 0
        while True:
            lease = Lease(task, host_of(url), b"", b"", 0, attempts, url)
            meta = {"lease": lease, "sink": partial, "verbatim_url": True, "dont_cache": True}
            rest = partial.range_headers()
            lease.redirect = Request(url, headers=headers | rest, meta=meta)
            outcome = await self._send(lease)
            if partial.disk_error:
                raise partial.disk_error
            if outcome.verdict == "failed" and rest and "416" in (outcome.reason or ""):
                partial.clear()
            elif outcome.verdict == "retry":
                attempts = lease.attempts + 1
                await asyncio.sleep(outcome.not_before - time.time())
            elif outcome.verdict != "done" or (known and outcome.result.not_modified):
                return outcome
            elif outcome.result.not_modified or not partial.is_whole:
                return Outcome(lease, "failed", CUT_OFF)
            else:
                return outcome

    def _known(self, url: str) -> StoredFile | None:
        with self._frontier.db.read() as connection:
            return find_file(connection, self._frontier.spider.id, url)

    def _is_current(self, file: StoredFile | None) -> bool:
        return bool(file and file.run_id == self._frontier.run.id)


def _media_type(partial: PartialFile) -> str:
    media = partial.headers.get("content-type", "").partition(";")[0].strip().lower()
    return "" if media == "application/octet-stream" else media


def _not_the_file(url: str, known: StoredFile | None, partial: PartialFile) -> str | None:
    """Sites answer 200 with a login, error or challenge page in place of a file."""
    page = Page(start := partial.start(2**16), url, content_type=_media_type(partial))
    if not (page.kind == "html" and "html" in page.content_type and start.lstrip()[:1] == b"<"):
        return None
    expected = mimetypes.guess_type(known.path if known else urlsplit(url).path, strict=False)[0]
    if _NOT_A_PAGE.search(expected or ""):
        return "the site sent a web page in place of the file"
    return block_reason(page)
