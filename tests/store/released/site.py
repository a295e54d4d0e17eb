"""The site that the released databases were filled from, and its spiders.

Its address is fixed, because stored keys are digests of URLs.
"""

import fcntl
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from tests.sites.site import Site, links

HOST, PORT = "127.0.0.77", 28642
URL = f"http://{HOST}:{PORT}"
_PRODUCT = {"extract": {"name": "h1", "price": {"selector": "p", "parser": "parse_float"}}}
_ROWS = {"iterate": {"selector": "li"}, "extract": {"job": "a", "pay": "i"}, "paginate": True}
_FOLLOW = {"selector": "li", "follow": {"url": "a", "callback": "item"}}
_SHOP = {"rules": [{"allow": "/p/", "callback": "item"}], "callbacks": {"item": _PRODUCT}}
_SPIDERS = {
    "shop": ("/", _SHOP),
    "sessions": ("/sessions", _SHOP),
    "jobs": ("/jobs", {"callbacks": {"rows": _ROWS}}),
    "named": ("/jobs", {"callbacks": {"rows": _ROWS | {"id": "job"}}, "schedule": "@yearly"}),
    "offers": ("/jobs", {"callbacks": {"rows": _ROWS | {"iterate": _FOLLOW}, "item": _PRODUCT}}),
    "stopped": ("/jobs", {"callbacks": {"rows": _ROWS}, "settings": {"DOWNLOAD_DELAY": 0.1}}),
}
CONFIGS = [
    {"name": name, "allowed_domains": [HOST], "start_urls": [URL + path], **keys}
    for name, (path, keys) in _SPIDERS.items()
]


def _jobs(call):
    page = int(call.query.get("page", 0))
    rows = (f'<li><a href="/p/{n}">Job {n}</a><i>{n}0 €</i>' for n in range(page * 2, page * 2 + 2))
    return "".join(rows) + f'<a rel=next href="/jobs?page={page + 1}">on</a>' * (page < 2)


def publish(site, day):
    """On day 2 one product is withdrawn, and another's price changes."""
    site["/"] = links(*(f"/p/{n}" for n in range(8 if day == 1 else 7)))
    site["/sessions"] = links(*(f"/p/{n}?PHPSESSID=9f8e7d6c5b4a3210{day}" for n in range(3)))
    site["/jobs"] = _jobs
    for n in range(8):
        site[f"/p/{n}"] = f"<h1>Lämp {n}</h1><p>${n + 1}.{50 if (n, day) == (6, 2) else 99}</p>"
    if day > 1:
        del site["/p/7"]


@contextmanager
def serving(day):
    with Path(tempfile.gettempdir(), "scrapai-released-site.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with closing(Site(HOST, port=PORT)) as site:
            publish(site, day)
            yield site
