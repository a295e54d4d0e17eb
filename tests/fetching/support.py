import ssl
import subprocess

import pytest
from sqlalchemy import select

from scrapai import extras
from scrapai.errors import ScrapaiError
from scrapai.fetching.browser.chromium import find_chromium
from scrapai.packing import Dictionary, unpack
from scrapai.store import tables
from tests.sites.site import Site


def browser_missing():
    if not extras.installed("browser"):
        return "the 'browser' extra is not installed"
    try:
        find_chromium()
    except ScrapaiError:
        return "Chromium is not installed"
    return ""


needs_browser = pytest.mark.needs_browser
# The three ways in which a page is fetched, as keys of a config.
CLIENTS = [
    pytest.param({}, id="plain"),
    pytest.param({"IMPERSONATE": True}, id="impersonated"),
    pytest.param({"browser": True}, id="rendered", marks=needs_browser),
]


def spider(site, client=None, **keys):
    """Follows every link, and takes the `h1` of each page. Keys in capitals are settings."""
    keys = {**(client or {}), **keys}
    settings = {"RETRY_TIMES": 0, **{k: keys.pop(k) for k in [*keys] if k.isupper()}}
    defaults = {"rules": [{"callback": "page"}], "callbacks": {"page": {"extract": {"t": "h1"}}}}
    return site.config(**{**defaults, **keys}, settings=settings)


def pages(site, **by_path):
    """One callback for each page, with the browser options and the rows' selector given."""
    callbacks = {
        name: {
            "browser": browser,
            "iterate": {"selector": rows},
            "extract": {"t": {"xpath": "normalize-space()"}},
        }
        for name, (browser, rows) in by_path.items()
    }
    starts = [{"url": f"{site.url}/{name}", "callback": name} for name in by_path]
    return spider(site, rules=[], start_urls=starts, callbacks=callbacks)


def by_page(items):
    found = {}
    for item in items:
        found.setdefault(item["_url"].rpartition("/")[2], []).append(item["t"])
    return found


def titles(items):
    return sorted(item["t"] for item in items)


def failures(cli):
    """The reason for each path that was given up on."""
    given_up = cli("runs", "site", "--failed", "--json").json
    return {"/" + row["url"].split("/", 3)[3]: row["reason"] for row in given_up}


def tls_site(own, folder):
    """A site with a certificate of its own making, and the file that holds that certificate."""
    key, certificate = folder / "key.pem", folder / "cert.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    names = ["subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return own(Site(tls=tls)), str(certificate)


def everything_stored(cli):
    """The database's files, and the pages and dictionaries in it unpacked."""
    with cli.database() as db, db.read() as connection:
        rows = connection.execute(select(tables.dictionaries)).all()
        known = {row.key: Dictionary(row.key, row.body) for row in rows}
        stored = [unpack(one.packed) for one in known.values()]
        for table in (tables.pages, tables.good_pages):
            rows = connection.execute(select(table))
            stored += (unpack(row.body, known.get(row.dictionary)) for row in rows)
    files = [path.read_bytes() for path in cli.folder.glob("scrapai.db*") if path.is_file()]
    return b"".join([*files, *stored]).decode("latin-1")
