"""Opening the database, and its transactions."""

import logging
import re
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast
from weakref import WeakSet

from sqlalchemy import URL, Connection, Engine, QueuePool, Table, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from scrapai import extras
from scrapai.errors import StoreError
from scrapai.store.migrations import is_current, migrate
from scrapai.store.write_lock import BUSY_SECONDS, begin_writing, is_busy

T = TypeVar("T")
log = logging.getLogger(__name__)

LOCK_PATIENCE = 30.0
OUTAGE_PATIENCE = 120.0


class NotYetError(Exception):
    """Raised within `Database.write`, it undoes the transaction and tries it again, for ever."""


class Database:
    """SQLite or PostgreSQL, created and migrated on opening."""

    def __init__(self, location: str | None = None) -> None:
        self.url = _resolve(location)
        self.path = Path(str(self.url.database)) if self.url.drivername == "sqlite" else None
        self.engine = _sqlite(self.url) if self.path else _postgresql(self.url)
        _opened.add(self)
        try:
            with self.read() as connection:
                current = is_current(connection)
            if not current:
                self._migrate()
        except BaseException:
            self.close()
            raise

    def _migrate(self) -> None:
        # SQLite alters a table by copying and dropping it, and the drop would cascade to the rows
        # that refer to it. The pragma has no effect once a transaction has begun.
        if self.path:
            event.listen(self.engine, "checkout", _without_foreign_keys)
        self.write(migrate)
        if self.path:
            event.remove(self.engine, "checkout", _without_foreign_keys)
            self.close()

    def __str__(self) -> str:
        return str(self.path or self.url.set(drivername="postgresql", query={}))

    @property
    def location(self) -> str:
        """What opens this database in another process. It may hold a password."""
        return self.url.render_as_string(hide_password=False)

    @property
    def side_folder(self) -> Path:
        """For SQLite: where the files of the processes that work on it are."""
        return Path(f"{self.path}-workers")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One snapshot, which neither waits for writers nor holds them up."""
        with self.explained(), self.engine.connect() as connection:
            if self.path:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    def write(self, work: Callable[[Connection], T]) -> T:
        """Run `work` in one transaction; again from its start while the database is away."""
        deadline = time.monotonic() + (LOCK_PATIENCE if self.path else OUTAGE_PATIENCE)
        pause = 0.002
        with self.explained():
            while True:
                try:
                    with self.engine.begin() as connection:
                        if self.path:
                            # Take the write lock first: upgrading a read lock cannot wait.
                            _begin_writing(connection, self.path)
                        return work(connection)
                except NotYetError:
                    deadline = time.monotonic() + LOCK_PATIENCE
                    time.sleep(pause := min(1.5 * pause, 0.1))
                except OperationalError as error:
                    if not self._may_pass(error) or time.monotonic() > deadline:
                        raise
                    log.info("Waiting for the database: %s", error.orig)
                    time.sleep(0.2)

    def lock_again(self, connection: Connection) -> None:
        """For work on SQLite that has committed a part, and so must not be run from its start."""
        deadline = time.monotonic() + LOCK_PATIENCE
        with self.explained():
            while self.path:
                try:
                    _begin_writing(connection, self.path)
                    return
                except OperationalError as error:
                    if not is_busy(error.orig) or time.monotonic() > deadline:
                        raise

    def maintain(self, statement: str) -> None:
        """Run a statement that cannot be part of a transaction."""
        with self.explained(), self.engine.connect() as connection:
            if not self.path:
                connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.exec_driver_sql(statement).close()

    def _may_pass(self, error: OperationalError) -> bool:
        if self.path:
            return is_busy(error.orig)
        # No state, or classes 08 and 57: the server is away. Class 40: a deadlock.
        return (getattr(error.orig, "sqlstate", None) or "08").startswith(("08", "57", "40"))

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            raise StoreError(f"Database {self}: {cause}") from error

    def close(self) -> None:
        self.engine.dispose()


_opened: WeakSet[Database] = WeakSet()


def ready_to_fork() -> bool:
    """Close the idle connections, since none may cross a fork. Tells whether that was all."""
    databases = list(_opened)
    if any(cast("QueuePool", db.engine.pool).checkedout() for db in databases):
        return False
    for db in databases:
        db.close()
    return True


def upsert(connection: Connection, table: Table) -> Any:
    """An INSERT that has `on_conflict_...`, which the two dialects spell alike."""
    if connection.dialect.name == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def _resolve(location: str | None) -> URL:
    if not location:
        from platformdirs import user_data_path

        location = str(user_data_path("scrapai") / "scrapai.db")
    if "://" not in location and re.search(r"^postgres(ql)?:|\b(dbname|password)=", location):
        raise StoreError("Write a PostgreSQL URL as postgresql://user:password@host/database")
    try:
        url = make_url(location) if "://" in location else URL.create("sqlite", database=location)
    except (ArgumentError, ValueError):
        # The text is not repeated: it may hold a password.
        raise StoreError("The database URL cannot be parsed.") from None
    backend = url.drivername.partition("+")[0]
    if backend in ("postgres", "postgresql"):
        extras.require("postgres", "PostgreSQL")
        if "@" in f"{url.host}{url.database}{url.query}" and location.count("@") > 1:
            # The rest of the password was read as the host, which errors would show.
            raise StoreError("In the database URL, write an @ in the password as %40.")
        return url.set(drivername="postgresql+psycopg")
    if backend != "sqlite":
        raise StoreError(f"The database must be SQLite or PostgreSQL, not '{backend}'.")
    if url.database in (None, "", ":memory:"):
        raise StoreError("A SQLite database needs a file, as in sqlite:///scrapai.db")
    path = Path(str(url.database)).expanduser().resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    return URL.create("sqlite", database=str(path))


def _sqlite(url: URL) -> Engine:
    if sqlite3.sqlite_version_info < (3, 35):
        raise StoreError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and scrapai needs 3.35 or later. "
            "Use a newer Python, or PostgreSQL."
        )
    # Transactions are begun by hand, since the driver would begin them too late.
    engine = create_engine(
        url, connect_args={"isolation_level": None, "timeout": BUSY_SECONDS}, max_overflow=-1
    )

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, record: Any) -> None:
        if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
            _format(connection)
        # With WAL and NORMAL a power cut can undo the last commits, but never part of one.
        connection.executescript(
            "PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON; PRAGMA cache_size=-16000;"
            "PRAGMA wal_autocheckpoint=4000; PRAGMA journal_size_limit=67108864"
        )

    return engine


def _without_foreign_keys(connection: Any, *_: object) -> None:
    connection.execute("PRAGMA foreign_keys=OFF")


def _format(connection: sqlite3.Connection) -> None:
    """Set up a new file. SQLite does not wait its turn to do this, as it does for a write."""
    deadline = time.monotonic() + LOCK_PATIENCE
    while True:
        try:
            connection.executescript(
                "PRAGMA page_size=8192; PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL"
            )
            return
        except sqlite3.OperationalError as error:
            if not is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _begin_writing(connection: Connection, path: Path) -> None:
    try:
        begin_writing(cast("sqlite3.Connection", connection.connection.driver_connection), path)
    except sqlite3.Error as error:
        raise OperationalError("BEGIN IMMEDIATE", None, error) from error


def _postgresql(url: URL) -> Engine:
    keepalive = {"keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3}
    defaults = {"connect_timeout": 5, "tcp_user_timeout": 60_000, "application_name": "scrapai"}
    engine = create_engine(
        url,
        connect_args={
            **{name: value for name, value in defaults.items() if name not in url.query},
            **keepalive,
            "client_encoding": "utf8",
        },
        pool_pre_ping=True,
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, record: Any) -> None:
        # So that the server drops the locks of a machine that vanished, within 30 seconds.
        connection.execute("".join(f"SET tcp_{name}={value};" for name, value in keepalive.items()))
        # A crawl looks up batches of keys in indexes that it has just written, so they are cached.
        connection.execute("SET random_page_cost=1.1; SET jit=off")
        connection.commit()

    return engine
