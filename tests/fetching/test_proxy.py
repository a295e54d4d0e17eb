import selectors
import socket
import socketserver
import threading
from base64 import b64encode
from urllib.parse import urlsplit

import pytest

from tests.fetching.support import CLIENTS, everything_stored, failures, spider, titles, tls_site
from tests.sites.site import links

PASSWORD = "pr0xy:p@ss/word"


class Proxy(socketserver.ThreadingTCPServer):
    """HTTP and SOCKS5 on one port, for the user `ada`."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Relay)
        self.asked, self.place = [], f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Relay(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        first = self.rfile.read(1)
        if found := self._socks() if first == b"\5" else self._http(first):
            place, head = found
            self.server.asked.append(place)
            with socket.create_connection(place) as far, selectors.DefaultSelector() as ready:
                far.sendall(head)
                ready.register(far, selectors.EVENT_READ, self.connection)
                ready.register(self.connection, selectors.EVENT_READ, far)
                while data := (key := ready.select()[0][0]).fileobj.recv(65536):
                    key.data.sendall(data)

    def _counted(self):
        return self.rfile.read(self.rfile.read(1)[0]).decode()

    def _socks(self):
        self._counted()
        self.wfile.write(b"\5\2")
        self.rfile.read(1)
        if (self._counted(), self._counted()) != ("ada", PASSWORD):
            self.wfile.write(b"\1\1")
            return None
        self.wfile.write(b"\1\0")
        by_name = self.rfile.read(4)[3] == 3
        host = self._counted() if by_name else socket.inet_ntoa(self.rfile.read(4))
        place = host, int.from_bytes(self.rfile.read(2))
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return place, b""

    def _http(self, first):
        method, target, version = (first + self.rfile.readline()).decode().split(" ")
        headers = [*iter(self.rfile.readline, b"\r\n")]
        wanted = b"Proxy-Authorization: Basic %s\r\n" % b64encode(f"ada:{PASSWORD}".encode())
        if wanted not in headers:
            self.wfile.write(b"HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n")
            return None
        headers.remove(wanted)
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        if method == "CONNECT":
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            return (url.hostname, url.port), b""
        head = b"".join([f"{method} {url.path} {version}".encode(), *headers, b"\r\n"])
        return (url.hostname, url.port), head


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
