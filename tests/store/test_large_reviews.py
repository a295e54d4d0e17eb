"""Reviews of many changes: what they release while the crawl runs, and how their work grows."""

from contextlib import closing
from dataclasses import replace

import pytest
from sqlalchemy import event

from scrapai.records import Traits, digest
from scrapai.store import long_writes, tables
from scrapai.store.database import Database
from scrapai.store.frontier import client
from tests.store.crawls import Crawl, count, done, entry, item


def give(crawl, items):
    """Begin a run, and commit these items from its first page. Returns the other page's lease."""
    first, last = crawl.begin(entry("first"), entry("last")).commit_and_lease()
    crawl.commit_and_lease(done(first, items))
    return last


def finish(crawl, lease):
    leases = [lease]
    while leases:
        leases = crawl.commit_and_lease(*map(done, leases))
    crawl.frontier.leave()


def test_only_sound_changes_are_released_before_the_end(db, crawl, monkeypatch):
    monkeypatch.setattr(client, "_REVIEW_ITEMS", 20)
    one, old = crawl(), [n + 10.5 for n in range(40)]
    finish(one, give(one, [item(n, price=price) for n, price in enumerate(old)]))
    # One has leapt, one is zero, and five have converged. They might be the first of many.
    new = [1050.0, 0, *[9.99] * 5, *(price + 0.25 for price in old[7:])]
    items = [item(n, price=price) for n, price in enumerate(new)]
    items[-1].traits = Traits(canonical="http://a.example/elsewhere")
    last = give(one, items)
    assert [found["price"] for found in one.items()] == old[:7] + new[7:]
    assert (one.run.stats.pending, one.run.stats.counts.changed) == (7, 33)
    finish(one, last)
    assert [found["price"] for found in one.items()] == new
    assert (count(db, tables.item_history), count(db, tables.pending_items)) == (40, 0)
    with db.read() as connection:
        rows = connection.execute(tables.items.select().order_by(tables.items.c.id)).all()
    assert [(row.digest, row.canonical) for row in rows] == [
        (found.digest, found.traits.canonical) for found in items
    ]


@pytest.mark.parametrize("same_keys", [True, False])
def test_sqlite_works_no_more_for_each_item_of_a_larger_review(tmp_path, monkeypatch, same_keys):
    monkeypatch.setattr(long_writes, "_STEP", 10)

    def steps_for_each(size):
        steps = []
        with closing(Database(f"{tmp_path}/{size}.db")) as db, closing(Crawl(db)) as one:
            old = [item(n, price=n + 10.5) for n in range(size)]
            finish(one, give(one, old))
            event.listen(
                db.engine,
                "checkout",
                lambda driver, *_: driver.set_progress_handler(lambda: steps.append(1), 100),
            )
            new = [found.with_data({"price": found.data["price"] + 0.25}) for found in old]
            if not same_keys:
                new = [
                    replace(found, key=digest(found.key.hex()), url=f"{found.url}/")
                    for found in new
                ]
            finish(one, give(one, new))
            assert one.run.stats.counts.changed + one.run.stats.counts.added == size
        return len(steps) / size

    assert steps_for_each(1000) < 1.2 * steps_for_each(200)
