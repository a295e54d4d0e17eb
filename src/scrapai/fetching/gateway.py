"""A forward proxy on loopback, which connects only where the address guard permits.

Chromium offers no hook on the address that it connects to. Sent through here, it looks up no
names at all, whatever kind of request a page makes. The spider's own proxy is reached from here.
"""

import asyncio
import logging
import re
import socket
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing, suppress
from secrets import token_hex
from urllib.parse import urlsplit

from scrapai.addresses import AddressGuard
from scrapai.errors import ScrapaiError
from scrapai.fetching.credentials import Proxy
from scrapai.fetching.errors import PROXY_REFUSED, ProxyDownError
from scrapai.fetching.upstream import Link, Upstream, basic
from scrapai.urls import host_of, port_of

log = logging.getLogger(__name__)
_END = b"\r\n\r\n"
_HOP_HEADERS = (b"connection:", b"keep-alive:", b"proxy-")
_CLOSE = b"Connection: close"
_LOGIN = re.compile(rb"\r\nproxy-authorization: *([^\r]*)", re.IGNORECASE)
_LONGEST_HEAD = 2**18
_MOST_FAILURES = 10_000
Route = tuple[int, str, int]
"""The position of a proxy, and the host and port that it is asked for."""


class Gateway:
    """Each of the spider's proxies has an account here, so a client chooses one by its login."""

    def __init__(
        self,
        guard: AddressGuard,
        proxies: Sequence[Proxy] = (),
        is_expected: Callable[[str], Awaitable[bool]] | None = None,
    ) -> None:
        """`is_expected` tells whether a host may be connected to at all."""
        self.upstreams = [Upstream(guard, proxy) for proxy in proxies] or [Upstream(guard)]
        self._is_expected = is_expected
        self._failures: dict[Route, ScrapaiError] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._socket = socket.create_server(("127.0.0.1", 0))
        self._serving = asyncio.create_task(self._serve())
        self.server = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        # Other users of this machine must not borrow the proxies.
        self.logins = [(f"proxy{position}", token_hex()) for position in range(len(proxies))]
        self._accounts = {basic(*login): position for position, login in enumerate(self.logins)}

    def url(self, proxy: int = 0) -> str:
        login = f"{':'.join(self.logins[proxy])}@" if self.logins else ""
        return self.server.replace("//", f"//{login}")

    def failure(self, url: str, proxy: int = 0) -> ScrapaiError | None:
        """Why the last connection for a URL was not made. Its client sees only a hang-up."""
        return self._failures.get((proxy, host_of(url), port_of(url)))

    async def close(self) -> None:
        for task in (tasks := [self._serving, *self._tasks]):
            task.cancel()
        await asyncio.wait(tasks)
        self._socket.close()

    async def _serve(self) -> None:
        with closing(await asyncio.start_server(self._accept, sock=self._socket)):
            await asyncio.Future()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async def serve() -> None:
            broken = (OSError, EOFError, ValueError, RuntimeError, asyncio.LimitOverrunError)
            with closing(writer), suppress(*broken):
                await self._relay((reader, writer))

        task = asyncio.create_task(serve())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _relay(self, client: Link) -> None:
        head = await client[0].readuntil(_END)
        login = _LOGIN.search(head)
        proxy = self._accounts.get(login[1] if login else b"") if self.logins else 0
        if proxy is None:
            asking = b'Proxy-Authenticate: Basic realm="scrapai"', b"Content-Length: 0", _CLOSE
            client[1].write(b"\r\n".join([b"HTTP/1.1 407 Login Needed", *asking]) + _END)
            return
        method, target, version = head.partition(b"\r\n")[0].split(b" ")
        tunnel = method == b"CONNECT"
        parts = urlsplit(f"//{target.decode()}" if tunnel else target.decode())
        place = parts.hostname or "", parts.port or 80
        if self._is_expected and not await self._is_expected(place[0]):
            return
        route, upstream = (proxy, *place), self.upstreams[proxy]
        try:
            server = await upstream.open(*place, tunnel=tunnel)
            with closing(server[1]):
                if tunnel:
                    self._failures.pop(route, None)
                    client[1].write(b"HTTP/1.1 200 OK" + _END)
                else:
                    path = b"/" + b"".join(target.split(b"/", 3)[3:])
                    line = method, target if upstream.is_http_proxy else path, version
                    head = b" ".join(line) + head[head.index(b"\r\n") :]
                    server[1].write(_single_use(head, upstream.authorization))
                await self._exchange(client, server, None if tunnel else route)
        except ScrapaiError as error:
            log.info("No connection to %s:%d: %s", *place, error)
            if len(self._failures) >= _MOST_FAILURES:
                self._failures.clear()
            self._failures[route] = error

    async def _exchange(self, client: Link, server: Link, route: Route | None) -> None:
        async def answer() -> None:
            if route:
                while (head := await _read_head(server[0]))[9:10] == b"1":
                    pass
                if self.upstreams[route[0]].is_http_proxy and head[9:12] == b"407":
                    raise ProxyDownError(PROXY_REFUSED, "failed")
                self._failures.pop(route, None)
                client[1].write(_single_use(head, []))
            await _pipe(server[0], client[1])

        tasks = [asyncio.create_task(answer()), asyncio.create_task(_pipe(client[0], server[1]))]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            if tasks[0].done():
                tasks[0].result()
        finally:
            for task in tasks:
                task.cancel()


async def _read_head(reader: asyncio.StreamReader) -> bytes:
    """Some servers end their lines with a bare line feed, or start with an empty line."""
    head = bytearray()
    while (line := (await reader.readuntil(b"\n")).rstrip(b"\r\n")) or not head:
        head += line and line + b"\r\n"
        if len(head) > _LONGEST_HEAD:
            raise ValueError("the headers are too long")
    return bytes(head + b"\r\n")


def _single_use(head: bytes, added: list[bytes]) -> bytes:
    """A client that kept the connection would send another host's request down it."""
    lines = [line for line in head[:-4].split(b"\r\n") if not line.lower().startswith(_HOP_HEADERS)]
    return b"\r\n".join([*lines, *added, _CLOSE]) + _END


async def _pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    # uvloop raises RuntimeError on writing to a connection that has closed.
    with suppress(OSError, RuntimeError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
