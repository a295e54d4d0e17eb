"""What the steps of one review share."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import orjson
from sqlalchemy import ColumnElement, Connection, select

from scrapai.config.references import evaluation_order, referent
from scrapai.config.spider import SpiderConfig
from scrapai.records import FrontierEntry, Traits
from scrapai.store.baseline import Baseline, load_baseline
from scrapai.store.items.conditions import items_of_spider
from scrapai.store.review.departures import Profile, Values, lost_its_item, profile_of
from scrapai.store.runs import Run
from scrapai.store.tables import items
from scrapai.urls import canonical

_PROFILE_ROWS = 300


class Site(Protocol):
    """What a review asks of the spider's rules."""

    def canonical(self, url: str) -> str: ...

    def revisit(self, url: str, callback: str) -> FrontierEntry | None:
        """A request for an item's page, or None if the config could no longer lead there."""


class NoRules:
    """For work on a run that fetches nothing."""

    def canonical(self, url: str) -> str:
        return canonical(url)

    def revisit(self, url: str, callback: str) -> FrontierEntry | None:
        return None


@dataclass
class Scope:
    connection: Connection
    run: Run
    config: SpiderConfig
    site: Site = field(default_factory=NoRules)
    profiles: dict[str, Profile] = field(default_factory=dict)

    @cached_property
    def baseline(self) -> Baseline:
        return load_baseline(self.connection, self.run.spider_id)

    @property
    def live(self) -> ColumnElement[bool]:
        return items_of_spider(self.run.spider_id) & ~items.c.gone

    @property
    def unseen(self) -> ColumnElement[bool]:
        """The items that neither this run nor a later one has met."""
        return self.live & (items.c.run_id < self.run.id)

    def unseen_with(self, key: ColumnElement[bool]) -> ColumnElement[bool]:
        """Those of them that meet a condition on their key, found through its index."""
        ours = (items.c.spider_id == self.run.spider_id) & ~items.c.gone
        return ours & key & (items.c.run_id < self.run.id)

    @property
    def is_full(self) -> bool:
        """Whether the run sets out to read the whole site."""
        return not (self.run.item_limit or self.run.only_new or self.run.state == "limited")

    @property
    def saw_all_listings(self) -> bool:
        return self.run.state != "limited" and not self.run.stats.lost_pages

    @property
    def config_changed(self) -> bool:
        """Then new values are mostly what the user asked for."""
        return self.baseline.config not in ("", self.run.config_digest.hex())

    def has_lost(self, callback: str, old: Values, new: Values, traits: Traits) -> bool:
        """Whether a page that now gives `new` has stopped showing the item that had `old`."""
        fields = self.config.callback(callback).extract
        # Any page gives these, whatever it shows.
        given = dict.fromkeys((*traits.volatile, *traits.carried))
        for name in evaluation_order(fields):
            sources = {referent(path, fields) for path in fields[name].references()}
            if fields[name].page or (sources and sources <= given.keys()):
                given[name] = None
        return lost_its_item(old, new, given, self.profile(callback))

    def profile(self, callback: str) -> Profile:
        """What was usual for the callback's items before this run."""
        if callback not in self.profiles:
            earlier = (items.c.callback == callback) & (items.c.created_at < self.run.started_at)
            query = select(items.c.data).where(self.live, earlier).order_by(items.c.id.desc())
            rows = self.connection.scalars(query.limit(_PROFILE_ROWS))
            self.profiles[callback] = profile_of([orjson.loads(row) for row in rows])
        return self.profiles[callback]
