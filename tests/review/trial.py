"""One spider on one site, which each test lets have its day."""

import sqlite3
from contextlib import closing

from tests.sites.site import links

PRODUCT = {"extract": {"name": "h1", "price": {"selector": ".price", "parser": "parse_float"}}}
SHOP = {"rules": [{"allow": "/p/", "callback": "item"}, {}], "callbacks": {"item": PRODUCT}}
NAMES = [
    f"{material} {thing}"
    for material in ("Oak", "Brass", "Linen", "Stone", "Cedar", "Copper", "Wool", "Slate")
    for thing in ("lamp", "stool", "shelf", "table", "bench")
]


def product(n, price=None, more=""):
    return f"<h1>{NAMES[n % 40]}</h1><p class=price>${price or f'{n + 10}.99'}</p>{more}"


def rows(fields, **more):
    return {"callbacks": {"rows": {"iterate": {"selector": "li"}, "extract": fields, **more}}}


def page_number(call):
    return int(call.query.get("page", 1))


def number(call):
    return int(call.path.partition("?")[0].partition(";")[0].rstrip("/").rpartition("/")[2])


def copy_database(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


class Trial:
    def __init__(self, client, site, database=None, first_crawls=None):
        """`first_crawls` is a folder in which to keep copies of the SQLite file `database`."""
        self.client, self.site = client, site
        self.database, self._first_crawls = database, first_crawls

    def load(self, **keys):
        settings = {"RETRY_TIMES": 0, **keys.pop("settings", {})}
        self.client.import_spider(self.site.config(**keys, settings=settings))

    def shop(self, count=20, **keys):
        """Crawl a sound shop once, or take the database of an earlier test that did."""
        self.site["/"] = links(*(f"/p/{n}" for n in range(count)))
        self.site.default = lambda call: product(number(call)) if "/p/" in call.path else None
        kept = self._first_crawls and not keys and self._first_crawls / f"shop-{count}.db"
        if kept and kept.exists():
            copy_database(kept, self.database)
        else:
            self.load(**SHOP | keys)
            self.calm()
            if kept:
                copy_database(self.database, kept)
        return self.values("name", "price")

    def answer(self, page):
        """From now on `page(n)` answers for product n, unless it gives nothing."""
        self.site.default = lambda call: (
            (page(number(call)) or product(number(call))) if "/p/" in call.path else None
        )

    def listing(self, texts, per_page=5, name="next"):
        """Serve the rows that are in `texts` at the time of each request."""

        def page(call):
            end = page_number(call) * per_page
            more = f'<a class={name} rel={name} href="/?page={page_number(call) + 1}">Next</a>'
            shown = "".join(f"<li>{text}</li>" for text in texts[end - per_page : end])
            return shown + more * (len(texts) > end)

        self.site["/"] = page

    def crawl(self, **options):
        return self.client.crawl("site", **options)

    def health(self):
        [found] = self.client.health("site")
        return found

    def calm(self):
        result = self.crawl()
        assert (result.status, self.health().status) == ("done", "ok"), result.message
        return result.run

    def alarm(self, said=""):
        result = self.crawl()
        assert result.status == "attention"
        assert self.health().needs_attention
        assert said in result.message
        return result.run

    def values(self, *names, current=True):
        found = [[item[n] for n in names] for item in self.client.items("site", current=current)]
        return sorted((one[0] if len(names) == 1 else tuple(one) for one in found), key=str)

    def changes(self):
        return sorted(one.change for one in self.client.changes("site").changes)
