"""`crawl --all`."""

import json
import os
import signal
import threading
import time

import pytest
from sqlalchemy import update

from scrapai.store.runs import list_runs
from scrapai.store.tables import spiders
from tests.scheduling.support import all_end, catalogue, children, pids, store, under_way
from tests.servers import eventually
from tests.sites.site import Reply


def test_one_project_with_workers_and_one_table(either, site):
    store(either, catalogue(site, 5, "a"), catalogue(site, 7, "b"), project="mine")
    store(either, catalogue(site, 5, "other"))
    lines = either("crawl", "--all", "--project", "mine", "--workers", 2).out.splitlines()
    assert [(row[0], row[3], row[7]) for row in map(str.split, lines[1:])] == [
        ("a", "complete", "5"),
        ("b", "complete", "7"),
    ]
    assert "/other" not in site.paths


def test_jobs_bounds_the_spiders_at_once(cli, site):
    store(cli, *(catalogue(site, 2, name, 0.05) for name in "abc"))
    cli("crawl", "--all", "--jobs", 1)
    order = [path[1] for path in site.paths]
    assert order == sorted(order)


def test_spiders_of_one_host_take_turns_within_its_limit(either, site):
    class Pace:
        def wait(self):
            """Slow until each spider is at its items, so that none misses turns by a late start."""
            at_items = {path[1] for path in site.paths if path.count("/") == 2}
            time.sleep(0.03 if len(at_items) == 3 else 0.5)

    settings = {"gate": Pace(), "CONCURRENT_REQUESTS_PER_DOMAIN": 2}
    store(either, *(catalogue(site, 12, name, **settings) for name in "abc"))
    either("crawl", "--all")
    assert (site.most_active, len(site.paths)) == (2, 39)
    assert {path[1] for path in site.paths[12:27]} == set("abc")


@pytest.mark.parametrize("together", [True, False])
def test_spiders_of_one_host_share_its_delay(cli, site, together):
    store(cli, *(catalogue(site, 3, name, DOWNLOAD_DELAY=0.15) for name in "ab"))
    if together:
        cli("crawl", "--all")
    else:
        assert [one.wait(60) for one in [cli.start("crawl", name) for name in "ab"]] == [0, 0]
    times = [call.at for call in site.calls if call.path != "/robots.txt"]
    assert len(times) == 8
    assert times[-1] - times[0] > 6 * 0.15


def test_a_retry_after_holds_for_every_spider_of_its_host_and_no_other(cli, site):
    elsewhere = json.dumps(catalogue(site, 1, "c")).replace("127.0.0.1", "localhost")
    cli.env["SCRAPAI_ALLOW_HOSTS"] = "127.0.0.1,localhost"
    store(cli, catalogue(site, 1, "a"), catalogue(site, 1, "b"))
    cli.add(json.loads(elsewhere))
    site["/a"] = Reply("", 429, {"Retry-After": "3600"})
    reports = cli("crawl", "--all", "--jobs", 1, "--json", status=3).json
    assert [report["state"] for report in reports] == ["interrupted", "interrupted", "complete"]
    assert site.paths == ["/a", "/c", "/c/0"]


def test_failures_stop_no_other_and_the_worst_is_the_status(cli, site):
    names = {"broken": 3, "failing": 3, "fine": 30, "killed": 500}
    configs = [catalogue(site, size, name, 0.1, RETRY_TIMES=0) for name, size in names.items()]
    broken, _, fine, killed = store(cli, *configs)
    site["/failing/1"] = Reply("", 500)
    go, page = threading.Event(), site.pages["/fine/29"]
    site["/fine/29"] = lambda call: go.wait(60) and page(call)
    with cli.database() as db:
        spoil = update(spiders).where(spiders.c.id == broken.id).values(start_urls=[])
        db.write(lambda connection: connection.execute(spoil))
        process = cli.start("crawl", "--all", "--fresh")
        # First with the others in its process, and then alone.
        under_way(db, spider=fine)
        [first] = pids(under_way(db, spider=killed))
        os.kill(first, signal.SIGKILL)
        go.set()
        [second] = eventually(lambda: set(pids(under_way(db, spider=killed))) - {first})
        os.kill(second, signal.SIGKILL)
    out, err = process.communicate()
    assert process.returncode == 1
    assert [row.split()[0] for row in out.splitlines()[1:]] == list(names)
    assert "broken: Invalid configuration" in err
    assert "killed: Its process died (Killed" in err
    assert "Traceback" not in err
    assert (len(cli.items("fine")), len(cli.items("failing"))) == (30, 2)
    assert site.paths.count("/fine") == 1

    for name in ("broken", "killed"):
        cli("spiders", "delete", name, "--force")
    reports = cli("crawl", "--all", "--json", status=3).json
    assert [(r["spider"], r["exit_status"]) for r in reports] == [("failing", 3), ("fine", 0)]


@pytest.mark.parametrize("how", ["ctrl-c", "sigterm", "sigkill"])
def test_stopping_it_stops_them_all(cli, site, how):
    first, second, _ = store(cli, *(catalogue(site, 500, name, 0.1) for name in "abc"))
    process = cli.start("crawl", "--all", "--jobs", 2, "--workers", 2)
    with cli.database() as db:
        running = [p for s in (first, second) for p in pids(under_way(db, workers=2, spider=s))]
        assert children(process.command_pid) == set(running)
        if how == "ctrl-c":
            os.killpg(process.command_pid, signal.SIGINT)
        else:
            process.send_signal(signal.Signals[how.upper()])
        out, err = process.communicate(timeout=20)
        assert all_end(running)
        eventually(lambda: [run.state for run in list_runs(db)] == ["interrupted"] * 2)
    if how != "sigkill":
        assert (process.returncode, out.count("interrupted")) == (130, 3)
        assert "Traceback" not in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "either a SPIDER or --all"),
        ("site --all", "either a SPIDER or --all"),
        ("site --jobs 2", "--jobs needs --all"),
        ("site --wait", "--wait needs --queue"),
        ("site --queue --timeout 5", "--queue cannot go with --timeout"),
    ],
)
def test_wrong_usage(cli, options, message):
    assert message in cli("crawl", *options.split(), status=2).err


def test_no_spiders_is_an_error(cli):
    assert "no spiders in project 'x'" in cli("crawl", "--all", "--project", "x", status=1).err
