import json
import subprocess
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from scrapai.addresses import AddressGuard
from scrapai.config.loading import load_data
from scrapai.errors import AlreadyRunningError, ScrapaiError
from scrapai.store import tables
from scrapai.store.space import delete_spider
from scrapai.store.spiders import find_spider, list_spiders, load_config, save_spider
from tests.forking import python
from tests.store.crawls import contents, count, entry

SHOP = json.loads((Path(__file__).parents[1] / "sites/shop.json").read_text())


def test_the_migrations_make_the_tables(db):
    with db.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


@pytest.mark.unmigrated
def test_processes_that_migrate_at_once_all_succeed(location):
    script = (
        "import sys, alembic.command, psycopg; from scrapai.store.database import Database;"
        "print(flush=True); input(); Database(sys.argv[1])"
    )
    if location.startswith("sqlite"):
        script = script.replace(", psycopg", "")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    racers = [subprocess.Popen([*python(script), location], **pipes) for _ in range(4)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.write(b"\n")
        racer.stdin.flush()
    assert [(racer.communicate()[1], racer.returncode) for racer in racers] == [(b"", 0)] * 4


def test_a_config_comes_back_as_it_went_in(db):
    settings = {**SHOP["settings"], "USER_AGENT": "12", "RETRY_HTTP_CODES": [503]}
    rules = [*SHOP["rules"], {"deny": ["\x00"], "follow": False, "priority": -3}]
    extra = {"description": "é\x00😀", "schedule": "@daily", "settings": settings, "rules": rules}
    config = load_data({**SHOP, **extra}, AddressGuard("127.0.0.1")).config
    spider, existed = save_spider(db, config, "default")
    assert not existed
    # As text, so that the order of the fields counts.
    assert json.dumps(load_config(db, spider.id).dump()) == json.dumps(config.dump())
    assert save_spider(db, config, "default")[0].id == spider.id
    assert count(db, tables.spider_rules) == 3


def test_one_name_in_two_projects(db, crawl):
    first, second = (crawl("site", project).whole({"1": {"in": project}}) for project in "aB")
    assert (first.items(), second.items()) == ([{"in": "a"}], [{"in": "B"}])
    assert [spider.project for spider in list_spiders(db)] == ["B", "a"]
    assert find_spider(db, "site", "B").id == second.spider.id
    with pytest.raises(ScrapaiError, match="several projects"):
        find_spider(db, "site")


def test_deleting_a_spider_takes_all_of_its_own_and_no_more(db, crawl):
    crawl("kept").whole({"1": {"v": 1}}, b"page")
    before = contents(db)
    doomed = crawl("doomed", rules=[{"allow": ["x"]}], settings={"DOWNLOAD_DELAY": 1})
    doomed.whole({"1": {"v": 1}}, b"page").whole({"1": {"v": 2}}).begin(entry("1"))
    doomed.frontier.take_turn("a.example", 1)
    with pytest.raises(AlreadyRunningError):
        delete_spider(db, doomed.spider)
    doomed.frontier.leave()
    delete_spider(db, doomed.spider)
    assert contents(db) == before
    assert crawl("new").spider.id > doomed.spider.id
