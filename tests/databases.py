"""Sparing each test the work that is the same for every new database."""

import tempfile
from functools import cache
from pathlib import Path

from sqlalchemy import Engine, event

from scrapai.store.database import Database


@cache
def _empty():
    with tempfile.TemporaryDirectory() as folder:
        Database(f"{folder}/empty.db").close()
        return Path(folder, "empty.db").read_bytes()


def create(path):
    """A SQLite file as the migrations leave it, unless there is one."""
    if not path.exists():
        path.write_bytes(_empty())


class _ByKind(dict):
    """SQLAlchemy files a compiled statement under its engine's own dialect object."""

    def get(self, key):
        return super().get((type(key[0]), *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((type(key[0]), *key[1:]), compiled)


def share_compiled_statements():
    shared = _ByKind()
    event.listen(
        Engine,
        "engine_connect",
        lambda connection: connection.execution_options(compiled_cache=shared),
    )
