"""Keeping a long task's message from being delivered again.

Redis has no acknowledgements, so Celery puts a message back once it has been out for the
visibility timeout, whether or not its worker lives. A timeout longer than any crawl would leave a
dead worker's crawls waiting that long. So it is short, and each worker renews what it holds.
"""

import time
from typing import Any

from celery import bootsteps
from celery.worker import state

_RENEW_SECONDS = 2.0
_WAKE_SECONDS = 0.2


class Renewal(bootsteps.StartStopStep):  # type: ignore[misc]
    requires = ("celery.worker.consumer.tasks:Tasks",)
    _timers: tuple[Any, ...] = ()

    def start(self, consumer: Any) -> None:
        repeat = consumer.timer.call_repeatedly
        self._timers = (
            repeat(_RENEW_SECONDS, _renew, (consumer.task_consumer.channel,)),
            # A task's thread cannot wake Celery's loop, which has to acknowledge its message.
            repeat(_WAKE_SECONDS, lambda: None),
        )

    def stop(self, consumer: Any) -> None:
        for timer in self._timers:
            timer.cancel()

    shutdown = stop


def _renew(channel: Any) -> None:
    if held := [request.message.delivery_tag for request in state.reserved_requests]:
        with channel.conn_or_acquire() as client:
            client.zadd(channel.unacked_index_key, dict.fromkeys(held, time.time()), xx=True)
    # Celery itself looks for lapsed messages only every 100 seconds.
    channel.qos.restore_visible(num=None, start=None, interval=1)
