"""Reading stored pages, on all cores where there are enough pages to pay for that."""

import gc
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from scrapai import processes
from scrapai.config.spider import SpiderConfig
from scrapai.errors import ScrapaiError
from scrapai.records import PageResult
from scrapai.routing.reader import Reader
from scrapai.store.items.replay import Visit

# A spawned process must first load the modules, which takes as long as a thousand pages do.
_PAGES_WORTH_PROCESSES = {"fork": 200, "spawn": 2500}
# The one process that stages their items keeps up with no more.
_MOST_PROCESSES = 8
_BATCH = 48

Result = PageResult | str
"""What a page gave, or why it could not be read."""
_reader: Reader


def read(reader: Reader, visit: Visit) -> Result:
    task, stored = visit.task, visit.page
    try:
        page = reader.page(stored.body, stored.url, stored.headers, stored.fetched_at)
        return reader.read(task, page, links=False)
    except Exception as error:
        return f"unreadable page: {error}"


class Readers:
    def __init__(self, reader: Reader, pages: int) -> None:
        self._reader = reader
        self._count = min(processes.cores(), _MOST_PROCESSES)
        self._pool = None
        starter = processes.context()
        if pages >= _PAGES_WORTH_PROCESSES[starter.get_start_method()] and self._count > 1:
            shared = (os.getpid(), reader.config)
            self._pool = ProcessPoolExecutor(self._count, starter, _prepare, shared)

    def drain(self, take: Callable[[int], list[Visit]]) -> Iterator[list[tuple[Visit, Result]]]:
        """Batches in order, until `take` has no more. The caller may queue more meanwhile."""
        if self._pool is None:
            while visits := take(_BATCH):
                yield [(visit, read(self._reader, visit)) for visit in visits]
            return
        sent: deque[tuple[list[Visit], Future[list[Result]]]] = deque()
        try:
            while True:
                while len(sent) < 2 * self._count and (visits := take(_BATCH)):
                    sent.append((visits, self._pool.submit(_read_batch, visits)))
                if not sent:
                    return
                visits, results = sent.popleft()
                yield list(zip(visits, results.result(), strict=True))
        except BrokenProcessPool:
            raise ScrapaiError("A process was killed while reading; nothing was changed.") from None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _prepare(parent: int, config: SpiderConfig) -> None:
    global _reader
    processes.follow_parent(parent)
    gc.freeze()
    _reader = Reader(config)


def _read_batch(visits: list[Visit]) -> list[Result]:
    return [read(_reader, visit) for visit in visits]
