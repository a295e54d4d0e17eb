import subprocess
import threading
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

from sqlalchemy import update

from scrapai.addresses import AddressGuard
from scrapai.config.loading import load_data
from scrapai.store.database import Database
from scrapai.store.runs import list_runs
from scrapai.store.spiders import save_spider
from scrapai.store.tables import spiders
from tests.command import Cli
from tests.servers import eventually
from tests.sites.site import links


def store(cli, *configs, project="default"):
    """Quicker than a command for each."""
    with cli.database() as db:
        guard = AddressGuard("127.0.0.1")
        return [save_spider(db, load_data(c, guard).config, project)[0] for c in configs]


def overdue(cli, config):
    """Store a spider that has missed three times on its schedule."""
    [spider] = store(cli, {**config, "schedule": "@yearly"})
    past = datetime.now(UTC) - timedelta(days=1100)
    change = update(spiders).where(spiders.c.id == spider.id).values(updated_at=past)
    with cli.database() as db:
        db.write(lambda connection: connection.execute(change))
    return spider


class Gate:
    """Lets a site answer only so many requests, which keeps a crawl under way at any speed."""

    def __init__(self, requests):
        self._permits = threading.Semaphore(requests)

    def allow(self, requests):
        self._permits.release(requests)

    def wait(self):
        self._permits.acquire(timeout=120)

    def open(self):
        self.allow(100_000)

    close = open


def catalogue(site, size, name="site", seconds=0.0, gate=None, **settings):
    """The config for a list of pages with an item each, which take `seconds` to come."""

    def page(call):
        gate.wait() if gate else time.sleep(seconds)
        return f"<h1>{call.path}</h1>"

    paths = [f"/{name}/{number}" for number in range(size)]
    site[f"/{name}"] = links(*paths)
    for path in paths:
        site[path] = page
    return site.config(
        name=name,
        start_urls=[f"{site.url}/{name}"],
        rules=[{"allow": [r"/\d+$"], "callback": "page"}],
        callbacks={"page": {"extract": {"title": "h1"}}},
        settings=settings,
    )


def under_way(db, items=1, workers=1, spider=None):
    """The latest run, once it has that many of each."""

    def found():
        for run in list_runs(db, spider_id=spider and spider.id, limit=1):
            if run.stats.counts.items >= items and len(run.workers) >= workers:
                return run
        return None

    return eventually(found)


def pids(run):
    return [int(name.rpartition(":")[2]) for name in run.workers]


def _processes():
    listed = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True)
    rows = map(str.split, listed.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


def children(pid):
    return {child for child, parent in _processes().items() if parent == pid}


def all_end(ids):
    return eventually(lambda: not set(ids) & set(_processes()), 5)


class QueueCli(Cli):
    def _needs_a_process(self, args):
        """Queueing forks nothing, and neither does a worker that is refused at its start."""
        return False


class Fleet:
    def __init__(self, folder, postgres, redis):
        self.postgres, self.redis = postgres, redis
        self.cli = QueueCli(folder, postgres.new_database())
        self.cli.env["SCRAPAI_BROKER_URL"] = redis.url
        self.db = Database(self.cli.env["SCRAPAI_DATABASE_URL"])

    def worker(self, *options, jobs=1):
        return self.cli.start("worker", "--jobs", jobs, *options)

    def messages(self):
        """Waiting or held."""
        with self.redis.client() as client:
            waiting, held = client.pipeline().llen("scrapai").hlen("scrapai.unacked").execute()
        return waiting + held

    def held(self):
        """When each message that a worker holds was last renewed."""
        with self.redis.client() as client:
            return dict(client.zrange("scrapai.unacked_index", 0, -1, withscores=True))

    def expire_unrenewed(self):
        """Skip the rest of the visibility timeout for the messages of dead workers."""

        def lapsed():
            return [tag for tag, renewed in self.held().items() if renewed < time.time() - 3]

        with self.redis.client() as client:
            client.zadd("scrapai.unacked_index", dict.fromkeys(eventually(lapsed), 1), xx=True)

    def drained(self):
        """The runs, oldest first, once no message is left."""
        eventually(lambda: not self.messages() and not time.sleep(0.2) and not self.messages())
        return list_runs(self.db)[::-1]

    def close(self):
        with closing(self.db):
            self.cli.close()
