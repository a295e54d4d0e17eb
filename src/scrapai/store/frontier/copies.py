"""Drops the copies that relative links make on a server that ignores the rest of a path.

There, a link to `reviews/` on `/p/1/` gives the same page again as `/p/1/reviews/`, with the same
link on it. Only the values tell that from a real page of reviews.
"""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select, union_all

from scrapai.records import Outcome
from scrapai.store.runs import Run
from scrapai.store.tables import LEASED, frontier, items, pending_items
from scrapai.urls import folder_of


def too_early(connection: Connection, run: Run, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """The nesting pages that may have overtaken the pages that they are copies of."""
    if not (nesting := [one for one in outcomes if one.result.nests]):
        return []
    others = frontier.c.id.not_in([one.lease.id for one in outcomes])
    under_way = (frontier.c.run_id == run.id, LEASED, others)
    least = connection.scalar(select(func.min(frontier.c.depth)).where(*under_way))
    return [one for one in nesting if least is not None and least < one.lease.task.depth]


def drop_copies(connection: Connection, run: Run, outcomes: Sequence[Outcome]) -> None:
    """Empty each nesting page whose items the run has from a shorter path. Call before writing."""
    nesting = [one for one in outcomes if one.result.nests and one.result.items]
    if not nesting:
        return
    digests = list({item.digest for one in nesting for item in one.result.items})
    query = union_all(
        *(
            select(c.digest, c.url).where(
                c.spider_id == run.spider_id, c.run_id == run.id, c.digest.in_(digests)
            )
            for c in (items.c, pending_items.c)
        )
    )
    depths: dict[bytes, int] = {}
    batch = [(item.digest, item.url) for one in outcomes for item in one.result.items]
    for digest, url in [*connection.execute(query), *batch]:
        depths[digest] = min(_depth(url), depths.get(digest, _depth(url)))
    for outcome in nesting:
        result = outcome.result
        if all(depths[item.digest] < _depth(item.url) for item in result.items):
            folder = folder_of(result.items[0].url)
            result.entries = [e for e in result.entries if not e.task.url.startswith(folder)]
            run.stats.counts.duplicates += len(result.items)
            # Without its stored copy, `reparse` cannot make an item of it either.
            result.items, result.callback, outcome.page = [], None, None


def _depth(url: str) -> int:
    return url.partition("?")[0].count("/")
