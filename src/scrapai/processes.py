"""Starting and ending the processes that are ours: the command's own, and its children."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from multiprocessing.context import ForkContext, SpawnContext

StopCheck = Callable[[], str | None]
"""Polled during a long job. It gives the reason to stop, once there is one."""


def context(*, may_fork: bool = True) -> ForkContext | SpawnContext:
    """A fork starts with everything imported, but is safe only on Linux and from one thread."""
    if may_fork and sys.platform == "linux" and threading.active_count() == 1:
        return multiprocessing.get_context("fork")
    return multiprocessing.get_context("spawn")


def cores() -> int:
    """How many this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and die with it.

    An orphan would keep its run alive, and the command that resumes the run would be refused.
    """

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()


def tune_gc(*modules: str) -> None:
    """For a process that is about to crawl. It loads the `modules` first."""
    # What is loaded stays to the end, so the collector need not walk it even once.
    gc.set_threshold(0)
    for name in modules:
        import_module(name)
    gc.freeze()
    # Responses are in reference cycles, so collections must still come often enough to free them.
    gc.set_threshold(20_000, 10, 10)


@contextmanager
def stopping_on_signal() -> Iterator[StopCheck]:
    """Turn SIGINT and SIGTERM into a request to stop."""
    reasons: list[str] = []

    def handle(number: int, frame: object) -> None:
        reasons.append(f"stopped by {signal.Signals(number).name}")
        if signal.getsignal(signal.SIGINT) is handle:
            # A further Ctrl-C ends the process on the spot, which loses nothing either.
            signal.signal(signal.SIGINT, signal.SIG_DFL)

    heeded = (n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN)
    before = {number: signal.signal(number, handle) for number in heeded}
    try:
        yield lambda: reasons[0] if reasons else None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
