"""Databases of the released format open whole, whatever the migrations do to their tables."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

import pytest
from alembic.command import upgrade
from sqlalchemy import JSON, DateTime, LargeBinary, MetaData, create_engine, insert, select, text

from scrapai import Client, resources
from scrapai.errors import ScrapaiError
from scrapai.store import tables
from scrapai.store.database import Database
from scrapai.store.migrations import alembic_config
from tests.forking import python
from tests.store.released.site import CONFIGS, HOST, serving

ROOT = Path(__file__).parents[2]
READERS = {JSON: json.loads, DateTime: datetime.fromisoformat, LargeBinary: bytes.fromhex}
REBUILD = """
import os, signal
import sqlalchemy as sa
from alembic import op

revision, down_revision = "next", "{}"

def upgrade():
    for name in ("spiders", "runs"):
        how = "always" if op.get_bind().dialect.name == "sqlite" else "auto"
        with op.batch_alter_table(name, recreate=how) as table:
            table.add_column(sa.Column("added", sa.Text()))
        {}
"""
pytestmark = pytest.mark.unmigrated


@contextmanager
def connected(location):
    """Without scrapai, which would migrate it."""
    engine = create_engine(location.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as connection:
        yield connection
    engine.dispose()


def reflected(connection):
    found = MetaData()
    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name != "alembic_version"]


def contents(location):
    with connected(location) as connection:
        return {
            table.name: [
                r._asdict() for r in connection.execute(select(table).order_by(*table.primary_key))
            ]
            for table in reflected(connection)
        }


def typed(column, value):
    read = next((read for kind, read in READERS.items() if isinstance(column.type, kind)), None)
    return value if value is None else (read or column.type.python_type)(value)


@pytest.fixture
def released(location):
    lines = (Path(__file__).parent / "released/0001.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    with connected(location) as connection:
        upgrade(alembic_config(connection), "0001")
        for table in reflected(connection):
            own = [
                {k: typed(table.c[k], v) for k, v in r.items()} for n, r in rows if n == table.name
            ]
            if own:
                connection.execute(insert(table), own)
            if "id" in table.c and connection.dialect.name == "postgresql":
                sequence = f"pg_get_serial_sequence('{table.name}', 'id')"
                connection.execute(text(f"SELECT setval({sequence}, max(id)) FROM {table.name}"))
    return location


def with_next_migration(folder, step="pass"):
    """A program that opens a database as a release would that rebuilds `spiders` and `runs`."""
    shutil.copytree(resources.folder("alembic"), folder / "alembic", dirs_exist_ok=True)
    (folder / "alembic/versions/next.py").write_text(REBUILD.format(tables.REVISION, step))
    script = (
        "import sys, pathlib; from scrapai import resources; from scrapai.store import migrations;"
        f"resources.CHECKOUT = pathlib.Path({str(folder)!r}); migrations.REVISION = 'next';"
        "from scrapai.store.database import Database; Database(sys.argv[1])"
    )
    return lambda url: subprocess.run([*python(script), url], capture_output=True)


def assert_whole(before, after):
    for name, rows in before.items():
        assert len(after[name]) == len(rows), name
        for old, new in zip(rows, after[name], strict=True):
            assert old == {column: new[column] for column in old}, name


def test_the_released_format_opens_whole_and_work_goes_on(released):
    before = contents(released)
    assert all(before[name] for name in ("items", "item_history", "pages", "frontier", "workers"))
    with Client(released, HOST) as client, serving(day=2) as site:
        assert [spider.name for spider in client.spiders()] == sorted(c["name"] for c in CONFIGS)
        assert_whole(before, contents(released))
        assert client.runs("stopped")[0].state == "interrupted"
        resumed = client.crawl("stopped").run
        assert (resumed.id, resumed.state) == (before["runs"][-1]["id"], "complete")
        assert site.paths == ["/jobs?page=2"]
        assert len(list(client.items("stopped"))) == 6
        assert [change.change for change in client.changes("shop").changes] == ["changed", "gone"]
        for config in CONFIGS[:-1]:
            name = config["name"]
            assert not client.import_spider(config).warnings
            urls = [item["_url"] for item in client.items(name)]
            assert client.crawl(name).status == "done"
            assert list(client.changes(name).changes) == [], name
            assert [item["_url"] for item in client.items(name)] == urls


def test_rebuilding_a_parent_table_deletes_nothing_even_if_killed_midway(released, tmp_path):
    before = contents(released)
    killed = with_next_migration(tmp_path, "os.kill(os.getpid(), signal.SIGKILL)")(released)
    assert killed.returncode == -signal.SIGKILL
    assert contents(released) == before
    done = with_next_migration(tmp_path)(released)
    assert done.returncode == 0, done.stderr
    assert_whole(before, after := contents(released))
    assert "added" in after["spiders"][0]


def test_a_rebuilt_table_never_gives_an_id_twice_and_still_cascades(tmp_path):
    with Client(url := f"sqlite:///{tmp_path}/a.db", HOST) as client:
        last = [client.import_spider(config).spider for config in CONFIGS[:2]][-1]
        client.delete_spider(last.name)
    assert with_next_migration(tmp_path)(url).returncode == 0
    with connected(url) as connection:
        connection.execute(text(f"UPDATE alembic_version SET version_num = '{tables.REVISION}'"))
    with Client(url, HOST) as client:
        assert client.import_spider(CONFIGS[1]).spider.id > last.id
        client.delete_spider(CONFIGS[0]["name"])
    assert len(contents(url)["spider_rules"]) == 1


def test_a_migration_that_orphans_rows_is_undone(tmp_path):
    with Client(url := f"sqlite:///{tmp_path}/a.db", HOST) as client:
        client.import_spider(CONFIGS[0])
    before = contents(url)
    failed = with_next_migration(tmp_path, "op.execute('DELETE FROM spiders')")(url)
    assert b"was undone" in failed.stderr
    assert contents(url) == before


def test_a_database_from_a_newer_release_is_refused_untouched(db, location):
    db.write(lambda c: c.exec_driver_sql("UPDATE alembic_version SET version_num = 'later'"))
    with pytest.raises(ScrapaiError, match="'later', from a newer scrapai"):
        Database(location)


def test_the_migrations_make_the_same_indexes_as_the_tables(tmp_path):
    """Alembic's comparison overlooks the direction of an index, which a rebuild loses."""
    query = text("SELECT sql FROM sqlite_master WHERE type = 'index' AND sql NOT NULL ORDER BY 1")
    with connected(f"sqlite:///{tmp_path}/tables.db") as connection:
        tables.metadata.create_all(connection)
        wanted = connection.scalars(query).all()
    with closing(Database(f"{tmp_path}/migrated.db")) as db, db.read() as connection:
        assert connection.scalars(query).all() == wanted


def test_alembic_writes_a_revision_in_a_checkout(tmp_path):
    shutil.copytree(ROOT / "alembic", tmp_path / "alembic")
    shutil.copy(ROOT / "alembic.ini", tmp_path)
    command = ["-P", "-m", "alembic", "revision", "--autogenerate", "--rev-id", "next", "-m", "Add"]
    subprocess.run([sys.executable, *command], cwd=tmp_path, check=True, capture_output=True)
    written = (tmp_path / "alembic/versions/next_add.py").read_text()
    assert f'down_revision = "{tables.REVISION}"' in written
