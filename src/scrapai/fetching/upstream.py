"""Opening a connection through the address guard, directly or by way of the spider's proxy."""

import asyncio
import os
import socket
import ssl
from base64 import b64encode
from contextlib import suppress
from functools import cached_property

from scrapai.addresses import AddressGuard
from scrapai.fetching.credentials import Proxy
from scrapai.fetching.errors import FetchError

Link = tuple[asyncio.StreamReader, asyncio.StreamWriter]
_SECONDS_AN_ADDRESS = 5
_REFUSED = "the proxy refused the credentials in PROXY"


def basic(user: str, password: str) -> bytes:
    return b"Basic " + b64encode(f"{user}:{password}".encode())


def check_status(head: bytes) -> None:
    if head.split()[1:2] == [b"407"]:
        raise FetchError(_REFUSED, "failed")


class Upstream:
    def __init__(self, guard: AddressGuard, proxy: Proxy | None) -> None:
        self._guard, self._proxy = guard, proxy
        self.is_http_proxy = bool(proxy and proxy.scheme.startswith("http"))
        self.authorization = (
            [b"Proxy-Authorization: " + basic(proxy.user, proxy.password)]
            if proxy and self.is_http_proxy and (proxy.user or proxy.password)
            else []
        )

    async def open(self, host: str, port: int, *, tunnel: bool) -> Link:
        """Without `tunnel`, an HTTP proxy is left to read the request itself."""
        if not (proxy := self._proxy):
            return await self._connect(host, port, f"{host}:{port}")
        # The proxy looks the name up again, and may know names that this machine does not.
        with suppress(socket.gaierror):
            await self._guard.resolve(host, port)
        link = await self._connect(proxy.host, proxy.port, "the proxy")
        try:
            if proxy.scheme == "https":
                await link[1].start_tls(self._tls, server_hostname=proxy.host)
            if not self.is_http_proxy:
                await _socks(link, proxy, host, port)
            elif tunnel:
                await self._tunnel(link, f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
        except BaseException as error:
            link[1].close()
            if isinstance(error, ssl.SSLCertVerificationError):
                reason = f"certificate of the proxy not trusted: {error.verify_message}"
                raise FetchError(reason, "failed") from None
            if isinstance(error, OSError | EOFError):
                raise FetchError("the proxy closed the connection") from None
            raise
        return link

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return ssl.create_default_context()

    async def _connect(self, host: str, port: int, name: str) -> Link:
        try:
            addresses = await self._guard.resolve(host, port)
        except socket.gaierror:
            raise FetchError(f"cannot resolve {name.removesuffix(f':{port}')}") from None
        for address in addresses:
            try:
                async with asyncio.timeout(
                    None if address == addresses[-1] else _SECONDS_AN_ADDRESS
                ):
                    return await asyncio.open_connection(address, port)
            except OSError as error:
                why = os.strerror(error.errno).lower() if error.errno else "no route"
        raise FetchError(f"cannot connect to {name}: {why}")

    async def _tunnel(self, link: Link, place: str) -> None:
        lines = [f"CONNECT {place} HTTP/1.1".encode(), f"Host: {place}".encode()]
        link[1].write(b"\r\n".join([*lines, *self.authorization, b"", b""]))
        head = await link[0].readuntil(b"\r\n\r\n")
        check_status(head)
        if (status := b"".join(head.split()[1:2])) != b"200":
            raise FetchError(f"the proxy would not connect (HTTP {status[:3].decode('latin-1')})")


async def _socks(link: Link, proxy: Proxy, host: str, port: int) -> None:
    """RFC 1928, with the passwords of RFC 1929."""
    reader, writer = link
    writer.write(b"\5\2\0\2" if proxy.user else b"\5\1\0")
    method = (await reader.readexactly(2))[1]
    if method == 2:
        writer.write(b"\1" + _counted(proxy.user) + _counted(proxy.password))
        method = (await reader.readexactly(2))[1]
    if method:
        raise FetchError(_REFUSED, "failed")
    writer.write(b"\5\1\0\3" + _counted(host) + port.to_bytes(2))
    _, status, _, kind, first = await reader.readexactly(5)
    if status:
        raise FetchError(f"the proxy would not connect (SOCKS error {status})")
    await reader.readexactly({1: 3, 4: 15}.get(kind, first) + 2)


def _counted(text: str) -> bytes:
    data = text.encode()[:255]
    return bytes([len(data)]) + data
