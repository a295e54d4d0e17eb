"""A forward proxy on loopback, which connects only where the address guard permits.

Chromium offers no hook on the address that it connects to. Sent through here, it looks up no
names at all, whatever kind of request a page makes. The spider's own proxy is reached from here.
"""

import asyncio
import logging
import socket
from contextlib import closing, suppress
from secrets import token_hex
from urllib.parse import urlsplit

from scrapai.addresses import AddressGuard
from scrapai.errors import ScrapaiError
from scrapai.fetching.credentials import Proxy
from scrapai.fetching.errors import PROXY_REFUSED, FetchError
from scrapai.fetching.upstream import Link, Upstream, basic
from scrapai.urls import host_of, port_of

log = logging.getLogger(__name__)
_END = b"\r\n\r\n"
_HOP_HEADERS = (b"connection:", b"keep-alive:", b"proxy-")
_CLOSE = b"Connection: close"
_MOST_FAILURES = 10_000


class Gateway:
    def __init__(self, guard: AddressGuard, proxy: Proxy | None) -> None:
        self._upstream = Upstream(guard, proxy)
        self._failures: dict[tuple[str, int], ScrapaiError] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._socket = socket.create_server(("127.0.0.1", 0))
        self._serving = asyncio.create_task(self._serve())
        self.server = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        # Other users of this machine must not borrow the proxy's credentials.
        self.login = ("scrapai", token_hex()) if proxy and (proxy.user or proxy.password) else None

    @property
    def url(self) -> str:
        return (
            self.server.replace("//", f"//{':'.join(self.login)}@") if self.login else self.server
        )

    def failure(self, url: str) -> ScrapaiError | None:
        """Why the last connection for a URL was not made. Its client sees only a hang-up."""
        return self._failures.get((host_of(url), port_of(url)))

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
        if self.login and basic(*self.login) not in head:
            asking = b'Proxy-Authenticate: Basic realm="scrapai"', b"Content-Length: 0", _CLOSE
            client[1].write(b"\r\n".join([b"HTTP/1.1 407 Login Needed", *asking]) + _END)
            return
        method, target, version = head.partition(b"\r\n")[0].split(b" ")
        tunnel = method == b"CONNECT"
        parts = urlsplit(f"//{target.decode()}" if tunnel else target.decode())
        place = parts.hostname or "", parts.port or 80
        try:
            server = await self._upstream.open(*place, tunnel=tunnel)
            with closing(server[1]):
                if tunnel:
                    self._failures.pop(place, None)
                    client[1].write(b"HTTP/1.1 200 OK" + _END)
                else:
                    path = b"/" + b"".join(target.split(b"/", 3)[3:])
                    line = method, target if self._upstream.is_http_proxy else path, version
                    head = b" ".join(line) + head[head.index(b"\r\n") :]
                    server[1].write(_single_use(head, self._upstream.authorization))
                await self._exchange(client, server, None if tunnel else place)
        except ScrapaiError as error:
            log.info("No connection to %s:%d: %s", *place, error)
            if len(self._failures) >= _MOST_FAILURES:
                self._failures.clear()
            self._failures[place] = error

    async def _exchange(self, client: Link, server: Link, place: tuple[str, int] | None) -> None:
        async def answer() -> None:
            if place:
                while (head := await server[0].readuntil(_END))[9:10] == b"1":
                    pass
                if self._upstream.is_http_proxy and head[9:12] == b"407":
                    raise FetchError(PROXY_REFUSED, "failed")
                self._failures.pop(place, None)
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
