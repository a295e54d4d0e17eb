"""Printing how crawls ended, and the exit status that follows."""

from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING, Any

from scrapai.cli.options import INTERRUPTED, NEEDS_ATTENTION
from scrapai.cli.output import out, print_json, remark, table, warn
from scrapai.cli.summary import duration, run_as_json, run_summary

if TYPE_CHECKING:
    from scrapai.crawling.report import CrawlResult
    from scrapai.store.spiders import Spider

# From best to worst.
_STATUS = {"done": 0, "attention": NEEDS_ATTENTION, "error": 1, "interrupted": INTERRUPTED}
_MARKS = {"attention": "⚠️  ", "error": "❌ "}
_COUNTS = {"done": "Pages", "items": "Items", "added": "New", "changed": "Changed", "gone": "Gone"}


def label(spider: "Spider") -> str:
    return spider.name if spider.project == "default" else f"{spider.name} [{spider.project}]"


def print_report(report: "CrawlResult", as_json: bool = False) -> int:
    run = report.run
    if as_json:
        print_json(_as_json(report))
    elif run and run.state == "queued":
        out(f"{report.spider.name}: run {run.id} queued")
    elif run:
        out(run_summary(report.spider.name, run))
    if run and run.state == "interrupted":
        remark("Nothing is lost: the same command resumes.")
    _print_message(report, "")
    return _STATUS[report.status]


def announcer(total: int) -> Callable[["CrawlResult"], None]:
    """Prints a line for each of many crawls, as it ends."""
    numbers = count(1)
    return lambda one: remark(f"[{next(numbers)}/{total}] {label(one.spider)}: {_state(one)}")


def print_reports(reports: list["CrawlResult"], as_json: bool) -> int:
    if as_json:
        print_json([_as_json(report) for report in reports])
    else:
        header = ("Spider", "Run", "State", "Took", *_COUNTS.values(), "Failed")
        out(table(header, map(_row, reports)))
    for report in reports:
        _print_message(report, f"{label(report.spider)}: ")
    return _STATUS[max((report.status for report in reports), key=list(_STATUS).index)]


def _print_message(report: "CrawlResult", subject: str) -> None:
    if report.message and report.status in _MARKS:
        warn(f"{_MARKS[report.status]}{subject}{report.message}")
    elif report.message:
        remark(f"{subject}{report.message}")


def _state(report: "CrawlResult") -> str:
    if report.status == "error":
        return "error"
    if not report.run:
        return "skipped" if report.status == "done" else report.status
    return report.run.state + ", needs attention" * (report.status == "attention")


def _row(report: "CrawlResult") -> list[object]:
    if not (run := report.run):
        return [label(report.spider), "", _state(report), *[""] * (len(_COUNTS) + 2)]
    counts = [*(getattr(run.stats.counts, key) for key in _COUNTS), run.stats.lost_pages]
    took = duration(run.seconds)
    return [label(report.spider), run.id, _state(report), took, *(f"{n:,}" for n in counts)]


def _as_json(report: "CrawlResult") -> dict[str, Any]:
    return {
        "spider": report.spider.name,
        "project": report.spider.project,
        "exit_status": _STATUS[report.status],
        "message": report.message,
        **(run_as_json(report.run) if report.run else {"id": None, "state": _state(report)}),
    }
