"""Runs the application on a thread of its own, beside the scheduling service."""

import errno
import logging
import os
import secrets
import socket
import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Self

import uvicorn

from scrapai.client import Client
from scrapai.errors import ScrapaiError
from scrapai.web.app import create_app

log = logging.getLogger(__name__)

DEFAULT_PORT = 8640
_REFRESH_SECONDS = 5.0
_CATCH_UP_SECONDS = 0.02


class WebServer(AbstractContextManager["WebServer"]):
    """Listens from its creation, and answers for the length of a `with` block."""

    def __init__(
        self,
        client: Client,
        host: str = "127.0.0.1",
        port: int | None = None,
        *,
        names: Iterable[str] = (),
        broker: str | None = None,
    ) -> None:
        """With no `port`, a free one stands in for the default if that is taken."""
        chosen = os.environ.get("SCRAPAI_TOKEN", "").strip()
        if not (chosen.isascii() and chosen.isprintable()):
            raise ScrapaiError("SCRAPAI_TOKEN must be printable ASCII, to be sent in a header.")
        self.token = chosen or secrets.token_urlsafe(24)
        self._client, self._app = client, create_app(client, self.token, host, names, broker)
        self._socket = _listen(host, port)
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "127.0.0.1"}.get(host, host)
        shown = f"[{shown}]" if ":" in shown else shown
        self.origin = f"http://{shown}:{self._socket.getsockname()[1]}"
        self.url = f"{self.origin}/" + ("" if chosen else f"?token={self.token}")
        """What a user opens. A token of the operator's own is never printed."""
        config = uvicorn.Config(
            self._app,
            # Its loop would otherwise be chosen, and set, for the whole process.
            loop="asyncio",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        self._server, self._stopping = uvicorn.Server(config), threading.Event()
        self._threads = [
            threading.Thread(target=self._server.run, args=([self._socket],), daemon=True),
            threading.Thread(target=self._refresh, daemon=True),
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._server.should_exit = True
        self._stopping.set()
        for thread in self._threads:
            thread.join(5)
        self._app.state.drafts.trim(0)
        self._socket.close()

    def _refresh(self) -> None:
        """Judge spiders as they change, so that no visitor waits for hundreds to be judged."""
        while True:
            pause = _REFRESH_SECONDS
            try:
                # A little at a time, since requests share the interpreter with this.
                if any(one.outdated for one in self._client.overview(wait=False)):
                    pause = _CATCH_UP_SECONDS
                self._app.state.drafts.trim()
            except Exception as error:
                log.info("The overview was not refreshed: %s", error)
            if self._stopping.wait(pause):
                return


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    wanted = DEFAULT_PORT if port is None else port
    try:
        listener = socket.create_server((host, wanted), family=family)
    except (OSError, TypeError) as error:
        code = getattr(error, "errno", None)
        if port is None and code == errno.EADDRINUSE:
            return _listen(host, 0)
        cause = os.strerror(code) if code and code > 0 else "there is no such host"
        raise ScrapaiError(f"Cannot listen on {host}:{wanted}: {cause}.") from None
    # Connections inherit it. Without it, a reply's body waits for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
