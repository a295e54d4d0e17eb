import random
import time

import pytest

from scrapai.errors import AlreadyRunningError, ScrapaiError
from scrapai.records import Outcome
from scrapai.store.frontier.client import NoSlotError
from scrapai.store.frontier.queue import given_up
from scrapai.store.runs import get_run
from tests.servers import eventually
from tests.store.crawls import done, entry, item, path


def die(crawl):
    """PostgreSQL drops the lock a moment after the connection ends."""
    alive = len(get_run(crawl.db, crawl.run.id).workers)
    crawl.close()
    eventually(lambda: len(get_run(crawl.db, crawl.run.id).workers) < alive)


def test_best_first_and_each_page_once(crawl):
    one = crawl().begin(entry("a"), entry("b", priority=5), entry("a"), entry("c"))
    leases = one.commit_and_lease()
    assert [path(lease) for lease in leases] == ["b", "a", "c"]
    [last] = one.commit_and_lease(
        *(done(lease, links=[entry("a"), entry("d")]) for lease in leases)
    )
    assert (path(last), one.run.state) == ("d", "running")
    assert one.commit_and_lease(done(last)) == []
    assert (one.run.state, one.run.stats.counts.done) == ("complete", 4)


def test_a_retry_waits_for_its_time(crawl):
    one = crawl().begin(entry("a"))
    [lease] = one.commit_and_lease()
    due = time.time() + 0.5
    [again] = one.commit_and_lease(Outcome(lease, "retry", "503", not_before=due)) or eventually(
        one.commit_and_lease
    )
    assert time.time() >= due
    assert again.attempts == 1


def test_two_workers_never_hold_one_page(crawl):
    one = crawl().begin(*map(entry, range(10)), workers=2)
    two = crawl().join(one)
    assert sorted(map(path, one.commit_and_lease(most=4) + two.commit_and_lease())) == list(
        "0123456789"
    )
    with pytest.raises(NoSlotError):
        crawl().join(one)
    with pytest.raises(AlreadyRunningError):
        crawl().begin()


def test_a_dead_workers_pages_pass_on_and_its_late_results_are_ignored(crawl):
    one = crawl().begin(entry("a"), workers=2)
    two = crawl().join(one)
    [lost] = one.commit_and_lease()
    die(one)
    [lease] = eventually(two.commit_and_lease)
    one.commit_and_lease(done(lost, [item("a", by="one")]))
    two.commit_and_lease(done(lease, [item("a", by="two")]))
    assert two.items() == [{"by": "two"}]
    assert (two.run.state, two.run.stats.counts.done) == ("complete", 1)


def test_a_killed_run_resumes(db, crawl):
    one = crawl().begin(entry("a"), entry("b"))
    one.commit_and_lease(done(one.commit_and_lease()[0]))
    die(one)
    assert get_run(db, one.run.id).state == "interrupted"
    two = crawl().begin(entry("ignored"))
    assert two.run.id == one.run.id
    assert [path(lease) for lease in eventually(two.commit_and_lease)] == ["b"]


def test_the_limit_is_exact_across_workers(crawl):
    one = crawl().begin(*map(entry, range(8)), workers=2, limit=5)
    two = crawl().join(one)
    for worker, leases in [(worker, worker.commit_and_lease(most=4)) for worker in (one, two)]:
        worker.commit_and_lease(
            *(done(lease, [item(path(lease), n=path(lease))]) for lease in leases)
        )
    assert (len(two.items()), two.run.state) == (5, "limited")


def test_a_hosts_turns_and_rests_hold_for_all_workers(crawl):
    one = crawl().begin(entry("a"), workers=2)
    two = crawl().join(one)
    assert one.frontier.take_turn("a.example", 30) is None
    assert two.frontier.take_turn("a.example", 30) > time.time() + 20
    until = time.time() + 60
    one.frontier.commit_and_lease(
        [],
        room=lambda host: 0,
        most=0,
        backoffs={"b.example": until},
        robots={"http://b.example": "\x00#"},
    )
    two.commit_and_lease()
    assert two.frontier.backoffs["b.example"] == until
    assert two.frontier.shared_robots("http://b.example") == "\x00#"


def test_long_urls_long_hosts_and_nul(db, crawl):
    # Random, or PostgreSQL would compress it to fit an index.
    long = random.Random(1).randbytes(30_000).hex()
    one = crawl().begin(entry(long, body="\x00"), entry("x", host=long), workers=2)
    page, far = sorted(one.commit_and_lease(), key=lambda lease: lease.id)
    assert (path(page), page.task.body) == (long, "\x00")
    assert one.frontier.take_turn(long, 1) is None
    one.frontier.commit_and_lease([], room=lambda host: 0, most=0, backoffs={long: time.time()})
    one.commit_and_lease(
        done(page, [item(long, **{"na\x00me": "a\x00b"})], body=b"\x00"),
        Outcome(far, "failed", "bad \x00 reply"),
    )
    assert one.items() == [{"na\x00me": "a\x00b"}]
    assert get_run(db, one.run.id).stats.reasons == {"failed": {"bad \x00 reply": 1}}
    with db.read() as connection:
        assert [row["url"] for row in given_up(connection, one.run.id)] == [f"http://{long}/x"]


def test_a_queued_run_waits_for_another_run_of_its_spider(db, crawl):
    queued = crawl().begin(entry("a"), queue=True)
    assert get_run(db, queued.run.id).state == "queued"
    crawl().begin(entry("a"), limit=1)
    with pytest.raises(AlreadyRunningError):
        crawl().join(queued)


def test_a_queued_run_that_kills_every_worker_is_given_up(crawl):
    queued = crawl().begin(entry("a"), queue=True)
    for _ in range(4):
        die(crawl().join(queued))
    with pytest.raises(ScrapaiError, match="keeps dying"):
        crawl().join(queued)
    assert crawl().join(crawl().begin(queue=True)).run.id == queued.run.id
