"""Celery beat, driving our scheduler."""

import logging
from contextlib import closing

from celery import beat

from scrapai.errors import StoreError
from scrapai.scheduling.broker import BrokerError
from scrapai.store.database import Database

log = logging.getLogger(__name__)


class DatabaseScheduler(beat.Scheduler):  # type: ignore[misc]
    def tick(self) -> float:
        """Queue what is due, and return the seconds until the next look."""
        try:
            with closing(Database(self.app.context.location)) as db:
                self.app.scheduler.queue_due(db)
        except (BrokerError, StoreError) as error:
            log.warning("Scheduled crawls must wait: %s", error)
        return 2.0
