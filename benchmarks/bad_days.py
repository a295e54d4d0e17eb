"""How often an ordinary day raises an alarm, and how many faults are caught.

python -m benchmarks.bad_days [SEED [SITES]]
"""

import random
import sys
import tempfile
from collections import Counter
from contextlib import closing

from scrapai import Client
from tests.sites.living import LAYOUTS, LivingSite
from tests.sites.site import Site

SIZES = (3, 8, 25, 60, 150, 400)
DAYS, FAULTS = 10, 3


def current(client, name):
    """By SKU: the name and price of each item that is not gone."""
    found = [(one["sku"], (one["name"], one["price"])) for one in client.items(name, current=True)]
    return dict(found) if len(dict(found)) == len(found) else {"doubled": found}


def simulate(client, name, living, days=DAYS, faults=FAULTS):
    """Yields what each run was, what happened on the site, and what went wrong."""

    def crawl_sound_site(kind, event):
        result = client.crawl(name)
        stored = current(client, name)
        truth = {sku: (one.name, one.price) for sku, one in living.products.items()}
        wrong = {sku for sku in truth if stored.get(sku) != truth[sku]}
        wrong |= stored.keys() - truth.keys() - living.unlisted.keys()
        if result.status != "done":
            return kind, event, "false alarm", result.message
        return kind, event, "wrong items" if wrong else None, sorted(wrong)[:3]

    client.import_spider(living.config(name))
    client.crawl(name)
    for _ in range(days):
        yield (day := crawl_sound_site("ordinary", living.live_a_day()))
        if day[2] == "false alarm":
            client.accept(name)
    for fault in living.rng.sample(living.faults(), faults):
        before = current(client, name)
        living.break_down(fault)
        result = client.crawl(name)
        after = current(client, name)
        damaged = [sku for sku in before | after if before.get(sku) != after.get(sku)]
        trouble = "damage" if damaged else "missed" if result.status == "done" else None
        yield "fault", fault, trouble, (result.status, damaged[:3])
        yield crawl_sound_site("recovery", f"{living.live_a_day()} after {fault}")


def main(seed=1, sites=20):
    runs, troubles = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder, Client(f"{folder}/a.db", ["127.0.0.1"]) as client:
        for number in range(sites):
            rng = random.Random(f"{seed} {number}")
            layout, size = LAYOUTS[number % len(LAYOUTS)], rng.choice(SIZES)
            with closing(Site()) as site:
                living = LivingSite(site, rng, layout, size, rng.choice((0, 0.03, 0.1, 0.2)))
                for kind, event, trouble, detail in simulate(client, f"s{number}", living):
                    runs[kind] += 1
                    if trouble:
                        troubles[kind, trouble] += 1
                        where = f"{number}: {layout}, {len(living.products)} items, {event}"
                        print(f"{trouble} ({where}): {detail}", file=sys.stderr, flush=True)
    for kind, count in runs.items():
        found = [f"{n} × {trouble}" for (of, trouble), n in troubles.items() if of == kind]
        print(f"{count} {kind} runs: {', '.join(found) or 'all right'}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
