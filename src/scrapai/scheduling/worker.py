"""A Celery worker. Its threads only take messages; the crawls run in our own pool of processes."""

import os
from collections.abc import Callable
from contextlib import closing
from signal import Signals
from typing import Any

from celery import signals
from celery.exceptions import Reject

from scrapai.addresses import AddressGuard
from scrapai.scheduling.broker import TASK, Broker
from scrapai.scheduling.pool import CrawlPool
from scrapai.scheduling.renewal import Renewal
from scrapai.scheduling.service import Service
from scrapai.store.database import Database
from scrapai.wording import plural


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
    # These are meant for another application, and a worker would put them above our settings.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    app, pool = broker.app, CrawlPool(db, guard, broker, remark, jobs)
    received: list[str] = []

    def crawl(task: Any, run_id: int) -> None:
        if not pool.handle(run_id, bool(task.request.delivery_info.get("redelivered"))):
            raise Reject(requeue=True)

    def stop(sig: str, **_: Any) -> None:
        # Celery would otherwise wait hours for the crawls to end.
        received.append(sig)
        pool.stopping.set()

    def announce(**_: Any) -> None:
        remark(f"Ready for {plural(jobs, 'crawl')} at once, from {broker} into {db}.")

    app.task(crawl, name=TASK, bind=True)
    app.steps["consumer"].add(Renewal)
    for signal, receiver in (
        (signals.worker_shutting_down, stop),
        (signals.worker_ready, announce),
        # Any receiver keeps Celery from replacing the command's logging.
        (signals.setup_logging, lambda **_: None),
    ):
        signal.connect(receiver, weak=False)
    worker = app.Worker(
        pool_cls="threads",
        concurrency=jobs,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    with closing(pool), Service(db, guard, remark, broker=broker, schedules=beat):
        try:
            worker.start()
        finally:
            pool.stopping.set()
    if Signals.SIGINT.name in received:
        raise KeyboardInterrupt
    return int(worker.exitcode or 0)
