"""`crawl --workers N`."""

import os
import signal
from itertools import pairwise

import pytest

from scrapai.store.runs import get_run
from tests.scheduling.support import all_end, catalogue, pids, store, under_way
from tests.servers import eventually
from tests.sites.running_shop import by_url


def test_workers_share_a_run_and_fetch_no_page_twice(either, shop):
    site = shop(160, "--latency-ms", 30, "--hold-after", 20)
    store(either, site.config())
    process = either.start("crawl", "shop", "--workers", 3)
    with either.database() as db:
        under_way(db, items=0, workers=3)
    site.release()
    assert process.wait() == 0
    assert by_url(either.items("shop")) == site.truth()
    assert set(site.hits()["hits"].values()) == {1}


def test_the_limit_is_exact(either, shop):
    store(either, shop(160, "--latency-ms", 50).config())
    either("crawl", "shop", "--workers", 3, "--limit", 67)
    assert len(either.items("shop")) == 67


def test_concurrency_holds_for_the_run(either, site):
    store(either, catalogue(site, 200, seconds=0.05, CONCURRENT_REQUESTS_PER_DOMAIN=3))
    assert "allows 3 requests at once" in either("crawl", "site", "--workers", 4).err
    assert (site.most_active, len(site.paths)) == (3, 201)


def test_the_delay_holds_for_the_run(either, site):
    store(either, catalogue(site, 16, DOWNLOAD_DELAY=0.2))
    either("crawl", "site", "--workers", 3)
    times = [call.at for call in site.calls if call.path != "/robots.txt"]
    # Over several requests, since a busy machine may send one of them late.
    assert all(b - a > 0.6 for a, b in pairwise(times[::4]))
    assert len(times) == 17


@pytest.mark.parametrize("victim", ["helper", "parent"])
def test_a_killed_process_loses_nothing(either, shop, victim):
    site = shop(160, "--latency-ms", 30, "--hold-after", 100)
    store(either, site.config())
    process = either.start("crawl", "shop", "--workers", 2)
    with either.database() as db:
        [helper] = set(pids(under_way(db, items=20, workers=2))) - {process.command_pid}
        os.kill(helper if victim == "helper" else process.command_pid, signal.SIGKILL)
        assert all_end([helper])
        if victim == "parent":
            eventually(lambda: get_run(db, 1).state == "interrupted", 10)
    site.release()
    if victim == "parent":
        assert "Resuming run 1" in either("crawl", "shop", "--workers", 2).err
    else:
        assert process.wait() == 0
    assert by_url(either.items("shop")) == site.truth()


def test_a_timeout_stops_all_and_is_named(cli, site):
    store(cli, catalogue(site, 500, seconds=0.1))
    run = cli("crawl", "site", "--workers", 2, "--timeout", 1, "--json").json
    assert (run["state"], run["note"], run["workers"]) == ("interrupted", "stopped after 1 s", [])
