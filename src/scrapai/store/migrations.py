"""Bringing the schema up to date. Alembic is slow to import, so it loads only when needed."""

from typing import TYPE_CHECKING

from sqlalchemy import Connection, func, inspect, select

from scrapai import resources
from scrapai.errors import ScrapaiError
from scrapai.store.tables import REVISION

if TYPE_CHECKING:
    from alembic.config import Config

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
            "It was left untouched."
        )
    upgrade(config, "head")
