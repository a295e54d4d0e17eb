"""Taking what is held as the truth, and as the new baseline."""

from datetime import UTC, datetime

from sqlalchemy import Connection, update

from scrapai.store.baseline import load_baseline, save_baseline
from scrapai.store.items.pending import drop_pending, of_kind, read_pending
from scrapai.store.review.release import drop_spare_copies, mark_gone, release
from scrapai.store.runs import Run
from scrapai.store.tables import pending_items, runs


def accept(connection: Connection, run: Run) -> None:
    """`run` is the record of this very step. The caller knows that the spider is idle."""
    baseline = load_baseline(connection, run.spider_id)
    # With nothing held, what is being accepted is the pages that are suspect.
    which = pending_items.c.held if baseline.holds else of_kind("suspect", "listing")
    for batch in read_pending(connection, run.spider_id, which):
        release(connection, run, [(one, ()) for one in batch if one.item.data])
        mark_gone(
            connection, run, [one.item_id for one in batch if one.item_id and not one.item.data]
        )
        shapes = [one.item.variant.decode() for one in batch if one.kind == "listing"]
        baseline.endings = [*dict.fromkeys([*(baseline.endings or ()), *shapes])]
        drop_pending(connection, [one.id for one in batch])
    for hold in baseline.holds:
        if hold.kind == "vanished":
            baseline.volume[hold.callback] = hold.total - hold.count
        elif hold.kind == "pages":
            baseline.volume.pop(hold.callback, None)
        elif hold.kind in ("constant", "replaced"):
            baseline.accepted[hold.subject] = baseline.accepted.get(hold.subject, 0) + 1
            baseline.just_accepted.append(hold.subject)
    baseline.holds, baseline.config = [], run.config_digest.hex()
    drop_spare_copies(connection, run.spider_id)
    save_baseline(connection, run.spider_id, baseline)
    now = datetime.now(UTC)
    ended = {"state": "complete", "stats": run.stats.dump(), "updated_at": now, "finished_at": now}
    connection.execute(update(runs).where(runs.c.id == run.id).values(ended))
