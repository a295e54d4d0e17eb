"""How one spider's crawl ended."""

from dataclasses import dataclass
from typing import Literal

from scrapai.config.spider import SpiderConfig
from scrapai.crawling.context import Stop
from scrapai.store.runs import Run
from scrapai.store.spiders import Spider


@dataclass(frozen=True, slots=True)
class CrawlResult:
    spider: Spider
    status: Literal["done", "attention", "error", "interrupted"]
    """`error` is given only where many spiders are crawled. A single crawl raises it."""
    run: Run | None = None
    """None if there was nothing to do, or the run could not begin."""
    message: str | None = None
    """What needs attention, or what went wrong."""

    @classmethod
    def of(
        cls, spider: Spider, config: SpiderConfig, run: Run, stopped: Stop | None = None
    ) -> "CrawlResult":
        """`monitoring.results.judged` then adds what needs attention."""
        if stopped == "signal" and not run.finished_at:
            return cls(spider, "interrupted", run)
        return cls(spider, "done", run)
