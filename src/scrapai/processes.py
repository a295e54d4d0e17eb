"""Child processes that do not outlive their parent."""

import multiprocessing
import os
import signal
import sys
import threading
import time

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
