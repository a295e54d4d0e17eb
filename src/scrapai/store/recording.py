"""Committing what became of leased pages. The caller holds the run's lock."""

from collections.abc import Sequence

from sqlalchemy import Connection

from scrapai.records import Outcome
from scrapai.store import pages
from scrapai.store.item_writer import ItemWriter
from scrapai.store.runs import Run


def record(
    connection: Connection, run: Run, writer: ItemWriter, outcomes: Sequence[Outcome]
) -> None:
    """Count acknowledged outcomes, and store their items and pages."""
    found, barren = [], []
    for outcome in outcomes:
        entry, reading = outcome.lease.entry, outcome.reading
        run.stats.count_page(outcome.verdict, outcome.reason)
        if entry.task.rule is not None and outcome.verdict != "retry":
            run.stats.rules[str(entry.task.rule)] += 1
        if reading.counts:
            run.stats.counts.update(reading.counts)
        found += [(entry.key, item) for item in reading.items]
        if reading.problems and reading.callback:
            run.stats.count_problems(reading.callback, entry.task.url, reading.problems)
            if not reading.items and any(problem[1] == "rejected" for problem in reading.problems):
                barren.append(entry.key)
    taken = writer.write(connection, found, run.stats)
    if barren:
        writer.keep(connection, barren)

    # A page wholly past the limit is dropped too, or its copy would be newer than its items.
    cut = {source for source, _ in found[taken:]} - {source for source, _ in found[:taken]}
    kept = [one.page for one in outcomes if one.page and one.lease.entry.key not in cut]
    pages.save_pages(connection, run.spider_id, run.id, kept)
