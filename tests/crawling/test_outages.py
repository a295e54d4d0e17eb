"""Hosts that hang, die, or are away for a moment."""

import threading
import time

import pytest

from scrapai.crawling import dispatch
from tests.crawling.pages import fill, given_up, titled
from tests.sites.site import Reply, Site, links


@pytest.fixture
def hang():
    """A page that is not answered before the test ends."""
    over = threading.Event()
    yield lambda call: over.wait(60) and "<h1>late</h1>"
    over.set()


@pytest.mark.parametrize("hanging", ["/robots.txt", "/p/"])
def test_hanging_hosts_do_not_starve_the_others(cli, own, monkeypatch, hanging):
    monkeypatch.setattr(dispatch, "_STALLED_AFTER", 0.2)
    *bad, good = sites = [own(Site(f"127.0.0.{n}")) for n in range(1, 8)]
    done = threading.Event()
    for site in sites:
        fill(site, 70)
    for site in bad:
        for path in [path for path in [*site.pages, "/robots.txt"] if path.startswith(hanging)]:
            site[path] = lambda call: done.wait(60) and Reply("", 404)
    good["/p/69"] = lambda call: done.set() or "<h1>69</h1>"
    cli.env["SCRAPAI_ALLOW_HOSTS"] = "127.0.0.0/24"
    config = titled(good, settings={"CONCURRENT_REQUESTS": 4, "DOWNLOAD_TIMEOUT": 600})
    config |= {"start_urls": [s.url for s in sites], "allowed_domains": [s.host for s in sites]}
    began = time.monotonic()
    assert sum(item["_url"].startswith(good.url) for item in cli.scrape(config)) == 70
    assert good.calls[-1].at - began < 50
    assert max(site.most_active for site in sites) <= 4


def test_a_dead_host_is_given_up_on_early_and_can_be_retried(cli, site, hang):
    fill(site, 300)
    for n in range(300):
        site[f"/p/{n}"] = hang
    cli.scrape(titled(site, settings={"DOWNLOAD_TIMEOUT": 0.5, "RETRY_TIMES": 0}), status=3)
    assert len(site.paths) < 40
    reasons = [reason for _, reason in given_up(cli, site).values()]
    assert len(reasons) == 300 and "the host is down: no answer in 0.5 s" in reasons

    fill(site, 300)
    cli.add(titled(site))
    cli("crawl", "site", "--retry-failed")
    assert len(cli.items()) == 300


def test_a_hanging_section_does_not_cost_the_pages_after_it(cli, site, hang):
    fill(site, 30)
    for n in range(20):
        site[f"/p/{n}"] = hang
    settings = {"DOWNLOAD_TIMEOUT": 0.5, "RETRY_TIMES": 0}
    assert len(cli.scrape(titled(site, settings=settings), status=3)) == 10


def test_an_outage_that_outlasts_a_pages_retries_loses_nothing(cli, site):
    def page(call):
        began = site.calls[2].at
        return Reply("", 502) if call.at < began + 2 else "<h1>back</h1>"

    fill(site, 60)
    for n in range(60):
        site[f"/p/{n}"] = page
    assert len(cli.scrape(titled(site, settings={"RETRY_TIMES": 1}))) == 60
    assert len(site.paths) < 90


def test_a_chain_of_single_pages_survives_a_restart_of_the_server(cli, site):
    def restart():
        server = site._server
        site.close()
        time.sleep(2)
        site._server = type(server)(server.server_address, server.RequestHandlerClass)
        site._server.site = site
        site._server.serve_forever(0.01)

    def last_before_restart(call):
        threading.Thread(target=restart, daemon=True).start()
        time.sleep(0.2)
        return Reply(links("/p/1"), headers={"Connection": "close"})

    site["/"], site["/p/1"] = last_before_restart, "<h1>1</h1>"
    assert len(cli.scrape(titled(site, settings={"RETRY_TIMES": 1}))) == 1
