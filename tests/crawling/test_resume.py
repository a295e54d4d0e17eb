import random
import signal
import sqlite3
import threading
import time
from contextlib import closing

import pytest

from tests.crawling.pages import fill, given_up, last_run, titled, titles
from tests.sites.running_shop import by_url
from tests.sites.site import Reply


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def stall(site, path):
    """Hold one page back until the returned event is set."""
    go, page = threading.Event(), site.pages[path]
    site[path] = lambda call: go.wait(60) and page
    return go


def test_random_stops_lose_nothing_and_repeat_little(cli, shop):
    site = shop(400, "--faults", "--latency-ms", 50)
    cli.add(site.config())
    rng, stops = random.Random(4), (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)

    def requests():
        return sum(site.hits()["hits"].values())

    for stop in stops:
        goal = requests() + rng.randrange(20, 70)
        crawl = cli.start("crawl", "shop")
        wait_until(lambda goal=goal: requests() >= goal)
        crawl.send_signal(stop)
        assert crawl.wait(20) == (-9 if stop == signal.SIGKILL else 130)
        # A second worker, if it has taken one, ends a moment later.
        wait_until(lambda: last_run(cli)["state"] == "interrupted")

    assert "Resuming run 1" in cli("crawl", "shop").err
    assert by_url(cli.items("shop")) == site.truth()
    assert last_run(cli)["counts"]["items"] == 400
    assert site.hits()["early_retries"] == 0
    assert requests() - len(site.hits()["hits"]) <= 40 + 100 * len(stops)


def test_a_timeout_stops_and_the_same_command_goes_on(cli, site):
    fill(site, 5)
    go = stall(site, "/p/4")
    assert len(cli.scrape(titled(site), "--timeout", 2)) == 4
    assert last_run(cli)["note"] == "stopped after 2 s"

    assert len(cli.scrape(titled(site), "--limit", 1)) == 4
    go.set()
    site.calls.clear()
    assert len(cli.scrape(titled(site, settings={"DOWNLOAD_DELAY": 0.01}), "--timeout", 30)) == 5
    assert site.paths == ["/p/4"]
    assert len(cli.items("site", "--current")) == 5


def test_fresh_and_a_changed_config_start_over(cli, site):
    fill(site, 3)
    go = stall(site, "/p/2")
    cli.scrape(titled(site), "--timeout", 1.5)
    cli("crawl", "site", "--timeout", 1.5, "--fresh")
    go.set()
    cli.add(titled(site, callbacks={"parse_page": {"extract": {"name": "h1"}}}))
    assert "config has changed" in cli("crawl", "site").err
    assert sorted(item["name"] for item in cli.items()) == ["0", "1", "2"]
    states = [run["state"] for run in cli("runs", "--json").json]
    assert states == ["complete", "abandoned", "abandoned"]


def test_a_running_spider_is_refused_but_another_runs_beside_it(cli, site, shop):
    fill(site, 2)
    go = stall(site, "/p/1")
    cli.add(titled(site))
    first = cli.start("crawl", "site")
    wait_until(lambda: "/p/1" in site.paths)
    assert "already running" in cli("crawl", "site", "--fresh", status=1).err
    assert "already running" in cli("spiders", "delete", "site", "-f", status=1).err
    assert last_run(cli)["state"] == "running"
    assert len(cli.scrape(shop(30).config())) == 30
    go.set()
    assert first.wait(20) == 0
    assert titles(cli.items()) == ["0", "1"]


def test_a_full_disk_stops_the_crawl_with_nothing_lost(cli, shop):
    site = shop(400)
    cli.add(site.config())
    cli.prelude = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000,) * 2)"
    assert "same command resumes" in cli("crawl", "shop", status=1).err
    cli.prelude = ""
    assert 0 < len(cli.items("shop")) < 400
    cli("crawl", "shop")
    assert by_url(cli.items("shop")) == site.truth()


@pytest.mark.parametrize("lasting", [False, True])
def test_a_locked_database_is_waited_for_and_then_stops_the_crawl(cli, site, lasting):
    fill(site, 3)
    go = stall(site, "/p/2")
    cli.add(titled(site))
    if lasting:
        cli.prelude = "from scrapai.store import database; database.LOCK_PATIENCE = 7"
    crawl = cli.start("crawl", "site")
    wait_until(lambda: "/p/2" in site.paths)
    with closing(sqlite3.connect(cli.folder / "scrapai.db", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        go.set()
        time.sleep(6)
        assert crawl.poll() is None
        if lasting:
            assert "database is locked" in crawl.communicate(timeout=45)[1]
    assert crawl.wait(20) == int(lasting)
    if lasting:
        assert "Resuming run 1" in cli("crawl", "site").err
    assert titles(cli.items()) == ["0", "1", "2"]


def test_pages_given_up_on_are_listed_and_can_be_retried(cli, site):
    fill(site, 4)
    site["/p/1"] = Reply("", 500)
    del site["/p/2"]
    assert titles(cli.scrape(titled(site, settings={"RETRY_TIMES": 1}), status=3)) == ["0", "3"]
    assert given_up(cli, site) == {
        "/p/1": ("failed", "HTTP 500 Internal Server Error"),
        "/p/2": ("missing", "HTTP 404 Not Found"),
    }
    assert site.paths.count("/p/1") == 2

    fill(site, 4)
    site.calls.clear()
    cli("crawl", "site", "--retry-failed")
    assert sorted(site.paths) == ["/p/1", "/p/2"]
    assert titles(cli.items()) == ["0", "1", "2", "3"]
    assert given_up(cli, site) == {}
    assert "no page" in cli("crawl", "site", "--retry-failed").err


def test_a_refused_connection_is_reported(cli, site):
    site.close()
    cli.add(titled(site, settings={"RETRY_TIMES": 0}))
    assert "connection refused" in cli("crawl", "site", status=3).out
