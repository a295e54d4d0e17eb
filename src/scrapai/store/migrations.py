"""Bringing the schema up to date. Alembic is slow to import, so it loads only when needed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Table, event, func, inspect, select

from scrapai import resources
from scrapai.errors import ScrapaiError
from scrapai.store.tables import REVISION, metadata

if TYPE_CHECKING:
    from alembic.config import Config

# Alembic keeps the running migration in a global.
_ALEMBIC = threading.Lock()
_MIGRATION_LOCK = 0x5C4A_0000


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def is_current(connection: Connection) -> bool:
    return _revision(connection) == REVISION


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(resources.folder("alembic")).replace("%", "%%"))
    return config


def migrate(connection: Connection) -> None:
    """Within the caller's write transaction, so that a second process waits and finds it done."""
    from alembic.command import upgrade
    from alembic.script import ScriptDirectory

    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding != "UTF8":
            raise ScrapaiError(
                f"The database is encoded in {encoding}, and scraped text needs UTF8. "
                "Create it with: createdb -E UTF8 -T template0"
            )
    config = alembic_config(connection)
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if (found := _revision(connection)) and found not in known:
        raise ScrapaiError(
            f"The database has schema '{found}', from a newer scrapai or another program. "
            "It was left untouched. Upgrade scrapai to open it."
        )
    rebuilds = found and connection.dialect.name == "sqlite"
    with _ALEMBIC, _checked(connection) if rebuilds else nullcontext():
        upgrade(config, "head")


@contextmanager
def _checked(connection: Connection) -> Iterator[None]:
    """Restore what SQLite's rebuilding of a table loses, and check the keys that were off."""
    run = connection.exec_driver_sql
    last_ids = [tuple(row) for row in run("SELECT name, seq FROM sqlite_sequence")]

    def keep_autoincrement(copy: Table, *_: object, **__: object) -> None:
        if (original := metadata.tables.get(copy.name.removeprefix("_alembic_tmp_"))) is not None:
            copy.dialect_options["sqlite"].update(original.dialect_options["sqlite"])

    event.listen(Table, "before_create", keep_autoincrement)
    try:
        yield
    finally:
        event.remove(Table, "before_create", keep_autoincrement)
    for name, last in last_ids:
        last = max(
            run("SELECT seq FROM sqlite_sequence WHERE name = ?", (name,)).scalar() or 0, last
        )
        run("DELETE FROM sqlite_sequence WHERE name = ?", (name,))
        run("INSERT INTO sqlite_sequence VALUES (?, ?)", (name, last))
    if orphan := run("PRAGMA foreign_key_check").first():
        raise ScrapaiError(f"The upgrade would orphan rows of '{orphan[0]}', so it was undone.")
