"""Responses, certificates and cookies are taken as a browser takes them."""

import gzip
import random
import socketserver
import ssl
import subprocess
import threading
import time
import zlib

import brotli
import pytest
from scrapy import Request
from scrapy.http import Response

from scrapai.fetching.cookies import Jar
from scrapai.fetching.decoding import decode, decode_stream, zstd
from scrapai.fetching.errors import FetchError, retry_after
from scrapai.fetching.impersonation import emulation
from scrapai.fetching.middlewares.referer import referer_for
from scrapai.fetching.robots import Robots
from tests.fetching.proxy import Proxy
from tests.fetching.support import CLIENTS, failures, spider, titles, tls_site
from tests.sites.site import Reply, Site, links, redirect

OK = b"<h1>ok</h1>"
PACKED = {
    "gzip": gzip.compress(OK),
    "X-GZIP": gzip.compress(OK),
    "deflate": zlib.compress(OK),
    "Deflate": zlib.compress(OK, wbits=-15),
    "br": brotli.compress(OK),
    "zstd": zstd.compress(OK[:4]) + zstd.compress(OK[4:]),
    "gzip, br": brotli.compress(gzip.compress(OK)),
    "Gzip": gzip.compress(OK) + b"\n<!-- cached -->",
    "x-gzip": gzip.compress(OK)[:-8],
    "GZIP": gzip.compress(OK[:5]) + gzip.compress(OK[5:]),
    "Zstd": zstd.compress(OK) + b"\n<!-- cached -->",
    "UTF-8": OK,
    "identity": OK,
}


def raw(body, *headers, status=b"HTTP/1.1 200 OK", end=b"\r\n", sized=True):
    length = [b"Content-Length: %d" % len(body)] * sized
    return end.join([status, b"Content-Type: text/html", *length, *headers, b"", body])


CHUNKED = b"b;a=1\r\n%s\r\n0\r\nX-Sum: 1\r\n\r\n" % OK
SLOPPY = [
    raw(OK, b"X Powered By: php", b"no colon", b"Name : value", b": empty"),
    raw(OK, b"Content-Length: 11"),
    raw(OK, b"Content-Length: 11, 11", sized=False),
    raw(OK) + b"\n<!-- cached -->",
    raw(OK, *(b"X-%d: a" % n for n in range(300)), b"X-Long: " + b"a" * 30_000),
    raw(OK, b"X-Folded: a", b" b", b"X-Bytes: \x01\xe9"),
    raw(OK, end=b"\n"),
    raw(OK, status=b"HTTP/1.0 200", sized=False),
    b"\r\n" + raw(OK),
    b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + raw(OK),
    raw(CHUNKED, b"Transfer-Encoding: chunked"),
    *(raw(body, b"Content-Encoding: " + name.encode()) for name, body in PACKED.items()),
]
DAMAGED_REDIRECTS = [
    raw(b"moved", b"Location: /00", b"Content-Encoding: gzip", status=b"HTTP/1.1 302 Found"),
    raw(b"moved", b"Location: /000", status=b"HTTP/1.1 301 Moved")[:-3],
]
SLOPPY += DAMAGED_REDIRECTS


class Verbatim(socketserver.StreamRequestHandler):
    def handle(self):
        path = self.rfile.readline().split()[1]
        [*iter(self.rfile.readline, b"\r\n")]
        self.wfile.write(SLOPPY[int(path[1:])])


@pytest.mark.parametrize("way", ["direct", "impersonated", "proxy"])
def test_sloppy_responses_are_read(cli, site, own, way):
    # The server hangs up unannounced, and a second try must not find another such connection.
    keys = {"IMPERSONATE": way == "impersonated", "ROBOTSTXT_OBEY": False, "CONCURRENT_REQUESTS": 1}
    if way == "proxy":
        keys["PROXY"] = f"socks5://{own(Proxy(password=None)).place}"
    with socketserver.ThreadingTCPServer((site.host, 0), Verbatim) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        start = f"http://{site.host}:{server.server_address[1]}/[0-{len(SLOPPY) - 1}]"
        items = cli.scrape(spider(site, start_urls=start, **keys), status=None)
        server.shutdown()
    assert failures(cli) == {}
    assert titles(items) == ["ok"] * len(SLOPPY)


@pytest.mark.parametrize(
    ("name", "pack"), [(b"gzip", gzip.compress), (b"br", brotli.compress), (b"zstd", zstd.compress)]
)
def test_a_cut_body_is_no_page_and_a_huge_one_is_not_unpacked(name, pack):
    with pytest.raises(FetchError, match="cut off"):
        decode(pack(bytes(range(256)) * 9)[:-20], [name], 10**6)
    assert 1000 < len(decode(pack(bytes(10**7)), [name], 1000)) < 10**6
    assert decode(b"", [name], 1000) == b""


@pytest.mark.parametrize("seed", range(40))
def test_a_body_is_decoded_alike_however_it_is_cut_into_chunks(seed):
    rng = random.Random(seed)
    parts = [rng.randbytes(rng.choice([1, 30, 900])) * rng.choice([1, 700]) for _ in range(3)]
    packers = {
        b"gzip": lambda parts: b"".join(map(gzip.compress, parts)),
        b"zstd": lambda parts: b"".join(map(zstd.compress, parts)),
        b"deflate": lambda parts: zlib.compress(b"".join(parts), wbits=rng.choice([15, -15, 31])),
        b"br": lambda parts: brotli.compress(b"".join(parts), quality=1),
    }
    packed, codings = parts, rng.choices([*packers], k=rng.choice([1, 1, 2]))
    for name in codings:
        packed = [packers[name](packed)]
    body, size = packed[0], rng.choice([1, 7, 500, 10**6])
    pieces = [*decode_stream((body[n : n + size] for n in range(0, len(body), size)), codings)]
    assert b"".join(pieces) == b"".join(parts)
    assert max(map(len, pieces)) < 2**20


def test_tls_12_with_older_ciphers(cli, own):
    sites = [tls_site(own, cli.folder)[0]]
    cli.env["SSL_CERT_FILE"] = str(cli.folder / "cert.pem")
    for cipher in ("AES128-GCM-SHA256", "ECDHE-RSA-AES128-SHA", "AES256-SHA"):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cli.folder / "cert.pem", cli.folder / "key.pem")
        tls.maximum_version = ssl.TLSVersion.TLSv1_2
        tls.set_ciphers(cipher)
        sites.append(own(Site(tls=tls)))
    for one in sites:
        one["/"] = OK
    config = spider(sites[0], start_urls=[one.url for one in sites])
    assert titles(cli.scrape(config)) == ["ok"] * 4


def test_an_incomplete_chain_is_named_and_its_remedy_works(cli, own):
    def issue(name, issuer, extension):
        command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN={name}"
        command += f" -nodes -keyout {name}.key -out {name}.pem -addext {extension}"
        command += f" -CA {issuer}.pem -CAkey {issuer}.key" if issuer else ""
        subprocess.run(command.split(), cwd=cli.folder, check=True, capture_output=True)
        return (cli.folder / f"{name}.pem").read_text()

    root = issue("root", None, "keyUsage=keyCertSign")
    middle = issue("middle", "root", "keyUsage=keyCertSign")
    issue("leaf", "middle", "subjectAltName=IP:127.0.0.1")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(cli.folder / "leaf.pem", cli.folder / "leaf.key")
    (site := own(Site(tls=tls)))["/"] = OK
    cli.env["SSL_CERT_FILE"] = str(bundle := cli.folder / "root.pem")
    assert cli.scrape(spider(site), status=3) == []
    assert "intermediate certificate" in failures(cli)["/"]
    assert "SSL_CERT_FILE" in failures(cli)["/"]
    bundle.write_text(root + middle)
    assert titles(cli.scrape(spider(site))) == ["ok"]


def test_a_python_without_ca_roots_gets_certifis(monkeypatch):
    from scrapai.fetching.tls import ca_file

    monkeypatch.setenv("SSL_CERT_FILE", "/no/such/file")
    assert len(ssl.create_default_context(cafile=ca_file()).get_ca_certs()) > 100


def sent(*cookies, by="https://www.shop.co.uk/a/b", to=None):
    jar, request = Jar(), Request(to or by)
    jar.receive(Request(by), Response(by, headers={"Set-Cookie": [*cookies]}))
    jar.attach(request)
    return (request.headers.get("Cookie") or b"").decode()


@pytest.mark.parametrize(
    ("cookies", "to", "wanted"),
    [
        (["a=1; Domain=co.uk", "b=1; Domain=other.co.uk", "c=1; Domain=hop.co.uk"], None, ""),
        (["a=1; Domain=.SHOP.co.uk", "b=1"], "https://m.shop.co.uk/a/", "a=1"),
        (["a=1"], "https://x.www.shop.co.uk/a/", ""),
        (["a=1; Domain=", "b=1; Max-Age=9.0", "c=1; Expires=soon"], None, "a=1; b=1; c=1"),
        (["a=1; expires=Thu, 01-Jan-70 00:00:01 GMT", "b=1; Max-Age=-1"], None, ""),
        (["a=1; Expires=Sun Nov  6 08:49:37 1994", "b=1; expires=1 jan 69 0:0:0"], None, "b=1"),
        (
            ["a=1; Max-Age=99; Expires=1 Jan 1990 00:00:00", "b=1; Max-Age=" + "9" * 400],
            None,
            "a=1; b=1",
        ),
        (["a=1; Expires=31 Feb 1990 00:00:00"], None, "a=1"),
        (["a=1", "b=1", "a=2", "b=; Max-Age=0"], None, "a=2"),
        (
            ["a=1; Path=/", "a=2; Path=/a/b", "c=3; Path=x", "d=4; Path=/a/bc"],
            None,
            "a=2; c=3; a=1",
        ),
        (["a=1", "b=1; Path=/"], "https://www.shop.co.uk/ab?/a/", "b=1"),
        (["a=1; Secure", "b=1"], "http://www.shop.co.uk:81/a", "b=1"),
        (
            ["bad=a\x01b", "big=" + "x" * 5000, ' j = {"k": "é, b=c"} ', "bare"],
            None,
            'j={"k": "é, b=c"}; bare',
        ),
        (["__Host-a=1; Secure", "__Secure-b=1", "__Host-c=1; Secure; Path=/"], None, "__Host-c=1"),
    ],
)
def test_cookies_follow_rfc_6265(cookies, to, wanted):
    assert sent(*cookies, to=to) == wanted


def test_a_private_suffix_and_an_address_have_no_shared_cookies():
    assert sent("a=1; Domain=github.io", by="https://a.github.io/", to="https://b.github.io/") == ""
    assert sent("a=1; Domain=0.0.1", "b=1; Domain=127.0.0.1", by="http://127.0.0.1/") == "b=1"
    assert sent("a=1; Domain=localhost", by="http://localhost/") == "a=1"


@pytest.mark.parametrize("length", [1, 100])
def test_a_cookie_for_every_product_is_capped_and_the_session_survives(length):
    header = sent("sid=1", *(f"viewed_{n}={'x' * length}" for n in range(1000)))
    assert header.startswith("sid=1; ") and "viewed_999=" in header
    assert len(header) < 8000 and header.count(";") < 180


@pytest.mark.parametrize(
    ("agent", "group", "applies"),
    [
        ("Acme/1.0 (web crawler)", "ACME", True),
        ("Acme/1.0 (web crawler)", "Acme/2.0 # old", True),
        ("Acme/1.0 (web crawler)", "crawler", False),
        ("AcmeBot", "Acme", False),
        ("Acme", "AcmeBot", False),
        ("Mozilla/5.0 (compatible; AcmeBot/2.1; +http://a.test/bot)", "acmebot", True),
        ("Mozilla/5.0 (compatible; AcmeBot/2.1; +http://a.test/bot)", "bot", False),
        ("Mozilla/5.0 (X11) AppleWebKit/537.36 Chrome/1.0 Safari/537.36 Acme/1", "Acme", True),
        ("Mozilla/5.0 (X11; Linux) Chrome/1.0", "Linux", False),
    ],
)
def test_the_robots_group_is_chosen_by_product_token(agent, group, applies):
    text = f"User-agent: x\rUser-agent: {group}\r\nDisallow: /a\n\nUser-agent: *\nDisallow: /b"
    allows = Robots(text, agent).allows
    assert (allows("http://a.test/a"), allows("http://a.test/b")) == (not applies, applies)


@pytest.mark.parametrize("form", ["%a %b %d %H:%M:%S %Y", "%A, %d-%b-%y %H:%M:%S GMT"])
def test_retry_after_is_in_utc(monkeypatch, form):
    moment = int(time.time()) + 600
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        asked = retry_after(time.strftime(form, time.gmtime(moment)).encode())
    time.tzset()
    assert asked == moment


def test_the_referer_tells_no_more_than_a_browsers():
    page = "https://ada@a.test/p?q=1#/route"
    assert referer_for(page, "https://a.test/x") == "https://a.test/p?q=1"
    assert referer_for(page, "https://a.test:8443/x") == "https://a.test/"
    assert referer_for(page, "http://a.test/x") == ""


@pytest.mark.parametrize("client", [CLIENTS[0], CLIENTS[2]])
def test_the_referer_is_sent_and_narrowed_by_a_redirect(cli, site, own, client):
    other = own(Site())
    site["/list"] = links("/a", "/away")
    site["/away"], other["/b"] = redirect(f"{other.url}/b"), redirect(f"{site.url}/c")
    site["/a"] = site["/c"] = OK
    cli.scrape(spider(site, client, start_urls=f"{site.url}/list?q=1"))
    referers = {call.path: call.headers["Referer"] for call in site.calls + other.calls}
    assert referers["/list?q=1"] is None
    assert referers["/a"] == f"{site.url}/list?q=1"
    assert referers["/b"] == referers["/c"] == f"{site.url}/"


@pytest.mark.parametrize("varies", ["Accept-Language", "X-Key", "*"])
def test_a_stored_page_is_revalidated_only_for_a_request_like_its_own(cli, site, varies):
    def page(call):
        if call.headers["If-Modified-Since"]:
            return Reply(status=304)
        headers = {"Vary": varies, "Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT"}
        return Reply(f"<h1>{call.headers['Accept-Language']}</h1>", headers=headers)

    site["/"], cli.env["SCRAPAI_SECRET_KEY"] = page, "8f14e45fceea167a"
    for language in ("en", "de", "de"):
        headers = {"Accept-Language": language, "X-Key": "${SCRAPAI_SECRET_KEY}"}
        assert titles(cli.scrape(spider(site, DEFAULT_REQUEST_HEADERS=headers))) == [language]
    assert ("If-Modified-Since" in site.calls[-1].headers) == (varies == "Accept-Language")


def test_every_name_of_a_browser_gives_one():
    names = "chrome99_android chrome133a chrome152_macos edge99 firefox160 safari153 safari2601"
    for name in [*names.split(), "safari17_2_ios", "safari_ios_beta", "tor145", "safari", True]:
        assert emulation(name)
