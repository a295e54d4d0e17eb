"""Crawls without a network: the test says what each page gave."""

import json
from datetime import UTC, datetime

from sqlalchemy import func, select

from scrapai.config.spider import SpiderConfig
from scrapai.records import Entry, Item, Outcome, Reading, StoredPage, Task, digest
from scrapai.store import tables
from scrapai.store.items import read_items
from scrapai.store.run_start import RunOptions
from scrapai.store.shift import Handover, Shift
from scrapai.store.spiders import save_spider


def entry(path, host="a.example", **task):
    url = f"http://{host}/{path}"
    return Entry(Task(url, "link", **task), host, digest(url), digest(url))


def item(key, **data):
    url = f"http://a.example/{key}"
    return Item(digest(url), b"", url, "parse_article", data, digest(data), datetime.now(UTC))


def done(lease, items=(), links=(), body=None, at=None):
    task, at = lease.entry.task, at or datetime.now(UTC)
    page = body and StoredPage(lease.entry.page_key, task.url, task.to_json(), {}, body, at)
    return Outcome(lease, "done", None, Reading(list(items), list(links)), page)


def path(lease):
    return lease.entry.task.url.rpartition("/")[2]


def count(db, table):
    with db.read() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def contents(db):
    with db.read() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for table in tables.metadata.sorted_tables
        }


class Crawl:
    def __init__(self, db, name="site", project="default", **keys):
        site = {"allowed_domains": ["a.example"], "start_urls": ["http://a.example/"]}
        config = SpiderConfig(name=name, **site, **keys)
        self.db, self.spider = db, save_spider(db, config, project)[0]
        self.shift = Shift(db, self.spider, config)

    @property
    def run(self):
        return self.shift.run

    def begin(self, *entries, **options):
        self.remark = self.shift.begin(RunOptions(**options), lambda: entries)
        return self

    def join(self, other):
        self.shift.join(other.run.id)
        return self

    def exchange(self, *outcomes, most=100):
        return self.shift.exchange(Handover(outcomes, room=lambda host: most, most=most))

    def whole(self, pages, body=None, at=None, **options):
        """A run over `pages`, which gives the fields of the item at each path."""
        leases = self.begin(*map(entry, pages), **options).exchange()
        while leases:
            leases = self.exchange(
                *(done(t, [item(path(t), **pages[path(t)])], (), body, at) for t in leases)
            )
        self.shift.leave()
        return self

    def items(self, current=False):
        with self.db.read() as connection:
            return [json.loads(i.data) for i in read_items(connection, self.spider.id, current)]

    def close(self):
        self.shift.abandon()
