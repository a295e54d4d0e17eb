"""A trial crawl, which leaves nothing behind."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from tempfile import TemporaryDirectory

from scrapai.addresses import AddressGuard
from scrapai.config.spider import SpiderConfig
from scrapai.crawling import runner
from scrapai.crawling.context import CrawlContext
from scrapai.store.database import Database
from scrapai.store.frontier.client import FrontierClient
from scrapai.store.run_start import RunOptions
from scrapai.store.spiders import save_spider


@contextmanager
def scratch_crawl(
    config: SpiderConfig, guard: AddressGuard, options: RunOptions
) -> Iterator[FrontierClient]:
    """Crawl into a database that lasts as long as the `with` block."""
    with TemporaryDirectory() as folder, closing(Database(f"{folder}/scratch.db")) as db:
        frontier = FrontierClient(db, save_spider(db, config, "default")[0], config)
        runner.begin(frontier, guard, options)
        runner.run(context := CrawlContext(frontier, guard, scratch=True))
        if context.stopped == "signal":
            raise KeyboardInterrupt
        yield frontier
