"""Fills a database for `demo --web`, by really crawling the sample sites on several days."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from scrapai.demo import site
from scrapai.demo.sample_sites import Pages, job_board, newspaper, shop
from scrapai.store.backdating import backdate
from scrapai.store.database import Database

if TYPE_CHECKING:
    from scrapai.client import Client

_COFFEES = (
    ("Huila", "Sidama", "Nyeri", "Antigua", "Cerrado", "Toraja", "Tarrazu"),
    ("Espresso", "Filter", "Decaf", "Reserve"),
)
_PARTS = (("Alloy", "Carbon", "Steel", "Touring", "Gravel"), ("Stem", "Pedals", "Rack", "Saddle"))
_TOOLS = (("Ash", "Copper", "Forged", "Folding"), ("Trowel", "Shears", "Rake", "Hoe", "Sieve"))


def _field(css: str, *steps: Any) -> dict[str, Any]:
    return {"css": css, "get": "text", "processors": list(steps)}


SHOP = {
    "rules": [{"allow": ["/product/"], "callback": "parse_item"}, {"allow": ["/page/"]}],
    "callbacks": {
        "parse_item": {
            "extract": {
                "name": _field("h1"),
                "price": _field(
                    "p.price", {"type": "replace", "old": "€", "new": ""}, "parse_float"
                ),
                "in_stock": _field(
                    "p.stock", "lowercase", {"type": "contains", "text": "in stock"}
                ),
                "code": _field("th:contains('Code') + td"),
                "grams": _field("th:contains('Weight') + td", "parse_int"),
            }
        }
    },
}
_JOBS = {
    "callbacks": {
        "parse_item": {
            "iterate": {"selector": "div.job"},
            "id": ["link"],
            "paginate": {"next": "a[rel=next]"},
            "extract": {
                "title": _field("h2"),
                "company": _field(".company"),
                "town": _field(".town"),
                "salary": _field(".salary", "parse_int"),
                "link": {"css": "h2 a", "get": "@href", "processors": ["absolute_url"]},
            },
        }
    }
}
_NEWS = {
    "rules": [{"allow": ["/news/"], "callback": "parse_item"}, {"allow": ["/page/"]}],
    "callbacks": {
        "parse_item": {
            "extract": {
                "title": _field("h1"),
                "author": _field(".author"),
                "published": {"css": "time", "get": "@datetime"},
                "text": _field("article > p:last-child"),
            }
        }
    },
}
_CONFIGS: dict[str, dict[str, Any]] = {
    "coffee": SHOP,
    "bike-parts": SHOP,
    "garden-tools": SHOP | {"settings": {"RETRY_TIMES": 0}},
    "jobs": _JOBS,
    "gazette": _NEWS,
}


def _sites(day: int, days_left: int) -> dict[str, Pages]:
    """On the last day, one shop is redesigned and another has a page that fails."""
    failing: Pages = {} if days_left else {"/product/copper-rake": 500}
    return {
        "coffee": shop("Quay Roasters", 25, _COFFEES, day),
        "bike-parts": shop(
            "Spoke & Chain", 190, _PARTS, day - (not days_left), redesigned=not days_left
        ),
        "garden-tools": shop("Long Acre Tools", 110, _TOOLS, day) | failing,
        "jobs": job_board(day),
        "gazette": newspaper(day, datetime.now(UTC).date() - timedelta(days=days_left)),
    }


@contextmanager
def sample(client: Client, database: str, days: int = 7) -> Iterator[dict[str, str]]:
    """Gives each site's URL by its spider's name. The sites stay up until the block ends."""
    served: dict[str, Pages] = {name: {} for name in _CONFIGS}
    with ExitStack() as stack:
        urls = {name: stack.enter_context(site.serve(0, served[name])) for name in served}
        for hour, (name, url) in enumerate(urls.items(), 5):
            place = {"name": name, "allowed_domains": ["127.0.0.1"], "start_urls": [url]}
            client.import_spider(place | {"schedule": f"0 {hour} * * *"} | _CONFIGS[name])
        with closing(Database(database)) as db:
            for day in range(days):
                backdate(db, 1)
                for name, pages in _sites(day, days - 1 - day).items():
                    served[name].clear()
                    served[name].update(pages)
                    client.crawl(name)
        client.pause_spider("gazette")
        yield urls
