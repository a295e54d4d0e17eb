"""A site changes how its pages link to each other. `repair` must find the way again, or decline."""

import pytest

from scrapai import Client
from scrapai.inference.repair.repairer import repair
from tests.command import fields
from tests.sites.site import links

COUNT = 20
PRODUCT = {"extract": {"name": "h1", "price": {"selector": ".price", "parser": "parse_float"}}}
ROWS = {"iterate": {"selector": "li"}, "extract": {"job": "b"}, "id": "job"}


def product(n):
    return f"<h1>Oak stool no. {n}</h1><p class=price>${n + 10}.50</p>"


def mended(cli, site, config, change):
    """Crawl, change the site, crawl, repair and crawl. Every item must then be back."""
    good = fields(cli.scrape(config))
    site.pages.clear()
    change()
    cli("crawl", "site", status=None)
    result = cli("repair", "site", "--apply", "--json")
    assert "scrapai crawl site" in result.err
    cli("crawl", "site")
    assert fields(cli.items("site", "--current")) == good
    assert cli("repair", "site", "--json").json == []
    return result.json


def jobs(site, key, pager, pages=5):
    def page(call):
        n = int(call.query.get(key, 1))
        rows = "".join(f"<li><b>Job {n}-{i}</b></li>" for i in range(4) if n <= pages)
        back = f'<a href="/?{key}={n - 1}">Previous</a>' * (n > 1)
        return f"<ul>{rows}</ul><nav>{back}{pager.format(f'/?{key}={n + 1}') * (n < pages)}</nav>"

    site["/"] = page


NEXT = '<a class="next" href="{}">Next</a>'
PAGERS = {
    "a renamed link": ({"next": "a.next"}, "page", '<a class="pager-on" href="{}">Next</a>'),
    "a lost rel": (True, "page", '<a aria-label="Next page" href="{}">+</a>'),
    "a new parameter": ({"param": "page"}, "p", NEXT),
    "a new link and parameter": ({"next": "a.next"}, "p", '<a rel="next" href="{}">More</a>'),
}


@pytest.mark.parametrize(("paginate", "key", "pager"), PAGERS.values(), ids=PAGERS)
def test_pagination(cli, site, paginate, key, pager):
    jobs(site, "page", NEXT.replace("<a", "<a rel=next"))
    config = site.config(callbacks={"rows": ROWS | {"paginate": paginate}})
    (finding,) = mended(cli, site, config, lambda: jobs(site, key, pager))
    assert finding["path"] == "rows.paginate"


def test_new_rows_leave_a_sound_pagination_alone(cli, site):
    def change():
        jobs(site, "page", NEXT)
        page = site.pages["/"]
        site["/"] = lambda call: page(call).replace("li>", "article>")

    jobs(site, "page", NEXT)
    config = site.config(callbacks={"rows": ROWS | {"paginate": {"param": "page"}}})
    assert [one["path"] for one in mended(cli, site, config, change)] == ["rows.iterate"]


def test_without_a_guard_it_asks_the_site_nothing(cli, site):
    jobs(site, "page", NEXT)
    cli.scrape(site.config(callbacks={"rows": ROWS | {"paginate": {"next": "a.next"}}}))
    jobs(site, "page", NEXT.replace('"next"', '"on"'))
    cli("crawl", "site", status=3)
    site.calls.clear()
    with Client(cli.env["SCRAPAI_DATABASE_URL"]) as client:
        (finding,) = repair(client._db, client._find("site", None), apply=False).findings
    assert (finding.reason, site.calls) == ("it takes a request to the site to tell", [])


def test_it_fetches_only_what_the_address_guard_permits(cli, site):
    jobs(site, "page", NEXT)
    cli.scrape(site.config(callbacks={"rows": ROWS | {"paginate": {"next": "a.next"}}}))
    jobs(site, "page", NEXT.replace('"next"', '"on"'))
    cli("crawl", "site", status=3)
    site.calls.clear()
    with Client(cli.env["SCRAPAI_DATABASE_URL"], allow_hosts=[]) as client:
        (finding,) = client.repair("site").findings
    assert (finding.new, site.calls) == (None, [])
    assert "SCRAPAI_ALLOW_HOSTS" in finding.reason or "allow_hosts" in finding.reason


def test_an_api_that_pages_by_a_cursor_now(cli, site):
    def api(key):
        def page(call):
            n = int(call.query.get(key, "1").removeprefix("c"))
            cursor = {"next_cursor": f"c{n + 1}"} if key == "cursor" and n < 5 else {}
            return {"jobs": [{"job": f"Job {n}-{i}"} for i in range(4) if n <= 5], **cursor}

        site["/"] = page

    api("page")
    rows = {"iterate": {"json_path": "jobs"}, "id": "job", "paginate": {"param": "page"}}
    mended(cli, site, site.config(callbacks={"rows": rows}), lambda: api("cursor"))


def test_a_listing_that_lost_its_last_page_is_sound(cli, site):
    jobs(site, "page", NEXT, pages=8)
    cli.scrape(site.config(callbacks={"rows": ROWS | {"paginate": {"next": "a.next"}}}))
    jobs(site, "page", NEXT, pages=7)
    cli("crawl", "site")
    site.calls.clear()
    assert cli("repair", "site", "--json").json == []
    assert site.calls == []


def shop(site, url, card='<a href="{}">Stool</a>', category="/c/{}"):
    """Two categories of products. Each product also has a print view and a page of reviews."""
    site["/about"], site["/about/"] = "<h1>About us</h1>", "<h1>About us</h1>"
    site["/"] = links("/about/", *map(category.format, ("low", "high")))
    for name, numbers in (("low", range(10)), ("high", range(10, COUNT))):
        cards = (card.format(url(n)) + links(f"/reviews/{n}") for n in numbers)
        site[category.format(name)] = links("/about/") + "".join(f"<li>{one}</li>" for one in cards)
    for n in range(COUNT):
        site[url(n)], site[f"/reviews/{n}"] = product(n), f"<h1>Reviews of no. {n}</h1>"


def by_rules(site, **rule):
    rules = [{"allow": r"/p/\d+$", "callback": "item", **rule}, {"allow": "/c/"}]
    return site.config(rules=rules, callbacks={"item": PRODUCT | {"id": "name"}})


MOVED = {
    "another folder": "/product/{}".format,
    "slugs": "/shop/oak-stool-{}.html".format,
    "a query": "/view?item={}".format,
    "the top level": "/oak-stool-{}/".format,
    "new names": lambda n: f"/x/{'abcdefghijklmnopqrst'[n] * 6}",
}


@pytest.mark.parametrize("url", MOVED.values(), ids=MOVED)
def test_products_that_moved(cli, site, url):
    shop(site, "/p/{}".format)
    (finding,) = mended(cli, site, by_rules(site), lambda: shop(site, url))
    assert finding["path"] == "rules.0"


def test_categories_and_products_that_both_moved(cli, site):
    shop(site, "/p/{}".format)
    found = mended(
        cli, site, by_rules(site), lambda: shop(site, "/item/{}".format, category="/d/{}")
    )
    assert [one["path"] for one in found] == ["rules.1", "rules.0"]


CARD, TILE = (
    '<h3 class="card"><a href="{}">Stool</a></h3>',
    '<h2 class="tile"><a href="{}">S</a></h2>',
)


def test_a_rule_whose_region_was_renamed(cli, site):
    shop(site, "/p/{}".format, CARD)
    config = by_rules(site, allow=[], restrict_css=".card")
    mended(cli, site, config, lambda: shop(site, "/p/{}".format, TILE))


@pytest.mark.parametrize("by_rows", [False, True])
def test_a_callbacks_links(cli, site, by_rows):
    link = {"url": ".card a", "callback": "item"}
    listing = {"iterate": {"selector": "li", "follow": link}} if by_rows else {"links": [link]}
    shop(site, "/p/{}".format, CARD)
    rules = [{"allow": "/c/", "callback": "list"}]
    config = site.config(rules=rules, callbacks={"list": listing, "item": PRODUCT})
    mended(cli, site, config, lambda: shop(site, "/p/{}".format, TILE))


def test_a_rule_that_pages(cli, site):
    def paged(key):
        def page(call):
            n = int(call.query.get(key, 1))
            more = [f"/?{key}={n + 1}"] * (n < 5)
            return links("/about", *more, *(f"/p/{i}" for i in range(4 * n - 4, 4 * n)))

        shop(site, "/p/{}".format)
        site["/"] = page

    paged("page")
    rules = [{"allow": "/p/", "callback": "item"}, {"allow": r"\?page="}]
    mended(cli, site, site.config(rules=rules, callbacks={"item": PRODUCT}), lambda: paged("p"))


def test_it_does_not_take_other_pages_for_products_that_are_gone(cli, site):
    shop(site, "/p/{}".format)
    cli.scrape(by_rules(site))
    shop(site, "/p/{}".format, card="")
    cli("crawl", "site", status=None)
    (finding,) = cli("repair", "site", "--apply", "--json", status=3).json
    assert finding["new"] is None
    assert "/reviews/" in finding["reason"]
