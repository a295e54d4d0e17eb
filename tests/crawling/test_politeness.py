import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from tests.crawling.pages import fill, given_up, last_run, titled, titles
from tests.sites.site import Reply, links, redirect


def gaps(calls):
    return [later.at - earlier.at for earlier, later in pairwise(calls)]


def in_turn(*replies):
    """Each reply once, and the last for ever."""
    left = list(replies)
    return lambda call: left.pop(0) if len(left) > 1 else left[0]


def test_robots_rules_are_those_of_our_own_group_and_the_longest_wins(cli, site):
    fill(site, 13)
    site["/robots.txt"] = redirect("/rules.txt")
    site["/rules.txt"] = (
        "\ufeffUser-agent: ScrapAI\nDisallow: /p/\nAllow: /p/1\nDisallow: /p/*2$\n\n"
        "User-agent: *\nDisallow: /\n"
    )
    assert titles(cli.scrape(titled(site))) == ["1", "10", "11"]
    assert len(site.paths) == 5
    assert all(call.headers["User-Agent"].startswith("scrapai/") for call in site.calls)


def test_a_redirect_is_held_to_robots_too(cli, site):
    fill(site, 2)
    site["/robots.txt"], site["/p/1"] = "User-agent: *\nDisallow: /hidden", redirect("/hidden")
    assert titles(cli.scrape(titled(site))) == ["0"]
    assert "/hidden" not in site.paths


def test_nothing_is_fetched_until_robots_is_readable(cli, site):
    fill(site, 1)
    site["/robots.txt"] = Reply("<h1>Maintenance</h1>", 503)
    cli.add(titled(site, settings={"RETRY_TIMES": 1}))
    assert "robots.txt is unreadable: HTTP 503" in cli("crawl", "site", status=3).out
    assert site.paths == []

    site["/robots.txt"] = in_turn(Reply("", 503), Reply("", 403))
    cli("crawl", "site")
    assert titles(cli.items()) == ["0"]


@pytest.mark.parametrize(
    ("robots", "settings"),
    [
        ("User-agent: *\nCrawl-delay: 0.3", {}),
        ("", {"DOWNLOAD_DELAY": 0.3, "RANDOMIZE_DOWNLOAD_DELAY": True}),
    ],
)
def test_a_delay_spaces_the_requests(cli, site, robots, settings):
    fill(site, 4)
    site["/robots.txt"] = robots
    assert len(cli.scrape(titled(site, settings=settings))) == 4
    assert min(gaps(site.calls)) > 0.2
    assert sum(gaps(site.calls)) > 1.4


@pytest.mark.parametrize(
    ("settings", "most"),
    [
        ({}, 4),
        ({"CONCURRENT_REQUESTS": 2}, 2),
        ({"CONCURRENT_REQUESTS_PER_DOMAIN": 7}, 7),
        ({"AUTOTHROTTLE_ENABLED": True, "AUTOTHROTTLE_START_DELAY": 0.4}, 1),
    ],
)
def test_concurrency(cli, site, settings, most):
    count = 2 * most + 1
    site["/"] = links(*(f"/p/?{n}" for n in range(count)))
    site["/p/"] = lambda call: time.sleep(0.15 if most == 1 else 0.4) or f"<h1>{call.path}</h1>"
    assert len(cli.scrape(titled(site, settings=settings))) == count
    assert most <= site.most_active <= most + (most == 1)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_backs_off_the_whole_host(cli, site, as_date):
    def refuse(call):
        site["/p/0"] = "<h1>0</h1>"
        wait = formatdate(time.time() + 3, usegmt=True) if as_date else "2"
        return Reply("", 503 if as_date else 429, {"Retry-After": wait})

    fill(site, 3)
    site["/p/0"] = refuse
    assert len(cli.scrape(titled(site, settings={"CONCURRENT_REQUESTS": 1}))) == 3
    assert site.calls[2].path == "/p/0"
    assert gaps(site.calls)[2] >= 1.99


def test_a_long_backoff_ends_the_process_and_outlives_it(cli, site):
    fill(site, 1)
    site["/p/0"] = Reply("", 429, {"Retry-After": "3600"})
    cli.add(titled(site))
    assert "asks for no requests until" in cli("crawl", "site", status=3).err
    site.calls.clear()
    cli("crawl", "site", "--fresh", status=3)
    assert site.calls == []
    assert last_run(cli)["state"] == "interrupted"


def test_retries_back_off(cli, site):
    fill(site, 1)
    site["/p/0"] = in_turn(Reply("", 502), Reply("", 502), "<h1>0</h1>")
    assert titles(cli.scrape(titled(site))) == ["0"]
    first, second = gaps(site.calls[2:])
    assert first >= 0.5
    assert second >= 1


def test_a_block_page_is_never_an_item(cli, site):
    fill(site, 6)
    site["/p/0"] = "<title>Just a moment...</title><h1>shop.example</h1>"
    site["/p/1"] = Reply("<h1>Wait</h1>", 503, {"cf-mitigated": "challenge"})
    site["/p/2"] = "<h1>Please verify you are a human</h1>"
    site["/p/3"] = Reply("<h1>No</h1>", 403)
    essay = "Sites ask visitors to verify you are human more often now. " * 40
    site["/p/4"] = f"<title>Access denied</title><h1>4</h1><p>{essay}</p>"
    assert titles(cli.scrape(titled(site), status=3)) == ["4", "5"]
    assert [state for state, _ in given_up(cli, site).values()] == ["blocked"] * 4


def test_a_redirect_to_itself_that_sets_a_cookie_is_followed(cli, site):
    fill(site, 1)
    site["/p/0"] = lambda call: (
        "<h1>0</h1>"
        if call.headers["Cookie"] == "seen=1"
        else redirect("/p/0", **{"set-cookie": "seen=1"})
    )
    assert titles(cli.scrape(titled(site))) == ["0"]


def test_allowed_error_statuses_are_read_as_pages_unless_they_are_block_pages(cli, site):
    fill(site, 4)
    site["/p/0"], site["/p/1"] = Reply("<h1>0</h1>", 404), Reply("<h1>1</h1>", 500)
    site["/p/2"], site["/p/3"] = (
        Reply("<title>Access denied</title>", 500),
        Reply("<h1>3</h1>", 410),
    )
    config = titled(site, settings={"HTTPERROR_ALLOWED_CODES": [404, 500]})
    assert titles(cli.scrape(config, status=3)) == ["0", "1"]
    assert site.paths.count("/p/1") == 1
    states = {path: state for path, (state, _) in given_up(cli, site).items()}
    assert states == {"/p/2": "blocked", "/p/3": "missing"}
