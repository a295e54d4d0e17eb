"""Which workers are alive.

Each holds a lock that the system drops when it dies, so a crawl can resume at once after
`kill -9`, with no lease to wait out.
"""

import fcntl
from collections.abc import Collection
from pathlib import Path
from typing import IO, Protocol

from sqlalchemy import Connection, select, text
from sqlalchemy.exc import DBAPIError

from scrapai.store.database import Database

# Keyed by the table too, since each schema of a database numbers its own workers.
_LOCK = text("SELECT pg_advisory_lock('workers'::regclass::oid::int, :worker)")
# Looked up, not tried: a worker that takes its lock again must never wait for a passer-by.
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
    return _FileLock(db.path) if db.path else _AdvisoryLock(db)


class _FileLock:
    def __init__(self, database: Path) -> None:
        self._folder = database.with_name(f"{database.name}-workers")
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
        try:
            with path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                path.unlink(missing_ok=True)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False


class _AdvisoryLock:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._held: tuple[int, Connection] | None = None

    def hold(self, worker_id: int) -> None:
        if self._held and self._held[0] == worker_id:
            try:
                self._held[1].execute(select(1))
                return
            except DBAPIError:
                pass  # The server restarted, and the lock went with the session.
        self.release()
        session = self._db.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        session.execute(_LOCK, {"worker": worker_id})
        self._held = worker_id, session

    def release(self) -> None:
        if self._held:
            # Really close it: back in the pool, the session would keep its lock.
            self._held[1].invalidate()
            self._held[1].close()
            self._held = None

    def held(self, connection: Connection, worker_ids: Collection[int]) -> set[int]:
        return set(connection.scalars(_HELD)).intersection(worker_ids)
