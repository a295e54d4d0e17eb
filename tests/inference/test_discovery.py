"""`learn` with no examples, and with several example pages."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.command import fields
from tests.sites.site import Reply, links

N = range(1, 13)
PROSE = "The council met on day {0} to discuss the harbour, the ferry and the new school. " * 4
MENU = "<nav>" + links("/", "/about", "/contact") + "</nav>"


def scraped(cli, *args):
    learned = cli("learn", *args)
    return fields(cli.scrape(learned.json)), learned


def each(template):
    return "".join(map(template.format, N))


LISTINGS = {
    "cards": (
        each(
            '<div class="card"><a href="/p/{0}"><img src="/{0}.jpg"></a><h3>Lamp {0}</h3>'
            '<p class="price">£{0}.50</p><button>Add to basket</button></div>'
        ),
        lambda n: {"name": f"Lamp {n}", "price": n + 0.5, "url": f"/p/{n}", "image": f"/{n}.jpg"},
    ),
    "a table with a column that every third row fills": (
        "<table><tr><th>Permit no.<th>Fee (€)<th>Note"
        + "".join(f"<tr><td>A-{n}<td>{n}.25<td>{'Late' * (n % 3 == 0)}" for n in range(1, 91)),
        lambda n: {"permit_no": f"A-{n}", "fee": n + 0.25, "note": "" if n % 3 else "Late"},
    ),
    "quotations with lists of tags": (
        each(
            '<div class="quote"><span class="text">Saying number {0}.</span> by '
            '<small class="author">Writer {0}</small><div class="tags">Tags: '
            '<a class="tag" href="/t/a">a{0}</a> <a class="tag" href="/t/b">b</a></div></div>'
        ),
        lambda n: {"text": f"Saying number {n}.", "author": f"Writer {n}", "tags": [f"a{n}", "b"]},
    ),
    "teasers on a page that calls itself an article": (
        '<meta property="og:type" content="article">'
        + each(
            '<article class="post"><h2><a href="/n/{0}">Vote {0}</a></h2>'
            f'<p class="excerpt">{PROSE}</p><a href="/n/{{0}}">Read more: {{0}}</a></article>'
        ),
        lambda n: {"title": f"Vote {n}", "summary": PROSE.format(n).strip(), "url": f"/n/{n}"},
    ),
    "jobs with labels": (
        "<ul>"
        + each(
            '<li class="job"><a href="/j/{0}">Welder {0}</a><dl><dt>Town:</dt><dd>Town {0}</dd>'
            "<dt>Hours:</dt><dd>{0}0</dd></dl></li>"
        ),
        lambda n: {"name": f"Welder {n}", "town": f"Town {n}", "hours": 10 * n, "url": f"/j/{n}"},
    ),
    "a sale": (
        "".join(
            f'<div class="tile"><h2>Rug {n}</h2><p class="price">'
            + (f"<del>${n}9.00</del> <ins>${n}.00</ins>" if n % 4 == 0 else f"${n}.00")
            + "</p></div>"
            for n in N
        ),
        lambda n: {
            "name": f"Rug {n}",
            "price": float(n),
            "regular_price": None if n % 4 else 10.0 * n + 9,
        },
    ),
}


@pytest.mark.parametrize(("markup", "right"), LISTINGS.values(), ids=LISTINGS)
def test_rows_are_found_and_named(cli, site, markup, right):
    site["/"] = f"<title>All</title>{MENU}<main><h1>Everything</h1>{markup}</main>"
    items, learned = scraped(cli, site.url)
    got = json.loads(json.dumps(items).replace(site.url, ""))
    wanted = [right(n) for n in range(1, max(len(items), len(N)) + 1)]
    assert sorted(map(repr, (sorted(one.items()) for one in got))) == sorted(
        map(repr, (sorted(one.items()) for one in wanted))
    ), json.dumps(learned.json)


def product(n):
    return (
        f"<title>Lamp {n}</title>{MENU}<h1>Lamp {n}</h1><p class=price>${n}.50</p>"
        f"<p>SKU: L-{n}00</p><p>In stock</p>{links(f'/p/{n}/reviews/')}"
    )


def test_a_product_and_not_its_sub_pages(cli, site):
    site["/"] = MENU + links(*(f"/p/{n}" for n in N))
    for n in N:
        site[f"/p/{n}"] = product(n)
        site[f"/p/{n}/reviews/"] = product(n) + links(f"/p/{n}") + "<form><textarea></textarea>"
    learned = cli("learn", f"{site.url}/p/1?utm_source=mail&ref=top")
    assert '"Lamp ' in learned.err
    site.calls.clear()
    items = cli.scrape(learned.json)
    assert sorted((one["price"], one["sku"]) for one in items) == [(n + 0.5, f"L-{n}00") for n in N]
    assert not [path for path in site.paths if "reviews" in path]


def test_an_article_in_sections_from_the_sitemap(cli, site):
    site["/"] = MENU + links(*(f"/news/{n}" for n in N[:4]))
    entries = each(f"<url><loc>{site.url}/news/{{0}}</loc></url>")
    site["/sitemap.xml"] = Reply(
        f"<urlset>{entries}</urlset>", headers={"Content-Type": "text/xml"}
    )
    for n in N:
        parts = (f"<section><h2>Part {k}</h2><p>{PROSE.format(n * k)}</section>" for k in N[:5])
        site[f"/news/{n}"] = f"<title>Vote {n}</title><h1>Vote {n}</h1><div>{''.join(parts)}</div>"
    items, _ = scraped(cli, f"{site.url}/news/1")
    assert {one["title"] for one in items} == {f"Vote {n}" for n in N}


def test_a_record_is_named_by_its_labels(cli, site):
    site["/"] = links(*(f"/town/{n}" for n in N))
    for n in N:
        mayor = f"<tr><th>Mayor<td>Ida {n}" * (n % 4 != 0)
        site[f"/town/{n}"] = f"<h1>Town {n}</h1><table>{mayor}<tr><th>Population<td>{n},000</table>"
    assert scraped(cli, f"{site.url}/town/1")[0] == fields(
        {"title": f"Town {n}", "mayor": f"Ida {n}" if n % 4 else None, "population": 1000 * n}
        for n in N
    )


def test_a_page_with_nothing_asks_for_examples(cli, site):
    site["/"] = "<h1>Welcome</h1>"
    assert "--example" in cli("learn", site.url, status=1).err


def test_example_pages_of_two_layouts(cli, site):
    site["/"] = links(*(f"/{'book' if n % 2 else 'film'}/{n}" for n in N))
    for n in N:
        site[f"/book/{n}"] = f"<div class=book><h1>Work {n}</h1><p class=writer>Ann {n}</p></div>"
        site[f"/film/{n}"] = f"<h2 class=film>Work {n}</h2><dl><dt>Director<dd>Ann {n}</dl>"
    page = (Path(__file__).parents[2] / "docs" / "learn.md").read_text(encoding="utf-8")
    command = re.search(r"scrapai learn (\S+/book/.*?) >", page.replace("\\\n", ""))[1]
    items, _ = scraped(cli, *shlex.split(command.replace("https://shop.example", site.url)))
    assert items == fields({"name": f"Work {n}", "by": f"Ann {n}"} for n in N)


def test_tabs_that_repeat_the_details_are_no_listing(cli, site):
    site["/"] = links(*(f"/b/{n}" for n in N))
    for n in N:
        facts = f"<ul><li><b>Pages:</b> {n}00<li><b>Press:</b> Elm {n}</ul>"
        tab = f"<div class=tab><a href=/help>Help</a>{facts}</div>"
        site[f"/b/{n}"] = f"<h1>Book {n}</h1><div>{tab * 3}</div>"
    examples = ["-ename=Book 1", "-epages=100", "-epress=Elm 1"]
    items, learned = scraped(cli, f"{site.url}/b/1", *examples)
    assert items == fields({"name": f"Book {n}", "pages": 100 * n, "press": f"Elm {n}"} for n in N)
    assert "detail page" in learned.err and "⚠️" not in learned.err


def test_the_report_flags_a_doubtful_field_and_no_other(cli, site):
    site["/"] = links(*(f"/p/{n}" for n in N))
    for n in N:
        site[f"/p/{n}"] = (
            f"<h1>Lamp {n}</h1><div><div>Room {n}</div><div>{n} W</div><div>Fir {n}</div></div>"
        )
    told = cli("learn", f"{site.url}/p/1", "-ename=Lamp 1", "-ewood=Fir 1").err
    assert "wood: it is found by position" in told and "name:" not in told


@pytest.mark.parametrize("name", ["--dark", "2xl", "md:flex", "w-1/2", "a.b", "-1", "é", "-", "_"])
def test_any_class_can_be_written(cli, site, name):
    site["/"] = "<ul>" + each(
        f'<li class="{name}"><b id="{name}" class="{name}">Lamp {{0}}</b> <i>£{{0}}</i>'
    )
    config = cli("learn", site.url, "-ename=Lamp 2", "-eprice=2").json
    assert len(cli("preview", "-", "--json", stdin=json.dumps(config)).json) == 10
    assert cli("analyze", site.url, "--json").json["blocks"][0]["count"] == len(N)
