"""Taking SQLite's write lock in turn.

SQLite's own wait sleeps ever longer, so a process that writes again and again keeps the lock from
all others. Here a writer first takes a file lock, and holds it until it has the write lock. The
one that has just written must therefore line up behind the one that is waiting.
"""

import os
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from scrapai.file_locks import try_lock

BUSY_SECONDS = 5
# A process that was suspended while in line must not keep the others out.
_MOST_SECONDS_IN_LINE = 2.0


def begin_writing(connection: sqlite3.Connection, database: Path) -> None:
    """Begin a transaction that has the lock, or raise SQLite's error after `BUSY_SECONDS`."""
    started = time.monotonic()

    def pause() -> None:
        time.sleep(min(0.0002 + (time.monotonic() - started) / 16, 0.02))

    line = None
    try:
        # SQLite has no lock of its own on this file, which closing it would drop. It is missing
        # only while nobody writes.
        with suppress(OSError):
            line = os.open(f"{database}-wal", os.O_RDONLY)
            while not try_lock(line) and time.monotonic() < started + _MOST_SECONDS_IN_LINE:
                pause()
        connection.execute("PRAGMA busy_timeout=0")
        while True:
            try:
                connection.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                if not is_busy(error) or time.monotonic() > started + BUSY_SECONDS:
                    raise
            pause()
    finally:
        if line is not None:
            os.close(line)
        connection.execute(f"PRAGMA busy_timeout={BUSY_SECONDS * 1000}")


def is_busy(error: BaseException | None) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
