"""Each template, with only its host swapped, on a site of the shape that it expects."""

import json
import re
from datetime import UTC, datetime

import pytest

from scrapai.resources import CHECKOUT, folder
from tests.command import fields
from tests.fetching.guarded import Challenge
from tests.fetching.support import needs_browser
from tests.sites.site import Reply, links

TEXT = [
    "The harbour wall was finished on Monday, two winters after a storm carried half of it away.",
    "Masons set nine hundred granite blocks, each cut to fit its neighbours without any mortar.",
    "The fishing fleet, which has been mooring up the coast, is due home before the month is out.",
]


def article(title, head=""):
    return f"""<title>{title}</title>{head}<meta name="author" content="Ines Roca">
        <meta property="article:published_time" content="2025-04-07T08:00:00+00:00">
        <article><h1>{title}</h1><p>{"</p><p>".join(TEXT)}</p></article>"""


def check_articles(items, *titles):
    assert sorted(item["title"] for item in items) == [*titles]
    for item in items:
        assert (item["author"], item["published_date"][:10]) == ("Ines Roca", "2025-04-07")
        assert all(paragraph in item["content"] for paragraph in TEXT)


@pytest.fixture
def crawl(cli, site):
    def run(name):
        config = cli("templates", name).json
        config["allowed_domains"] = [site.host]
        config["start_urls"] = [re.sub("https://[^/]+", site.url, u) for u in config["start_urls"]]
        return fields(cli.scrape(config))

    return run


def test_every_template_is_listed_documented_tested_and_imports_as_it_is(cli):
    listed = cli("templates", "--json").json
    files = sorted(folder("templates").iterdir())
    assert [f"{one['name']}_spider.json" for one in listed] == [path.name for path in files]
    manual, shown = (CHECKOUT / "docs/templates.md").read_text(), cli("templates").out
    for one, path in zip(listed, files, strict=True):
        assert f"test_{one['name']}" in globals()
        assert f"`{one['name']}`" in manual and one["description"] in shown
        (domain,) = json.loads(path.read_bytes())["allowed_domains"]
        assert domain.endswith(".example") or f"Not checked against {domain}" in one["description"]
        cli("spiders", "import", path)


def test_a_template_goes_by_its_file_name_too(cli):
    assert cli("templates", "real-estate_spider.json").json["name"] == "real_estate"
    assert "did you mean 'forum'" in cli("templates", "forums", status=1).err


def test_bbc(crawl, site):
    site["/news"] = links("/news/articles/c1", "/news/world/europe", "/news/live/a", "/sport")
    site["/news/world/europe"] = links("/news/articles/c2", "/news/articles/c1#comments")
    site["/news/articles/c1"], site["/news/articles/c2"] = article("Ferry"), article("Harbour")
    check_articles(crawl("bbc"), "Ferry", "Harbour")
    assert len(site.paths) == 4


def test_reuters(crawl, site):
    dates = {
        "/world/harbour-2025-04-07/": datetime.now(UTC),
        "/world/old-2020-01-01/": "2020-01-01",
    }
    entries = (
        f"<url><loc>{site.url}{path}</loc><lastmod>{str(date)[:10]}</lastmod></url>"
        for path, date in dates.items()
    )
    site["/"], site["/robots.txt"] = "<h1>Home</h1>", f"Sitemap: {site.url}/news.xml"
    site["/news.xml"] = f"<urlset>{''.join(entries)}</urlset>"
    for path in dates:
        site[path] = article("Harbour", '<meta property="article:section" content="World">')
    check_articles(items := crawl("reuters"), "Harbour")
    assert items[0]["section"] == "World"


def test_ecommerce(crawl, site):
    site["/"] = links("/category/pans", "/category/pans?sort=price")
    site["/category/pans"] = links("/product/1", "?page=2")
    site["/category/pans?page=2"] = links("/product/2")
    for n, stock in ((1, "<button>Add to cart</button>"), (2, "Not in stock")):
        site[f"/product/{n}"] = f"""<h1>Pan {n}</h1><p>€{n}9.50<p>{stock}
            <script type="application/ld+json">{{"@type": "Product", "sku": "P{n}"}}</script>
            <div class=gallery><img src=/{n}.jpg></div>"""
    assert crawl("ecommerce") == [
        {
            "sku": f"P{n}",
            "name": f"Pan {n}",
            "price": n * 10 + 9.5,
            "currency": "EUR",
            "availability": "InStock" if n == 1 else "OutOfStock",
            **dict.fromkeys(("regular_price", "gtin", "brand", "description")),
            "images": [f"{site.url}/{n}.jpg"],
        }
        for n in (1, 2)
    ]


def test_second_request(crawl, site):
    site["/"] = links(*(f"/product/{n}" for n in (1, 2, 3)))
    for n, code in ((1, "<p>SKU: PAN1"), (2, "<p>SKU: PAN2"), (3, "")):
        site[f"/product/{n}"] = f"<h1>Pan {n}</h1><p>€{n}9.50{code}"
    comments = [{"user": {"name": "Ida"}, "body": "Heavy"}]
    site["/api/products/PAN1"] = {"stock": {"count": 0}, "comments": comments}
    items = sorted(crawl("second_request"), key=lambda item: item["name"])
    # The second has no data at its endpoint, and the third has no SKU to ask with.
    assert [[one.get(key) for key in ("url", "price", "stock", "comments")] for one in items] == [
        [f"{site.url}/product/1", 19.5, 0, [{"author": "Ida", "text": "Heavy"}]],
        [f"{site.url}/product/2", 29.5, None, None],
        [f"{site.url}/product/3", 39.5, None, None],
    ]


def test_jobs(crawl, site):
    for n, path in ((1, "/search?q=engineer"), (2, "/search?q=engineer&page=2")):
        site[path] = f"""<div class=vacancy><h2><a href=/job/{n}>Fitter {n}</a></h2>
            <p class=employer>Yard<p class=location>Hull</div>"""
        site[f"/job/{n}"] = """<p class=salary>£41,000</p><time datetime=2025-04-07></time>
            <div class=description><p>Mend <b>boats</b>.</div>"""
    site.pages["/search?q=engineer"] += '<a class=next href="?q=engineer&page=2">Next</a>'
    assert crawl("jobs") == [
        {
            "title": f"Fitter {n}",
            "employer": "Yard",
            "location": "Hull",
            "salary": {"amount": 41000, "currency": "GBP", "raw": "£41,000"},
            "posted": "2025-04-07T00:00:00",
            "description": "Mend **boats**.",
        }
        for n in (1, 2)
    ]


@needs_browser
def test_real_estate(crawl, site):
    site["/for-sale"] = """<main></main><button class=show-more>More</button><script>
        const [main, button] = document.querySelectorAll('main, button');
        (button.onclick = () => {
            const n = main.children.length + 1;
            main.innerHTML += `<div class=home><a href=/home/${n}><address>${n} Quay St</address>
                </a><p class=price>£${n}00,000</div>`;
            if (n == 2) button.remove();
        })()</script>"""
    for n in (1, 2):
        site[f"/home/{n}"] = f"""<dl><dt>Bedrooms<dd>{n}<dt>Floor area<dd>71.5 m²</dl>
            <a class=map href="/map?q=53.74,-0.33">Map</a>"""
    assert crawl("real_estate") == [
        {
            "address": f"{n} Quay St",
            "price": {"amount": n * 100_000, "currency": "GBP", "raw": f"£{n}00,000"},
            "bedrooms": n,
            "floor_area": 71.5,
            "coordinates": "53.74,-0.33",
        }
        for n in (1, 2)
    ]


def test_forum(crawl, site):
    def thread(*numbers):
        return "<h1>Knots</h1>" + "".join(
            f"""<article class=post id=p{n}><b class=author>ida</b>
            <time datetime=2025-04-07T08:00Z></time><div class=message>Try {n}</div></article>"""
            for n in numbers
        )

    site["/"], site["/boards/rigging"] = links("/boards/rigging"), links("/threads/knots")
    site["/threads/knots"] = thread(1, 2) + '<a rel=next href="?page=2">Next</a>'
    site["/threads/knots?page=2"] = thread(3)
    same = {"thread": "Knots", "author": "ida", "posted": "2025-04-07T08:00:00+00:00"}
    assert crawl("forum") == [{**same, "post_id": f"p{n}", "text": f"Try {n}"} for n in (1, 2, 3)]


def test_json_api(crawl, cli, site):
    def events(call):
        if call.headers["Authorization"] != "Bearer 5ecret-token":
            return Reply("", 401)
        n = int(call.query.get("cursor", 1))
        event = {"id": n, "name": "Regatta", "venue": {"city": "Hull"}, "starts_at": 1744012800}
        return {"data": [event], "meta": {"next_cursor": "2" if n == 1 else None}}

    cli.env["SCRAPAI_SECRET_API_TOKEN"], site["/v1/events"] = "5ecret-token", events
    same = {"name": "Regatta", "city": "Hull", "starts": "2025-04-07T08:00:00+00:00"}
    assert crawl("json_api") == [{"id": n, **same} for n in (1, 2)]


@needs_browser
def test_cloudflare(crawl, site):
    challenge = Challenge(site)
    site["/"] = challenge.before(links("/topics/sea"))
    site["/topics/sea"] = challenge.before(links("/stories/harbour"))
    site["/stories/harbour"] = challenge.before(article("Harbour"))
    check_articles(crawl("cloudflare"), "Harbour")
    assert len(challenge.passes) == 1
