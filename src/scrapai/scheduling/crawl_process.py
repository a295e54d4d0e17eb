"""A process that runs many crawls at once, as tasks on one event loop."""

import asyncio
import logging
import os
import resource
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any

from scrapai import processes
from scrapai.addresses import AddressGuard
from scrapai.store.database import Database, ready_to_fork

_POLL_SECONDS = 0.1
# The most that macOS grants when asked for "unlimited".
_OPEN_FILES = 10_240


@dataclass(frozen=True, slots=True)
class JobContext:
    """What a job is given in the process that runs it."""

    open_database: Callable[[], Database]
    guard: AddressGuard
    should_stop: processes.StopCheck
    tell: Callable[[Any], None]
    """Passes a message to the job's `on_message`, in the parent."""


Work = Callable[[JobContext], Awaitable[Any]]
"""It must be small, and fit to be pickled."""


def start(db: Database, guard: AddressGuard, *, may_fork: bool) -> tuple[Any, Connection]:
    """Returns the process and its pipe.

    The pipe takes a job's number and `Work`. It gives a number, a kind and some content.
    """
    starter = processes.context(may_fork=may_fork and ready_to_fork())
    ours, theirs = starter.Pipe()
    levels = {name: logging.getLogger(name).getEffectiveLevel() for name in ("", "scrapai")}
    arguments = (theirs, os.getpid(), db.location, guard, levels)
    process = starter.Process(target=_main, args=arguments, daemon=True)
    with theirs:
        process.start()
    return process, ours


def _main(
    pipe: Connection, parent: int, location: str, guard: AddressGuard, levels: dict[str, int]
) -> None:
    processes.follow_parent(parent)
    _raise_limits()
    lock = threading.Lock()

    def send(number: int, kind: str, content: Any) -> None:
        with lock, suppress(OSError):
            pipe.send((number, kind, content))

    to_parent: Any = SimpleNamespace(put_nowait=partial(send, 0, "log"))
    logging.root.handlers = [QueueHandler(to_parent)]
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)
    processes.tune_gc("scrapai.crawling.runner")
    import uvloop

    open_database = cache(partial(Database, location))
    tasks: set[asyncio.Task[None]] = set()

    async def run(number: int, work: Work) -> None:
        context = JobContext(open_database, guard, should_stop, partial(send, number, "message"))
        try:
            send(number, "result", await work(context))
        except (Exception, asyncio.CancelledError) as error:
            logging.getLogger(__name__).info("A crawl failed", exc_info=True)
            send(number, "failure", f"{type(error).__name__}: {error}")

    def receive() -> None:
        try:
            task = asyncio.create_task(run(*pipe.recv()))
        except (EOFError, OSError):
            os._exit(1)
        tasks.add(task)
        task.add_done_callback(tasks.discard)

    async def serve() -> None:
        asyncio.get_running_loop().add_reader(pipe.fileno(), receive)
        # The loop has made it non-blocking, which would cut long messages short.
        os.set_blocking(pipe.fileno(), True)
        while tasks or not should_stop():
            await asyncio.sleep(_POLL_SECONDS)

    with processes.stopping_on_signal() as should_stop:
        uvloop.run(serve())


def _raise_limits() -> None:
    """The usual limits on open files and on name lookups at once are meant for one crawl."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < _OPEN_FILES:
        wanted = _OPEN_FILES if hard < 0 else min(hard, _OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    os.environ.setdefault("UV_THREADPOOL_SIZE", "32")
