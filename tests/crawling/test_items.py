from tests.command import fields
from tests.crawling.pages import fill, last_run, titled, titles
from tests.sites.running_shop import by_url
from tests.sites.site import Reply, links, redirect


def test_the_shop_is_scraped_exactly_and_a_repeat_asks_conditionally(cli, shop):
    site = shop(200)
    assert by_url(cli.scrape(site.config())) == site.truth()
    hits = site.hits()["hits"]
    assert set(hits.values()) == {1}
    assert not [path for path in hits if path.startswith("/help/")]

    config = site.config()
    config["callbacks"]["parse_product"]["extract"] = {"sku": "article::attr(data-sku)"}
    assert by_url(cli.scrape(config)) == {u: {"sku": i["sku"]} for u, i in site.truth().items()}
    assert site.hits()["not_modified"] == len(hits) - 1


def test_a_limit_is_exact_and_costs_a_later_crawl_nothing(cli, shop):
    site = shop(120)
    assert len(cli.scrape(site.config(), "--limit", 5)) == 5
    assert last_run(cli)["state"] == "limited"
    assert by_url(cli.scrape(site.config(), "--only-new")) == site.truth()


def test_a_limit_can_fall_within_a_page(cli, site):
    site["/"] = "<li>a<li>b<li>c<li>d"
    config = site.config(
        callbacks={"rows": {"iterate": {"selector": "li"}, "extract": {"v": "::text"}}}
    )
    assert fields(cli.scrape(config, "--limit", 3)) == [{"v": v} for v in "abc"]
    assert fields(cli.scrape(config, "--only-new")) == [{"v": v} for v in "abcd"]


def test_a_repeat_crawl_updates_in_place_even_under_a_new_callback_name(cli, site):
    fill(site, 2)
    cli.scrape(titled(site))
    site["/p/1"] = "<h1>new</h1>"
    config = site.config(
        rules=[{"allow": "/p/", "callback": "renamed"}],
        callbacks={"renamed": {"extract": {"title": "h1"}}},
    )
    assert titles(cli.scrape(config)) == ["0", "new"]
    assert last_run(cli)["counts"]["changed"] == 1


def test_only_new_fetches_listings_and_new_pages(cli, site):
    fill(site, 2)
    cli.scrape(titled(site))
    fill(site, 3)
    site.calls.clear()
    assert titles(cli.scrape(titled(site), "--only-new")) == ["0", "1", "2"]
    assert site.paths == ["/", "/p/2"]
    cli("crawl", "site", "--only-new")
    assert len(cli.items("site", "--current")) == 3


def test_ordinary_names_and_odd_values_are_kept(cli, site):
    site["/"] = [
        {"url": "u", "source": "s\0", "n": 10**30},
        {"url": "\ud800", "source": 1e308, "n": [{}]},
    ]
    rows = {
        "iterate": {"json_path": ""},
        "extract": {k: {"json_path": k} for k in ("url", "source", "n")},
    }
    first, second = cli.scrape(site.config(callbacks={"rows": rows}))
    assert (first["url"], first["source"], first["_url"]) == ("u", "s\0", f"{site.url}/")
    assert int(first["n"]) == 10**30
    assert (second["source"], second["n"]) == (1e308, [{}])


def test_an_id_joins_pages_but_a_missing_id_joins_none(cli, site):
    fill(site, 4)
    site["/p/0"] = site["/p/1"] = "<h1>same</h1><b>7</b>"
    callback = {"id": "sku", "extract": {"title": "h1", "sku": "b"}}
    assert titles(cli.scrape(titled(site, callbacks={"parse_page": callback}))) == [
        "2",
        "3",
        "same",
    ]


def test_spellings_of_one_url_are_one_page(cli, site):
    site["/"] = links("/p/x?a=1&b=2", "/p/x?b=2&a=1#top", "/p/%78?a=1&b=2&utm_source=m", "/p/old")
    site["/p/x"], site["/p/old"] = "<h1>x</h1>", redirect("/p/x?a=1&b=2", 301)
    assert titles(cli.scrape(titled(site))) == ["x"]


def test_a_page_that_redirects_to_a_listing_is_no_item(cli, site):
    site["/"], site["/p/0"] = links("/p/0"), redirect("/list")
    site["/list"], site["/p/1"] = "<h1>All</h1>" + links("/p/1"), "<h1>1</h1>"
    assert titles(cli.scrape(titled(site))) == ["1"]


def test_an_emptied_page_keeps_its_item_and_a_dropped_one_is_gone(cli, site):
    fill(site, 3)
    cli.scrape(titled(site))
    site["/p/0"] = "<p>Back soon</p>"
    del site["/p/1"]
    assert titles(cli.scrape(titled(site))) == ["0", "1", "2"]
    assert titles(cli.items("site", "--current")) == ["0", "2"]


def test_a_missing_start_page_makes_nothing_gone(cli, site):
    fill(site, 1)
    site["/list"], site["/p/9"] = links("/p/9"), "<h1>9</h1>"
    config = titled(site, start_urls=[f"{site.url}/", f"{site.url}/list"])
    cli.scrape(config)
    del site["/list"]
    cli("crawl", "site")
    assert titles(cli.items("site", "--current")) == ["0", "9"]


def test_the_summary_shows_fill_rates_and_a_sample_of_each_problem(cli, site):
    fill(site, 4)
    site["/p/2"] = "<h1>two\x1b[2J</h1>"
    extract = {"title": "h1", "n": {"selector": "h1", "parser": "parse_json"}, "gone": "h2"}
    cli.add(titled(site, callbacks={"parse_page": {"extract": extract}}))
    result = cli("crawl", "site")
    lines = {line.split()[0]: line for line in result.out.splitlines() if line}
    assert all(part in lines["n"] for part in ("75.0%", "1 failed", "two", f"{site.url}/p/2"))
    assert all(part in lines["gone"] for part in ("0%", "4 missed"))
    assert "\x1b" not in result.out
    assert result.err == ""


def test_no_items_needs_attention(cli, site):
    site["/"] = "<p>Nothing here</p>"
    cli.add(titled(site))
    assert "No items" in cli("crawl", "site", status=3).err


def test_text_is_decoded_as_a_browser_would(cli, site):
    text = "今日は良い天気です。東京の店で新しい本を買いました。とても面白かったです。"
    site["/"] = links("/p/0", "/p/1")
    site["/p/0"] = f"<h1>{text}</h1>".encode("shift_jis")
    site["/p/1"] = Reply(b"<h1>\x80 5</h1>", headers={"Content-Type": "text/html; charset=latin1"})
    assert titles(cli.scrape(titled(site))) == ["€ 5", text]


def test_without_stored_pages_nothing_is_asked_conditionally(cli, site):
    site["/"] = links("/p/0")
    site["/p/0"] = Reply("<h1>0</h1>", headers={"ETag": '"a"'})
    config = titled(site, settings={"STORE_PAGES": False})
    assert titles(cli.scrape(config)) == titles(cli.scrape(config)) == ["0"]
    assert not any("If-None-Match" in call.headers for call in site.calls)


def test_validators_go_only_to_the_url_that_gave_them(cli, site):
    stamp = "Tue, 01 Sep 2026 10:00:00 GMT"
    site["/"], site["/p/old"] = links("/p/old"), redirect("/p/new")
    site["/p/new"] = lambda call: (
        Reply("", 304)
        if call.headers["If-Modified-Since"] == stamp
        else Reply("<h1>new</h1>", headers={"Last-Modified": stamp})
    )
    cli.scrape(titled(site))
    site.calls.clear()
    assert titles(cli.scrape(titled(site))) == ["new"]
    assert [c.path for c in site.calls if "If-Modified-Since" in c.headers] == ["/p/new"]


def test_only_new_passes_over_start_urls_that_are_items_and_lead_nowhere(cli, site):
    fill(site, 3)
    rules = [{"allow": "/p/", "callback": "parse_page", "follow": False}]
    cli.scrape(titled(site, start_urls=[f"{site.url}/p/0"], rules=rules))
    site.calls.clear()
    config = titled(site, start_urls=[f"{site.url}/p/0", f"{site.url}/p/1"], rules=rules)
    assert titles(cli.scrape(config, "--only-new")) == ["0", "1"]
    assert site.paths == ["/p/1"]
