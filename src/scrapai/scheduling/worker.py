"""A Celery worker, with beat if asked."""

import logging
import os
from collections.abc import Callable
from signal import Signals
from typing import Any

from celery import signals
from celery.exceptions import Reject

from scrapai import processes
from scrapai.addresses import AddressGuard
from scrapai.scheduling.beat import DatabaseScheduler
from scrapai.scheduling.broker import TASK, Broker
from scrapai.scheduling.renewal import Renewal
from scrapai.scheduling.scheduler import Scheduler
from scrapai.scheduling.task import WorkerContext
from scrapai.store.database import Database


def run_worker(
    db: Database,
    broker: Broker,
    guard: AddressGuard,
    *,
    jobs: int,
    beat: bool,
    remark: Callable[[str], None],
) -> int:
    """Work until Ctrl-C or SIGTERM puts the crawls back in the queue. Returns the exit status."""
    db.close()  # No connection may cross a fork.
    app, parent = broker.app, os.getpid()
    # Shared with the pool. Celery would otherwise wait hours for the crawls to end.
    stopping = processes.context().RawValue("b", 0)
    context = WorkerContext(db.location, guard, broker, lambda: bool(stopping.value), remark)

    def crawl(task: Any, run_id: int) -> None:
        done = context.handle(run_id, bool(task.request.delivery_info.get("redelivered")))
        if stopping.value:
            # Nothing reads a result now, and this process would wait 30 seconds for that.
            # Celery puts the message back as it exits.
            os._exit(0)
        if not done:
            raise Reject(requeue=True)

    def stop(sig: str, **_: Any) -> None:
        stopping.value = Signals[sig]

    def follow_parent(**_: Any) -> None:
        processes.follow_parent(parent)
        processes.tune_gc()

    def announce(**_: Any) -> None:
        remark(f"Ready for {jobs} crawl{'s' * (jobs > 1)} at once, from {broker} into {db}.")

    # The pool says in one line that a process died, and its crawl goes back in the queue.
    logging.getLogger("celery.worker.request").addFilter(
        lambda record: "WorkerLostError" not in record.getMessage()
    )
    app.context, app.scheduler = context, Scheduler(broker, remark)
    app.task(crawl, name=TASK, bind=True)
    app.steps["consumer"].add(Renewal)
    for signal, receiver in (
        (signals.worker_shutting_down, stop),
        (signals.worker_process_init, follow_parent),
        (signals.beat_embedded_init, follow_parent),
        (signals.worker_ready, announce),
        # Any receiver keeps Celery from replacing the command's logging.
        (signals.setup_logging, lambda **_: None),
    ):
        signal.connect(receiver, weak=False)
    worker = app.Worker(
        concurrency=jobs,
        beat=beat,
        scheduler=DatabaseScheduler,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    if stopping.value == Signals.SIGINT:
        raise KeyboardInterrupt
    return int(worker.exitcode or 0)
