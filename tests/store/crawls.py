"""Crawls without a network: the test says what each page gave."""

import json
from datetime import UTC, datetime

from sqlalchemy import func, select

from scrapai.config.spider import SpiderConfig
from scrapai.records import FrontierEntry, Item, Outcome, PageResult, StoredPage, Task, digest
from scrapai.store import tables
from scrapai.store.frontier.client import FrontierClient
from scrapai.store.items.reader import read_items
from scrapai.store.run_start import RunOptions
from scrapai.store.spiders import save_spider


def entry(path, host="a.example", **task):
    url = f"http://{host}/{path}"
    return FrontierEntry(Task(url, "link", **task), host, digest(url), digest(url))


def item(key, **data):
    url = f"http://a.example/{key}"
    return Item(digest(url), b"", url, "parse_article", data, digest(data), datetime.now(UTC))


def done(lease, items=(), links=(), body=None, at=None):
    task, at = lease.task, at or datetime.now(UTC)
    page = body and StoredPage(lease.page_key, task.url, task.to_json(), {}, body, at)
    return Outcome(lease, "done", None, PageResult(list(items), list(links)), page)


def path(lease):
    return lease.task.url.rpartition("/")[2]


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
        self.frontier = FrontierClient(db, self.spider, config)

    @property
    def run(self):
        return self.frontier.run

    def begin(self, *entries, **options):
        self.remark = self.frontier.begin(RunOptions(**options), lambda: entries)
        return self

    def join(self, other):
        self.frontier.join(other.run.id)
        return self

    def commit_and_lease(self, *outcomes, most=100):
        return self.frontier.commit_and_lease(outcomes, room=lambda host: most, most=most)

    def whole(self, pages, body=None, at=None, **options):
        """A run over `pages`, which gives the fields of the item at each path."""
        leases = self.begin(*map(entry, pages), **options).commit_and_lease()
        while leases:
            leases = self.commit_and_lease(
                *(done(t, [item(path(t), **pages[path(t)])], (), body, at) for t in leases)
            )
        self.frontier.leave()
        return self

    def items(self, current=False):
        with self.db.read() as connection:
            return [json.loads(i.data) for i in read_items(connection, self.spider.id, current)]

    def close(self):
        self.frontier.close()
