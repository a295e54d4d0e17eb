import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from scrapai import processes
from scrapai.errors import ScrapaiError
from scrapai.monitoring import readers
from scrapai.monitoring import reparse as library
from scrapai.store.items import rebuild
from tests.command import Cli
from tests.monitoring.catalogue import (
    Catalogue,
    changes,
    crawl,
    price,
    reparse,
    save,
    stored,
    table,
)
from tests.sites.site import Reply, links, redirect

LOUD = {"css": "a::text", "processors": [{"type": "append", "text": "!"}]}


@pytest.fixture
def shelf(site):
    return Catalogue(site)


def denying(config, pattern):
    config["rules"][0]["deny"] = pattern
    return config


CONFIGS = {
    "pages": lambda shelf: [
        shelf.pages(),
        shelf.pages("renamed", text="b"),
        shelf.pages(keys={"id": "name"}, price=None),
        denying(shelf.pages(), "n[12]"),
        shelf.pages(),
    ],
    "rows": lambda shelf: [
        shelf.rows(),
        shelf.rows(name="renamed", loud=LOUD),
        shelf.rows(keys={"id": "price"}),
        shelf.rows(keys={"iterate": {"selector": "li:nth-child(odd)"}}, loud=LOUD),
        shelf.rows(),
    ],
    "details": lambda shelf: [
        shelf.details(),
        shelf.details("renamed", loud=LOUD),
        shelf.details(rows="li:nth-child(odd)"),
        shelf.rows(),
        shelf.details(),
    ],
}


@pytest.mark.parametrize("kind", CONFIGS)
def test_it_gives_what_a_crawl_with_that_config_would(kind, cli, shelf, site, own, tmp_path):
    first, *others = CONFIGS[kind](shelf)
    crawl(cli, first)
    for number, config in enumerate(others):
        asked = len(site.calls)
        reparse(cli, config)
        assert len(site.calls) == asked
        (folder := tmp_path / str(number)).mkdir()
        fresh = own(Cli(folder))
        crawl(fresh, config)
        rebuilt, crawled = (
            sorted((r.key, r.variant, r.source, r.url, r.data, r.gone) for r in table(one, "items"))
            for one in (cli, fresh)
        )
        assert rebuilt == crawled, number
    crawl(cli)
    assert changes(cli) == []


def test_rows_keep_their_place_and_their_past(cli, shelf):
    crawl(cli, shelf.rows())
    before, ids = stored(cli), [row.id for row in table(cli, "items")]
    reparse(cli, shelf.rows(price=None))
    assert [row.id for row in table(cli, "items")] == ids
    assert stored(cli, "item_history") == before
    reparse(cli)
    assert stored(cli, "item_history") == before


def test_a_new_item_does_not_inherit_the_past_of_a_removed_one(cli, shelf):
    crawl(cli, shelf.rows())
    reparse(cli, shelf.rows(keys={"iterate": {"selector": "li", "limit": 5}}))
    assert stored(cli, "item_history") == [{"name": "n5", "price": 15}]
    del shelf.prices["n5"]
    shelf.prices["n6"] = 1
    crawl(cli, shelf.rows())
    assert changes(cli) == [("added", "n6")]


def test_rows_that_share_a_detail_page(cli, shelf, site):
    row = '<li><a href="/p/n0">{}</a><b class="price">1</b></li>'.format
    site["/"] = row("red") + row("blue") + row("blue")
    crawl(cli, shelf.details())
    reparse(cli, shelf.details(loud=LOUD))
    assert [item["loud"] for item in stored(cli)] == ["blue!", "blue!", "red!"]
    site["/"] = row("green") + row("red") + row("blue") + row("blue")
    crawl(cli, None, "--only-new")
    assert [item["loud"] for item in stored(cli)] == ["blue!", "blue!", "green!", "red!"]


def test_a_page_that_a_rule_and_a_listing_both_lead_to(cli, shelf):
    config = shelf.details()
    config["callbacks"]["product"] = {"extract": {"title": "h1"}}
    config["rules"] = [{"allow": "/p/", "callback": "product", "priority": 5}]
    crawl(cli, config)
    before = stored(cli)
    assert len(before) == 12
    reparse(cli)
    assert stored(cli) == before


def test_details_that_the_listing_has_moved_on_from(cli, shelf):
    crawl(cli, shelf.details())
    shelf.prices = {"n5": 15, "n6": 16}
    crawl(cli, None, "--only-new")
    reparse(cli, shelf.details("renamed", own={"title": "h1"}))
    assert stored(cli) == [{"listed": 10 + i, "title": f"n{i}"} for i in range(7)]


def test_numbered_pages_end_as_they_did(cli, shelf, site):
    site["/"] = lambda call: f"<li><a>n{min(int(call.query.get('page', 1)), 3)}</a></li>"
    keys = {"paginate": {"param": "page"}}
    crawl(cli, shelf.rows(keys=keys, price=None))
    reparse(cli, shelf.rows("renamed", keys, price=None, loud=LOUD))
    assert [item["loud"] for item in stored(cli)] == ["n1!", "n2!", "n3!"]


def test_rules_that_know_links_by_their_place(cli, shelf, site):
    site["/"] = f"<nav>{links('/p/n0')}</nav><main>{links('/p/n1', '/p/n2')}</main>"
    config = shelf.pages("renamed", text="b")
    config["rules"] = [{"restrict_css": "nav"}, {"restrict_css": "main", "callback": "renamed"}]
    old = shelf.pages() | {
        "rules": [config["rules"][0], config["rules"][1] | {"callback": "product"}]
    }
    crawl(cli, old)
    reparse(cli, config)
    assert [item["text"] for item in stored(cli)] == ["11", "12"]


def test_a_page_that_two_urls_redirect_to(cli, shelf, site):
    site["/"] = links("/p/a", "/p/b")
    site["/p/a"] = site["/p/b"] = redirect("/p/n0")
    crawl(cli, shelf.pages())
    site["/p/b"], shelf.prices["n0"] = Reply("", 500), 99
    crawl(cli, status=3)
    reparse(cli, shelf.pages(keys={"id": "price"}))
    assert stored(cli) == [{"name": "n0", "price": 99}]


def test_a_gone_item_stays_gone(cli, shelf):
    crawl(cli, shelf.pages())
    del shelf.prices["n0"]
    crawl(cli)
    reparse(cli, shelf.pages(keys={"id": "name"}))
    assert sorted(row.gone for row in table(cli, "items")) == [False] * 5 + [True]


def test_an_old_copy_does_not_replace_a_newer_item(cli, shelf):
    crawl(cli, shelf.pages())
    shelf.prices |= {"n0": 99, "n6": 16}
    shelf.site["/p/n1"] = Reply("", 500)
    crawl(cli, shelf.pages() | {"settings": {"STORE_PAGES": False, "RETRY_TIMES": 0}}, status=3)
    before = stored(cli)
    reparse(cli, shelf.pages(keys={"id": "name"}, text="b"))
    before[1]["text"] = "11"
    assert stored(cli) == before


def test_items_outlive_a_copy_that_never_gave_them(cli, shelf, site):
    crawl(cli, shelf.pages(price=price(required=True)))
    before = stored(cli)
    site["/p/n0"] = "<h1>n0</h1><b>7</b>"
    crawl(cli)
    reparse(cli)
    assert stored(cli) == before
    reparse(cli, shelf.pages("renamed", price=price("b", required=True)))
    assert stored(cli) == [{"name": "n0", "price": 7}, *before[1:]]


def test_rows_that_a_broken_crawl_replaced_come_back(cli, shelf):
    crawl(cli, shelf.rows())
    before = table(cli, "items")
    shelf.price_class = "cost"
    crawl(cli, status=3)
    reparse(cli, shelf.rows(price=price("b")))
    assert [(r.id, r.data, r.gone) for r in table(cli, "items")] == [
        (r.id, r.data, False) for r in before
    ]


def test_nothing_to_read_or_to_find_changes_nothing(cli, shelf):
    assert "no stored pages" in reparse(cli, shelf.pages(), status=1).err
    crawl(cli)
    before = table(cli, "items")
    assert "no items" in reparse(cli, shelf.pages(price=price("i", required=True)), status=3).err
    assert table(cli, "items") == before
    assert len(table(cli, "runs")) == 1


def test_it_is_refused_during_a_crawl_and_leaves_its_resumption_alone(cli, shelf, site):
    crawl(cli, shelf.pages())
    del shelf.prices["n0"]
    reached, release, detail = threading.Event(), threading.Event(), site.pages["/p/n5"]
    site["/p/n5"] = lambda call: (reached.set(), release.wait(60), detail(call))[2]
    running = cli.start("crawl", "site")
    assert reached.wait(60)
    assert "already running" in reparse(cli, status=1).err
    running.kill()
    running.wait()
    release.set()
    reparse(cli)
    assert "Resuming run 2" in cli("crawl", "site").err
    assert changes(cli) == [("gone", "n0")]
    assert table(cli, "runs")[1].stats["counts"]["items"] == 5


def test_others_may_write_while_it_reads_and_an_import_then_undoes_it(cli, shelf, monkeypatch):
    crawl(cli, shelf.pages())
    before, spider, match = table(cli, "items"), save(cli, shelf.pages(text="b")), rebuild.match

    def interfering(*args):
        total = match(*args)
        save(cli, shelf.pages())
        return total

    monkeypatch.setattr(rebuild, "match", interfering)
    with cli.database() as db, pytest.raises(ScrapaiError, match="meanwhile"):
        library.reparse(db, spider)
    assert table(cli, "items") == before


def test_a_failure_while_writing_leaves_no_trace(cli, shelf):
    crawl(cli, shelf.pages())
    before = [table(cli, name) for name in ("items", "item_history", "runs")]
    with closing(sqlite3.connect(cli.folder / "scrapai.db")) as connection:
        connection.execute(
            "CREATE TRIGGER no BEFORE DELETE ON items BEGIN SELECT RAISE(ABORT, 'full'); END"
        )
    assert "full" in reparse(cli, denying(shelf.pages(text="b"), "n1"), status=1).err
    assert [table(cli, name) for name in ("items", "item_history", "runs")] == before


def test_pages_are_read_in_spawned_processes_where_a_fork_is_unsafe(cli, shelf, monkeypatch):
    crawl(cli, shelf.pages())
    monkeypatch.setattr(readers, "_PAGES_WORTH_PROCESSES", {"spawn": 1})
    monkeypatch.setattr(processes, "cores", lambda: 2)
    # The site's thread rules out a fork, and only a new process still has this function.
    monkeypatch.delattr(readers, "read")
    reparse(cli, shelf.pages(text="b"))
    assert [item["text"] for item in stored(cli)] == [str(10 + n) for n in range(6)]


def test_it_loads_no_crawler():
    code = "import sys, scrapai.monitoring.reparse, scrapai.cli.reparse"
    code += "; print('scrapy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
