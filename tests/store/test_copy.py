from contextlib import closing

import pytest

from scrapai.store import copying, tables
from scrapai.store.database import Database
from scrapai.store.space import delete_spider
from tests.servers import PASSWORD
from tests.store.crawls import Crawl, contents, count, done, entry, item


@pytest.fixture(params=["to sqlite", "to postgresql"])
def target(request, tmp_path):
    if request.param == "to sqlite":
        location = str(tmp_path / "copy.db")
    else:
        location = request.getfixturevalue("postgres").new_database()
    with closing(Database(location)) as opened:
        yield opened


def test_everything_arrives_and_work_goes_on(cli, db, crawl, target, own, monkeypatch):
    monkeypatch.setattr(copying, "_BATCH_ROWS", 100)
    keys = {"rules": [{"allow": ["x"]}], "settings": {"DOWNLOAD_DELAY": 0.5}}
    pages = {str(n): {"z": "é\x00", "a": n} for n in range(210)}
    one = crawl(**keys).whole(pages, b"\x00page").whole({**pages, "0": {"z": 1}})
    one.begin(entry("unfinished")).frontier.leave("stopped")
    delete_spider(db, (deleted := crawl("deleted").whole({"a": {"v": 1}})).spider)

    assert PASSWORD not in cli("db", "copy", target.location).text
    assert contents(target) == contents(db)

    resumed = own(Crawl(target, **keys)).begin()
    assert resumed.run.id == one.run.id
    resumed.commit_and_lease(
        done(*resumed.commit_and_lease(), [item("new", v=1)], [entry("next")], b"page")
    )
    resumed.frontier.leave()
    assert len(resumed.items()) == 211
    fresh = own(Crawl(target, "fresh")).begin()
    assert (fresh.spider.id, fresh.run.id) == (deleted.spider.id + 1, deleted.run.id + 1)


def test_refusals_copy_nothing(cli, crawl, target):
    one = crawl().begin(entry("a"))
    assert "Running or queued: site" in cli("db", "copy", target.location, status=1).err
    one.frontier.leave()
    assert "in use" in cli("db", "copy", one.db.location, status=1).err
    Crawl(target, "theirs")
    assert "already has spiders" in cli("db", "copy", target.location, status=1).err
    assert (count(target, tables.spiders), count(target, tables.runs)) == (1, 0)


def test_a_failure_midway_leaves_the_target_empty(cli, crawl, target):
    crawl().whole({"a": {"v": 1}}, b"page")
    target.write(lambda c: c.exec_driver_sql("ALTER TABLE frontier RENAME reason TO other"))
    assert f"Database {target}" in cli("db", "copy", target.location, status=1).err
    assert count(target, tables.spiders) == count(target, tables.items) == 0
