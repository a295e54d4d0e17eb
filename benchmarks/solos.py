"""scrapai against its own limits: the network, many sites, a second visit and start-up."""

import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks.contests import shop_config
from benchmarks.measure import Cost, measure, middle
from benchmarks.product import Product
from benchmarks.sites import serving_many
from scrapai import Client
from tests.sites.running_shop import RunningShop
from tests.sites.shop import Shop


@dataclass(frozen=True)
class Figure:
    job: str
    cost: Cost
    remark: str = ""


def _crawl(site, rounds, *args, database=lambda: None):
    costs = []
    for _ in range(rounds):
        with Product(database()) as scrapai:
            scrapai.add(site.config())
            costs.append(scrapai("crawl", "shop", *args))
    return middle(costs)


def latency(options):
    with closing(RunningShop(options.scaled(3000), "--latency-ms", 100)) as site:
        cost = _crawl(site, 1)
        least = len(site.hits()["hits"]) / 32 * 0.1
    remark = f"{least / cost.wall:.0%} of the rate that 32 connections allow"
    yield Figure("Shop with 100 ms latency", cost, remark)


def small_sites(options):
    """As many pages as one large site has, but on a hundred slow hosts."""
    count = options.scaled(100)
    with closing(RunningShop(96 * count)) as site:
        large = _crawl(site, 1)
        yield Figure(f"One shop of {len(site.hits()['hits']):,} pages, no latency", large)
    with (
        serving_many(Shop(60, 1, 1).pages(), count, 0.1) as urls,
        Product() as scrapai,
        Client(scrapai.database, "127.0.0.0/24") as client,
    ):
        for n, url in enumerate(urls):
            client.import_spider(shop_config(url) | {"name": f"s{n}", "settings": {}})
        cost = scrapai("crawl", "--all")
        if [run.stats.counts.items for run in client.runs(limit=count)] != [60] * count:
            raise SystemExit("Items are missing.")
    job = f"`crawl --all`: {count} shops of 101 pages, 100 ms latency"
    yield Figure(job, cost, f"{cost.wall / large.wall:.2f}x the time")


def recrawl(options):
    count, turns = options.scaled(3000), []
    with closing(RunningShop(count)) as site:
        for _ in range(options.rounds):
            with Product() as scrapai:
                scrapai.add(site.config())
                turns.append((scrapai("crawl", "shop"), scrapai("crawl", "shop")))
                size = Path(scrapai.database).stat().st_size / 2**20
        alone = _crawl(site, options.rounds, "--workers", 1)
        command = [sys.executable, "-m", "benchmarks.floor", site.url]
        floor = middle([measure(command) for _ in range(options.rounds)])
    first, again = map(middle, zip(*turns, strict=True))
    yield Figure(f"Shop of {count:,}", first, f"The database takes {size:.1f} MB")
    yield Figure("The same again, unchanged", again, f"{again.wall / first.wall:.0%} of the time")
    yield Figure("The floor: wreq and the parser, nothing read or stored", floor)
    yield Figure("Shop with `--workers 1`", alone, f"{alone.wall / floor.wall:.1f}x the floor")


def start_up(options):
    with closing(RunningShop(100)) as site, Product() as scrapai:
        scrapai.add(site.config())
        scrapai("crawl", "shop")
        pairs = {"--help": "click", "spiders list": "sqlalchemy", "show shop": "sqlalchemy"}
        for command, library in pairs.items():
            bare = [sys.executable, "-c", f"import {library}"]
            turns = [(scrapai(*command.split()), measure(bare)) for _ in range(3 * options.rounds)]
            ours, theirs = map(middle, zip(*turns, strict=True))
            yield Figure(
                f"`{command}`", ours, f"{ours.wall / theirs.wall:.2f}x importing {library}"
            )


def postgresql(options):
    from tests.servers import PostgreSQL

    with closing(PostgreSQL()) as server, closing(RunningShop(options.scaled(3000))) as site:
        yield Figure("Shop on PostgreSQL", _crawl(site, 1, database=server.new_database))


SOLOS = [recrawl, postgresql, latency, small_sites, start_up]
