"""One thing is one item, wherever the site shows it."""

import time

import pytest

from tests.review.trial import NAMES, PRODUCT, SHOP, number, page_number, product, rows
from tests.sites.site import links

FOLLOWING = {
    "iterate": {"selector": "li", "follow": {"url": "a", "callback": "item"}},
    "extract": {"text": "a"},
    "paginate": {"next": "a.next"},
}


@pytest.fixture
def shop(trial, site):
    site.default = lambda call: product(number(call)) if "/p/" in call.path else None
    trial.load(**SHOP)


@pytest.mark.parametrize(
    "mark", [";jsessionid=A1B2C3D4E5F6{}", "?PHPSESSID=9f8e7d6c5b4a{}", "?gclid=x{}", "?visit={}"]
)
def test_a_parameter_that_changes_each_day(trial, site, shop, mark):
    for day in range(3):
        site["/"] = links(*(f"/p/{n}{mark.format(day)}" for n in range(8)))
        trial.calm()
    assert (len(trial.values("name", current=False)), trial.changes()) == (8, [])


def test_a_learned_parameter_does_not_hide_a_change(trial, site, shop):
    for day in range(3):
        site["/"] = links(*(f"/p/{n}?visit={day}" for n in range(8)))
        trial.answer(lambda n, day=day: n == day == 2 and product(n, 9.5))
        trial.calm()
    assert trial.changes() == ["changed"]


def test_pages_that_name_one_canonical_and_agree_are_one(trial, site, shop):
    site["/"] = links(*(f"/{folder}p/{n}" for n in range(8) for folder in ("sale/", "", "new/")))
    trial.answer(lambda n: f'<link rel=canonical href="/p/{n}">' + product(n))
    for _ in range(2):
        trial.calm()
        assert trial.values("_url", current=False) == [f"{site.url}/p/{n}" for n in range(8)]
    trial.client.reparse("site")
    assert len(trial.values("name", current=False)) == 8


def test_pages_that_name_one_canonical_and_differ_are_not(trial, site, shop):
    site["/"] = links(*(f"/p/1?size={n}" for n in (1, 2, 3)), "/p/2", "/p/3")
    site["/p/1"] = lambda call: '<link rel=canonical href="/p/1">' + product(1, call.query["size"])
    trial.answer(lambda n: '<link rel=canonical href="/">' + product(n))
    for _ in range(2):
        trial.calm()
        assert sorted(trial.values("price")) == [1, 2, 3, 12.99, 13.99]


def test_pages_that_the_config_cannot_tell_apart_are_all_kept(trial, site, shop):
    site["/"], site["/p/"] = links(*(f"/p/?id={n}" for n in range(5))), product(1)
    for _ in range(2):
        trial.calm()
        assert len(trial.values("name")) == 5


def test_a_parameter_that_makes_no_difference_within_one_crawl(trial, site, shop):
    site["/"] = links(*(f"/p/{n}?from={place}" for n in range(4) for place in ("menu", "banner")))
    for _ in range(2):
        trial.calm()
        assert trial.values("name", current=False) == sorted(NAMES[:4])


def test_rows_that_move_to_the_next_page(trial):
    trial.listing(names := NAMES[7:])
    trial.load(**rows({"name": ":scope"}, paginate=True))
    trial.calm()
    names[:0] = NAMES[:7]
    trial.calm()
    assert trial.changes() == ["added"] * 7


@pytest.mark.parametrize("keys", [{"id": "name"}, {}])
def test_a_relative_date_changes_only_beyond_its_precision(trial, keys):
    trial.listing(texts := ["<b>Desk</b><i>3 days ago</i>"])
    trial.load(**rows({"name": "b", "at": {"selector": "i", "parser": "parse_datetime"}}, **keys))
    trial.calm()
    first = trial.values("at")

    time.sleep(1 - time.time() % 1)
    trial.calm()
    assert (trial.values("at"), trial.changes()) == (first, [])
    texts[0] = "<b>Desk</b><i>9 days ago</i>"
    trial.calm()
    assert trial.values("at") < first


def test_different_rows_with_one_id_are_all_kept(trial):
    trial.listing(texts := [f"<b>{NAMES[n // 2]}</b><i>{n}.50</i>" for n in range(20)], 20)
    trial.load(**rows({"name": "b", "price": "i"}, id="name"))
    assert trial.crawl().run.stats.counts.shared_ids == 10
    texts.reverse()
    trial.crawl()
    assert (len(trial.values("price", current=False)), trial.changes()) == (20, [])


@pytest.mark.parametrize("limit", [None, 2])
def test_a_new_row_does_not_replace_one_that_is_still_listed(trial, site, limit):
    pages = {1: ["stool"], 2: ["old offer"]}

    def listing(call):
        time.sleep(0.2 * (page_number(call) - 1))
        found = [f'<li><a href="/p/{len(t) > 5:d}">{t}</a></li>' for t in pages[page_number(call)]]
        return "".join(found) + '<a class=next href="/?page=2">Next</a>' * (page_number(call) == 1)

    site["/"], site.default = listing, lambda call: ("/p/" in call.path and product(1)) or None
    trial.load(callbacks={"item": PRODUCT, "rows": FOLLOWING})
    trial.calm()
    pages[1] = ["new offer", "stool"]
    trial.crawl(limit=limit)
    assert {"old offer", "stool"} <= {*trial.values("text")}
    assert limit or trial.changes() == ["added"]
