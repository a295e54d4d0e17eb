"""A site is crawled, changes, and is crawled again. Then `repair` must be right, or decline."""

import random
import re
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.command import Cli, fields
from tests.servers import location, postgres  # noqa: F401
from tests.sites.running_shop import by_url
from tests.sites.site import Reply, Site, links

COUNT = 24
PRICE = {"css": "span.price::text", "processors": ["parse_float"]}


def thing(n):
    rng = random.Random(n)
    return {
        "name": f"{rng.choice(['Oak', 'Ash', 'Elm'])} stool no. {n}",
        "price": rng.randrange(2000, 90_000) / 100,
        "stock": rng.randrange(1, 6),
        "reviews": [
            {"by": f"reader{n}x{i}", "stars": rng.randrange(1, 6)} for i in range(2 + n % 3)
        ],
    }


THINGS = [thing(n) for n in range(COUNT)]


def publish(site, markup, folder=""):
    for n, one in enumerate(THINGS):
        text = markup(n) if callable(markup) else markup
        cut = round(one["price"] * 0.8, 2)
        body = text.format(**one, cut=cut, other=1 + n % 5, review=one["reviews"][0])
        title = f"<title>{one['name']}</title><h1>{one['name']}</h1>"
        site[f"{folder}/p/{n}"] = f"{title}<main>{body}</main>"


def test_the_shop_gets_every_price_back_with_its_server_off(location, tmp_path, own, shop):  # noqa: F811
    cli, running = own(Cli(tmp_path, location)), shop(300)
    cli.add(running.config())
    for edition in (1, 2, 3, 3):
        running.close()
        running = shop(300, "--edition", edition, "--port", running.port)
        cli("crawl", "shop", status=None)
    truth = running.truth()
    running.close()
    before = cli("spiders", "export", "shop").out

    shown = cli("repair", "shop")
    assert cli("spiders", "export", "shop").out == before
    page = (Path(__file__).parents[2] / "docs" / "repair.md").read_text(encoding="utf-8")
    assert re.sub(r"\d+", "N", shown.out) in re.sub(r"\d+", "N", page)

    cli("repair", "shop", "--apply")
    after = cli("spiders", "export", "shop").out
    assert after == before.replace("span.price::text", "span.amount-now::text")
    assert "Nothing to repair" in cli("repair", "shop").err
    cli("reparse", "shop")
    assert by_url(cli.items("shop")) == truth


def reviews(block, by, stars):
    row = f'<div class="{block}"><b class="{by}">{{by}}</b> <i class="{stars}">{{stars}}</i></div>'
    return lambda n: "".join(row.format(**one) for one in THINGS[n]["reviews"])


def sale(n):
    if n % 4:
        return '<p class="box"><b class="sum">${price}</b></p>'
    return '<p class="box"><del><b class="sum">${price}</b></del> <b class="sum">${cut}</b></p>'


OLD = '<span class="price">${price}</span>'
MOVES = {
    "into a label's cell": "<table><tr><th>Weight<td>{other}<tr><th>Price<td>${price}</table>",
    "into an attribute": '<button data-cost="{price}">Buy</button>',
    "into JSON-LD": '<script type="application/ld+json">{{"price": {price}}}</script>',
    "behind a number": '<p class="offer">{stock} left at ${price}</p>',
    "beside the postage": '<b class="sum">${price}</b><b class="shipping">$19.50</b>',
    "on only some pages": lambda n: OLD if n % 2 else '<span class="sum">${price}</span>',
}
SPELLINGS = {
    "a default": {
        "price": {**PRICE, "processors": ["parse_float", {"type": "default", "default": 0}]}
    },
    "required": {"price": {**PRICE, "required": True}},
    "xpath": {"price": {"xpath": "//span[@class='price']/text()", "processors": ["parse_price"]}},
    "hidden": {
        "p": {**PRICE, "processors": ["parse_price"], "hidden": True},
        "sum": {"path": "p.amount"},
    },
    "a list": {"prices": {"css": "span.price", "get": "markdown", "get_all": True}},
}
NESTED = {
    "a nested field": reviews("review", "by", "score"),
    "a nested list": reviews("opinion", "by", "stars"),
    "a nested list and all its fields": reviews("opinion", "who", "score"),
}
TRAPS = {
    "struck out": "<s>${price}</s> <b>${cut}</b>",
    "by its class": '<i class="price-was">${price}</i><p><i class="price-now">${cut}</i></p>',
    "by its label": '<p class="sum">Now ${cut}, was ${price}</p>',
    "by a style sheet": "<style>.a{{text-decoration:line-through}}</style>"
    '<p class="a">${price}</p><hr>Sale!<hr>Today!<p class="b">${cut}</p>',
    "by nothing but its neighbour": '<span class="a">${price}</span><span class="b">${cut}</span>',
    "repeated in an attribute": '<p data-price="{price}"><del>${price}</del> ${cut}</p>',
    "two that differ": lambda n: (
        '<p class="a">${price}</p><hr>And<hr>Or<p class="b">$'
        + ("{price}</p>" if n % 4 else "{cut}</p>")
    ),
    "gone": "<p>Ask us for the price. {stock} left.</p>",
    "most changed": lambda n: (
        '<p class="sum">${cut}</p>' if n % 4 else '<p class="sum">${price}</p>'
    ),
}
COINCIDENCES = {
    "small numbers": (
        '<p class="x">{stock}</p>',
        '<p class="a">{other}</p><p class="b">{review[stars]}</p>',
    ),
    "a constant": (lambda n: f'<p class="x">{3 if n % 8 else 0}</p>', '<p class="years">3</p>'),
    "another field": (lambda n: f'<p class="x">{{{"price" if n % 6 else "cut"}}}</p>' + OLD, OLD),
    "once on only some pages": (
        lambda n: '<p class="x">{price}</p>' * (n % 2),
        '<p class="sum">{price}</p>',
    ),
}
REVIEW = {"by": "b.by", "stars": {"selector": "i.stars", "parser": "parse_int"}}
REVIEWS = {"reviews": {"type": "nested_list", "selector": ".review", "extract": REVIEW}}
X = {"price": PRICE, "x": {"css": "p.x::text", "processors": ["parse_float"]}}
CASES = {
    **{name: ({"price": PRICE}, OLD, after) for name, after in (MOVES | TRAPS).items()},
    **{name: (one, OLD, '<span class="sum">${price}</span>') for name, one in SPELLINGS.items()},
    **{name: (REVIEWS, reviews("review", "by", "stars"), after) for name, after in NESTED.items()},
    **{name: (X, *markups) for name, markups in COINCIDENCES.items()},
    "a sale": ({"price": PRICE}, OLD, sale),
    "offers that ended": ({"price": PRICE}, lambda n: OLD * (n < 12), lambda n: OLD * (n < 5)),
}
"""The fields, and the markup before and after."""


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """One spider runs all the cases, each in a folder and with a callback of its own."""
    names = {name: f"c{index}" for index, name in enumerate(CASES)}
    with closing(Site()) as site, closing(Cli(tmp_path_factory.mktemp("repair"))) as cli:
        site["/"] = links(*(f"/{one}/p/{n}" for one in names.values() for n in range(COUNT)))
        rules = [{"allow": f"/{one}/", "callback": one} for one in names.values()]
        callbacks = {names[k]: {"extract": {"name": "h1", **case[0]}} for k, case in CASES.items()}
        cli.add(site.config(rules=rules, callbacks=callbacks))
        states = []
        for edition in (1, 2):
            for name, case in CASES.items():
                publish(site, case[edition], f"/{names[name]}")
            cli("crawl", "site", status=None)
            states.append(cli.items())
        site.calls.clear()
        before = cli("spiders", "export", "site").json["callbacks"]
        findings = cli("repair", "site", "--apply", "--json", status=3).json
        after = cli("spiders", "export", "site").json["callbacks"]
        cli("reparse", "site", status=None)
        assert site.calls == []
        items = cli.items()
    return {
        name: SimpleNamespace(
            good=fields(item for item in states[0] if item["_callback"] == one),
            items=fields(item for item in items if item["_callback"] == one),
            findings=[found for found in findings if found["path"].startswith(f"{one}.")],
            changed=before[one] != after[one],
        )
        for name, one in names.items()
    }


@pytest.mark.parametrize("name", [*MOVES, *SPELLINGS, *NESTED])
def test_the_values_are_restored(outcome, name):
    assert outcome[name].findings
    assert outcome[name].items == outcome[name].good, outcome[name].findings


@pytest.mark.parametrize("name", SPELLINGS)
def test_only_the_selector_changes(outcome, name):
    (finding,) = outcome[name].findings
    old, new = finding["old"], finding["new"]
    assert {key for key in old | new if old.get(key) != new.get(key)} <= {"css", "xpath"}


@pytest.mark.parametrize("name", [*TRAPS, *COINCIDENCES])
def test_it_declines_what_may_be_wrong(outcome, name):
    (finding,) = outcome[name].findings
    assert (finding["new"], finding["applied"], outcome[name].changed) == (None, False, False)
    assert finding["reason"]


def test_a_sale_on_some_pages_gives_the_new_prices(outcome):
    (finding,) = outcome["a sale"].findings
    assert (finding["agreeing"], finding["compared"]) == (18, COUNT)
    assert outcome["a sale"].items == fields(
        {"name": one["name"], "price": one["price"] if n % 4 else round(one["price"] * 0.8, 2)}
        for n, one in enumerate(THINGS)
    )


def test_offers_that_ended_are_no_fault(outcome):
    assert outcome["offers that ended"].findings == []


def list_things(site, things, row, name, price):
    for page in (0, 1):
        site[f"/list/{page}"] = '<ul class="menu"><li>Home<li>Help<li>Sale</ul>' + "".join(
            f'<div class="{row}"><h3><a class="{name}" href="/p/{THINGS.index(one)}">{one["name"]}'
            f'</a></h3><span class="{price}">${one["price"]}</span></div>'
            for one in things[12 * page : 12 * page + 12]
        )


@pytest.mark.parametrize(
    ("names", "follows"),
    [
        (("card", "name", "sum"), False),
        (("tile", "title", "sum"), False),
        (("tile", "name", "sum"), True),
    ],
)
def test_a_listing_whose_rows_have_also_moved(cli, site, names, follows):
    rows = {"iterate": {"selector": "div.card"}, "extract": {"name": "a.name", "price": PRICE}}
    callbacks = {"rows": rows}
    if follows:
        rows["iterate"]["follow"] = {"url": "a", "callback": "item"}
        callbacks["item"] = {"extract": {"stock": "main"}}
    publish(site, "{stock}")
    list_things(site, THINGS, "card", "name", "price")
    good = fields(cli.scrape(site.config(start_urls=f"{site.url}/list/[0-1]", callbacks=callbacks)))
    list_things(site, THINGS[2:] + THINGS[:2], *names)
    cli("crawl", "site", status=None)
    cli("repair", "site", "--apply")
    cli("crawl", "site")
    assert fields(cli.items("site", "--current")) == good


def test_a_json_api_that_renamed_its_keys(cli, site):
    site["/"] = {"things": [{"name": one["name"], "price": one["price"]} for one in THINGS]}
    extract = {"name": {"json_path": "name"}, "price": {"json_path": "price"}}
    config = site.config(
        callbacks={"rows": {"iterate": {"json_path": "things"}, "extract": extract}}
    )
    good = fields(cli.scrape(config))
    site["/"] = {"data": [{"title": t["name"], "cost": {"eur": t["price"]}} for t in THINGS[::-1]]}
    cli("crawl", "site", status=None)
    cli("repair", "site", "--apply")
    cli("reparse", "site")
    assert fields(cli.items("site", "--current")) == good


def test_a_fault_that_is_not_in_the_fields_is_told(cli, site):
    site["/"] = "<h1>Oak stool</h1>"
    cli.add(site.config(callbacks={"item": {"extract": {"name": "h1"}}}))
    assert "no stored pages" in cli("repair", "site", status=1).err
    cli("crawl", "site")
    site["/"] = Reply("No", 403)
    cli("crawl", "site", status=3)
    result = cli("repair", "site", "--json", status=3)
    assert result.json == []
    assert "403" in result.err
