"""Many scheduled spiders under `serve` on SQLite, through a kill and a webhook outage.

Some sites break and later mend, and some prices fall. Every alert and delivery must arrive, and
none may be false. Run it with `python -m benchmarks.soak`. With `--runs N`, it instead makes that
many runs without a pause, to show whether memory stays flat.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from itertools import pairwise
from pathlib import Path

import scrapai
from scrapai.store import outbox
from scrapai.store.database import Database
from scrapai.store.queued import anything_running
from tests.outputs.receivers import Webhook
from tests.servers import eventually
from tests.sites.site import Reply, Site

PRODUCTS = 12
FAULTS = ("renamed price", "server error", "maintenance page", "blocked", "renamed rows")
_ALERT = re.compile(r"^(shop\d+) (is broken|works again|found).*?ref (\w+)", re.M | re.S)


class Shop:
    """Even shops have their items in a listing. Odd ones have a page for each."""

    def __init__(self, site, number):
        self.name, self.site, self.has_pages = f"shop{number}", site, number % 2
        self.prices = {f"tea{n}": 100 + number + 7 * n for n in range(PRODUCTS)}
        self.first_prices = dict(self.prices)
        self.fault = None
        for page in ("", *self.prices):
            site[f"/{self.name}/{page}"] = self.answer

    def answer(self, call):
        if self.fault in ("server error", "blocked"):
            return Reply("", 500 if self.fault == "server error" else 403)
        if self.fault == "maintenance page":
            return "<h1>Back soon</h1>"
        row = "tile" if self.fault == "renamed rows" else "row"
        price = "cost" if self.fault == "renamed price" else "price"
        wanted = call.path.rpartition("/")[2]
        return "".join(
            f'<p class="{row}"><a href="{name}">{name}</a> <b class="{price}">{amount}</b></p>'
            for name, amount in self.prices.items()
            if wanted in ("", name)
        )

    def config(self):
        price = {"css": ".price::text", "processors": [{"type": "cast", "to": "int"}]}
        callback = {"extract": {"name": "a", "price": price}}
        if not self.has_pages:
            callback |= {"iterate": {"selector": ".row"}, "id": ["name"]}
        return self.site.config(
            name=self.name,
            start_urls=[f"{self.site.url}/{self.name}/"],
            rules=[{"allow": "/tea", "callback": "tea"}] if self.has_pages else [],
            callbacks={"tea": callback},
            settings={"RETRY_TIMES": 0},
            schedule="* * * * *",
            watch=[{"on": "changed", "field": "price", "fell": "10%"}, {"on": "gone"}],
            deliver=[{"to": "lake"}, {"to": "lake", "what": "changes"}],
        )


class Soak:
    def __init__(self, stack, spiders, faults):
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        site, self.alerts, self.lake = (
            stack.enter_context(closing(kind())) for kind in (Site, Webhook, Webhook)
        )
        self.shops = [Shop(site, number) for number in range(spiders)]
        self.breaking, self.falling, self.dipping = (
            self.shops[start : start + faults] for start in (0, faults, 2 * faults)
        )
        self.db = stack.enter_context(closing(Database(str(folder / "soak.db"))))
        self.client = stack.enter_context(scrapai.Client(self.db.location, "127.0.0.1"))
        self.client.import_spiders(shop.config() for shop in self.shops)
        self.env = {
            **{name: value for name, value in os.environ.items() if "SCRAPAI_" not in name},
            "SCRAPAI_DATABASE_URL": self.db.location,
            "SCRAPAI_ALLOW_HOSTS": "127.0.0.1",
            "SCRAPAI_NOTIFY": self.alerts.channel,
            "SCRAPAI_DELIVER_LAKE": self.lake.address,
        }
        self.log = stack.enter_context((folder / "serve.log").open("a+"))
        self.memory = []
        self.start()
        stack.callback(self.kill)

    def start(self):
        command = [sys.executable, "-m", "scrapai", "serve"]
        self.server = subprocess.Popen(command, env=self.env, stdout=self.log, stderr=self.log)

    def kill(self):
        self.server.kill()
        self.server.wait()

    def runs(self, shop):
        return self.client.runs(shop.name, limit=10**6)[::-1]

    def wait_for_runs(self, shops):
        """Until each shop has had a whole run that began after now."""
        last = self.last_run()
        for shop in shops:
            while not any(run.id > last and run.finished_at for run in self.runs(shop)[-2:]):
                self.sleep(2)

    def sleep(self, seconds):
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            time.sleep(min(left, 5))
            assert self.server.poll() is None, "serve has ended"
            listed = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="], text=True)
            rows = [[*map(int, line.split())] for line in listed.splitlines()]
            sizes = (sum(row[2] for row in rows if row[at] == self.server.pid) for at in (0, 1))
            self.memory.append((self.last_run(), *(size // 1024 for size in sizes)))

    def play(self, seconds):
        began = time.monotonic()

        def at(share, event):
            self.sleep(began + share * seconds - time.monotonic())
            print(f"{time.monotonic() - began:4.0f} s  {event}", flush=True)

        self.wait_for_runs(self.shops)
        at(0.35, "sites break, prices fall, the webhooks go down")
        self.alerts.status = self.lake.status = 503
        for shop, fault in zip(self.breaking, FAULTS, strict=False):
            shop.fault = fault
        for shops, share in ((self.falling, 0.8), (self.dipping, 0.98)):
            for shop in shops:
                shop.prices["tea3"] = int(shop.prices["tea3"] * share)
        self.wait_for_runs(self.breaking[:1])
        eventually(lambda: anything_running(self.db), 120)
        at(0, "kill -9, with crawls under way")
        self.kill()
        self.start()
        self.wait_for_runs(self.breaking + self.falling + self.dipping)
        at(0.6, "the webhooks are back")
        self.alerts.status = self.lake.status = 200
        at(0.7, "the sites are mended")
        for shop in self.breaking:
            shop.fault = None
        self.wait_for_runs(self.breaking)
        at(1, "the schedules are paused")
        self.client.pause_spider(None, "default")
        self.sleep(3)
        self.drain()
        at(0, "the outbox is empty")

    def drain(self):
        while anything_running(self.db) or outbox.waiting(self.db, outbox.KINDS, limit=1):
            self.sleep(1)

    def repeat(self, runs):
        self.client.pause_spider(None, "default")
        self.sleep(3)
        self.drain()
        while self.last_run() < runs:
            for shop in self.shops:
                self.client.start(shop.name)
            self.drain()
            print("Run {:,}: {} MB + {} MB".format(*self.memory[-1]), file=sys.stderr)

    def last_run(self):
        return max((run.id for run in self.client.runs(limit=1)), default=0)

    def report_memory(self):
        """The highest sample in each fifth of the runs."""
        print("Up to run  serve, MB  its crawl processes, MB")
        step = -(-self.memory[-1][0] // 5)
        for start in range(0, self.memory[-1][0], step):
            if samples := [one for one in self.memory if start < one[0] <= start + step]:
                print("{:9,}  {:9}  {:23}".format(*map(max, zip(*samples, strict=True))))

    def alert_faults(self):
        found = {
            match[3]: match
            for alert in self.alerts.alerts
            for match in _ALERT.finditer(alert["message"])
        }
        got = Counter((match[1], match[2]) for match in found.values())
        wanted = Counter((shop.name, "found") for shop in self.falling)
        wanted.update(
            (s.name, what) for s in self.breaking for what in ("is broken", "works again")
        )
        yield from (f"missing alert: {alert}" for alert in wanted - got)
        for alert in got - wanted:
            yield "false alert: " + " / ".join(
                m[0] for m in found.values() if m.groups()[:2] == alert
            )
        for shop in self.falling:
            fall = f"price {shop.first_prices['tea3']} → {shop.prices['tea3']}"
            if not any(match[1] == shop.name and fall in match[0] for match in found.values()):
                yield f"no alert says that {shop.name}'s {fall}"
        print(f"{len(found)} alerts in {len(self.alerts.accepted)} messages")

    def delivery_faults(self):
        unique = {call.headers["Webhook-Id"]: call for call in self.lake.accepted}
        for shop in self.shops:
            runs, rows = self.runs(shop), {"items": [], "changes": []}
            for call in unique.values():
                if call.headers["Scrapai-Spider"] == shop.name:
                    body = [*map(json.loads, call.body.splitlines())]
                    rows[call.headers["Scrapai-What"]].append(
                        (int(call.headers["Scrapai-Run"]), body)
                    )
            if any(b.started_at < a.finished_at for a, b in pairwise(runs)):
                yield f"{shop.name} ran twice at once"
            if [run for run, _ in rows["items"]] != [r.id for r in runs if r.stats.counts.items]:
                yield f"{shop.name} did not deliver each run's items once, in order"
            states = [{row["name"]: row["price"] for row in body} for _, body in rows["items"]]
            early = states.count(shop.first_prices)
            if states != [shop.first_prices] * early + [shop.prices] * (len(states) - early):
                yield f"{shop.name} delivered wrong items"
            changes = [
                (row["change"], row.get("new")) for _, body in rows["changes"] for row in body
            ]
            moved = [("changed", shop.prices["tea3"])] * (shop.prices != shop.first_prices)
            if changes != [("added", None)] * PRODUCTS + moved:
                yield f"{shop.name} delivered wrong changes: {changes}"
        print(f"{len(unique):,} deliveries, and {len(self.lake.accepted) - len(unique)} repeated")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spiders", type=int, default=100)
    parser.add_argument("--minutes", type=float, default=10, help="at least this long")
    parser.add_argument("--runs", type=int, help="only make this many runs, with no faults")
    options = parser.parse_args()
    with ExitStack() as stack:
        broken = 0 if options.runs else min(len(FAULTS), options.spiders // 3)
        soak = Soak(stack, options.spiders, broken)
        if options.runs:
            soak.repeat(options.runs)
        else:
            soak.play(options.minutes * 60)
        print(f"{len(soak.client.runs(limit=10**6)):,} runs of {options.spiders} spiders")
        faults = [*soak.alert_faults(), *soak.delivery_faults()]
        soak.report_memory()
        soak.log.seek(0)
        if "Traceback" in (log := soak.log.read()):
            faults.append(f"serve logged a traceback:\n{log[log.index('Traceback') :][:3000]}")
    print(*faults or ["Everything arrived, and nothing was false."], sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
