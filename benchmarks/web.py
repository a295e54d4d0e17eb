"""Times each screen of the web page in Chromium, on a large database, while a crawl runs.

    python -m benchmarks.web [--spiders 300] [--items 1000000] [--rounds 7]

One spider has 70% of the items, and its screens are the ones that are timed. A screen's time runs
from the click to the frame in which its content is drawn and nothing on it is loading.
"""

import argparse
import json
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.sites import serving
from scrapai import Client
from scrapai.demo import site
from scrapai.demo.sample import SHOP
from scrapai.demo.sample_sites import shop
from scrapai.fetching.browser.chromium import find_chromium
from scrapai.store.batches import stamp

BUDGET_MS = 200
RUNS = 100
BIG = "#/spiders/default/shop-0"
# The screen to start from, what to do there, and what then shows that it has answered.
SCREENS = {
    "Overview": ("#/build", "#/", ".spiders tbody tr"),
    "Health": ("#/build", BIG, ".chart"),
    "Health, of the running spider": ("#/build", "#/spiders/default/busy", ".live"),
    "Items": ("#/build", f"{BIG}/items", "tr.opens"),
    "Items, next page": (f"{BIG}/items", "[data-key=right]", "[data-key=left]:enabled"),
    "Items that are gone": (f"{BIG}/items", "[data-key$=gone]", "tr.opens:first-child .badge"),
    "An item's history": (f"{BIG}/items", "tr.opens button", ".drawer .chart"),
    "Parser": ("#/build", f"{BIG}/parser", ".trace tbody tr"),
    "Builder": (f"{BIG}/items", "#/build", ".address"),
}
TIMER = """async ([action, sign]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const start = performance.now();
  if (action.startsWith("#")) location.hash = action;
  else document.querySelector(action).click();
  do await frame();
  while (!document.querySelector(sign) || document.querySelector(".loading, [aria-busy]"));
  return performance.now() - start;
}"""
SEARCH = """async () => {
  const headers = { Authorization: `Bearer ${localStorage.getItem("scrapai.token")}` };
  const times = [];
  for (let cursor = ""; cursor !== null; ) {
    const start = performance.now();
    const reply = await fetch(`api/spiders/shop-0/items?text=unheard${cursor}`, { headers });
    const { next } = await reply.json();
    times.push(performance.now() - start);
    cursor = next && `&cursor=${next}`;
  }
  return times;
}"""
NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :count)"
KEY = "CAST(printf('%016d', i) AS BLOB)"


def copy_first_row(db, table, count, **changed):
    """Copy a table's first row, as a real crawl wrote it. `changed` are SQL expressions of `i`."""
    names = [row[1] for row in db.execute(f"PRAGMA table_info({table})") if row[1] != "id"]
    values = ", ".join(str(changed.get(name, f'first."{name}"')) for name in names)
    db.execute(
        f"{NUMBERS} INSERT INTO {table} ({', '.join(map(json.dumps, names))}) "
        f"SELECT {values} FROM n, (SELECT * FROM {table} ORDER BY id LIMIT 1) AS first",
        {"count": count},
    )


def fill(path, spiders, items):
    pages = shop("Shop", 25, (["Oak", "Ash", "Elm", "Fir"], ["Lamp", "Desk", "Bed", "Rack"]), 7)
    with site.serve(0, pages) as url, Client(path, "127.0.0.1") as client:
        config = SHOP | {"allowed_domains": ["127.0.0.1"], "start_urls": [url]}
        for number in range(spiders):
            client.import_spider(config | {"name": f"shop-{number}", "schedule": "@yearly"})
        client.crawl("shop-0")
    now = datetime.now(UTC)
    past, recent = (f"'{stamp(now - timedelta(**age))}'" for age in ({"days": 200}, {"hours": 1}))
    day = f"date('now', ((i - 1) / {spiders} - {RUNS}) || ' days') || ' 00:00:00.000000'"
    times = dict.fromkeys(("started_at", "updated_at", "finished_at"), day)
    big = items * 7 // 10
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript("PRAGMA synchronous=OFF; PRAGMA cache_size=-500000")
        copy_first_row(db, "runs", spiders * RUNS, spider_id=f"(i - 1) % {spiders} + 1", **times)
        last = db.execute("SELECT max(id) FROM runs").fetchone()[0]
        url = "first.url || '-' || i"
        task = f"json_set(first.task, '$.url', {url})"
        db.execute("UPDATE pages SET run_id = ?", [last])
        db.execute("DELETE FROM pages WHERE id = (SELECT min(id) FROM pages)")
        copy_first_row(db, "pages", big // 10, key=KEY, url=url, task=task)
        copy_first_row(
            *(db, "items", items),
            spider_id=f"iif(i <= {big}, 1, (i - {big} - 1) * {spiders - 1} / {items - big} + 2)",
            **dict.fromkeys(("key", "source", "digest"), KEY),
            url=url,
            data="json_set(first.data, '$.name', 'Thing ' || i, '$.price', i % 9000 / 100.0)",
            created_at=past,
            gone="i % 50 = 25",
            gone_at=f"iif(i % 50 = 25, {recent}, NULL)",
        )
        db.execute(
            "INSERT INTO item_history (spider_id, item_id, run_id, replaced_at, digest, gone, data)"
            f" SELECT spider_id, id, run_id, {recent}, digest, 0, json_set(data, '$.price', 99.5)"
            " FROM items WHERE id % 10 = 0"
        )


def endless_shop(size=250_000):
    """More pages than can be crawled while the screens are timed."""
    page = "<h1>Thing {0}</h1><p class=price>{0}.50</p><a href={1}>One</a> <a href={2}>Two</a>"
    return {
        f"/product/{n}": page.format(n, (2 * n + 1) % size, (2 * n + 2) % size).encode()
        for n in range(size)
    }


def measure(page, rounds):
    results = {}
    for name, (start, action, sign) in SCREENS.items():
        results[name] = []
        for _ in range(rounds):
            page.evaluate(TIMER, ["#/nowhere", ".state .button"])
            page.evaluate(TIMER, [start, ".screen"])
            results[name].append(page.evaluate(TIMER, [action, sign]))
    results["Each reply of a search that finds nothing"] = page.evaluate(SEARCH)
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("spiders", 300), ("items", 1_000_000), ("rounds", 7)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--delay", type=float, default=0, help="the crawl's DOWNLOAD_DELAY")
    options = parser.parse_args()
    with ExitStack() as stack:
        path = f"{stack.enter_context(TemporaryDirectory())}/web.db"
        fill(path, options.spiders, options.items)
        start = f"{stack.enter_context(serving(endless_shop()))}/product/0"
        client = stack.enter_context(Client(path, "127.0.0.1"))
        config = {"name": "busy", "allowed_domains": ["127.0.0.1"], "start_urls": [start]}
        client.import_spider(SHOP | config | {"settings": {"DOWNLOAD_DELAY": options.delay}})
        command = ["-m", "scrapai", "--db", path, "--allow-host", "127.0.0.1", "serve", "-q"]
        server = stack.enter_context(
            subprocess.Popen([sys.executable, *command, "--port", "0"], stdout=subprocess.PIPE)
        )
        stack.callback(server.terminate)
        url, began = server.stdout.readline().decode().strip(), time.monotonic()
        chromium = stack.enter_context(sync_playwright()).chromium
        page = chromium.launch(**find_chromium().launch_options() | {"proxy": None}).new_page()
        page.goto(url)
        page.wait_for_selector("text=items from", timeout=600_000)
        print(f"All the spiders were judged {time.monotonic() - began:.1f} s after the start.")
        client.start("busy")
        while not (before := client.runs("busy")[0]).stats.counts.items:
            time.sleep(0.1)
        results = measure(page, options.rounds)
        after = client.runs("busy")[0]
    assert after.state == "running", "The crawl ended before the timing did."
    pace = (after.stats.settled - before.stats.settled) / (after.seconds - before.seconds)
    print(f"Meanwhile the crawl read {pace:.0f} pages a second.\n")
    print("| Screen | Median | Slowest |\n|---|--:|--:|")
    for name, times in results.items():
        print(f"| {name} | {median(times):.0f} ms | {max(times):.0f} ms |")
    print(f"\nThe whole search took {sum(times) / 1000:.1f} s.")
    return any(median(times) >= BUDGET_MS for times in results.values())


if __name__ == "__main__":
    sys.exit(main())
