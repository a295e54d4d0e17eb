import os
import subprocess
from datetime import UTC, datetime

import orjson
import pytest
from sqlalchemy import insert

from scrapai.store.database import Database
from scrapai.store.tables import items, spiders
from tests import databases
from tests.command import Cli
from tests.forking import launcher, python
from tests.outputs.receivers import Webhook

MOMENT = datetime(2025, 3, 4, 5, 6, 7, tzinfo=UTC)


class Shelf:
    """A database with one spider, `books`, whose items a test gives directly."""

    def __init__(self, folder):
        self.folder = folder
        databases.create(folder / "store.db")
        self.db = Database(str(folder / "store.db"))
        self.count = 0
        row = {
            "id": 1,
            "name": "books",
            "project": "default",
            "active": True,
            "allowed_domains": ["books.example"],
            "start_urls": ["https://books.example/"],
            "callbacks_config": {},
            "options": {},
            "created_at": MOMENT,
            "updated_at": MOMENT,
        }
        self.db.write(lambda connection: connection.execute(insert(spiders), row))

    def add(self, *records, **columns):
        rows = [
            {
                **dict.fromkeys(("key", "variant", "source", "digest"), b"%d" % number),
                **dict.fromkeys(("created_at", "scraped_at"), MOMENT),
                "spider_id": 1,
                "run_id": 1,
                "gone": False,
                "gone_at": MOMENT if columns.get("gone") else None,
                "url": f"https://books.example/{number}",
                "callback": "book",
                "data": orjson.dumps(record).decode(),
                **columns,
            }
            for number, record in enumerate(records, self.count)
        ]
        self.count += len(rows)
        self.db.write(lambda connection: connection.execute(insert(items), rows))

    def run(self, *arguments, status=0, stdout=subprocess.PIPE, setup=None):
        """`setup` is Python code that the command's process runs first."""
        program = f"{setup}\nfrom scrapai.cli.main import main\nmain()"
        done = subprocess.run(
            [*(python(program) if setup else launcher()), *arguments],
            cwd=self.folder,
            env={**os.environ, "SCRAPAI_DATABASE_URL": self.db.location},
            stdout=stdout,
            stderr=subprocess.PIPE,
        )
        assert status in (None, done.returncode), done.stderr
        assert b"Traceback" not in done.stderr
        return done


@pytest.fixture
def shelf(tmp_path):
    made = Shelf(tmp_path)
    yield made
    made.db.close()


@pytest.fixture
def hook(own):
    return own(Webhook())


@pytest.fixture
def either(tmp_path, location, own):
    """The command, on each kind of database."""
    return own(Cli(tmp_path, location))
