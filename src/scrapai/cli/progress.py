"""The live progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

from scrapai.cli.options import verbosity

if TYPE_CHECKING:
    from scrapai.store.runs import Run

_REDRAW_SECONDS = 0.1


@contextmanager
def progress_bar(name: str) -> Iterator[Callable[["Run"], None]]:
    """Drawn only on a terminal, and not between log lines."""
    if not sys.stderr.isatty() or verbosity():
        yield lambda run: None
        return

    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("pages  {task.fields[counts]}"),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        # No thread: workers may yet be forked.
        auto_refresh=False,
    )
    task = bar.add_task(name, total=None, counts="")
    drawn_at = 0.0

    def show(run: "Run") -> None:
        nonlocal drawn_at
        if monotonic() - drawn_at >= _REDRAW_SECONDS:
            drawn_at, stats = monotonic(), run.stats
            counts = f"{stats.counts.items:,} items  {stats.lost_pages:,} failed"
            total = stats.counts.queued
            if run.item_limit:
                counts = f"{counts}  (limit {run.item_limit:,})"
            bar.start()
            bar.update(task, completed=stats.settled, total=total, counts=counts, refresh=True)

    try:
        yield show
    finally:
        bar.stop()
