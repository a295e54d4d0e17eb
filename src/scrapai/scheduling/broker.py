"""Celery, set up for Redis and for tasks that last hours."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from scrapai.scheduling.submission import BrokerError

TASK = "scrapai.crawl"
# A message whose worker has not renewed it for this long goes to another. See `renewal`.
VISIBILITY_SECONDS = 15


class Broker:
    def __init__(self, url: str) -> None:
        self._shown, self._url = _without_password(url), _verified(url)
        # What is left unnamed would come from the CELERY_ variables of another application.
        self.app: Any = Celery("scrapai", broker=self._url, loader="app", fixups=[])
        self.app.backend_cls = "disabled"
        self.app.conf.update(
            accept_content=["json"],
            task_default_queue="scrapai",
            # Results are in the database.
            task_ignore_result=True,
            task_acks_late=True,
            # With late acknowledgement, a worker then holds only what it is running.
            worker_prefetch_multiplier=1,
            # A crawl needs only the database, so it goes on while Redis is away.
            worker_cancel_long_running_tasks_on_connection_loss=False,
            worker_enable_remote_control=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_transport_options={
                "visibility_timeout": VISIBILITY_SECONDS,
                # Keys of our own, or that timeout would apply to other applications' tasks.
                "unacked_key": "scrapai.unacked",
                "unacked_index_key": "scrapai.unacked_index",
                "unacked_mutex_key": "scrapai.unacked_mutex",
                "unacked_mutex_expire": VISIBILITY_SECONDS,
                "socket_connect_timeout": 5,
                "socket_timeout": 30,
            },
        )
        with self._connected():
            pass

    def __str__(self) -> str:
        return self._shown

    def send(self, run_id: int, slots: int) -> None:
        """Send one message for each worker that the run may have. It holds only the run's id."""
        with self._connected() as connection:
            for _ in range(slots):
                self.app.send_task(TASK, (run_id,), connection=connection, retry=False)

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        try:
            with self.app.connection_for_write(self._url) as connection:
                yield connection.ensure_connection(max_retries=0)
        except (OperationalError, RedisError, ValueError, TypeError) as error:
            raise BrokerError(f"Broker {self}: {error}") from None


def _verified(url: str) -> str:
    """Left to itself, Celery accepts any certificate for `rediss://`."""
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    from scrapai.fetching.tls import ca_file

    options = {
        "ssl_cert_reqs": "required",
        "ssl_ca_certs": ca_file(),
        **dict(parse_qsl(parts.query)),
    }
    if options["ssl_cert_reqs"] not in ("none", "CERT_NONE"):
        options = {"ssl_check_hostname": "true", **options, "ssl_cert_reqs": "required"}
    return parts._replace(query=urlencode(options)).geturl()


def _without_password(url: str) -> str:
    try:
        parts = urlsplit(url)
        port = parts.port or 6379
        rest = f"{parts.path}{parts.query}{parts.fragment}"
        if parts.scheme in ("redis", "rediss") and parts.hostname and "@" not in rest:
            return f"{parts.scheme}://{parts.hostname}:{port}{parts.path}"
    except ValueError:
        pass
    # The text is not repeated: it may hold a password.
    raise BrokerError(
        "Write the broker's URL as redis://:password@host:6379/0, "
        "with any punctuation in the password percent-encoded."
    )
