import pytest

from tests.dialects.support import URL, load, refusal, stored
from tests.sites.site import links

BASE = {"name": "site", "allowed_domains": ["shop.example"], "start_urls": [URL]}
BODY = "The harvest came early this year, and the leaves were steamed within the hour. " * 4


def test_sections_read_their_own_pages(cli, site):
    site["/"], site["/list"] = '<link rel="next" href="/list">', links("/post/1", "/news/1", "/p/7")
    site["/post/1"] = site["/news/1"] = f"<article><h1>Early</h1><p>{BODY}</p></article><b>Ida</b>"
    site["/p/7"] = "<div><h2>Tin</h2><p>Holds   tea.</p></div>"
    product = {"text": {"css": "div", "to_text": True}, "md": {"css": "h2", "to_markdown": True}}
    sections = [
        {"match": ["/post/"], "extract": "auto"},
        {"match": "/news/", "extract": {"title": "auto", "author": {"css": "b::text"}}},
        {"match": ["/p/"], "extract": product, "deny": None},
        {"match": [".*"], "follow": True, "tags": ["a", "link"]},
    ]
    article = {"title": "Early", "content": BODY.strip(), "published_date": None}
    assert stored(cli.scrape(site.config(sections=sections))) == [
        {**article, "author": "Ida"},
        {**article, "author": None},
        {"text": "Tin\nHolds tea.", "md": "## Tin"},
    ]


def test_url_context_reaches_the_detail_page(cli, site):
    site["/shelf/green"], site["/x"] = f"<li>{links('/x')}", "<h1>X</h1>"
    iterate = {
        "selector": "li",
        "url_context": {"shelf": {"regex": r"/shelf/(\w+)"}},
        "follow": {"url": {"css": "a::attr(href)"}, "callback": "detail"},
    }
    callbacks = {"rows": {"iterate": iterate}, "detail": {"extract": {"name": {"css": "h1::text"}}}}
    config = site.config(start_urls=[f"{site.url}/shelf/green"], callbacks=callbacks)
    assert stored(cli.scrape(config)) == [{"shelf": "green", "name": "X"}]


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ({"EXTRACTOR_ORDER": []}, {}),
        ({"BROWSER_ENABLED": True}, {"browser": True}),
        (
            {
                "EXTRACTOR_ORDER": ["playwright", "newspaper"],
                "PLAYWRIGHT_WAIT_SELECTOR": "h1",
                "PLAYWRIGHT_DELAY": 2,
            },
            {
                "browser": {"wait_for": "h1", "wait_ms": 2000},
                "settings": {"EXTRACTOR_ORDER": ["newspaper"]},
            },
        ),
        (
            {"INFINITE_SCROLL": True, "MAX_SCROLLS": 9},
            {"browser": {"scroll": True, "max_actions": 9, "wait_ms": 1000}},
        ),
        (
            {"CURL_CFFI_ENABLED": True, "CURL_CFFI_TIMEOUT": 30},
            {"settings": {"IMPERSONATE": True, "DOWNLOAD_TIMEOUT": 30}},
        ),
        (
            {"EXTRACTOR_ORDER": ["custom"], "FIELDS": {"price": {"css": "b::text"}}},
            {"callbacks": {"parse_article": {"extract": {"price": {"css": "b::text"}}}}},
        ),
        (
            {"CUSTOM_SELECTORS": {"date": "time"}},
            {
                "callbacks": {
                    "parse_article": {
                        "article": True,
                        "extract": {"published_date": {"css": "time", "get": "text"}},
                    }
                }
            },
        ),
    ],
)
def test_settings_become_ours(settings, wanted):
    loaded = load({**BASE, "settings": settings})
    assert (loaded.config.dump(), loaded.warnings) == ({**BASE, **wanted}, [])


def test_a_paginated_listing_is_clicked_through():
    listing = {"url": f"{URL}blog", "link_selector": "h2 a", "next_selector": ".next"}
    config = load({**BASE, "settings": {"PAGINATED_LISTINGS": [listing]}}).config
    callback = config.callback(config.start_urls[1].callback)
    assert (callback.browser.click, callback.browser.collect) == (".next", "h2 a")
    assert callback.targets() == {"parse_article"}


def test_settings_that_we_lack_are_named():
    lacking = {"CF_MAX_RETRIES": 5, "DELTAFETCH_ENABLED": True, "PROXY_TYPE": "auto"}
    loaded = load({**BASE, "settings": {**lacking, "CLOUDFLARE_ENABLED": True}})
    assert [one.partition(":")[0] for one in loaded.warnings] == [
        f"settings -> {k}" for k in lacking
    ]
    assert loaded.config.settings.dump() == {"CLOUDFLARE_ENABLED": True}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"rules": [{}], "sections": [{"match": ["("]}]},
            "• sections -> 0 -> match -> 0: invalid regex",
        ),
        ({"sections": [{"folow": True}]}, "• sections -> 0 -> folow: unknown key"),
        (
            {"sections": [{"extract": {"a": {"css": "["}}}]},
            "• sections -> 0 -> extract -> a -> css: ",
        ),
        (
            {"sections": [{"extract": {"price": "auto"}}]},
            "• sections -> 0 -> extract -> price: 'auto'",
        ),
        ({"sections": [{"extract": "Auto"}]}, '• sections -> 0 -> extract: must be "auto"'),
        ({"sections": {}}, "• sections: must be a list"),
        ({"settings": {"FIELDS": {"a": "["}}}, "• settings -> FIELDS -> a: invalid CSS"),
        ({"settings": {"PDF_MODE": "extract"}}, "• settings -> PDF_MODE: unknown key"),
    ],
)
def test_refusals_point_at_the_configs_own_keys(keys, words):
    assert words in refusal({**BASE, **keys})
