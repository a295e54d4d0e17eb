"""Twisted's reactor, for the length of one run."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import twisted.internet
from twisted.internet.asyncioreactor import AsyncioSelectorReactor
from twisted.internet.main import installReactor


@contextmanager
def reactor_installed() -> Iterator[None]:
    """The plugins insist on one. It only passes work to the running loop, so it is never started.

    Twisted expects one reactor a process, but each run has its own loop, and a plain run refuses
    to start beside a reactor. So it is taken out again, as Twisted's own tests do.
    """
    reactor: Any = AsyncioSelectorReactor(asyncio.get_running_loop())
    installReactor(reactor)  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        reactor.removeReader(reactor.waker)
        reactor.waker.connectionLost(None)
        del sys.modules["twisted.internet.reactor"], vars(twisted.internet)["reactor"]
