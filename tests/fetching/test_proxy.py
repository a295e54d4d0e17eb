import pytest

from tests.fetching.guarded import LOGOUT, Members
from tests.fetching.guarded import PASSWORD as MEMBERS_PASSWORD
from tests.fetching.proxy import PASSWORD, Proxy
from tests.fetching.support import (
    CLIENTS,
    everything_stored,
    failures,
    needs_browser,
    spider,
    titles,
    tls_site,
)
from tests.sites.site import Reply, links

PAGES = [f"/p/{n:02}" for n in range(12)]


@pytest.fixture
def proxy(own, cli):
    cli.env["SCRAPAI_SECRET_PROXY"] = PASSWORD
    return own(Proxy())


def address(proxy, scheme="http"):
    return f"{scheme}://ada:${{SCRAPAI_SECRET_PROXY}}@{proxy.place}"


@pytest.mark.parametrize("scheme", ["http", "socks5"])
@pytest.mark.parametrize("client", CLIENTS)
def test_every_request_goes_by_the_proxy(cli, site, proxy, client, scheme):
    site["/"] = "<h1>home</h1>" + links("/next?leak=${SCRAPAI_SECRET_PROXY}")
    site["/next"] = "<h1>next</h1>"
    assert titles(cli.scrape(spider(site, client, PROXY=address(proxy, scheme)))) == [
        "home",
        "next",
    ]
    assert len(proxy.asked) >= len(site.calls) == 3
    assert site.calls[-1].query.get("leak") != PASSWORD
    assert not any("Proxy-Authorization" in call.headers for call in site.calls)
    assert "pr0xy" not in everything_stored(cli)


@pytest.mark.parametrize("client", CLIENTS[:2])
def test_tls_is_tunnelled_and_the_whole_url_may_be_a_secret(cli, own, proxy, client):
    site, cli.env["SSL_CERT_FILE"] = tls_site(own, cli.folder)
    site["/"] = "<h1>home</h1>"
    cli.env["SCRAPAI_SECRET_URL"] = f"http://ada:pr0xy%3Ap%40ss%2Fword@{proxy.place}"
    assert titles(cli.scrape(spider(site, client, PROXY="SCRAPAI_SECRET_URL"))) == ["home"]
    assert set(proxy.asked) == {(site.host, site.port)}


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_wrong_password_is_named_and_nothing_goes_directly(cli, site, proxy, scheme):
    cli.env["SCRAPAI_SECRET_PROXY"] = "wrong"
    cli.scrape(spider(site, PROXY=address(proxy, scheme)), status=3)
    assert "the proxy refused the credentials" in failures(cli)["/"]
    assert site.calls == []


def test_the_guard_covers_the_proxy_and_what_is_asked_of_it(cli, site, barred_site, proxy):
    cli.env["SCRAPAI_SECRET_URL"] = barred_site.url
    cli.add(spider(site, PROXY="$SCRAPAI_SECRET_URL"))
    assert "127.0.0.2 is a private address" in cli("crawl", "site", status=1).err

    site["/robots.txt"] = f"Sitemap: {barred_site.url}/map.xml"
    site["/"] = "<h1>home</h1>"
    cli.scrape(spider(site, PROXY=address(proxy), USE_SITEMAP=True), status=3)
    assert "127.0.0.2 is a private address" in failures(cli)["/map.xml"]
    assert barred_site.calls == []


def catalogue(site, pages=PAGES):
    site["/"] = links(*pages)
    for path in pages:
        site[path] = f"<h1>{path}</h1>"


@pytest.mark.parametrize(
    ("client", "pages"),
    [({}, PAGES), pytest.param({"browser": True}, PAGES[:4], marks=needs_browser)],
)
def test_a_list_is_rotated_and_those_that_fail_or_are_blocked_are_left_out(
    cli, site, own, proxy, client, pages
):
    catalogue(site, pages)
    dead, locked, blocked, second = Proxy(), own(Proxy("other")), own(Proxy()), own(Proxy())
    dead.close()
    blocked.refusal = 403
    proxies = [*map(address, (dead, locked, blocked, proxy)), address(second, "socks5")]
    cli.add(spider(site, client, PROXY=proxies))
    said = cli("crawl", "site").err
    assert titles(cli.items()) == pages
    assert len(proxy.asked) + len(second.asked) >= len(site.calls)
    assert min(len(proxy.asked), len(second.asked)) >= len(pages) // 3
    assert len(blocked.asked) == 1
    assert "Proxy 1 of 5 is not used for 30 s: cannot connect to the proxy" in said
    assert "Proxy 3 of 5 is not used for 127.0.0.1 for 30 s: HTTP 403" in said


def test_a_page_that_is_forbidden_to_all_is_no_fault_of_a_proxy(cli, site, own, proxy):
    catalogue(site)
    site[PAGES[0]] = Reply("", 403)
    cli.env["SCRAPAI_SECRET_ALL"] = ", ".join(f"http://{own(Proxy(None)).place}" for _ in range(5))
    cli.add(spider(site, PROXY="${SCRAPAI_SECRET_ALL}"))
    assert "is not used" not in cli("crawl", "site", status=3).err
    assert titles(cli.items()) == PAGES[1:]
    assert site.paths.count(PAGES[0]) == 3


def test_when_every_proxy_is_down_nothing_goes_directly(cli, site, own, proxy):
    proxies = [Proxy(), Proxy()]
    for one in proxies:
        one.close()
    cli.scrape(spider(site, PROXY=[*map(address, proxies)]), status=3)
    assert "cannot connect to the proxy" in failures(cli)["/"]
    assert site.calls == []


def test_a_login_stays_on_one_proxy_until_that_is_blocked(cli, site, own, proxy):
    members, second, third = Members(site), own(Proxy()), own(Proxy())
    site["/"] = members.only(links(*PAGES) + LOGOUT)
    for path in PAGES:
        site[path] = members.only(f"<h1>{path}</h1>{LOGOUT}")

    def block(call):
        assert second.asked == []
        proxy.refusal = 403
        return f"<h1>{call.path}</h1>{LOGOUT}"

    site[PAGES[5]], cli.env["SCRAPAI_SECRET_PW"] = block, MEMBERS_PASSWORD
    fields = {"user": "ada", "password": "${SCRAPAI_SECRET_PW}"}
    login = {"url": f"{site.url}/login", "fields": fields, "success": "a.logout"}
    proxies = [*map(address, (proxy, second, third))]
    config = spider(site, login=login, PROXY=proxies, CONCURRENT_REQUESTS=1)
    assert titles(cli.scrape(config)) == PAGES
    assert second.asked and not third.asked
