import gzip
import ssl
import subprocess
import threading
import time
from pathlib import Path

import pytest

from tests.crawling.pages import fill, given_up, last_run, titled, titles
from tests.sites.site import Reply, Site, links, redirect


def test_a_private_start_url_is_refused_at_import_and_again_at_crawl(cli, barred_site):
    fill(barred_site, 1)
    assert "private address" in cli.add(titled(barred_site), "--skip-validation", status=1).err
    cli.add(titled(barred_site), "--allow-host", "127.0.0.2")
    assert "private address" in cli("crawl", "site", status=1).err
    assert barred_site.calls == []
    cli("--allow-host", "127.0.0.0/8", "crawl", "site")
    assert titles(cli.items()) == ["0"]


def test_redirects_links_and_sitemaps_do_not_reach_a_private_address(cli, site, own):
    other = own(Site())
    cli.env["SCRAPAI_ALLOW_HOSTS"] = f"127.0.0.1:{site.port}"
    site["/robots.txt"] = (
        f"Sitemap: {other.url}/a.xml\nSitemap: http://localhost:{other.port}/b.xml"
    )
    site["/"] = links("/p/0", "/p/1", f"{other.url}/p/2")
    site["/p/0"], site["/p/1"] = "<h1>0</h1>", redirect(f"http://0x7f.1:{other.port}/p/1")
    assert titles(cli.scrape(titled(site, settings={"USE_SITEMAP": True}), status=3)) == ["0"]
    assert ["private address" in why for _, why in given_up(cli, site).values()] == [True] * 4
    assert other.calls == []


def test_robots_cannot_redirect_to_a_private_address(cli, site, barred_site):
    site["/robots.txt"] = redirect(f"{barred_site.url}/robots.txt")
    cli.add(titled(site))
    assert "private address" in cli("crawl", "site", status=3).out
    assert barred_site.calls == []


def test_a_name_is_judged_by_the_address_that_it_resolves_to(cli, barred_site):
    # Stands in for the DNS of a stranger's domain.
    cli.prelude = (
        "import uvloop\n"
        "real = uvloop.Loop.getaddrinfo\n"
        "uvloop.Loop.getaddrinfo = lambda s, host, *a, **k: real(s, '127.0.0.2', *a, **k)\n"
    )
    fill(barred_site, 1)
    start = f"http://shop.test:{barred_site.port}/"
    cli.add(titled(barred_site, allowed_domains="shop.test", start_urls=start))
    assert "shop.test (127.0.0.2) is a private address" in cli("crawl", "site", status=3).out
    assert barred_site.calls == []
    cli("crawl", "site", "--allow-host", "shop.test")
    assert titles(cli.items()) == ["0"]


def test_only_http_on_the_spiders_domains_is_followed(cli, site, barred_site):
    cli.env["SCRAPAI_ALLOW_HOSTS"] = "127.0.0.0/8"
    (cli.folder / "p").mkdir()
    (cli.folder / "p/x").write_text("<h1>local</h1>")
    fill(site, 3)
    site["/"] = site.pages["/"] + links(
        f"file://{cli.folder}/p/x", f"{barred_site.url}/p/9", "data:,/p/"
    )
    site["/p/1"] = redirect(f"file://{cli.folder}/p/x")
    site["/p/2"] = redirect(f"{barred_site.url}/p/2")
    assert titles(cli.scrape(titled(site), status=3)) == ["0"]
    assert barred_site.calls == []


def test_limits_on_size_redirects_time_and_url_length(cli, site):
    fill(site, 7)
    site["/"] = site.pages["/"] + links("/p/" + "x" * 9000)
    site["/p/1"] = "x" * 200_000
    site["/p/2"] = Reply(gzip.compress(b"x" * 50_000_000), headers={"Content-Encoding": "gzip"})
    site["/p/3"] = redirect("/p/3")
    site["/p/4"] = lambda call: time.sleep(4) or "<h1>late</h1>"
    site["/p/5"] = Reply(gzip.compress(b"<h1>5</h1>"), headers={"Content-Encoding": "gzip"})
    site["/p/6"] = Reply("<h1>6", headers={"Content-Length": 99, "Connection": "close"})
    settings = {"DOWNLOAD_MAXSIZE": 100_000, "DOWNLOAD_TIMEOUT": 2, "RETRY_TIMES": 0}
    assert titles(cli.scrape(titled(site, settings=settings), status=3)) == ["0", "5"]
    assert {path: why for path, (_, why) in given_up(cli, site).items()} == {
        "/p/1": "larger than DOWNLOAD_MAXSIZE (100,000 bytes)",
        "/p/2": "larger than DOWNLOAD_MAXSIZE (100,000 bytes)",
        "/p/3": "more than 20 redirects",
        "/p/4": "no answer in 2 s",
        "/p/6": "the body was cut off or badly compressed",
    }
    assert last_run(cli)["counts"]["dropped_links"] == 1


def test_certificates_are_verified(cli, own):
    key, certificate = cli.folder / "key.pem", cli.folder / "cert.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    names = ["subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    site = own(Site(tls=tls))
    fill(site, 1)
    cli.add(titled(site))
    assert "not trusted" in cli("crawl", "site", status=3).out
    assert site.calls == []
    cli.env["SSL_CERT_FILE"] = str(certificate)
    assert titles(cli.scrape(titled(site))) == ["0"]


def test_a_crawl_listens_on_no_port(cli, site):
    if not Path("/proc/net/tcp").exists():
        pytest.skip("needs Linux's /proc")
    arrived, go = threading.Event(), threading.Event()
    site["/"] = lambda call: arrived.set() or (go.wait(30) and "")
    cli.add(titled(site))
    crawl = cli.start("crawl", "site")
    assert arrived.wait(30)
    held = {str(link.readlink()) for link in Path(f"/proc/{crawl.command_pid}/fd").iterdir()}
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    states = [row[3] for row in rows if f"socket:[{row[9]}]" in held]
    go.set()
    assert states == ["01"], "one established connection, and no listener"
