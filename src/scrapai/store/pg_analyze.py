"""Keeping PostgreSQL's statistics abreast of a growing run.

Until a table is analyzed, the planner takes a new run or spider to have one row, and finds each
batch of keys by reading all of its rows. Autovacuum waits for a tenth of the whole table to change.
"""

from sqlalchemy import Connection

from scrapai.store.stats import Counts

# The count that tells of a table's growth, and the columns that plans turn on.
_GROWING = {
    "queued": "frontier (run_id, key, state, host)",
    "done": "pages (spider_id, key)",
    "added": "items (spider_id, key, source)",
}
_FEW = 1024


def outgrown(before: Counts, after: Counts) -> list[str]:
    """The tables in which the run's rows have passed a power of two."""
    return [
        table
        for count, table in _GROWING.items()
        if (getattr(after, count) // _FEW).bit_length()
        > (getattr(before, count) // _FEW).bit_length()
    ]


def analyze(connection: Connection, tables: list[str]) -> None:
    connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")
