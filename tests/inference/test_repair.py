"""A site is crawled, changes, and is crawled again. Then `repair` must be right, or decline."""

import json
import random
import re
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.command import Cli, fields
from tests.sites.running_shop import by_url
from tests.sites.site import Reply, Site, links

COUNT = 20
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


def test_the_shop_gets_every_price_back_with_its_server_off(location, tmp_path, own, shop):
    cli, running = own(Cli(tmp_path, location)), shop(25)
    cli.add(running.config())
    for edition in (1, 2, 3, 3):
        running.close()
        running = shop(25, "--edition", edition, "--port", running.port)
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
    "into an attribute on only some pages": lambda n: (
        OLD if n % 2 else '<b data-cost="{price}"></b>'
    ),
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
WHOLE = {"price": {"css": "span.price", "get": "all_text", "processors": ["parse_float"]}}
SELLER = {"seller": "li:nth-of-type(2)"}
MAKER = {"maker": "p.maker"}


def cents(n):
    return f'<span class="price">{round(THINGS[n]["price"] * 100)}</span>'


MISREADINGS = {
    "in cents": ({"price": PRICE}, OLD, cents),
    "in cents, as a price": (
        {"price": {**PRICE, "processors": ["parse_price"]}},
        "<span class=price>{price:.2f}</span>",
        cents,
    ),
    "with raised cents": (
        {"price": PRICE},
        OLD,
        lambda n: '<span class="price">${}<sup>.{}</sup></span>'.format(
            *f"{THINGS[n]['price']:.2f}".split(".")
        ),
    ),
    "another product's price": (
        WHOLE,
        f'<div class="buy">{OLD}</div>',
        lambda n: (
            f'<aside>See also <span class="price">${THINGS[n - 1]["price"]}</span></aside>'
            f'<div class="buy">{OLD}</div>'
        ),
    ),
    "the postage": (
        WHOLE,
        f'<div class="buy">{OLD}</div>',
        f"<p class=postage><span class=price>$4.50</span></p><hr>Buy<hr><div class=buy>{OLD}</div>",
    ),
    "an inserted line": (
        SELLER,
        "<ul><li>New<li class=who>Sold to {review[by]}</ul>",
        "<ul><li>New<li>In stock<li class=who>Sold to {review[by]}</ul>",
    ),
    "a list that is there twice": (
        {"readers": {"css": "li.by", "get": "text", "get_all": True}},
        "<ul><li class=by>{reviews[0][by]}<li class=by>{reviews[1][by]}</ul>",
        "<ul class=wide><li class=by>{reviews[0][by]}<li class=by>{reviews[1][by]}</ul>"
        "<ul class=narrow><li class=by>{reviews[0][by]}<li class=by>{reviews[1][by]}</ul>",
    ),
    "a list that takes in another": (
        {"readers": {"css": "ul li", "get": "text", "get_all": True}},
        "<ul class=readers><li>{reviews[0][by]}<li>{reviews[1][by]}</ul>",
        "<ul class=readers><li>{reviews[0][by]}<li>{reviews[1][by]}</ul><ul><li>Help<li>Jobs</ul>",
    ),
}
ORDINARY = {
    "a sale, with the old price in the data": (
        WHOLE,
        OLD,
        '<script type="application/ld+json">{{"price": {price}}}</script>'
        '<span class="price">${cut}</span>',
    ),
    "a sale, with the old price far below": (
        WHOLE,
        OLD,
        '<span class="price">${cut}</span><hr>Details<hr><p class="tag-price">${price}</p>',
    ),
    "a newer review on top": (
        {"latest": "li.review"},
        "<ul><li class=review>By {reviews[0][by]}</ul>",
        "<ul><li class=review>By {reviews[1][by]}<li class=review>By {reviews[0][by]}</ul>",
    ),
    "a longer text": (
        MAKER,
        "<p class=maker>{reviews[0][by]}</p>",
        "<p class=maker>{reviews[0][by]} and {reviews[1][by]}</p>",
    ),
    "a list that grew": (
        {"readers": {"css": "ul li", "get": "text", "get_all": True}},
        "<ul class=readers><li>{reviews[0][by]}</ul>",
        "<ul class=readers><li class=reader>{reviews[0][by]}<li>{reviews[1][by]}</ul>",
    ),
}
NAMES = ["Ann", "Bo", "Cy", "Dee", "Eli"]
REASONS = {
    "of which the earlier value is only a part": (
        MAKER,
        "<p class=maker>{reviews[0][by]}</p>",
        lambda n: "<p class=makers>{reviews[0][by]} and " + NAMES[n % 5] + "</p>",
    ),
    "reads something else": (
        {"weight": {"css": "td.weight::text", "processors": ["parse_float"]}},
        "<table><tr><td class=weight>{price}</table>",
        lambda n: (
            "<p><b>9.5</b>"
            + "<b>{cut}</b>" * (n % 4 == 0)
            + "<b>{price}</b><b>7</b>"
            + "<b>8</b>" * (n % 5 == 0)
        ),
    ),
    "no longer on the pages": ({"price": PRICE}, OLD, "<p>Ask us.</p>"),
}
REVIEW = {"by": "b.by", "stars": {"selector": "i.stars", "parser": "parse_int"}}
REVIEWS = {"reviews": {"type": "nested_list", "selector": ".review", "extract": REVIEW}}
X = {"price": PRICE, "x": {"css": "p.x::text", "processors": ["parse_float"]}}
CASES = {
    **{name: ({"price": PRICE}, OLD, after) for name, after in (MOVES | TRAPS).items()},
    **{name: (one, OLD, '<span class="sum">${price}</span>') for name, one in SPELLINGS.items()},
    **{name: (REVIEWS, reviews("review", "by", "stars"), after) for name, after in NESTED.items()},
    **{name: (X, *markups) for name, markups in COINCIDENCES.items()},
    **MISREADINGS,
    **ORDINARY,
    **REASONS,
    "a sale": ({"price": PRICE}, OLD, sale),
    "offers that ended": ({"price": PRICE}, lambda n: OLD * (n < 10), lambda n: OLD * (n < 4)),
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


@pytest.mark.parametrize("name", [*MOVES, *SPELLINGS, *NESTED, *MISREADINGS])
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


@pytest.mark.parametrize("name", ORDINARY)
def test_values_that_merely_changed_are_left_alone(outcome, name):
    assert not outcome[name].changed


@pytest.mark.parametrize("reason", REASONS)
def test_it_says_why_it_declines(outcome, reason):
    (finding,) = outcome[reason].findings
    assert reason in str(finding["reason"]), finding


def test_a_sale_on_some_pages_gives_the_new_prices(outcome):
    (finding,) = outcome["a sale"].findings
    assert (finding["agreeing"], finding["compared"]) == (15, COUNT)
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
            for one in things[10 * page : 10 * page + 10]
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
    job = "crawl" if follows else "reparse"
    assert f"scrapai {job} site" in cli("repair", "site", "--apply").err
    cli(job, "site")
    cli("health", "site")
    assert fields(cli.items("site", "--current")) == good


def test_it_never_reads_a_whole_row(cli, site):
    def listing(row):
        site["/"] = "".join(f"<li>{row.format(**one)}</li>" for one in THINGS)

    listing('<b>{name}</b><span class="price">{price}</span>')
    extract = {"name": "b", "price": {"selector": ".price", "parser": "parse_float"}}
    good = fields(
        cli.scrape(
            site.config(callbacks={"rows": {"iterate": {"selector": "li"}, "extract": extract}})
        )
    )
    listing("{price} <b>{name}</b>")
    cli("crawl", "site", status=None)
    cli("repair", "site", "--apply")
    listing("<b>{name}</b> {price}")
    cli("crawl", "site")
    assert fields(cli.items("site", "--current")) == good


@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_table_that_gains_a_column(cli, site, place):
    def table(extra):
        rows = [["Name", "Price", "Buyer"]]
        rows += [[one["name"], one["price"], one["reviews"][0]["by"]] for one in THINGS]
        for n, row in enumerate(rows * extra):
            row.insert(place, n * 37 % 101 if n else "Shelf")
        lines = ("".join(f"<t{'dh'[not n]}>{cell}" for cell in row) for n, row in enumerate(rows))
        site["/"] = "<table><thead><tr>" + next(lines) + "<tbody><tr>" + "<tr>".join(lines)

    table(extra=False)
    extract = {name: f"td:nth-of-type({n})" for n, name in enumerate(("name", "price", "buyer"), 1)}
    extract["price"] = {"selector": extract["price"], "parser": "parse_float"}
    rows = {"iterate": {"selector": "tbody tr"}, "extract": extract, "id": "name"}
    good = fields(cli.scrape(site.config(callbacks={"rows": rows})))
    table(extra=True)
    cli("crawl", "site", status=None)
    cli("repair", "site", "--apply")
    cli("reparse", "site")
    assert fields(cli.items("site", "--current")) == good


def held_after(cli, site, extract, before, after):
    """Crawl the two markups in turn, the second of which must be held. Gives the good items."""
    site["/"] = links(*(f"/p/{n}" for n in range(COUNT)))
    publish(site, before)
    rules, item = [{"allow": "/p/", "callback": "item"}], {"extract": {"name": "h1", **extract}}
    good = fields(cli.scrape(site.config(rules=rules, callbacks={"item": item})))
    publish(site, after)
    cli("crawl", "site", status=3)
    return good


DATED = {"price": PRICE, "date": "time"}
SUM = '<span class="sum">${price}</span>'


def posted(n):
    return f"<time>2024-03-{n + 1:02}</time>"


def answered(n):
    return f"<time>2024-05-{n + 3:02}</time>"


HOLDS = {
    "an empty field": ({"price": PRICE}, OLD, SUM),
    "another scale": ({"price": PRICE}, OLD, cents),
    "one constant": (MAKER, "<p class=maker>{review[by]}", "<p class=maker>Share<p>{review[by]}"),
    "a wrong date beside an empty field": (
        DATED,
        lambda n: OLD + posted(n),
        lambda n: f"{SUM}<p>{answered(n)}<p>{posted(n)}",
    ),
}


@pytest.mark.parametrize(("extract", "before", "after"), HOLDS.values(), ids=HOLDS)
def test_repair_and_reparse_end_a_hold(cli, site, extract, before, after):
    good = held_after(cli, site, extract, before, after)
    cli("repair", "site", "--apply")
    cli("health", "site", status=3)
    cli("reparse", "site")
    assert cli("health", "site", "--json").json[0]["findings"] == []
    assert cli("show", "site", "--held", "--json").json == []
    assert fields(cli.items()) == good
    cli("crawl", "site")


def test_pages_that_kept_none_of_their_values_come_back(cli, site):
    site["/"] = links(*(f"/p/{n}" for n in range(COUNT)))
    publish(site, OLD)
    rules, item = [{"allow": "/p/", "callback": "item"}], {"extract": {"name": "h1", "x": PRICE}}
    good = fields(cli.scrape(site.config(rules=rules, callbacks={"item": item})))
    for n, one in enumerate(THINGS):
        site[f"/p/{n}"] = f"<h1>Holt Joinery</h1><h2>{{name}}</h2>{SUM}".format(**one)
    assert "no longer show their item" in cli("crawl", "site", status=3).err
    cli("repair", "site", "--apply")
    cli("reparse", "site")
    cli("health", "site")
    assert fields(cli.items()) == good


def test_a_field_that_is_not_mended_stays_held(cli, site):
    before, after = OLD + "<p class=maker>{review[by]}", SUM + "<p class=maker>Share"
    good = held_after(cli, site, {"price": PRICE, **MAKER}, before, after)
    found = cli("repair", "site", "--apply", "--json", status=3).json
    assert {one["path"]: one["applied"] for one in found} == {
        "item.price": True,
        "item.maker": False,
    }
    cli("reparse", "site", status=3)
    assert "item.maker" in cli("health", "site", status=3).out
    assert fields(cli.items()) == good


def test_it_ends_no_hold_while_another_field_may_be_wrong(cli, site):
    def after(n):
        words = " ".join(NAMES[: n % 5])
        return f"{SUM}{answered(n)}<p>{words} 2023-01-0{n % 9 + 1} {words} 2024-03-{n + 1:02}"

    good = held_after(cli, site, DATED, lambda n: OLD + posted(n), after)
    found = {f["path"]: f for f in cli("repair", "site", "--apply", "--json", status=3).json}
    assert found["item.date"]["kind"] == "doubt"
    assert "first correct item.date" in found["item.price"]["reason"]
    cli("reparse", "site", status=3)
    cli("health", "site", status=3)

    config = cli("spiders", "export", "site").json
    last_word = {"type": "regex", "pattern": r"(\S+)$"}
    config["callbacks"]["item"]["extract"]["date"] = {"selector": "p", "processors": [last_word]}
    cli.add(config)
    cli("repair", "site", "--apply")
    cli("reparse", "site")
    assert fields(cli.items()) == good


def test_a_held_field_of_a_built_in_reader_is_told(cli, site):
    site["/"] = links(*(f"/p/{n}" for n in range(COUNT)))
    publish(site, OLD + "<p class=maker>{review[by]}")
    item = {"product": True, "extract": MAKER}
    cli.scrape(site.config(rules=[{"allow": "/p/", "callback": "item"}], callbacks={"item": item}))
    publish(site, "<p>In stock</p><button>Add to cart</button><p class=by>{review[by]}")
    cli("crawl", "site", status=3)
    assert "item.price is empty" in cli("repair", "site", status=3).err


def test_contains_that_matches_nothing_is_no_measured_false(cli, site):
    stock = {"selector": "p.stock", "processors": [{"type": "contains", "text": "in stock"}]}
    text = "<p class={}>{}</p>".format

    def markup(name):
        return lambda n: text(name, "In stock" if n % 2 else "Sold out")

    good = held_after(cli, site, {"stock": stock}, markup("stock"), markup("supply"))
    assert "item.stock has a value in 0%" in cli("health", "site", status=3).out
    cli("repair", "site", "--apply")
    cli("reparse", "site")
    assert fields(cli.items()) == good


def test_an_edit_of_the_config_is_not_undone(cli, site):
    site["/"] = links(*(f"/p/{n}" for n in range(COUNT)))
    publish(site, OLD + '<hr>Members<hr><b class="club">{cut}</b>')
    for css in ("span.price::text", "b.club::text"):
        item = {"extract": {"name": "h1", "price": PRICE | {"css": css}}}
        cli.add(site.config(rules=[{"allow": "/p/", "callback": "item"}], callbacks={"item": item}))
        cli("crawl", "site")
    assert cli("repair", "site", "--json").json == []


ONE_PAGE = {
    "a longer name": ("<p class=author>Ann Lindqvist and Bo Dahl</p>", "only a part"),
    "the site's name": ('<meta property="og:site_name" content="Ann Lindqvist">', "nothing there"),
    "a successor": (
        '<script type="application/ld+json">{"@type": "Recipe", "author": {"name": "Bo Dahl"}}'
        "</script><p>Ann Lindqvist</p>",
        'now gives "Bo Dahl"',
    ),
}


@pytest.mark.parametrize(("markup", "reason"), ONE_PAGE.values(), ids=ONE_PAGE)
def test_one_page_that_still_mentions_a_stale_value(cli, site, markup, reason):
    site["/"] = "<h1>Rye bread</h1><i>Ann Lindqvist</i>"
    cli.scrape(site.config(callbacks={"item": {"extract": {"name": "h1", "author": "i"}}}))
    site["/"] = f"<h1>Rye bread</h1>{markup}"
    cli("crawl", "site", status=None)
    (finding,) = cli("repair", "site", "--json", status=3).json
    assert reason in finding["reason"]


@pytest.mark.parametrize(("shown", "paths"), [("<b>Ann Lindqvist</b>", ["item.author"]), ("", [])])
def test_a_text_that_the_page_still_declares_and_shows(cli, site, shown, paths):
    recipe = json.dumps({"@type": "Recipe", "author": {"name": "Ann Lindqvist"}})
    top = f'<h1>Rye bread</h1><script type="application/ld+json">{recipe}</script>'
    site["/"] = f"{top}<i>Ann Lindqvist</i>"
    cli.scrape(site.config(callbacks={"item": {"extract": {"name": "h1", "author": "i"}}}))
    site["/"] = f"{top}<i>Free delivery</i>{shown}"
    cli("crawl", "site")
    assert [one["path"] for one in cli("repair", "site", "--json").json] == paths


@pytest.mark.parametrize("is_data", [False, True])
def test_a_list_whose_entries_are_written_differently(cli, site, is_data):
    before = ["1/2 cup of warm water", "2 cups coarse rye flour", "salt (fine, from the sea)"]
    after = ["0.5 cup of warm water", "2.0 cups coarse rye flour", "salt, fine, from the sea"]
    site["/"] = "<h1>Rye bread</h1><ul class=a><li>" + "<li>".join(before)
    extract = {"name": "h1", "ingredients": {"css": ".a li", "get": "text", "get_all": True}}
    cli.scrape(site.config(callbacks={"item": {"extract": extract}}))
    site["/"] = "<h1>Rye bread</h1><ul><li>Home</ul><ul class=ingredients><li>" + "<li>".join(after)
    if is_data:
        entries = [one.replace("rye", "<a href='/rye'>rye</a>") for one in after]
        recipe = json.dumps({"@type": "Recipe", "recipeIngredient": entries})
        site["/"] = f'<h1>Rye bread</h1><script type="application/ld+json">{recipe}</script>'
    cli("crawl", "site", status=None)
    cli("repair", "site", "--apply")
    cli("reparse", "site")
    assert cli.items()[0]["ingredients"] == after


def test_a_list_in_a_script_that_keeps_an_entry_which_the_page_dropped(cli, site):
    entries = ["2 cups rye flour", "1 cup water", "Caraway", "1 tsp yeast"]
    site["/"] = "<h1>Rye bread</h1><ul class=a><li>" + "<li>".join(entries)
    extract = {"name": "h1", "ingredients": {"css": ".a li", "get": "text", "get_all": True}}
    cli.scrape(site.config(callbacks={"item": {"extract": extract}}))
    state = json.dumps({"ingredients": entries})
    entries.remove("Caraway")
    recipe = json.dumps({"@type": "Recipe", "recipeIngredient": entries})
    site["/"] = (
        f'<h1>Rye bread</h1><script type="application/ld+json">{recipe}</script>'
        f"<script>state = {state}</script><p>{'<p>'.join(entries)}"
    )
    cli("crawl", "site", status=None)
    (finding,) = cli("repair", "site", "--json", status=3).json
    assert '"Caraway", which the page and its JSON-LD no longer list' in finding["reason"]


def test_a_site_that_is_down_is_not_blamed_on_the_selectors(cli, site):
    site["/"] = links(*(f"/p/{n}" for n in range(COUNT)))
    publish(site, OLD)
    item = {"extract": {"name": "h1", "price": PRICE}}
    cli.scrape(site.config(rules=[{"allow": "/p/", "callback": "item"}], callbacks={"item": item}))
    for n in range(COUNT):
        site[f"/p/{n}"] = "<h1>Back soon</h1>"
    cli("crawl", "site", status=None)
    findings = cli("repair", "site", "--apply", "--json", status=3).json
    assert findings
    assert all('none of the items\' values, such as "Back soon"' in f["reason"] for f in findings)


def test_a_field_that_downloads(cli, site):
    site["/"] = links(*(f"/p/{n}" for n in range(COUNT)))
    for n in range(COUNT):
        site[f"/manual-{n}.txt"] = f"Manual {n}"
    item = {"extract": {"name": "h1", "manual": {"css": "a.pdf::attr(href)", "download": True}}}
    publish(site, lambda n: f'<a class="pdf" href="/manual-{n}.txt">Manual</a>')
    cli.scrape(site.config(rules=[{"allow": "/p/", "callback": "item"}], callbacks={"item": item}))
    assert cli("repair", "site", "--json").json == []
    publish(site, lambda n: f'<a class="file" href="/manual-{n}.txt">Manual</a>')
    cli("crawl", "site", status=None)
    (finding,) = cli("repair", "site", "--json").json
    assert finding["new"] == {"css": "a.file::attr(href)", "download": True}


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
