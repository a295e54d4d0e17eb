"""The overview, and items and changes a page at a time."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import event

from scrapai import Client
from scrapai.errors import UsageError
from scrapai.monitoring import overview
from scrapai.monitoring.filters import compile_filters
from scrapai.store.items import paging
from tests.web.support import stock


@pytest.fixture
def client(location, own):
    return own(Client(location, "127.0.0.1"))


def whole(read, key, **options):
    found, cursor = [], None
    while True:
        page = read("shop", cursor=cursor, **options)
        assert len(getattr(page, key)) <= options["limit"]
        found += getattr(page, key)
        if (cursor := page.next) is None:
            return found


def test_pages_add_up_to_the_whole_however_a_search_is_cut(client, site, monkeypatch):
    client.import_spider(stock(site, 20))
    client.crawl("shop")
    stock(site, 22, price=lambda n: 10 + n + (n % 5 == 0))
    del site["/p/3"]
    client.crawl("shop")
    items = list(client.items("shop"))[::-1]
    changes = [(one.change, one.url) for one in client.changes("shop").changes][::-1]
    assert {kind for kind, _ in changes} == {"added", "changed", "gone"}

    @settings(max_examples=12, deadline=None, derandomize=True)
    @given(
        *(st.integers(1, 30), st.integers(1, 30), st.sampled_from([0, 9])),
        *(st.sampled_from(["", "OAK 1", "/p/1", "wood", "%"]), st.integers(0, 35)),
        st.sampled_from(["all", "current", "gone"]),
    )
    def check(limit, window, seconds, text, least, presence):
        monkeypatch.setattr(paging, "WINDOW", window)
        monkeypatch.setattr(paging, "SECONDS", seconds)
        search = {"text": text, "where": [f"price>{least}"], "presence": presence, "limit": limit}
        assert [one.url for one in whole(client.item_page, "items", **search)] == [
            one["_url"]
            for one in items
            if text.lower() in f"{one['_url']} {one['wood']}".lower() and one["price"] > least
            if presence in ("all", "gone" if one["_gone_at"] else "current")
        ]
        found = whole(client.change_page, "changes", limit=limit)
        assert [(one.change, one.url) for one in found] == changes

    check()


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        *(("n=9", True), ("n = 9.0", True), ("n<10", True), ("n>=10", False), ("n<abc", False)),
        *(("text<10", True), ("name>5", False), ("name=oak LAMP", True), ("name~K L", True)),
        *(("tags=b", True), ("tags!=b", False), ("price.amount>2", True), ("sold=false", True)),
        *(("none=", True), ("none!=", False), ("sold=", False), ("missing!=1", True)),
        *(("day>2026-02", True), ("day<2026", False), ("id=9007199254740993", True)),
        ("id=9007199254740992", False),
    ],
)
def test_a_filter(condition, holds):
    item = {"n": 9, "text": "9", "name": "Oak lamp", "tags": ["a", "b"], "sold": False}
    item |= {"price": {"amount": 2.5}, "none": None, "day": "2026-03-01", "id": 2**53 + 1}
    assert compile_filters([condition])(item) is holds


def test_a_filter_without_a_sign_is_refused():
    with pytest.raises(UsageError, match="price<10"):
        compile_filters(["price"])


def test_the_overview_follows_every_change_and_otherwise_asks_little(client, site):
    for name in "abcdefgh":
        client.import_spider(stock(site, 12, name))
    client.crawl("b")
    client.crawl("c")

    def verdicts():
        return [(one.name, one.status, one.held) for one in client.overview() if one.last_run]

    assert verdicts() == [("b", "ok", False), ("c", "ok", False)]
    stock(site, 12, css="cost")
    with Client(client._db.location, "127.0.0.1") as other:
        other.crawl("c")
        assert verdicts() == [("c", "broken", True), ("b", "ok", False)]
        other.accept("c")
        other.pause_spider("b")
        other.import_spider(stock(site, 12, "d") | {"schedule": "@daily"})
        other.start("e")
        other.delete_spider("a")
    assert verdicts() == [("c", "ok", False), ("e", "ok", False), ("b", "ok", False)]
    assert client.status("d").next_run
    assert client.status("e").last_run.state == "queued"

    statements = []
    event.listen(client._db.engine, "before_cursor_execute", lambda *a: statements.append(a[2]))
    assert len(client.overview()) == 7
    assert len([one for one in statements if one.startswith("SELECT")]) <= 5


def test_an_overview_that_may_not_wait_says_what_it_has_not_judged(client, site, monkeypatch):
    monkeypatch.setattr(overview, "_BRIEF_SECONDS", 0)
    client.import_spider(stock(site, 1))

    def seen(wait):
        return [(one.status, one.outdated) for one in client.overview(wait=wait)]

    assert seen(False) == [("unknown", True)]
    assert seen(True) == seen(False) == [("never run", False)]
    client.crawl("shop")
    assert (seen(False), seen(True)) == ([("never run", True)], [("ok", False)])
