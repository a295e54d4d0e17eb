import gzip

import pytest

from tests.crawling.pages import TITLE, fill, given_up, titled, titles
from tests.sites.site import Reply, links

XMLNS = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'


def urlset(site, *entries):
    urls = "".join(f"<url><loc>{site.url}{path}</loc>{more}</url>" for path, more in entries)
    return f'\n<?xml version="1.0"?><urlset {XMLNS}>{urls}</urlset>'


def test_a_late_base_element_counts(cli, site):
    site["/a/list"] = f'<!--{"x" * 6000}--><base href="/p/">' + links("item1")
    site["/p/item1"] = "<h1>1</h1>"
    assert titles(cli.scrape(titled(site, start_urls=f"{site.url}/a/list"))) == ["1"]


def test_priority_orders_rules_and_requests(cli, site):
    site["/"] = links("/p/a", "/p/b-top", "/p/c", "/p/no")
    for name in ("a", "b-top", "c"):
        site[f"/p/{name}"] = f"<h1>{name}</h1>"
    rules = [
        {"allow": "/p/", "deny": "/no", "callback": "parse_page"},
        {"allow": "top", "callback": "top", "priority": 5},
    ]
    callbacks = {**TITLE, "top": TITLE["parse_page"]}
    config = site.config(rules=rules, callbacks=callbacks, settings={"CONCURRENT_REQUESTS": 1})
    assert [item["_callback"] for item in cli.scrape(config)] == ["top", "parse_page", "parse_page"]
    assert site.paths == ["/", "/p/b-top", "/p/a", "/p/c"]


def test_a_start_url_takes_its_rules_callback_and_follow_false_stops(cli, site):
    site["/p/0"], site["/p/1"] = "<h1>0</h1>" + links("1"), "<h1>1</h1>" + links("2")
    rules = [{"allow": "/p/", "callback": "parse_page", "follow": False}]
    assert titles(cli.scrape(titled(site, start_urls=f"{site.url}/p/0", rules=rules))) == ["0", "1"]
    assert "/p/2" not in site.paths


def test_a_depth_limit_counts_the_shortest_way(cli, site):
    site["/"] = links("/list/fast", "/list/slow")
    site["/list/fast"], site["/list/far"] = links("/list/far"), links("/p/hub")
    site["/list/slow"] = links("/p/hub")
    site["/p/hub"] = "<h1>hub</h1>" + links("/p/near")
    site["/p/near"] = "<h1>near</h1>" + links("/p/beyond")
    config = titled(site, settings={"DEPTH_LIMIT": 3, "CONCURRENT_REQUESTS": 1})
    config["rules"] += [{"allow": "slow", "priority": -1}]
    config["rules"][1]["deny"] = "slow"
    assert titles(cli.scrape(config)) == ["hub", "near"]
    assert "/p/beyond" not in site.paths


def test_a_page_budget_is_exact(cli, site):
    fill(site, 30)
    assert len(cli.scrape(titled(site, settings={"CLOSESPIDER_PAGECOUNT": 7}))) == 6
    assert len(site.paths) == 7


def test_a_meta_refresh_is_a_redirect(cli, site):
    site["/"] = links("/p/old")
    site["/p/old"] = '<meta http-equiv="Refresh" content="0; url=new"><h1>Moved</h1>'
    site["/p/new"] = (
        '<noscript><meta http-equiv="refresh" content="0; url=nojs"></noscript><h1>new</h1>'
    )
    assert titles(cli.scrape(titled(site))) == ["new"]


def test_sitemaps_from_robots_through_an_index(cli, site):
    fill(site, 5)
    site["/"] = "No links"
    site["/robots.txt"] = f"User-agent: *\nSITEMAP: {site.url}/index\n"
    maps = ("/maps/items?part=2&v=1", "/b.xml.gz", "/c.txt", "/index")
    listed = "".join(f"<sitemap><loc> {site.url}{path} </loc></sitemap>" for path in maps)
    site["/index"] = f"<sitemapindex {XMLNS}>{listed}</sitemapindex>"
    image = '<i:image xmlns:i="urn:i"><i:loc>/p/picture</i:loc></i:image>'
    site["/maps/items?part=2&v=1"] = urlset(site, ("/p/0", image), ("/p/1", ""), ("/about", ""))
    site["/b.xml.gz"] = gzip.compress(urlset(site, ("/p/2", "")).encode())
    site["/c.txt"] = f"{site.url}/p/3\r\n{site.url}/p/4\r\n"
    assert titles(cli.scrape(titled(site, settings={"USE_SITEMAP": True}))) == [*"01234"]
    assert {"/about", "/p/picture"}.isdisjoint(site.paths)


def test_sitemap_since_keeps_new_and_undated_pages_and_makes_nothing_gone(cli, site):
    fill(site, 4)
    site["/"] = "<h1>Home</h1>"
    dates = ("2026-02-28T23:00:00Z", "2026-03-01", "2026-03-02T01:00+02:00", "soon")
    site["/sitemap.xml"] = urlset(
        site, *((f"/p/{n}", f"<lastmod>{d}</lastmod>") for n, d in enumerate(dates))
    )
    settings = {"USE_SITEMAP": True, "SITEMAP_SINCE": "2026-03-01T12:00"}
    assert titles(cli.scrape(site.config(callbacks=TITLE, settings=settings))) == [*"123"]
    cli.scrape(site.config(callbacks=TITLE, settings={**settings, "SITEMAP_SINCE": "7d"}))
    assert titles(cli.items("site", "--current")) == [*"123"]


def test_a_damaged_sitemap_is_reported(cli, site):
    site["/robots.txt"] = "".join(f"Sitemap: {site.url}/{name}\n" for name in "abc")
    site["/"], site["/a"] = "", "<html><h1>Welcome</h1>"
    site["/b"] = urlset(site, ("/p/0", ""), ("/p/1", ""))[:-30]
    site["/c"] = gzip.compress(b"<urlset>" + b" " * 10**7)
    site["/p/0"] = "<h1>0</h1>"
    config = titled(site, settings={"USE_SITEMAP": True, "DOWNLOAD_MAXSIZE": 10**5})
    assert titles(cli.scrape(config, status=3)) == ["0"]
    reasons = [why for _, why in given_up(cli, site).values()]
    assert [
        word in why
        for word, why in zip(("not a sitemap", "cut off", "MAXSIZE"), reasons, strict=True)
    ] == [True] * 3


@pytest.mark.parametrize(
    "feed",
    [
        "<rss><channel><link>{0}/</link><item><link>{0}/p/0</link></item>"
        "<item><guid>{0}/p/1</guid></item></channel></rss>",
        '<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/p/"><link href="/"/>'
        '<entry><link rel="replies" href="no"/><link href="0"/></entry>'
        '<entry><link rel="alternate" href="{0}/p/1"/></entry></feed>',
    ],
)
def test_a_feed_as_start_url_leads_to_the_article_reader(cli, site, feed):
    site["/"] = Reply(feed.format(site.url), headers={"Content-Type": "text/xml"})
    sentence = "The harbour wall was rebuilt over the winter, and the boats came back in March. "
    for n in range(2):
        site[f"/p/{n}"] = (
            f"<title>Story {n}</title><article><h1>Story {n}</h1><p>{sentence * 8}</p></article>"
        )
    items = cli.scrape(site.config())
    assert titles(items) == ["Story 0", "Story 1"]
    assert all(sentence.strip() in item["content"] for item in items)


def test_a_link_named_like_a_file_is_judged_by_its_content_type(cli, site):
    site["/"] = links("/p/animate.css", "/p/all.zip", "/p/locked.zip", "/p/get", "/list/a.gz")
    site["/p/animate.css"], site["/list/a.gz"] = "<h1>css</h1>", links("/p/1")
    site["/p/1"], site["/p/locked.zip"] = "<h1>1</h1>", Reply("", 403)
    site["/p/all.zip"] = Reply(b"PK" * 10**6, headers={"Content-Type": "application/octet-stream"})
    site["/p/get"] = Reply(b"\0" * 10**6, headers={"Content-Type": "video/mp4"})
    assert titles(cli.scrape(titled(site, settings={"DOWNLOAD_MAXSIZE": 10**4}))) == ["1", "css"]
    assert given_up(cli, site) == {}
