"""A crawl's result, with the verdict that `health` would give."""

from dataclasses import replace

from scrapai.crawling.report import CrawlResult
from scrapai.monitoring.health import assess
from scrapai.store.database import Database


def judged(db: Database, result: CrawlResult) -> CrawlResult:
    if result.status != "done" or not result.run or result.run.state == "queued":
        return result
    findings = assess(db, result.spider).findings
    # A destination that is down is no fault of the crawl's.
    found = [
        one for one in findings if one.needs_attention and one.kind not in ("outbox", "overdue")
    ]
    if not found:
        return result
    lines = [one.message for one in found]
    lines += filter(None, (one.advice for one in found))
    return replace(result, status="attention", message="\n".join(dict.fromkeys(lines)))
