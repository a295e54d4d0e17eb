import random
from datetime import UTC, datetime, timedelta

from scrapai.store import space, tables
from tests.store.crawls import count

PAGES = {str(n): {"v": "é"} for n in range(30)}
BODY = random.Random(1).randbytes(100_000)


def test_size_counts_each_spiders_own(cli, crawl):
    crawl("full").whole(PAGES, BODY).whole({**PAGES, "0": {"v": "ü"}})
    crawl("idle", "other")
    full, idle = (found := cli("db", "size", "--json").json)["spiders"]
    assert full["items"] == {"rows": 30, "bytes": 300}
    assert full["pages"] == {"rows": 30, "bytes": 3_000_000}
    assert full["history"] == {"rows": 1, "bytes": 10}
    assert (full["bytes"], idle["bytes"]) == (3_000_310, 0)
    assert found["bytes"] > 3_000_000
    assert "30 (3.0 MB)" in cli("db", "size").out


def test_prune_gives_the_space_back_and_keeps_items(cli, db, crawl):
    one = crawl().whole(PAGES, BODY).whole({**PAGES, "0": {"v": "new"}})
    items, before = one.items(), space.bytes_on_disk(db)
    assert "Stored pages deleted: 30" in cli("db", "prune").out
    assert space.bytes_on_disk(db) < before - 2_500_000
    assert db.path is None or db.path.stat().st_size < 1_000_000
    assert count(db, tables.item_history) == 1
    cli("db", "prune", "--history")
    assert (count(db, tables.item_history), one.items()) == (0, items)


def test_prune_by_spider_and_age(cli, db, crawl):
    old = datetime.now(UTC) - timedelta(days=40)
    crawl("other").whole({"a": {"v": 1}}, b"page", old)
    one = crawl().whole({str(n): {"v": 1} for n in range(2500)}, b"page", old)
    one.whole({"7": {"v": 2}}, b"page", limit=1)
    pruned = cli("db", "prune", "site", "--older-than", "30d", "--history").out
    assert "pages deleted: 2,499" in pruned
    assert (count(db, tables.pages), count(db, tables.item_history)) == (2, 1)
    assert "'soon' is neither" in cli("db", "prune", "--older-than", "soon", status=2).err
