"""A small site of listings and detail pages that tests change, and configs for it."""

import json

from sqlalchemy import select

from scrapai.config.base import STORED, validate
from scrapai.config.spider import SpiderConfig
from scrapai.store import tables
from scrapai.store.spiders import save_spider
from tests.sites.site import Reply

NUMBER = [{"type": "cast", "to": "int"}]


class Catalogue:
    """`/` lists `prices`, a row for each; `/p/NAME` has the price again."""

    def __init__(self, site, count=6):
        self.site, self.price_class = site, "price"
        self.prices = {f"n{i}": 10 + i for i in range(count)}
        self.extras = {}
        site["/"] = lambda call: "".join(
            f'<li><a href="/p/{name}">{name}</a><b class="{self.price_class}">{price}</b></li>'
            for name, price in self.prices.items()
        )
        for i in range(count + 20):
            site[f"/p/n{i}"] = self._detail

    def _detail(self, call):
        name = call.path.rpartition("/")[2]
        if name not in self.prices:
            return Reply("", 404)
        price = f'<b class="{self.price_class}">{self.prices[name]}</b>'
        return f"<h1>{name}</h1>{price}{self.extras.get(name, '')}"

    def pages(self, name="product", keys=None, **extract):
        """An item for each detail page, found by a rule."""
        extract = {"name": "h1", "price": price(), **extract}
        return self.site.config(
            rules=[{"allow": "/p/", "callback": name}],
            callbacks={name: {"extract": _given(extract), **(keys or {})}},
            settings={"RETRY_TIMES": 0},
        )

    def rows(self, name="row", keys=None, **extract):
        """An item for each row of the listing."""
        extract = _given({"name": "a", "price": price(), **extract})
        callback = {"iterate": {"selector": "li"}, "extract": extract, **(keys or {})}
        return self.site.config(callbacks={name: callback})

    def details(self, name="detail", rows="li", own=None, **extract):
        """The listing's rows, carried to their detail pages."""
        iterate = {"selector": rows, "follow": {"url": "a", "callback": name}}
        listing = {"iterate": iterate, "extract": _given({"listed": price(), **extract})}
        return self.site.config(
            callbacks={"listing": listing, name: {"extract": own or {"name": "h1"}}}
        )


def _given(extract):
    return {name: field for name, field in extract.items() if field}


def price(selector="b.price", *more, **keys):
    return {"css": f"{selector}::text", "processors": [*NUMBER, *more], **keys}


def save(cli, config):
    """An import, without the cost of a process."""
    with cli.database() as db:
        return save_spider(db, validate(SpiderConfig, config, STORED), "default")[0]


def crawl(cli, config=None, *args, status=0):
    if config:
        save(cli, config)
    cli("crawl", "site", *args, status=status)


def reparse(cli, config=None, status=0):
    if config:
        save(cli, config)
    return cli("reparse", "site", status=status)


def table(cli, name):
    with cli.database() as db, db.read() as connection:
        rows = tables.metadata.tables[name]
        return connection.execute(select(rows).order_by(rows.c.id)).all()


def stored(cli, name="items"):
    """The fields of the items that are not gone, in a fixed order."""
    return sorted((json.loads(row.data) for row in table(cli, name) if not row.gone), key=str)


def changes(cli, *args):
    """As (change, name), or with field, old and new as well."""
    found = cli("changes", "site", "--json", *args).json
    details = ("field", "old", "new")
    return sorted(
        (one["change"], one["item"]["name"], *(one[key] for key in details if key in one))
        for one in found
    )
