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
        if stopped == "signal" and not run.finished_at:
            return cls(spider, "interrupted", run)
        trouble = f"{run.note}." if stopped == "wait" else _trouble(config, run)
        return cls(spider, "attention" if trouble else "done", run, trouble)


def _trouble(config: SpiderConfig, run: Run) -> str | None:
    name, counts = config.name, run.stats.counts
    if lost := run.stats.lost_pages:
        return (
            f"Gave up on {lost:,} page{'s' * (lost > 1)}. "
            f"See `scrapai runs {name} --failed`, and `scrapai crawl {name} --retry-failed`."
        )
    if counts.incomplete:
        return f"The browser could not load all of {counts.incomplete:,} of the pages."
    if (
        run.finished_at
        and config.callback_names()
        and not (counts.known or counts.items or counts.dropped_items)
    ):
        return f"No items were found. `scrapai preview {name}` shows what the selectors see."
    return None
