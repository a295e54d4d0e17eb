"""Runs the migrations: for scrapai on the connection that it gives, or for `alembic` itself."""

import subprocess
import sys
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Connection, create_engine

from alembic import context
from scrapai.store.tables import UtcDateTime, metadata


def run(connection: Connection) -> None:
    context.configure(
        connection=connection, target_metadata=metadata, render_as_batch=True, render_item=render
    )
    context.run_migrations()


def render(kind: str, item: Any, _: object) -> Any:
    """A migration must not import our types, which may change after it is released."""
    return kind == "type" and isinstance(item, UtcDateTime) and "sa.DateTime()"


if given := context.config.attributes.get("connection"):
    run(given)
else:
    # `alembic revision --autogenerate` compares the tables with a new database, never a user's.
    # Another process makes it, since Alembic cannot run inside itself.
    with TemporaryDirectory() as folder:
        path = f"{folder}/new.db"
        subprocess.run([sys.executable, "-Pm", "scrapai", "db", "size", "--db", path], check=True)
        with create_engine(f"sqlite:///{path}").begin() as connection:
            run(connection)
