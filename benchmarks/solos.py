"""scrapai against its own limits: the network, start-up, and ten times the size."""

import sys
from contextlib import closing
from dataclasses import dataclass

from benchmarks.contests import json_config, json_pages
from benchmarks.measure import Cost, measure, middle
from benchmarks.product import Product
from benchmarks.sites import serving
from tests.sites.running_shop import RunningShop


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
        cost = _crawl(site, options.rounds)
        least = len(site.hits()["hits"]) / 32 * 0.1
    remark = f"{least / cost.wall:.0%} of the rate that 32 connections allow"
    yield Figure("Shop with 100 ms latency", cost, remark)


def workers(options):
    count = options.scaled(10_000)
    with closing(RunningShop(count)) as site:
        one, two = (_crawl(site, options.rounds, "--workers", n) for n in (1, 2))
        yield Figure(f"Shop of {count:,}, one worker", one)
        yield Figure(f"Shop of {count:,}, two workers", two, f"{one.wall / two.wall:.2f}x as fast")


def start_up(options):
    with closing(RunningShop(100)) as site, Product() as scrapai:
        scrapai.add(site.config())
        scrapai("crawl", "shop")
        pairs = {"--help": "click", "spiders list": "sqlalchemy", "show shop": "sqlalchemy"}
        for command, library in pairs.items():
            bare = [sys.executable, "-c", f"import {library}"]
            turns = [(scrapai(*command.split()), measure(bare)) for _ in range(7 * options.rounds)]
            ours, theirs = map(middle, zip(*turns, strict=True))
            yield Figure(
                f"`{command}`", ours, f"{ours.wall / theirs.wall:.2f}x importing {library}"
            )


def _tenfold(jobs, sizes):
    """`jobs(size)` yields each job's name, cost and remark."""
    small, large = ([*jobs(size)] for size in sizes)
    for (name, before, remark), (_, after, later) in zip(small, large, strict=True):
        growth = f"{after.wall / before.wall:.1f}x the time"
        yield Figure(f"{name}, {sizes[0]:,}", before, remark)
        yield Figure(f"{name}, {sizes[1]:,}", after, "; ".join(filter(None, [growth, later])))


def shop_sizes(options):
    def jobs(count):
        with closing(RunningShop(count)) as site, Product() as scrapai:

            def typical(*args):
                return middle([scrapai(*args) for _ in range(options.rounds)])

            scrapai.add(site.config())
            scrapai("crawl", "shop")
            crawl = _crawl(site, options.rounds)
            yield "`crawl`, products", crawl, f"{crawl.wall / count * 1000:.2f} ms each"
            yield "`crawl` again, products", typical("crawl", "shop"), ""
            reparse = typical("reparse", "shop")
            yield "`reparse`, products", reparse, f"{reparse.wall / crawl.wall:.0%} of the crawl"
            yield "`preview`, products", typical("preview", "shop"), ""
            truth = site.truth()
            url, item = next(iter(truth.items()))
            examples = [f"--example={name}={item[name]}" for name in ("name", "price", "stock")]
            yield "`learn`, products", typical("learn", url, *examples), ""
            yield "`spiders import`, URLs", scrapai.add(site.config(start_urls=[*truth])), ""

    yield from _tenfold(jobs, (options.scaled(3000), options.scaled(30_000)))


def postgresql(options):
    from tests.servers import PostgreSQL

    def jobs(count):
        with closing(RunningShop(count)) as site:
            cost = _crawl(site, options.rounds, database=server.new_database)
            ratio = cost.wall / _crawl(site, 1).wall
            yield "`crawl` on PostgreSQL, products", cost, f"{ratio:.1f}x SQLite's time"

    with closing(PostgreSQL()) as server:
        yield from _tenfold(jobs, (options.scaled(3000), options.scaled(30_000)))


def item_counts(options):
    def jobs(count):
        pages = json_pages(count // 100, 100)
        with serving(pages, "application/json") as url, Product() as scrapai:
            config = json_config(url, len(pages))
            scrapai.add(config)
            yield "`crawl` of JSON, items", scrapai("crawl", "site"), ""
            yield "`show`, items", middle([scrapai("show", "site") for _ in range(9)]), ""
            for kind in ("jsonl", "json", "csv", "xlsx", "parquet"):
                cost = scrapai("export", "site", "-o", scrapai.folder / f"items.{kind}")
                yield f"`export` as {kind}, items", cost, f"{count / cost.wall:,.0f} a second"
            config["callbacks"]["parse_page"]["extract"]["name"]["processors"].append("lowercase")
            scrapai.add(config)
            scrapai("crawl", "site")
            yield "`changes`, changed items", scrapai("changes", "site", "--json"), ""
            yield "`spiders delete`, items", scrapai("spiders", "delete", "site", "--force"), ""

    yield from _tenfold(jobs, (options.scaled(100_000), options.scaled(1_000_000)))


SOLOS = [latency, workers, start_up, shop_sizes, postgresql, item_counts]
