"""The command, and crawls with the configs that it prints."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.command import fields
from tests.sites.running_shop import by_url
from tests.sites.site import links

SCALARS = ("sku", "name", "price", "rating", "stock", "added", "features", "description")
NAMES = [f"{wood} {thing}" for wood in ("Oak", "Ash", "Elm") for thing in "abcdefghijklmn"]
THINGS = [{"name": name, "price": 129 + 7.25 * n} for n, name in enumerate(NAMES)]
FIRST = {"name": "Oak a", "price": "129.00"}


def learned(cli, url, examples, *options):
    pairs = [f"--example={name}={value}" for name, value in examples.items()]
    return cli("learn", url, *pairs, *options).json


def slug(thing):
    return thing["name"].lower().replace(" ", "-")


def cards(things, href):
    return "".join(
        f'<li class="item"><h3><a href="{href(one)}">{one["name"]}</a></h3>'
        f"<em>£{one['price']:.2f}</em></li>"
        for one in things
    )


def furnish(site, href, listing, pager, menu=""):
    """Three categories of three pages each, and a page for each thing."""
    menu += links("/", "/about", "/cart", *(listing(wood, 1) for wood in ("oak", "ash", "elm")))
    top = f'<title>Woodshop</title><nav class="menu">{menu}</nav>'
    site["/"] = f"{top}<h1>Welcome</h1>"
    site["/about"] = f"{top}<h1>About us</h1><p>Since 1999.</p>"
    for index, wood in enumerate(("oak", "ash", "elm")):
        own = THINGS[14 * index : 14 * index + 14]
        for page in (1, 2, 3):
            rows = cards(own[5 * page - 5 : 5 * page], href)
            site[listing(wood, page)] = (
                f'{top}<h1>{wood}</h1><ul class="things">{rows}</ul>'
                f'<div class="pager">{pager(wood, page)}</div>'
            )
    for one in THINGS:
        site[href(one)] = (
            f'{top}<article class="thing"><h1>{one["name"]}</h1>'
            f'<p class="cost">£{one["price"]:.2f}</p></article>'
            f'<aside class="related"><ul>{cards(THINGS[:3], href)}</ul></aside>'
        )


def by_query(wood, page):
    return f"/{wood}" + f"?page={page}" * (page > 1)


def numbered(wood, page):
    return "".join(f'<a href="?page={n}">{n}</a>' for n in (1, 2, 3)) + links("?sort=price")


SITES = {
    "folders with an index": (
        lambda one: f"/catalogue/{slug(one)}_{THINGS.index(one)}/index.html",
        lambda wood, n: f"/catalogue/kind/{wood}/" + (f"page-{n}.html" if n > 1 else "index.html"),
        lambda wood, n: f'<li class="next"><a href="page-{n + 1}.html">more</a></li>' * (n < 3),
    ),
    "flat URLs and numbered pages": (lambda one: f"/{slug(one)}", by_query, numbered),
    "things under their category": (
        lambda one: f"/{slug(one)[:3]}/{slug(one)}",
        lambda wood, n: f"/{wood}/" + f"page/{n}/" * (n > 1),
        lambda wood, n: f'<a href="/{wood}/page/{n + 1}/">Older »</a>' * (n < 3),
    ),
    "queries": (
        lambda one: f"/index.php?route=thing&id={THINGS.index(one)}",
        lambda wood, n: f"/index.php?route=list&wood={wood}" + f"&p={n}" * (n > 1),
        lambda wood, n: f'<a rel="next" href="?route=list&wood={wood}&p={n + 1}">on</a>' * (n < 3),
    ),
}


@pytest.mark.parametrize("start", ["detail", "listing"])
@pytest.mark.parametrize(("href", "listing", "pager"), SITES.values(), ids=SITES)
def test_the_rules_reach_every_item_once(cli, site, start, href, listing, pager):
    furnish(site, href, listing, pager)
    config = learned(
        cli, site.url + (href(THINGS[0]) if start == "detail" else listing("oak", 1)), FIRST
    )
    assert ("iterate" in config["callbacks"]["parse_item"]) == (start == "listing")
    assert fields(cli.scrape(config)) == fields(THINGS), json.dumps(config)
    assert not [path for path in site.paths if "cart" in path]


@pytest.mark.parametrize(("seed", "product"), [(1, 7), (5, 113)])
def test_a_shop_from_one_product(cli, shop, seed, product):
    running = shop(200, "--seed", seed)
    truth = {url: {name: one[name] for name in SCALARS} for url, one in running.truth().items()}
    url = f"{running.url}/product/{product}"
    assert by_url(cli.scrape(learned(cli, url, truth[url]))) == truth


def test_a_shop_from_one_category_page(cli, shop):
    running = shop(1000)
    truth = [{name: one[name] for name in ("name", "price")} for one in running.truth().values()]
    config = learned(cli, f"{running.url}/category/3/page/1", truth[43], "--name", "cards")
    assert fields(cli.scrape(config)) == fields(truth)
    assert not [path for path in running.hits()["hits"] if path.endswith("/product/999")]


def test_a_table_under_a_heading(cli, site):
    rows = "".join(f"<tr><td><a href='/{slug(t)}'>{t['name']}</a><td>{t['price']}" for t in THINGS)
    site["/list"] = f"<h1>Spring list</h1><table><tr><th>Thing<th>Price{rows}</table>"
    config = learned(cli, f"{site.url}/list", {**FIRST, "list": "Spring list"})
    assert fields(cli.scrape(config)) == fields({"list": "Spring list", **one} for one in THINGS)


def test_the_kind_can_be_insisted_on(cli, site):
    site["/"] = "<ul>" + "".join(f"<li>{name}" for name in NAMES) + "</ul>"
    config = learned(cli, site.url, {"name": "Oak c"}, "--kind", "listing")
    assert [item["name"] for item in cli.scrape(config)] == NAMES


def api_by_link(query):
    at = int(query.get("from", 0))
    return {
        "data": {"things": THINGS[at : at + 9]},
        "links": {"next": f"?from={at + 9}" * (at < 33)},
    }


def api_by_cursor(query):
    at = int(query.get("cursor", "c0")[1:])
    return {"things": THINGS[at : at + 9], "next_cursor": f"c{at + 9}" if at < 33 else None}


def api_by_number(query):
    return THINGS[9 * int(query.get("page", 1)) - 9 :][:9]


def api_by_offset(query):
    return {"results": THINGS[int(query.get("offset", 0)) :][:9], "total": len(THINGS)}


@pytest.mark.parametrize("api", [api_by_link, api_by_cursor, api_by_number, api_by_offset])
def test_a_json_listing(cli, site, api):
    site["/api"] = lambda call: api(call.query)
    assert fields(cli.scrape(learned(cli, f"{site.url}/api", FIRST))) == fields(THINGS)


def test_a_feed(cli, site):
    item = "<item><title>{name}</title><x:price>{price}</x:price></item>"
    items = "".join(item.format(**one) for one in THINGS)
    site["/feed"] = f'<?xml version="1.0"?><rss xmlns:x="x"><channel>{items}</channel></rss>'
    assert fields(cli.scrape(learned(cli, f"{site.url}/feed", FIRST))) == fields(THINGS)


def test_a_json_object(cli, site):
    site["/api/1"] = {
        "thing": {"title": "Oak a", "cost": "129.00", "tags": [{"t": "a"}, {"t": "b"}]}
    }
    config = learned(cli, f"{site.url}/api/1", FIRST, "-e", "tags=a", "-e", "tags=b")
    assert fields(cli.scrape(config)) == [{**THINGS[0], "tags": ["a", "b"]}]


def test_bad_input_is_named(cli, site, barred_site):
    site["/"] = "<h1>Oak stool</h1>"
    for args, status, message in [
        ([site.url, "-e", "name"], 2, "is not NAME=VALUE"),
        ([site.url, "-e", "name=Oak stol"], 1, 'The nearest text is "Oak stool"'),
        ([site.url, "-e", "_url=Oak stool"], 1, "every item has this name"),
        ([f"{site.url}/none", "-e", "a=b"], 1, "404"),
        ([barred_site.url, "-e", "a=b"], 1, "--allow-host"),
    ]:
        result = cli("learn", *args, status=status)
        assert message in result.err
        assert result.out == ""
    assert barred_site.calls == []


def test_the_documented_example(cli, site):
    page = (Path(__file__).parents[2] / "docs" / "learn.md").read_text(encoding="utf-8")
    command = re.search(r"^scrapai (learn .*?) >", page.replace("\\\n", ""), re.MULTILINE)[1]
    furnish(site, lambda one: f"/p/{THINGS.index(one)}", by_query, numbered)
    site["/p/0"] = site.pages["/p/0"].replace("Oak a", "Oak stool")
    config = cli(*shlex.split(command.replace("https://shop.example/p/7", f"{site.url}/p/0"))).json
    assert config["name"] == "shop"
    assert len(cli.scrape(config)) == len(THINGS)
