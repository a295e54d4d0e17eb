import gzip
import json
import time

import pytest

from tests.dialects.support import many, selector, sitemap, stored, unordered
from tests.sites.site import Reply, links


def crawl(cli, site, *selectors, start="/"):
    cli.add(sitemap(*selectors, url=site.url + start))
    cli("crawl", "site")
    return stored(cli.items())


def test_a_followed_link_carries_its_row(cli, site):
    offers = {"a": "/x", "again": "/x", "dead": "/dead", "away": "https://elsewhere.example/"}
    site["/"] = "".join(f"<li><b>{name}</b>{links(href)}" for name, href in offers.items())
    site["/x"] = "<h1>X</h1><b>own</b><i>1</i><i>2</i>"
    rows = crawl(
        cli,
        site,
        many("Element", "offer", "li"),
        selector("Text", "name", "b", "offer", "to"),
        selector("Link", "to", "a", "offer"),
        many("Text", "size", "i", "to"),
    )
    found = {(row["name"], row["to-href"], row.get("size")) for row in rows}
    assert len(rows) == 4
    assert found == {
        *(("own", f"{site.url}/x", size) for size in "12"),
        ("dead", f"{site.url}/dead", None),
        ("away", "https://elsewhere.example/", None),
    }
    assert sorted(site.paths) == ["/", "/dead", "/x"]


@pytest.mark.parametrize(
    ("pager", "parents"),
    [
        (many("Link", "more", "nav a", "shelf", "more"), ("shelf", "more")),
        (
            selector("Pagination", "more", "nav > *", "shelf", "more", paginationType="auto"),
            ("more",),
        ),
    ],
)
def test_pagination_keeps_the_values_that_led_to_it_and_a_repeat_changes_nothing(
    cli, site, pager, parents
):
    slow = ["2"]

    def shelf(call):
        name, number = call.path[1], call.query.get("p", "1")
        time.sleep(0.2 * (number in slow))
        onward = {"1": "23", "2": "34", "3": "24", "4": "2"}[number]
        nav = "".join(f'<a href="?p={to}">{number} to {to}</a>' for to in onward)
        note = "<em>sale</em>" * (number in "12")
        return f"<h1>Page {number}</h1>{note}<ul><li>{name}{number}</ul><nav>{nav}</nav>"

    site["/"], site["/a"], site["/b"] = '<a href="/a">A</a><a href="/b">B</a>', shelf, shelf
    selectors = [
        many("Link", "shelf", "a"),
        pager,
        selector("Text", "heading", "h1", "shelf"),
        selector("Text", "note", "em", *parents),
        many("Text", "thing", "li", *parents),
    ]
    wanted = unordered(
        {
            "shelf": name.upper(),
            "shelf-href": f"{site.url}/{name}",
            "heading": "Page 1",
            "note": "sale" if number < 3 else None,
            "thing": f"{name}{number}",
        }
        for name in "ab"
        for number in (1, 2, 3, 4)
    )
    assert crawl(cli, site, *selectors) == wanted
    slow[:] = ["3"]
    cli("crawl", "site", "--limit", 7)
    assert stored(cli.items()) == wanted


def test_a_range_of_start_pages(cli, site):
    site["/08"], site["/10"] = "<h1>eight</h1>", "<h1>ten</h1>"
    rows = crawl(cli, site, selector("Text", "t", "h1"), start="/%5B08-10:2%5D")
    assert rows == [{"t": "eight"}, {"t": "ten"}]


@pytest.mark.parametrize("with_start_page", [False, True])
def test_an_xml_sitemap(cli, site, with_start_page):
    def listing(tag, entry, *paths):
        entries = "".join(f"<{entry}><loc>{site.url}{path}</loc></{entry}>" for path in paths)
        return f'<{tag} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{tag}>'

    site["/"] = "<b>home</b>" + links("/p/unlisted")
    site["/p/index.xml"] = listing("sitemapindex", "sitemap", "/all.xml.gz")
    site["/all.xml.gz"] = Reply(gzip.compress(listing("urlset", "url", "/p/1", "/about").encode()))
    site["/p/1"] = site["/about"] = site["/p/unlisted"] = "<h1>1</h1>" + links("/p/unlisted")
    keys = {"sitemapXmlUrls": [f"{site.url}/p/index.xml"], "sitemapXmlUrlRegex": r"\/p\/"}
    selectors = [selector("SitemapXmlLink", "map", "", **keys), many("Text", "t", "h1", "map")]
    own = [many("Text", "b", "b")] * with_start_page
    assert crawl(cli, site, *selectors, *own) == [{"b": "home"}] * with_start_page + [{"t": "1"}]
    assert {"/about", "/p/unlisted"}.isdisjoint(site.paths)


def test_a_sitemap_pasted_as_a_string(cli):
    text = json.dumps(json.dumps(sitemap(selector("Text", "t", "h1"))))
    result = cli("spiders", "validate", "-", stdin=text)
    assert "'site' is valid" in result.out
    assert "only pages on shop.example are fetched" in result.err
