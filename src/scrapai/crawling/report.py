"""How one spider's crawl ended."""

from dataclasses import dataclass
from typing import Literal

from scrapai.crawling.context import CrawlContext
from scrapai.store.runs import Run
from scrapai.store.spiders import Spider

Ending = Literal["done", "attention", "error", "interrupted"]


@dataclass(frozen=True, slots=True)
class Report:
    spider: Spider
    ending: Ending
    run: Run | None = None
    message: str | None = None

    @classmethod
    def of(cls, context: CrawlContext) -> "Report":
        frontier = context.frontier
        if context.stopped == "signal" and not frontier.run.finished_at:
            return cls(frontier.spider, "interrupted", frontier.run)
        trouble = context.trouble()
        return cls(frontier.spider, "attention" if trouble else "done", frontier.run, trouble)
