"""Each job through the command, the Python client and the HTTP API, at two sizes."""

import json
import subprocess
import threading
import time
from collections import deque
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote
from urllib.request import Request, urlopen

from benchmarks.contests import json_config, json_pages
from benchmarks.product import ROOT, Product
from benchmarks.sites import serving
from scrapai import Client
from scrapai.store.database import Database
from tests.sites.running_shop import RunningShop


@dataclass(frozen=True)
class Timing:
    job: str
    command: float | None = None
    client: float | None = None
    api: float | None = None
    """In seconds."""
    megabytes: float | None = None
    """The command's peak."""
    lock: float | None = None
    """The longest that another writer had to wait while the command ran."""


def seconds(job):
    start = time.perf_counter()
    result = job()
    if hasattr(result, "__next__"):
        deque(result, 0)
    return time.perf_counter() - start


@contextmanager
def _waits_for_the_lock(location):
    waits, ended = [0.0], threading.Event()

    def write():
        while not ended.wait(0.05):
            waits.append(seconds(lambda: db.write(lambda connection: None)))

    with closing(Database(location)) as db:
        (thread := threading.Thread(target=write)).start()
        try:
            yield waits
        finally:
            ended.set()
            thread.join()


class Shells:
    """One database, and the three ways into it."""

    def __init__(self, product):
        self.product, self.client = product, Client(product.database, "127.0.0.1")

    @contextmanager
    def serving(self):
        command = [ROOT / "scrapai", "serve", "--port", "0", "--quiet"]
        env = self.product.env | {"SCRAPAI_TOKEN": (token := "benchmark-" * 4)}
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
            url = server.stdout.readline().strip()

            def get(path):
                request = Request(f"{url}api{path}", headers={"Authorization": f"Bearer {token}"})
                with urlopen(request) as response:
                    while response.read(2**20):
                        pass

            self._get = get
            try:
                get("/spiders?limit=1&wait=false")
                yield
            finally:
                server.terminate()

    def read(self, job, command=None, client=None, api=None):
        cost = command and self.product(*command.split())
        return Timing(
            job,
            cost and cost.wall,
            client and seconds(client),
            api and seconds(lambda: self._get(api)),
            cost and cost.megabytes,
        )

    def write(self, job, *command, status=0):
        with _waits_for_the_lock(self.product.database) as waits:
            cost = self.product(*command, status=status)
        return Timing(job, cost.wall, megabytes=cost.megabytes, lock=max(waits))


def _tenfold(unit, size, jobs):
    for small, large in zip([*jobs(size)], [*jobs(10 * size)], strict=True):
        yield f"{size:,} {unit}", small, large


def many_items(options):
    def jobs(count):
        pages = json_pages(count // 100, 100)
        with Product() as product, serving(pages, "application/json") as url:
            shells, config = Shells(product), json_config(url, len(pages))
            client, fields = shells.client, config["callbacks"]["parse_page"]["extract"]
            product.add(config)
            yield shells.write("`crawl` of a JSON API", "crawl", "site")
            since = datetime.now(UTC).isoformat()
            fields["name"]["processors"].append("lowercase")
            product.add(config)
            yield shells.write("`crawl` that changes every item", "crawl", "site")
            with shells.serving(), client:
                yield from _readings(shells, since)
            fields["kind"] = {"json_path": "tags.0"}
            product.add(config)
            yield shells.write("`reparse` that changes every item", "reparse", "site")
            yield shells.write("`spiders delete`", "spiders", "delete", "site", "--force")

    yield from _tenfold("items", options.scaled(20_000), jobs)


def _readings(shells, since):
    read, client, site = shells.read, shells.client, "/spiders/site"
    yield read("`show`", "show site", lambda: client.show("site"), f"{site}/items")
    yield read("`health`", "health site", lambda: client.health("site"), site)
    yield read(
        "`changes`; the API's first page",
        "changes site --json",
        lambda: iter(client.changes("site").changes),
        f"{site}/changes",
    )
    yield read(
        "`history`; the API's one item",
        "history site --json",
        lambda: client.history("site"),
        f"{site}/items/1",
    )
    for kind, more in (("jsonl", {"since": since}), ("jsonl", {}), ("csv", {}), ("parquet", {})):
        file = shells.product.folder / f"items.{kind}"
        yield read(
            "`export --since`" if more else f"`export` as {kind}",
            f"export site -o {file}" + f" --since {since}" * bool(more),
            lambda file=file, more=more: client.export("site", file, **more),
            f"{site}/export?format={kind}" + f"&since={quote(since)}" * bool(more),
        )


def many_spiders(options):
    def jobs(count):
        with Product() as product, serving(json_pages(2, 20), "application/json") as url:
            shells, folder = Shells(product), product.folder / "configs"
            folder.mkdir()
            for n in range(count):
                config = json_config(url, 2) | {"name": f"site{n}"}
                (folder / f"{n}.json").write_text(json.dumps(config))
            with shells.client as client:
                yield shells.read(
                    "`spiders import` of a folder",
                    f"spiders import {folder}",
                    lambda: client.import_spiders([folder]),
                )
                yield shells.write("`crawl --all` of two pages each", "crawl", "--all")
                with shells.serving():
                    yield shells.read("`spiders list`", "spiders list", client.spider_summaries)
                    yield shells.read("`health`", "health", client.health, "/spiders")

    yield from _tenfold("spiders", options.scaled(30), jobs)


def many_pages(options):
    def jobs(count):
        with closing(RunningShop(count)) as site, Product() as product:
            shells, config = Shells(product), site.config()
            product.add(config)
            yield shells.write("`crawl` of the shop", "crawl", "shop")
            yield shells.write("`reparse`", "reparse", "shop")
            with shells.client as client:
                yield shells.read("`preview`", "preview shop", lambda: client.preview("shop"))
            yield shells.write("`db prune`", "db", "prune")

    yield from _tenfold("products", options.scaled(2000), jobs)


def many_start_urls(options):
    def jobs(count):
        with Product() as product, serving(json_pages(1, 1), "application/json") as url:
            config = json_config(url, 0)
            del config["callbacks"]["parse_page"]["id"]
            config["start_urls"] = [f"{url}/api/0?n={n}" for n in range(count)]
            product.add(config)
            yield Shells(product).write("`crawl --limit 5`", "crawl", "site", "--limit", 5)

    yield from _tenfold("start URLs", options.scaled(100_000), jobs)


FEATURES = [many_items, many_spiders, many_pages, many_start_urls]
