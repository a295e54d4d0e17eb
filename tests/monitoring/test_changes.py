import random
import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from scrapai.monitoring.changes import read_changes
from scrapai.records import Item, Lease, Task, digest
from scrapai.store.items.updates import mark_gone
from scrapai.store.items.writer import ItemWriter
from scrapai.store.runs import Run
from scrapai.store.stats import Stats
from scrapai.store.tables import items
from tests.monitoring.catalogue import Catalogue, changes, crawl, price, reparse, save
from tests.sites.site import Reply

EDIT = [("added", "n6"), ("changed", "n1", "price", 11, 99), ("gone", "n0")]


@pytest.fixture
def shelf(site):
    return Catalogue(site)


def edit(shelf):
    del shelf.prices["n0"]
    shelf.prices |= {"n1": 99, "n6": 16}


def test_before_there_are_two_runs(cli, shelf):
    save(cli, shelf.pages())
    assert changes(cli) == []
    crawl(cli)
    assert changes(cli) == [("added", name) for name in shelf.prices]


def test_other_runs_between_and_after_do_not_confuse_it(cli, shelf, site):
    crawl(cli, shelf.pages())
    edit(shelf)
    crawl(cli, None, "--limit", 1)
    reparse(cli, shelf.pages(heading="h1"))
    crawl(cli)
    assert changes(cli) == EDIT
    shelf.prices = dict.fromkeys(shelf.prices, 1)
    crawl(cli, None, "--limit", 2)
    reparse(cli, shelf.pages(price="b"))
    site["/"] = Reply("", 500)
    crawl(cli, status=3)
    assert changes(cli) == EDIT


def test_a_reparse_is_no_change_of_the_site(cli, shelf):
    crawl(cli, shelf.rows(keys={"id": "name"}))
    reparse(cli, shelf.rows(keys={"id": "name"}, price="b"))
    edit(shelf)
    crawl(cli)
    assert changes(cli) == [EDIT[0], ("changed", "n1", "price", "11", "99"), EDIT[2]]


def test_a_retry_finishes_its_run(cli, shelf, site):
    crawl(cli, shelf.pages())
    edit(shelf)
    detail, site["/p/n1"] = site.pages["/p/n1"], Reply("", 500)
    crawl(cli, status=3)
    assert changes(cli) == [("added", "n6"), ("gone", "n0")]
    site["/p/n1"] = detail
    crawl(cli, None, "--retry-failed")
    assert changes(cli) == EDIT


def test_since_ignores_what_changed_back_and_the_time(cli, shelf):
    crawl(cli, shelf.pages(at={"page": "scraped_at"}))
    start, before = datetime.now(UTC).isoformat(), dict(shelf.prices)
    edit(shelf)
    time.sleep(1)
    crawl(cli)
    assert changes(cli, "--since", start) == changes(cli) == EDIT
    shelf.prices = before
    crawl(cli)
    assert changes(cli, "--since", start) == []
    assert changes(cli) == [("added", "n0"), ("changed", "n1", "price", 99, 11), ("gone", "n6")]
    assert changes(cli, "--since", "7d") == [("added", name) for name in before]
    assert changes(cli, "--since", "9999-12-31") == []
    assert "neither a date" in cli("changes", "site", "--since", "lately", status=2).err


def test_a_value_that_broke_and_was_restored(cli, shelf):
    crawl(cli, shelf.pages())
    start, shelf.price_class, shelf.prices["n1"] = datetime.now(UTC).isoformat(), "cost", 99
    crawl(cli, status=3)
    reparse(cli, shelf.pages(price=price("b")))
    assert changes(cli, "--since", start) == [EDIT[1]]


def test_text_shows_where_long_values_part_and_stays_text(cli, site):
    site["/"] = f"<p>{'word ' * 100}old</p>"
    crawl(cli, site.config(callbacks={"page": {"extract": {"text": "p"}}}))
    site["/"] = f"<p>{'word ' * 100}new\x1b[2J\u202e</p>"
    crawl(cli)
    done = cli("changes", "site")
    assert 'old" → …' in done.out
    assert "new\\u001b[2J\\u202e" in done.out
    assert "From run 1 to run 2: 0 added, 1 changed, 0 gone." in done.err


@pytest.mark.parametrize("seed", range(5))
def test_any_period_is_the_difference_of_its_ends(seed, cli, shelf):
    rng, spider = random.Random(seed), save(cli, shelf.pages())
    states = [(datetime.now(UTC), {})]
    with cli.database() as db:
        for run in range(1, 7):
            state = {str(n): rng.randrange(3) for n in range(12) if rng.random() < 0.7}

            def write(connection, run=run, state=state):
                now, lease = datetime.now(UTC), Lease(Task("", "link"), "", b"", b"", 0, 0, "")
                found = [
                    (lease, Item(digest(url), b"", url, "product", {"v": v}, digest(v), now))
                    for url, v in state.items()
                ]
                this = replace(Run.unsaved(spider.id, "crawl", b"", Stats()), id=run)
                ItemWriter(connection, this).write(found)
                mark_gone(connection, run, items.c.run_id < run)

            db.write(write)
            states.append((datetime.now(UTC), state))
        for index, (start, old) in enumerate(states):
            for end, new in states[index:]:
                expected = {url: ("added", []) for url in new.keys() - old.keys()}
                expected |= {url: ("gone", []) for url in old.keys() - new.keys()}
                for url in old.keys() & new.keys():
                    if old[url] != new[url]:
                        expected[url] = "changed", [("v", old[url], new[url])]
                found = read_changes(db, spider, start, end)
                assert {one.url: (one.change, list(one.fields)) for one in found} == expected


def test_fields_and_the_order_of_lists_can_be_ignored(cli, shelf):
    def show(name, views, *tags):
        reviews = "".join(f"<p><u>{tag}</u><s>{views}</s></p>" for tag in tags)
        shelf.extras[name] = f"<i>{views}</i>{reviews}"

    def fields(*options):
        return [one[1:3] for one in changes(cli, *options)]

    for name in shelf.prices:
        show(name, 1, "a", "b")
    reviews = {"type": "nested_list", "selector": "p", "extract": {"by": "u", "likes": "s"}}
    crawl(cli, shelf.pages(views="i", reviews=reviews))
    show("n1", 2, "a", "b")
    show("n2", 1, "b", "a")
    show("n3", 1, "b", "a", "a")
    crawl(cli)
    reordered = [("n2", "reviews"), ("n3", "reviews")]
    assert fields() == [("n1", "reviews"), ("n1", "views"), *reordered]
    assert fields("--ignore", "views, reviews.likes") == reordered
    assert (
        fields("--ignore", "views", "--ignore", "reviews.likes", "--ignore-order") == reordered[1:]
    )
    assert "did you mean 'views'" in cli("changes", "site", "--ignore", "viewz", status=2).err


def test_a_row_without_an_id_is_no_change_if_only_an_ignored_field_is(cli, shelf):
    crawl(cli, shelf.rows())
    edit(shelf)
    crawl(cli)
    assert changes(cli) == [("added", "n1"), EDIT[0], EDIT[2], ("gone", "n1")]
    assert changes(cli, "--ignore", "price") == [EDIT[0], EDIT[2]]


def test_a_project_gives_each_spiders_last_changes(cli, shelf):
    crawl(cli, shelf.pages())
    for name in ("early", "never"):
        save(cli, {**shelf.pages(), "name": name})
    cli("crawl", "early")
    edit(shelf)
    crawl(cli)
    found = cli("changes", "--project", "default", "--json")
    assert [one["_spider"] for one in found.json] == ["early"] * 6 + ["site"] * 3
    assert "7 added, 1 changed, 1 gone" in found.err
    assert "gone     site  http" in cli("changes", "--project", "default").out
    assert "--project" in cli("changes", status=2).err
