"""Machines that differ from the one that the tests run on."""

import multiprocessing
import sqlite3

from scrapai import processes
from tests.fetching.support import spider, titles
from tests.in_process import run_in_process
from tests.sites.site import links


def test_workers_that_are_spawned_as_on_macos(cli, site, monkeypatch):
    asked = []
    spawn = multiprocessing.get_context("spawn")
    monkeypatch.setattr(
        processes.multiprocessing, "get_context", lambda _: asked.append(1) or spawn
    )
    site["/"] = links(*(f"/p?{n}" for n in range(9)))
    site["/p"] = lambda call: f"<h1>{call.path[-1]} {call.headers['X-Key'] == 't0p-s3cret'}</h1>"
    cli.env["SCRAPAI_SECRET_KEY"] = "t0p-s3cret"
    cli.add(spider(site, DEFAULT_REQUEST_HEADERS={"X-Key": "$SCRAPAI_SECRET_KEY"}))
    status, _, err = run_in_process(
        ["crawl", "site", "--workers", "2"], cli.env, cli.folder, "", 120
    )
    assert asked and status == 0, err
    assert titles(cli.items()) == [f"{n} True" for n in range(9)]


def test_an_old_sqlite_is_refused_at_the_start(cli, site, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    assert "needs 3.35 or later" in cli.add(spider(site), status=1).err
