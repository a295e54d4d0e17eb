"""What holds however a page is fetched."""

import asyncio
import gzip
import socket
import subprocess
import sys
import time

import pytest

from scrapai import extras
from scrapai.addresses import AddressGuard
from scrapai.config.loading import load_data
from scrapai.errors import ScrapaiError
from scrapai.fetching.readiness import check_ready
from tests.fetching.guarded import cookies
from tests.fetching.support import (
    CLIENTS,
    failures,
    needs_browser,
    spider,
    titles,
    tls_site,
)
from tests.sites.site import Reply, Site, links

each_client = pytest.mark.parametrize("client", CLIENTS)


@each_client
def test_headers_and_cookies_are_sent_and_the_sites_cookie_replaces_ours(cli, site, client):
    site["/"] = Reply(links("/next"), headers={"Set-Cookie": "region=south"})
    site["/next"] = "<h1>next</h1>"
    headers = {"accept-language": "sv", "Cookie": "a=1; b=2", "User-Agent": "tester"}
    cli.scrape(spider(site, client, DEFAULT_REQUEST_HEADERS=headers, COOKIES={"region": "north"}))
    first, second = site.calls[-2:]
    assert cookies(first) == {"a": "1", "b": "2", "region": "north"}
    assert sorted(second.headers["Cookie"].split("; ")) == ["a=1", "b=2", "region=south"]
    assert second.headers.get_all("Accept-Language") == ["sv"]
    assert {call.headers["User-Agent"] for call in site.calls} == {"tester"}


@each_client
def test_size_and_time_are_limited(cli, site, client):
    site["/"] = "<h1>home</h1>" + links("/big", "/json", "/bomb", "/slow")
    site["/big"], site["/json"] = "x" * 60_000, ["x" * 60_000]
    site["/bomb"] = Reply(gzip.compress(b"x" * 10**7), headers={"Content-Encoding": "gzip"})
    seconds = 4 if "browser" in client else 2
    site["/slow"] = lambda call: time.sleep(seconds + 2) or ""
    limits = {"DOWNLOAD_MAXSIZE": 50_000, "DOWNLOAD_TIMEOUT": seconds, "COOKIES": {"a": 1}}
    assert titles(cli.scrape(spider(site, client, **limits), status=3)) == ["home"]
    assert failures(cli) == {
        **dict.fromkeys(("/big", "/json", "/bomb"), "larger than DOWNLOAD_MAXSIZE (50,000 bytes)"),
        "/slow": f"no answer in {seconds} s",
    }


@pytest.mark.parametrize("client", CLIENTS[:2])
def test_certificates_are_verified(cli, own, client):
    site, _ = tls_site(own, cli.folder)
    site["/"] = "<h1>home</h1>"
    assert cli.scrape(spider(site, client, ROBOTSTXT_OBEY=False), status=3) == []
    assert "certificate of 127.0.0.1 not trusted" in failures(cli)["/"]
    assert site.calls == []


@needs_browser
@pytest.mark.own_browser
def test_chromiums_own_requests_do_not_pass_the_gateway(cli, own, monkeypatch):
    """A certificate error makes it look for a captive portal."""
    site, asked, resolve = tls_site(own, cli.folder)[0], set(), AddressGuard.resolve
    (plain := own(Site()))["/"] = "<h1>home</h1><form><input type=password></form>"

    async def only_the_site(guard, host, port):
        asked.add(host)
        if host != site.host:
            raise ScrapaiError("not looked up")
        return await resolve(guard, host, port)

    monkeypatch.setattr(AddressGuard, "resolve", only_the_site)
    keys = {"start_urls": [site.url, plain.url], "ROBOTSTXT_OBEY": False}
    assert titles(cli.scrape(spider(site, browser={"wait_ms": 1000}, **keys), status=3)) == ["home"]
    assert "certificate of 127.0.0.1 not trusted" in (reason := failures(cli)["/"])
    assert "Add the missing certificate to Chromium's store" in reason
    assert (asked, site.calls) == ({site.host}, [])


@each_client
def test_the_guard_holds_whatever_the_environment_says_of_proxies(cli, site, barred_site, client):
    """The barred site stands for both the proxy and the private host."""
    cli.env.update(dict.fromkeys(("http_proxy", "HTTP_PROXY", "ALL_PROXY"), barred_site.url))
    cli.env["no_proxy"] = barred_site.host
    site["/"] = "<h1>home</h1>" + links(barred_site.url + "/inside")
    cli.env["SCRAPAI_ALLOW_HOSTS"] += f",{barred_site.host}:80"
    config = spider(site, client, ROBOTSTXT_OBEY=False, allowed_domains=[site.host, "127.0.0.2"])
    assert titles(cli.scrape(config, status=3)) == ["home"]
    assert "127.0.0.2 is a private address" in failures(cli)["/inside"]
    assert barred_site.calls == []


def test_the_gateway_refuses_a_name_that_resolves_to_a_private_address(barred_site, monkeypatch):
    import aiohttp

    from scrapai.fetching.gateway import Gateway

    lookup = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest: lookup(barred_site.host, *rest))

    async def refusal(url):
        gateway = Gateway(AddressGuard("127.0.0.1"))
        async with aiohttp.ClientSession(proxy=gateway.url()) as session:
            with pytest.raises(aiohttp.ClientError):
                await session.get(url)
        await gateway.close()
        return str(gateway.failure(url))

    for scheme in ("http", "https"):
        url = f"{scheme}://inside.test:{barred_site.port}/"
        assert "inside.test (127.0.0.2) is a private address" in asyncio.run(refusal(url))
    assert barred_site.calls == []


def test_impersonation_sends_a_browsers_handshake_and_headers(cli, own):
    site, cli.env["SSL_CERT_FILE"] = tls_site(own, cli.folder)
    site["/"] = "<h1>home</h1>"
    offered = []
    context = site._server.socket.context
    # The first message of a handshake. Chrome alone puts reserved "GREASE" ciphers in it.
    context._msg_callback = lambda *seen: seen[4] == 1 and offered.append(seen[5])
    assert titles(cli.scrape(spider(site, IMPERSONATE="chrome"))) == ["home"]
    hello = offered[0]
    first_cipher = hello[41 + hello[38] :][:2]
    assert first_cipher[0] == first_cipher[1] and first_cipher[0] % 16 == 10
    assert "Chrome/" in site.calls[-1].headers["User-Agent"]
    cli.add(spider(site, IMPERSONATE="chrome1311"))
    assert "did you mean 'chrome131'" in cli("crawl", "site", status=1).err


@pytest.mark.parametrize(
    ("extra", "keys"),
    [
        ("browser", {"browser": True}),
        ("browser", {"CLOUDFLARE_ENABLED": True}),
    ],
)
def test_a_missing_extra_names_the_command_that_installs_it(site, monkeypatch, extra, keys):
    monkeypatch.setattr(extras, "installed", lambda name: False)
    guard = AddressGuard(site.host)
    with pytest.raises(ScrapaiError) as refused:
        check_ready(load_data(spider(site, **keys), guard).config, guard)
    assert str(refused.value).endswith(extras.install_command(extra))


@needs_browser
@pytest.mark.own_browser
def test_a_missing_chromium_is_an_error_before_the_run(cli, site):
    cli.add(spider(site, browser=True))
    cli.env["PATH"] = str(cli.folder)
    assert "none is on PATH" in cli("crawl", "site", status=1).err
    cli.env["SCRAPAI_CHROMIUM"] = sys.executable
    assert "is not a working Chromium" in cli("crawl", "site", status=1).err
    assert cli("runs", "--json").json == []

    (fake := cli.folder / "chromium").write_text("#!/bin/sh\necho Chromium 1.2.3.4")
    fake.chmod(0o700)
    del cli.env["SCRAPAI_CHROMIUM"]
    assert "Chromium would not start" in cli("crawl", "site", status=1).err
    assert site.paths == []


def test_a_plain_spider_loads_none_of_this(cli, site):
    site["/"] = Reply("<h1>home</h1>", headers={"Set-Cookie": "a=1"})
    cli.add(spider(site))
    command = [sys.executable, "-X", "importtime", "-m", "scrapai", "crawl", "site"]
    loaded = subprocess.run(command, env=cli.env, capture_output=True, text=True, check=True).stderr
    for name in ("fetching.session", "fetching.browser", "playwright", "aiohttp", "tldextract"):
        assert name not in loaded
