"""Opening a connection through the address guard, directly or by way of the spider's proxy."""

import asyncio
import ssl
from base64 import b64encode
from contextlib import suppress
from functools import cached_property
from typing import Any

from python_socks import ProxyError, ProxyType
from python_socks.async_.asyncio.v2 import Proxy as Tunnel
from python_socks.async_.asyncio.v2._stream import AsyncioSocketStream

from scrapai.addresses import AddressGuard, UnknownHostError
from scrapai.fetching.credentials import Proxy
from scrapai.fetching.errors import FetchError, explain
from scrapai.fetching.tls import ca_file

Link = tuple[asyncio.StreamReader, asyncio.StreamWriter]
_SECONDS_TO_TRY = 5


def basic(user: str, password: str) -> bytes:
    return b"Basic " + b64encode(f"{user}:{password}".encode())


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
        first, name = (host, port), f"{host}:{port}"
        if proxy := self._proxy:
            # The proxy looks the name up again, and may know names that this machine does not.
            with suppress(UnknownHostError):
                await self._guard.resolve(host, port)
            first, name = (proxy.host, proxy.port), "the proxy"
        addresses = await self._guard.resolve(*first)
        for address in addresses:
            try:
                async with asyncio.timeout(None if address == addresses[-1] else _SECONDS_TO_TRY):
                    link = await asyncio.open_connection(address, first[1])
                return await self._through(proxy, link, host, port, tunnel) if proxy else link
            except OSError as error:
                cause = repr(error)
        raise explain(cause, name) or FetchError(f"cannot connect to {name}: no route")

    async def _through(self, proxy: Proxy, link: Link, host: str, port: int, tunnel: bool) -> Link:
        try:
            if proxy.scheme == "https":
                await link[1].start_tls(self._tls, server_hostname=proxy.host)
            if tunnel or not self.is_http_proxy:
                kind = ProxyType.HTTP if self.is_http_proxy else ProxyType.SOCKS5
                login = proxy.user or None, proxy.password
                await Tunnel(kind, proxy.host, proxy.port, *login, forward=_Open(link)).connect(
                    host, port
                )
        except BaseException as error:
            link[1].close()
            if not isinstance(error, ProxyError):
                raise
            refusal = FetchError(f"the proxy would not connect ({str(error)[:60]})")
            raise explain(str(error), "the proxy") or refusal from None
        return link

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=ca_file())


class _Open(Tunnel):
    """Gives python-socks a connection that the guard has permitted, so it looks up no name."""

    def __init__(self, link: Link) -> None:
        self._link = link

    async def connect(self, *_: Any, **__: Any) -> AsyncioSocketStream:
        return AsyncioSocketStream(asyncio.get_running_loop(), *self._link)
