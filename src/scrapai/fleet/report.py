"""How one spider's crawl ended."""

from dataclasses import dataclass
from typing import Literal

from scrapai.crawling.work import Work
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
    def of(cls, work: Work) -> "Report":
        shift = work.shift
        if work.stopped == "signal" and not shift.run.finished_at:
            return cls(shift.spider, "interrupted", shift.run)
        trouble = work.trouble()
        return cls(shift.spider, "attention" if trouble else "done", shift.run, trouble)
