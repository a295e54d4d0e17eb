"""Crawls side by side with the peers. A contest fails unless all give the same items."""

import gzip
import json
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measure import Cost, measure, middle
from benchmarks.product import CONNECTIONS, ROOT, Product
from benchmarks.sites import serving
from tests.sites.running_shop import RunningShop

# As Debian's python3-doc, postgresql-doc, sqlite3-doc and git-doc packages install them.
MANUALS = {
    "Python": "python3*/html",
    "PostgreSQL": "postgresql-doc-*/html",
    "SQLite": "sqlite3",
    "Git": "git-doc",
}
_SLOW = 30


@dataclass(frozen=True)
class Result:
    workload: str
    peer: str
    ours: Cost
    theirs: Cost


def _peer(job, urls):
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "urls.json"), Path(folder, "items.jsonl")
        source.write_text(json.dumps(urls))
        python = ROOT / "benchmarks/.venv/bin/python"
        cost = measure([python, "-P", ROOT / "benchmarks/peers.py", job, source, target])
        return cost, [json.loads(line) for line in target.read_text().splitlines()]


def _ours(config, workers):
    with Product() as scrapai:
        scrapai.add(config)
        return scrapai("crawl", config["name"], "--workers", workers), scrapai.items(config["name"])


def same_items(ours, theirs):
    one, other = ({json.dumps(item, sort_keys=True) for item in items} for items in (ours, theirs))
    if not one or one != other or len(one) != len(ours):
        raise SystemExit(f"Items differ: {len(one)} and {len(other)}; {[*one ^ other][:4]}")


def contest(workload, config, peers, rounds, workers=1, check=same_items):
    """The contestants take turns. One that needs over 30 s runs once."""
    ours, theirs = [], {peer: [] for peer in peers}
    for _ in range(rounds):
        cost, our_items = _ours(config, workers)
        ours.append(cost)
        for peer, job in peers.items():
            if not theirs[peer] or theirs[peer][0].wall < _SLOW:
                cost, their_items = _peer(job, config["start_urls"])
                theirs[peer].append(cost)
                check(our_items, their_items)
    return [Result(workload, peer, middle(ours), middle(costs)) for peer, costs in theirs.items()]


def _config(urls, callback, **keys):
    site = {"name": "site", "allowed_domains": ["127.0.0.1"], "start_urls": urls}
    return {**site, "settings": CONNECTIONS, "callbacks": {"parse_page": callback}, **keys}


def shop(options):
    peers = {"Scrapy": "scrapy", "Crawlee": "crawlee", "Scrapling": "scrapling"}
    count = options.scaled(3000)
    with closing(RunningShop(count, "--lifetime", 7200)) as site:
        yield from contest(f"Shop, {count:,} products", site.config(), peers, options.rounds)


def large_shop(options):
    peers = {"Crawlee": "crawlee", "Scrapling": "scrapling"}
    count = options.scaled(10_000)
    with closing(RunningShop(count, "--lifetime", 7200)) as site:
        name = f"Shop, {count:,} products, two workers"
        yield from contest(name, site.config(), peers, options.rounds, workers=2)


def url_list(options):
    for count, workers in ((options.scaled(3000), 1), (options.scaled(10_000), 2)):
        with closing(RunningShop(count, "--seed", 2)) as site:
            config = site.config(start_urls=list(site.truth()), rules=[])
            name = f"List of {count:,} URLs" + ", two workers" * (workers > 1)
            yield from contest(name, config, {"Scrapy": "scrapy_list"}, options.rounds, workers)


def manuals(options):
    sections = {"css": "h2::attr(id)", "get_all": True}
    callback = {
        "extract": {"url": {"page": "url"}, "title": {"css": "title::text"}, "sections": sections}
    }
    rules = [{"allow": r"\.html$", "callback": "parse_page"}]

    def check(ours, theirs):
        # A CrawlSpider gives its start page to no callback unless a link leads back to it.
        same_items(*([i for i in items if i["url"] != start] for items in (ours, theirs)))

    everything = {}
    for name, pattern in MANUALS.items():
        for folder in sorted(Path("/usr/share/doc").glob(pattern))[-1:]:
            files = (path for path in folder.rglob("*.html") if path.is_file())
            pages = {f"/{name}/{path.relative_to(folder)}": path.read_bytes() for path in files}
            everything |= pages
            with serving(pages) as url:
                start = f"{url}/{name}/index.html"
                config = _config([start], callback, rules=rules)
                peers = {"Scrapy": "scrapy_manual"}
                yield from contest(f"{name} manual", config, peers, options.rounds, check=check)
    if everything:
        everything["/"] = "".join(f'<a href="/{m}/index.html"></a>' for m in MANUALS).encode()
        with serving(everything) as url:
            config = _config([start := f"{url}/"], callback, rules=rules)
            yield from contest("All manuals, two workers", config, peers, options.rounds, 2, check)


def json_config(url, pages):
    paths = {"sku": "sku", "name": "name", "price": "offer.price"}
    fields = {name: {"json_path": path} for name, path in paths.items()}
    fields["name"]["processors"] = ["strip"]
    callback = {"iterate": {"json_path": "data"}, "id": "sku", "extract": fields}
    return _config([f"{url}/api/{page}" for page in range(pages)], callback)


def json_pages(pages, rows):
    def row(number):
        offer = {"price": number % 9973 / 100, "currency": "EUR", "seller": {"id": number % 50}}
        return {"sku": f"S{number}", "name": f" Item {number} ", "offer": offer, "tags": ["a", "b"]}

    return {
        f"/api/{page}": json.dumps({"data": [row(page * rows + n) for n in range(rows)]}).encode()
        for page in range(pages)
    }


def json_api(options):
    def check(ours, theirs):
        same_items([{k: v for k, v in item.items() if k != "url"} for item in ours], theirs)

    pages = options.scaled(2000)
    with serving(json_pages(pages, 20), "application/json") as url:
        name, peers = f"JSON API, {pages:,} pages of 20 rows", {"Scrapy": "scrapy_json"}
        yield from contest(name, json_config(url, pages), peers, options.rounds, check=check)


def articles(options):
    if not options.articles:
        return
    from benchmarks.article_quality import score

    labels = json.loads((options.articles / "ground-truth.json").read_text())
    files = options.articles.rglob("*.html.gz")
    pages = {
        f"/{file.name.partition('.')[0]}": gzip.decompress(file.read_bytes()) for file in files
    }

    def f1(items):
        texts = {item["url"]: item["content"] or "" for item in items}
        return score((labels[u.split("/")[3][:-2]]["articleBody"], texts.get(u, "")) for u in urls)[
            2
        ]

    def check(ours, theirs):
        if f1(ours) < f1(theirs) or max(Counter(item["url"] for item in ours).values()) > 1:
            raise SystemExit(f"F1 is {f1(ours):.3f} against {f1(theirs):.3f}")

    with serving(pages) as url:
        urls = [f"{url}{path}?{copy}" for copy in range(5) for path in pages]
        config, peers = (
            _config(urls, {"article": True}),
            {"Scrapy + trafilatura": "scrapy_articles"},
        )
        yield from contest(f"{len(urls)} articles", config, peers, options.rounds, check=check)


CONTESTS = [shop, large_shop, url_list, manuals, json_api, articles]
