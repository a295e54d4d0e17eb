"""What a lease takes from the store, and what its outcome leaves there."""

from collections.abc import Sequence

from sqlalchemy import Connection

from scrapai.records import Lease, Outcome
from scrapai.store import pages
from scrapai.store.items.reader import fruitful_sources
from scrapai.store.items.writer import ItemWriter
from scrapai.store.runs import Run


def attach_stored_pages(connection: Connection, run: Run, leases: Sequence[Lease]) -> None:
    """Give each lease the copy to revalidate. A doubtful copy must not outlive the site's fault."""
    keys = [lease.page_key for lease in leases]
    latest = pages.find_pages(connection, run.spider_id, keys)
    good = pages.find_good_pages(connection, run.spider_id, keys) if run.stats.compares else {}
    sources = [lease.key for lease in leases]
    fruitful = fruitful_sources(connection, run.spider_id, sources) if run.only_new else set()
    for lease in leases:
        stored = latest.get(lease.page_key)
        if not (stored and stored.run_id == run.id and not lease.attempts):
            stored = good.get(lease.page_key, stored)
        if stored and run.stats.fresh:
            stored.headers.pop("last-modified", None)
        lease.stored, lease.gave_items = stored, lease.key in fruitful


def record_outcomes(
    connection: Connection, run: Run, outcomes: Sequence[Outcome], suspect: set[bytes]
) -> set[bytes]:
    """Count acknowledged outcomes, and store their items and pages. `suspect` has page keys.

    Returns the keys of the entries that gave an item that is new to the run.
    """
    found = []
    for outcome in outcomes:
        lease, result = outcome.lease, outcome.result
        run.stats.count_page(outcome.verdict, outcome.reason)
        if lease.task.rule is not None and outcome.verdict != "retry" and not lease.task.unlinked:
            run.stats.rules[str(lease.task.rule)] += 1
        run.stats.count_result(result)
        found += [(lease, item) for item in result.items]
        if result.problems and result.callback:
            run.stats.count_problems(result.callback, lease.task.url, result.problems)
        if outcome.page and not result.items:
            # If this is a notice, the real page will come back with an older date, and the site
            # would answer "not modified" for ever. With no item, nothing can tell the two apart.
            outcome.page.headers.pop("last-modified", None)
        if outcome.page and lease.stored and lease.task.unlinked:
            outcome.page.task = lease.stored.task
    writer = ItemWriter(connection, run)
    taken = writer.write(found)

    if doubted := suspect | writer.doubted:
        pages.keep_good_pages(connection, run.spider_id, run.id, doubted)
    # A page wholly past the limit is dropped too, or its copy would be newer than its items.
    cut = {lease.key for lease, _ in found[taken:]} - {lease.key for lease, _ in found[:taken]}
    kept = [one.page for one in outcomes if one.page and one.lease.key not in cut]
    pages.save_pages(connection, run.spider_id, run.id, kept)
    return writer.fruitful
