import json

from sqlalchemy import select

from scrapai.records import Outcome
from scrapai.store.items.reader import search_items
from scrapai.store.tables import item_history
from tests.store.crawls import done, entry, item


def history(db):
    with db.read() as connection:
        rows = connection.execute(select(item_history).order_by(item_history.c.id))
        return [(json.loads(row.data), row.gone) for row in rows]


def test_items_change_in_place_and_their_past_is_kept(db, crawl):
    one = crawl().whole({"a": {"v": 1}, "b": {"v": 2}})
    one.whole({"a": {"v": 3}, "b": {"v": 2}, "c": {"v": 4}})
    assert one.items() == [{"v": 3}, {"v": 2}, {"v": 4}]
    assert history(db) == [({"v": 1}, False)]
    assert (one.run.stats.counts.added, one.run.stats.counts.changed) == (1, 1)


def test_an_item_met_twice_is_stored_once(crawl):
    one = crawl().begin(entry("a"), entry("b"))
    one.commit_and_lease(*(done(lease, [item("same", v=1)]) for lease in one.commit_and_lease()))
    assert (one.items(), one.run.stats.counts.duplicates) == ([{"v": 1}], 1)


def test_an_item_goes_and_returns(db, crawl):
    both = {"a": {"v": 1}, "b": {"v": 2}}
    one = crawl().whole(both).whole({"a": {"v": 1}})
    assert (one.items(current=True), len(one.items())) == ([{"v": 1}], 2)
    assert len(one.whole(both).items(current=True)) == 2
    assert history(db) == [({"v": 2}, False), ({"v": 2}, True)]


def test_nothing_is_gone_after_a_run_that_saw_only_part(crawl):
    one = crawl().whole({"a": {"v": 1}, "b": {"v": 2}}).whole({"a": {"v": 1}}, limit=5)
    first, second = one.begin(entry("a"), entry("b")).commit_and_lease()
    one.commit_and_lease(done(first, [item("a", v=1)]), Outcome(second, "failed", "503"))
    assert one.run.state == "complete"
    assert len(one.items(current=True)) == 2


def test_search_ignores_case_and_takes_wildcards_as_text(db, crawl):
    one = crawl().whole({"a": {"v": "Crème 100%"}, "b": {"v": "CRÈME 1000"}})
    with db.read() as connection:
        for text, found in (("crème", 2), ("100%", 1), ("\x00", 0)):
            assert len(list(search_items(connection, one.spider.id, text=text))) == found
