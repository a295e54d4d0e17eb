"""Which workers are alive.

Each holds a lock that the system drops when it dies, so a crawl can resume at once after
`kill -9`, with no lease to wait out.
"""

import fcntl
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import IO, Protocol
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Engine, Executable, select, text
from sqlalchemy.exc import DBAPIError

from scrapai.file_locks import try_lock
from scrapai.store.database import Database

# Keyed by the table too, since each schema of a database numbers its own workers.
_LOCK = text("SELECT pg_advisory_lock('workers'::regclass::oid::int, :worker)")
_UNLOCK = text("SELECT pg_advisory_unlock('workers'::regclass::oid::int, :worker)")
# Looked up, not tried: a worker that takes its lock again must never wait for one that only asks.
_HELD = text(
    "SELECT objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND granted "
    "AND classid = 'workers'::regclass "
    "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)


class WorkerLock(Protocol):
    def hold(self, worker_id: int) -> None:
        """Take this worker's lock, or take it again if it was lost."""

    def release(self) -> None: ...

    def held(self, connection: Connection, worker_ids: Collection[int]) -> set[int]:
        """Those of the workers that are alive."""


def worker_lock(db: Database) -> WorkerLock:
    return _FileLock(db.side_folder) if db.path else _AdvisoryLock(db)


class _FileLock:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: IO[bytes] | None = None

    def hold(self, worker_id: int) -> None:
        path = self._folder / str(worker_id)
        if self._file is None or self._file.name != str(path):
            self.release()
            self._folder.mkdir(exist_ok=True)
            self._file = path.open("ab")
            fcntl.flock(self._file, fcntl.LOCK_EX)

    def release(self) -> None:
        if self._file:
            Path(self._file.name).unlink(missing_ok=True)
            self._file.close()
            self._file = None

    def held(self, connection: Connection, worker_ids: Collection[int]) -> set[int]:
        return set(filter(self._is_held, worker_ids))

    def _is_held(self, worker_id: int) -> bool:
        path = self._folder / str(worker_id)
        with suppress(FileNotFoundError), path.open("rb") as file:
            if not try_lock(file, shared=True):
                return True
            path.unlink(missing_ok=True)
        return False


class _Session:
    """One connection that holds all of a process's locks, since the server allows few."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._lock = engine, threading.Lock()
        self._connection: Connection | None = None
        self._held: set[int] = set()

    def hold(self, worker_id: int) -> None:
        with self._lock:
            statement = select(1) if worker_id in self._held else _LOCK
            self._held.add(worker_id)
            if not self._try(statement, worker_id):
                self._connection = self._engine.connect()
                self._connection.execution_options(isolation_level="AUTOCOMMIT")
                try:
                    for each in self._held:
                        self._connection.execute(_LOCK, {"worker": each})
                except BaseException:
                    self._close()
                    raise

    def release(self, worker_id: int) -> None:
        with self._lock:
            self._held.discard(worker_id)
            if not (self._try(_UNLOCK, worker_id) and self._held):
                self._close()

    def _try(self, statement: Executable, worker_id: int) -> bool:
        if self._connection:
            try:
                self._connection.execute(statement, {"worker": worker_id})
            except DBAPIError:
                # The server restarted, and the locks went with the session.
                self._close()
        return self._connection is not None

    def _close(self) -> None:
        if self._connection:
            # Really close it: back in the pool, the session would keep its locks.
            self._connection.invalidate()
            self._connection.close()
            self._connection = None


_sessions: WeakKeyDictionary[Database, _Session] = WeakKeyDictionary()


class _AdvisoryLock:
    def __init__(self, db: Database) -> None:
        self._session = _sessions.setdefault(db, _Session(db.engine))
        self._held: int | None = None

    def hold(self, worker_id: int) -> None:
        if self._held != worker_id:
            self.release()
        self._held = worker_id
        self._session.hold(worker_id)

    def release(self) -> None:
        if self._held is not None:
            self._session.release(self._held)
            self._held = None

    def held(self, connection: Connection, worker_ids: Collection[int]) -> set[int]:
        return set(connection.scalars(_HELD)).intersection(worker_ids)
