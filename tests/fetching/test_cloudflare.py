import pytest

from tests.fetching.guarded import Challenge
from tests.fetching.support import CLIENTS, failures, needs_browser, spider, titles
from tests.sites.site import Reply, links

pytestmark = needs_browser
PAGES = [f"/p/{n}" for n in range(8)]


def protected(site, pages=PAGES, **options):
    challenge = Challenge(site, **options)
    rules = Reply("User-agent: *\nDisallow: /private", headers={"Content-Type": "text/plain"})
    site["/robots.txt"] = challenge.before(rules)
    site["/"] = challenge.before(links(*pages, "/private"))
    for path in pages:
        site[path] = challenge.before(f"<h1>{path}</h1><script>fetch('/ran')</script>")
    return challenge


@pytest.mark.parametrize("client", CLIENTS[:2])
def test_the_browser_passes_once_and_plain_requests_do_the_rest(cli, site, client):
    challenge = protected(site)
    assert titles(cli.scrape(spider(site, client, CLOUDFLARE_ENABLED=True))) == PAGES
    assert len(challenge.passes) == 1
    assert not {"/ran", "/private"} & set(site.paths)
    (agent,) = {call.headers["User-Agent"] for call in site.calls}
    assert "Chrome/" in agent and "Headless" not in agent


def test_a_clearance_that_runs_out_is_renewed(cli, site):
    challenge = protected(site, lifetime=5)
    assert titles(cli.scrape(spider(site, CLOUDFLARE_ENABLED=True))) == PAGES
    assert 2 < len(challenge.passes) < 6


def test_a_rendered_page_sits_out_its_own_challenge(cli, site):
    protected(site, PAGES[:1])
    config = spider(site, browser=True, CLOUDFLARE_ENABLED=True, ROBOTSTXT_OBEY=False)
    assert titles(cli.scrape(config)) == PAGES[:1]


def test_a_challenge_that_needs_a_person_stays_blocked(cli, site):
    protected(site, solvable=False)
    starts = [site.url + path for path in PAGES]
    config = spider(site, start_urls=starts, CLOUDFLARE_ENABLED=True, DOWNLOAD_TIMEOUT=2)
    assert cli.scrape(config, status=3) == []
    assert failures(cli) == dict.fromkeys(PAGES, "challenge page (HTTP 403 Forbidden)")
