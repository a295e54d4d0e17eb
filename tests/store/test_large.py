"""Work of any size is done in short transactions, and survives a stop between any two."""

import threading
import time
from contextlib import closing

import pytest

from scrapai.errors import StoreError
from scrapai.records import Outcome
from scrapai.store import batches, run_start, space, tables
from scrapai.store.database import Database
from scrapai.store.frontier import client, queue
from scrapai.store.spiders import list_spiders
from tests.store.crawls import count, done, entry, item, path

STARTS = [entry(str(n)) for n in range(25)]


@pytest.fixture(autouse=True)
def few_at_once(monkeypatch):
    for module in (batches, client, queue, run_start):
        monkeypatch.setattr(module, "ROWS_AT_ONCE", 10)
    monkeypatch.setattr(space, "_ROWS_AT_ONCE", 10)


def stopping_after(db, monkeypatch, writes):
    left, write = iter(range(writes)), db.write

    def limited(work):
        if next(left, None) is None:
            monkeypatch.setattr(db, "write", write)
            raise StoreError("stopped")
        return write(work)

    monkeypatch.setattr(db, "write", limited)
    return pytest.raises(StoreError, match="stopped")


def test_start_urls_are_all_queued_before_any_is_leased_even_across_a_stop(db, crawl):
    first = crawl().begin(*STARTS)
    assert count(db, tables.frontier) == 10
    assert first.commit_and_lease() == []
    first.close()
    leases = crawl().begin(*STARTS).commit_and_lease()
    assert [path(lease) for lease in leases] == [str(n) for n in range(25)]


def test_a_trial_queues_only_the_start_urls_that_it_needs(db, crawl):
    one = crawl().begin(*STARTS, limit=1)
    leases = one.commit_and_lease()
    assert count(db, tables.frontier) == len(leases) == 10
    leases = one.frontier.commit_and_lease(
        [*map(done, leases)], room=lambda host: 99, most=99, idle=True
    )
    one.commit_and_lease(done(leases[0], [item("x", v=1)]))
    assert (one.run.state, count(db, tables.frontier)) == ("limited", 20)


def failed_run(crawl):
    one = crawl().begin(*STARTS)
    leases = one.commit_and_lease() + one.commit_and_lease()
    one.commit_and_lease(*(Outcome(lease, "failed", "HTTP 500") for lease in leases))
    one.frontier.leave()
    assert (one.run.state, one.run.stats.counts.failed) == ("complete", 25)


def test_every_failed_page_is_taken_up_again(crawl):
    failed_run(crawl)
    again = crawl().begin(retry_failed=True)
    assert (len(again.commit_and_lease()), again.run.stats.counts.failed) == (25, 0)


def test_a_frontier_that_is_half_deleted_is_never_resumed(db, crawl, monkeypatch):
    failed_run(crawl)
    second = crawl()
    with stopping_after(db, monkeypatch, 2):
        second.begin(entry("new"))
    second.close()
    assert count(db, tables.frontier) == 16
    with pytest.raises(run_start.NothingToRetryError):
        crawl().begin(retry_failed=True)
    crawl().begin(entry("new"))
    assert count(db, tables.frontier) == 1


def test_a_spider_that_is_half_deleted_is_gone(db, crawl, monkeypatch):
    doomed = crawl().whole({str(n): {"v": n} for n in range(9)}, b"page")
    with stopping_after(db, monkeypatch, 2):
        space.delete_spider(db, doomed.spider)
    assert [spider.name for spider in list_spiders(db, "default")] == []
    assert crawl().items() == []
    space.reclaim(db)
    assert (count(db, tables.spiders), count(db, tables.items)) == (1, 0)


def test_a_writer_that_never_pauses_starves_no_other(tmp_path):
    ended, turns = threading.Event(), []

    def hog():
        while not ended.is_set():
            db.write(lambda connection: turns.append("hog") or time.sleep(0.02))

    with closing(Database(f"{tmp_path}/a.db")) as db:
        (thread := threading.Thread(target=hog)).start()
        try:
            for _ in range(10):
                db.write(lambda connection: turns.append("other"))
        finally:
            ended.set()
            thread.join()
    assert turns.count("hog") < 40
