"""How our processes end: on a signal, and never after their parent."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# A fork starts with everything imported; only on Linux is it safe.
if sys.platform == "linux":
    context = multiprocessing.get_context("fork")
else:
    context = multiprocessing.get_context("spawn")


def serve(parent: int) -> None:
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


@contextmanager
def stopping_on_signal(stop: Callable[[str], None]) -> Iterator[None]:
    """Tell `stop` the name of a SIGINT or SIGTERM, instead of ending."""

    def handle(number: int, frame: object) -> None:
        stop(signal.Signals(number).name)
        if number == signal.SIGINT:
            # A second Ctrl-C ends the process on the spot, which loses nothing either.
            signal.signal(number, signal.SIG_DFL)

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
