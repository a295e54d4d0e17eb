"""Crawls side by side with the peers. A contest fails unless all give the same items."""

import gzip
import json
import os
import shutil
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.measure import Cost, measure, middle
from benchmarks.product import CONNECTIONS, ROOT, Product
from benchmarks.sites import behind_nginx, serving
from tests.sites.running_shop import RunningShop
from tests.sites.shop import Shop

# As Debian's python3-doc, postgresql-doc, sqlite3-doc and git-doc packages install them.
MANUALS = {
    "Python": "python3*/html",
    "PostgreSQL": "postgresql-doc-*/html",
    "SQLite": "sqlite3",
    "Git": "git-doc",
}
_SLOW = 5


@dataclass(frozen=True)
class Result:
    workload: str
    peer: str
    ours: Cost
    theirs: Cost


def _peer(job, urls, env):
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "urls.json"), Path(folder, "items.jsonl")
        source.write_text(json.dumps(urls))
        python = ROOT / "benchmarks/.venv/bin/python"
        cost = measure(
            [python, "-P", ROOT / "benchmarks/peers.py", job, source, target], os.environ | env
        )
        return cost, [json.loads(line) for line in target.read_text().splitlines()]


def _ours(config, env):
    with Product() as scrapai:
        scrapai.env |= env
        scrapai.add(config)
        return scrapai("crawl", config["name"]), scrapai.items(config["name"])


def same_items(ours, theirs):
    if theirs and "markdown" in theirs[0]:
        # crawlberg gives no fields, so only the pages can be compared.
        ours, theirs = ([item["url"] for item in items] for items in (ours, theirs))
    one, other = ({json.dumps(item, sort_keys=True) for item in items} for items in (ours, theirs))
    if not one or one != other or len(one) != len(ours):
        raise SystemExit(f"Items differ: {len(one)} and {len(other)}; {[*one ^ other][:4]}")


def contest(workload, config, peers, rounds, check=same_items, **env):
    """The contestants take turns. A peer that needs over 5 s runs once, but not the fastest."""
    ours, theirs = [], {peer: [] for peer in peers}
    for _ in range(rounds):
        cost, our_items = _ours(config, env)
        ours.append(cost)
        for peer, job in peers.items():
            if not theirs[peer] or theirs[peer][0].wall < _SLOW or peer == "crawlberg":
                cost, their_items = _peer(job, config["start_urls"], env)
                theirs[peer].append(cost)
                check(our_items, their_items)
    return [Result(workload, peer, middle(ours), middle(costs)) for peer, costs in theirs.items()]


def _config(urls, callback, **keys):
    site = {"name": "site", "allowed_domains": ["127.0.0.1"], "start_urls": urls}
    return {**site, "settings": CONNECTIONS, "callbacks": {"parse_page": callback}, **keys}


def shop_config(url):
    config = json.loads((ROOT / "tests/sites/shop.json").read_text())
    return config | {"start_urls": [f"{url}/"], "allowed_domains": [urlsplit(url).hostname]}


def shop(options):
    names = ("crawlberg", "silkworm", "Crawlee", "Scrapling", "Scrapy")
    count, peers = options.scaled(3000), {name: name.lower() for name in names}
    with closing(RunningShop(count, "--lifetime", 7200)) as site:
        yield from contest(f"Shop, {count:,} products", site.config(), peers, options.rounds)


def tls(options):
    if not shutil.which("nginx"):
        return
    with behind_nginx(Shop(options.scaled(3000), 1, 1).pages()) as (url, authority):
        name, peers = "Shop over TLS, with gzip", {"crawlberg": "crawlberg"}
        trust = {"SSL_CERT_FILE": str(authority)}
        yield from contest(name, shop_config(url), peers, options.rounds, **trust)


def url_list(options):
    with closing(RunningShop(count := options.scaled(3000), "--seed", 2)) as site:
        config, peers = site.config(start_urls=[*site.truth()], rules=[]), {"Scrapy": "scrapy_list"}
        yield from contest(f"List of {count:,} URLs", config, peers, options.rounds)


def manuals(options):
    sections = {"css": "h2::attr(id)", "get_all": True}
    callback = {
        "extract": {"url": {"page": "url"}, "title": {"css": "title::text"}, "sections": sections}
    }
    rules = [{"allow": r"\.html$", "callback": "parse_page"}]

    def check(ours, theirs):
        # A CrawlSpider gives its start page to no callback unless a link leads back to it.
        same_items(*([i for i in items if i["url"] != start] for items in (ours, theirs)))

    for name, pattern in MANUALS.items():
        for folder in sorted(Path("/usr/share/doc").glob(pattern))[-1:]:
            files = (path for path in folder.rglob("*.html") if path.is_file())
            pages = {f"/{name}/{path.relative_to(folder)}": path.read_bytes() for path in files}
            with serving(pages) as url:
                start = f"{url}/{name}/index.html"
                config = _config([start], callback, rules=rules)
                peers = {"Scrapy": "scrapy_manual"}
                yield from contest(f"{name} manual", config, peers, options.rounds, check=check)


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
            # With its URL among its fields, no copy of an article is taken for the same item.
            _config(urls, {"article": True, "extract": {"url": {"page": "url"}}}),
            {"Scrapy + trafilatura": "scrapy_articles"},
        )
        yield from contest(f"{len(urls)} articles", config, peers, options.rounds, check=check)


CONTESTS = [shop, tls, url_list, manuals, json_api, articles]
