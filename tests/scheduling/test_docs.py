"""The examples in the pages on the fleet and the database."""

import json
from importlib.resources import files

import pytest

from scrapai.demo.site import serve
from tests.examples import follow
from tests.scheduling.support import QueueCli, store
from tests.servers import PASSWORD
from tests.test_docs import blocks


@pytest.fixture(autouse=True)
def teas(cli):
    config = json.loads((files("scrapai.demo") / "spider.json").read_bytes())
    with serve() as url:
        store(cli, {**config, "start_urls": [url]})
        yield


def test_the_database_page(cli):
    cli("crawl", "teas")
    shown = follow(cli, "".join(blocks("docs/database.md", "sh")))
    assert "Stored pages deleted: 27" in shown
    assert len(cli.items("teas", "--db", "backup.db")) == 24


def test_the_fleet_page(cli, postgres, redis, own):
    local, _, *queued = blocks("docs/fleet.md", "sh")
    script = "".join(queued)
    for shown, ours in (
        ("postgresql://scrapai:PASSWORD@127.0.0.1:5433/scrapai", postgres.new_database()),
        ("redis://:PASSWORD@127.0.0.1:6380/0", redis.url),
    ):
        script = script.replace(shown, ours)
    assert "PASSWORD" not in script
    printed = follow(cli, local) + follow(own(QueueCli(cli.folder)), script)
    assert "run 3 complete" in printed
    assert PASSWORD not in printed
