"""The examples in the pages on the fleet and the database."""

import json
from importlib.resources import files

import pytest

from scrapai.demo.site import serve
from tests.scheduling.support import store
from tests.servers import PASSWORD
from tests.test_docs import blocks, run_shell

ALLOW = "export SCRAPAI_ALLOW_HOSTS=127.0.0.1"


@pytest.fixture(autouse=True)
def teas(cli):
    config = json.loads((files("scrapai.demo") / "spider.json").read_bytes())
    with serve() as url:
        store(cli, {**config, "start_urls": [url]})
        yield


def test_the_database_page(cli):
    cli("crawl", "teas")
    shown = run_shell(cli, "".join(blocks("docs/database.md", "sh")))
    assert "Stored pages deleted: 27" in shown
    assert len(cli.items("teas", "--db", "backup.db")) == 24


def test_the_fleet_page(cli, postgres, redis):
    local, _, *queued = blocks("docs/fleet.md", "sh")
    script = "\n".join([ALLOW, "trap 'kill $!; wait' EXIT", local, *queued])
    for shown, ours in (
        ("postgresql://scrapai:PASSWORD@127.0.0.1:5433/scrapai", postgres.new_database()),
        ("redis://:PASSWORD@127.0.0.1:6380/0", redis.url),
    ):
        script = script.replace(shown, ours)
    assert "PASSWORD" not in script
    printed = run_shell(cli, script)
    assert "run 3 complete" in printed
    assert PASSWORD not in printed
