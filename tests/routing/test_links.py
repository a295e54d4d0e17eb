import random

import pytest
from ada_url import join_url

from scrapai.config.base import validate
from scrapai.config.spider import SpiderConfig
from scrapai.extraction.page import Page
from scrapai.routing import links as module
from scrapai.routing.links import LinkFinder
from scrapai.routing.router import Router
from scrapai.urls import canonical, resolve
from tests.sites.site import links

HOME = "https://example.com/"


def finder(*rules):
    callbacks = {rule["callback"]: {} for rule in rules if "callback" in rule}
    config = {"name": "x", "allowed_domains": "example.com", "start_urls": HOME}
    return LinkFinder(
        Router(validate(SpiderConfig, {**config, "rules": rules, "callbacks": callbacks}))
    )


def found(links_of, html, url=HOME):
    return [(task.url, task.callback) for task in links_of.find(Page(html, url), 1)[0]]


@pytest.mark.parametrize("memory", [5, 200_000])
def test_remembering_hrefs_never_hides_a_url(monkeypatch, memory):
    monkeypatch.setattr(module, "_MOST_REMEMBERED", memory)
    rng = random.Random(3)
    starts = [
        "",
        "/",
        "//example.com/",
        "../",
        "./",
        "?",
        "#",
        " ",
        "\n",
        "https:",
        "HTTP://a.example.com/",
        "\\",
    ]
    bases = [
        f"{scheme}://{host}example.com/{path}"
        for scheme in ("http", "https")
        for host in ("", "a.")
        for path in ("", "a", "a/", "a/b", "a/b?x=/y/", "b/?q")
    ]
    for _ in range(60):
        links_of, offered = finder({}), set()
        for base in rng.sample(bases, 12):
            hrefs = [
                rng.choice(starts) + rng.choice(["", "a", "b/", "a?1", "a#1"]) for _ in range(12)
            ]
            offered |= {url for url, _ in found(links_of, links(*hrefs), base)} | {base}
            due = set()
            for href in hrefs:
                try:
                    due.add(join_url(base, href).partition("#")[0])
                except ValueError:
                    continue
            assert {url for url in due if "example.com/" in url} <= offered


def test_a_link_seen_outside_a_rules_region_still_counts_inside_it():
    links_of = finder({"restrict_css": "main", "callback": "item"}, {"allow": "/a"})
    assert found(links_of, f"<nav>{links('/a', '/b')}</nav>") == [(f"{HOME}a", None)]
    both = f"<nav>{links('a#x', '/c')}</nav><main>{links('/a', '/b')}</main>"
    assert found(links_of, both) == [(f"{HOME}a", "item"), (f"{HOME}b", "item")]


def test_which_links_count():
    html = links(
        "/a.PDF", "/b.html", "https://example.com.evil.test/", "mailto:a@example.com", "/é"
    )
    html += '<area href="//shop.example.com"><link href="/next"><b data-to="/c"></b>'
    assert [url for url, _ in found(finder({}), html)] == [
        f"{HOME}b.html",
        f"{HOME}%C3%A9",
        "https://shop.example.com/",
    ]
    custom = finder({"tags": ["link", "b"], "attrs": ["href", "data-to"]})
    assert [url for url, _ in found(custom, html)] == [f"{HOME}next", f"{HOME}c"]
    assert found(finder({"allow": "/é$"}), html) == [(f"{HOME}%C3%A9", None)]


def test_a_query_is_written_in_the_pages_encoding():
    html = ('<meta charset="windows-1251">' + links("/я?q=я")).encode("cp1251")
    assert found(finder({}), html) == [(f"{HOME}%D1%8F?q=%FF", None)]


def test_canonical_urls_are_stable_and_ignore_only_spelling():
    rng = random.Random(5)
    for _ in range(300):
        pairs = [f"{name}={rng.choice(['', '1', '%2f', '%7E', 'a+b'])}" for name in "abcd"]
        one, other = (canonical(resolve(f"{HOME}?{'&'.join(rng.sample(pairs, 4))}")) for _ in "12")
        assert one == other == canonical(one)
    assert canonical(f"{HOME}?a=1&a=2") != canonical(f"{HOME}?a=2&a=1")
    assert canonical(f"{HOME}a%2Fb") != canonical(f"{HOME}a/b")


def test_a_link_of_nothing_but_slashes_is_judged_at_once():
    path = "/a" + "/" * 200_000
    assert found(finder({}), links(path)) == [(HOME + path[1:], None)]
