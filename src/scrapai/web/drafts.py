"""The builders that are open, each under a key that cannot be guessed."""

import secrets
import threading
import time

from scrapai.errors import NotFoundError
from scrapai.inference.builder.builder import Builder

MAX_DRAFTS = 8
IDLE_SECONDS = 3600


class Drafts:
    """Each holds pages, and perhaps a browser, so the one unused longest makes way for a new."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[Builder, float]] = {}
        self._lock = threading.Lock()

    def add(self, builder: Builder) -> str:
        key = secrets.token_urlsafe(24)
        with self._lock:
            self._open[key] = builder, time.monotonic()
        self.trim()
        return key

    def get(self, key: str) -> Builder:
        with self._lock:
            if key not in self._open:
                raise NotFoundError("This draft has been closed. Open its page again.")
            builder = self._open.pop(key)[0]
            self._open[key] = builder, time.monotonic()
        return builder

    def close(self, key: str) -> None:
        with self._lock:
            found = self._open.pop(key, None)
        if found:
            found[0].close()

    def trim(self, keep: int = MAX_DRAFTS) -> None:
        with self._lock:
            latest_first = list(self._open.items())[::-1]
        for rank, (key, (_, used)) in enumerate(latest_first):
            if rank >= keep or time.monotonic() > used + IDLE_SECONDS:
                self.close(key)
