import re
import time

import pytest

from scrapai.store.frontier.traps import describe
from tests.crawling.pages import TITLE, last_run, titled, titles
from tests.sites.site import links

BUDGET = 20
RULES = [{"allow": "/p/", "callback": "parse_page"}, {}]


class Everywhere(dict):
    """A site's pages as one function of the path, but for its products at `/p/`."""

    def __init__(self, page):
        self.page = page

    def get(self, path, default=None):
        if path.startswith("/p/"):
            return f"<h1>{path[3:]}</h1>"
        return None if path == "/robots.txt" else lambda _: self.page(path)


def config(site, page, budget=BUDGET, **keys):
    site.pages = Everywhere(page)
    settings = {"TRAP_BUDGET": budget, "CLOSESPIDER_PAGECOUNT": 1500}
    return titled(site, **{"rules": RULES, "settings": settings, **keys})


def numbers(path):
    return [int(text) for text in re.findall(r"-?\d+", path)]


def months(path):
    return [f"/events?month={numbers(path)[0] + step}" for step in (-1, 1)]


def months_and_days(path):
    year, month, *day = numbers(path)
    near = [divmod(year * 12 + month + step, 12) for step in (-1, 1)]
    days = [f"/cal/{year}/{month}/{n}" for n in range(1, 9)]
    return [f"/cal/{y}/{m}" for y, m in near if not day] + days


def toggles(path, mark):
    chosen = set(numbers(path))
    return [[mark.format(n) for n in sorted(chosen ^ {n})] for n in range(16)]


TRAPS = {
    "/events?month=0": months,
    "/cal/2027/1": months_and_days,
    "/search": lambda path: ["/search?" + "&".join(one) for one in toggles(path, "f{}=y")],
    "/find": lambda path: ["/find?with=" + ",".join(one) for one in toggles(path, "t{}")],
    "/shop/": lambda path: ["/shop/" + "/".join(one) for one in toggles(path, "tag{}")],
    "/about/": lambda _: ["team/", "jobs/"],
    "/ping/1": lambda path: [f"/{'pong' if 'ping' in path else 'ping'}/{numbers(path)[0] + 1}"],
}


@pytest.mark.parametrize("entrance", TRAPS)
def test_a_trap_ends_and_the_summary_says_how_to_bar_it(cli, site, entrance):
    def page(path):
        return links("/p/a", entrance) if path == "/" else links("/p/b", *TRAPS[entrance](path))

    # Facets overrun any budget by the pages that are leased already.
    spider = config(site, page, budget := 40)
    assert titles(cli.scrape(spider)) == ["a", "b"]
    run = last_run(cli)
    assert (run["state"], len(site.paths) < 10 * budget) == ("complete", True)
    assert run["counts"]["queued"] == run["counts"]["done"]

    spider["rules"] = [RULES[0], {"deny": [trap["deny"] for trap in run["traps"]]}]
    site.calls.clear()
    cli.scrape(spider, status=None)
    assert ("/p/a" in site.paths, last_run(cli)["traps"]) == (True, [])


def test_a_calendar_ends_though_a_callback_reads_its_pages(cli, site):
    def page(path):
        month = (numbers(path) or [0])[0]
        if path.startswith("/day"):
            return "No events"
        return "<h1>Events</h1>" + links(f"/events?month={month + 1}", f"/day/{month}")

    rules = [{"allow": "/day/", "callback": "day"}, {"callback": "parse_page"}]
    callbacks = {**TITLE, "day": TITLE["parse_page"]}
    cli.add(config(site, page, rules=rules, callbacks=callbacks))
    assert "Trap: /events?month=*" in cli("crawl", "site").out
    assert len(site.paths) < 5 * BUDGET


def test_wide_and_deep_hubs_lose_nothing(cli, site):
    def page(path):
        if path == "/":
            return links(*(f"/in/{n}/" for n in range(4 * BUDGET)))
        return links(f"/p/{numbers(path)[0]}" if path.count("/") == 6 else "area/")

    assert len(cli.scrape(config(site, page))) == 4 * BUDGET


def test_a_sparse_archive_loses_nothing_to_the_traps_beside_it(cli, site):
    def page(path):
        if path == "/":
            return links("/news", "/search", "/events?month=0")
        if path.startswith("/news"):
            n = (numbers(path) or [1])[0]
            return links(*[f"/news?page={n + 1}"] * (n < 60), *[f"/p/{n}"] * (n % 15 == 0))
        return links(*(months(path) if "month" in path else TRAPS["/search"](path)))

    spider = config(site, page)
    for _ in range(2):
        cli.scrape(spider)
        assert last_run(cli)["counts"]["items"] == 4
    assert {trap["shape"] for trap in last_run(cli)["traps"]} == {"/events?month=*", "/search?*&*"}


def test_a_page_that_a_trap_led_to_first_is_still_read(cli, site):
    def page(path):
        if path == "/":
            return links("/events?month=0", "/news?page=1")
        if path.startswith("/news"):
            n = numbers(path)[0]
            return links(f"/p/{n}", *([f"/news?page={n + 1}"] if n < 35 else wanted))
        return links(*months(path))

    wanted = [f"/events?month={n}" for n in range(BUDGET)]
    cli.scrape(config(site, page))
    assert set(wanted) <= set(site.paths)


@pytest.mark.parametrize("options", [("--timeout", 0.3), ("--workers", 2)])
def test_a_budget_is_kept_across_stops_and_workers(cli, site, options):
    spider = config(
        site, lambda path: links("/p/a", *months(f"{path}0"[: len(path) + (path == "/")]))
    )
    spider["settings"]["DOWNLOAD_DELAY"] = 0.02
    cli.add(spider)
    for _ in range(60):
        cli("crawl", "site", *options, status=None)
        if last_run(cli)["state"] == "complete":
            break
    assert (last_run(cli)["id"], last_run(cli)["state"]) == (1, "complete")
    assert BUDGET < len(set(site.paths)) < 2 * BUDGET


@pytest.mark.parametrize(
    ("product", "hrefs"),
    [("/p/{}/", ["reviews/", "./shipping/"]), ("/p/{}", ["p/0", "p/1"]), ("/p/{}/", ["also/2/"])],
)
def test_copies_made_by_nesting_links_are_not_items(cli, site, product, hrefs):
    def page(path):
        # So that copies of it come first.
        time.sleep(0.6 * (path == product.format(2)))
        found = numbers(path)
        return (
            f"<h1>{found[-1]}</h1>{links(*hrefs)}"
            if found
            else links(*map(product.format, range(3)))
        )

    site.pages = type("Pages", (dict,), {"get": lambda _, path, default=None: page(path)})()
    items = cli.scrape(titled(site, settings={"CLOSESPIDER_PAGECOUNT": 200}))
    assert sorted(item["_url"] for item in items) == [
        site.url + product.format(n) for n in range(3)
    ]
    assert len(site.paths) < 15


def test_a_real_page_under_a_relative_link_is_an_item(cli, site):
    site["/"], site["/p/1/"] = links("p/1/", "p/2/"), "<h1>Lamp</h1>" + links("reviews/")
    site["/p/2/"], site["/p/1/reviews/"] = "<h1>Lamp</h1>", "<h1>Reviews</h1>" + links("reviews/")
    assert titles(cli.scrape(titled(site))) == ["Lamp", "Lamp", "Reviews"]


@pytest.mark.parametrize(
    ("paths", "shape", "spared"),
    [
        (["/cal/2027/1", "/cal/2026/12"], "/cal/*/*", "/cal/concert/tickets"),
        (["/a?v=cal&m=1", "/a?v=cal&m=2"], "/a?m=*", "/a?v=shop&item=1"),
        (["/c/hats?a=1&b=1", "/c/caps?c=1&d=1"], "/c/*?*&*", "/c/hats?page=2"),
    ],
)
def test_a_deny_pattern_bars_the_trap_and_spares_its_neighbours(paths, shape, spared):
    found = describe([f"https://example.com{path}" for path in paths])
    barred = [p for p in [*paths, spared] if re.search(found["deny"], f"https://example.com{p}")]
    assert (found["shape"], barred) == (shape, paths)
