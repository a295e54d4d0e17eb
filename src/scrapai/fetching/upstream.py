"""Opening a connection through the address guard, directly or by way of the spider's proxy."""

import asyncio
import ssl
from base64 import b64encode
from contextlib import closing, suppress
from functools import cached_property
from typing import Any

from python_socks import ProxyError, ProxyType
from python_socks.async_.asyncio.v2 import Proxy as Tunnel
from python_socks.async_.asyncio.v2._stream import AsyncioSocketStream

from scrapai.addresses import AddressGuard, UnknownHostError
from scrapai.errors import ScrapaiError
from scrapai.fetching.credentials import Proxy
from scrapai.fetching.errors import FetchError, NoResponseError, ProxyDownError, explain
from scrapai.fetching.tls import ca_file

Link = tuple[asyncio.StreamReader, asyncio.StreamWriter]
_SECONDS_TO_TRY = 5
_SECONDS_FOR_A_PROXY = 15
_UNKNOWN_ISSUER = (
    "its chain is incomplete, or ends at an unknown authority. If a browser accepts the site, the "
    "server leaves out its intermediate certificate: add that to a copy of your CA bundle, and "
    "name the copy in SSL_CERT_FILE"
)


def basic(user: str, password: str) -> bytes:
    return b"Basic " + b64encode(f"{user}:{password}".encode())


class Upstream:
    def __init__(self, guard: AddressGuard, proxy: Proxy | None = None) -> None:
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
        with suppress(UnknownHostError):
            await self._guard.resolve(host, port)
        try:
            async with asyncio.timeout(_SECONDS_FOR_A_PROXY):
                link = await self._connect(proxy.host, proxy.port, "the proxy")
        except (FetchError, UnknownHostError, TimeoutError) as error:
            raise ProxyDownError(str(error) or "the proxy does not answer") from None
        return await self._through(proxy, link, host, port, tunnel)

    async def certificate_fault(self, host: str, port: int) -> str:
        """Why a site's certificate is not trusted. wreq does not say, so this shakes hands anew."""
        try:
            async with asyncio.timeout(_SECONDS_TO_TRY):
                with closing((await self.open(host, port, tunnel=True))[1]) as writer:
                    await writer.start_tls(self._tls, server_hostname=host)
        except ssl.SSLCertVerificationError as error:
            return _UNKNOWN_ISSUER if error.verify_code in (20, 21) else error.verify_message
        except (OSError, ScrapaiError):
            pass
        return ""

    async def _connect(self, host: str, port: int, name: str) -> Link:
        addresses = await self._guard.resolve(host, port)
        for address in addresses:
            try:
                async with asyncio.timeout(None if address == addresses[-1] else _SECONDS_TO_TRY):
                    return await asyncio.open_connection(address, port)
            except OSError as error:
                cause = repr(error)
        raise explain(cause, name) or NoResponseError(f"cannot connect to {name}: no route")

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
            if not isinstance(error, ProxyError | OSError):
                raise
            if fault := explain(str(error), "the proxy"):
                raise ProxyDownError(str(fault), fault.verdict) from None
            raise NoResponseError(f"the proxy would not connect ({str(error)[:60]})") from None
        return link

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=ca_file())
        # Python offers fewer ciphers than browsers do.
        context.set_ciphers("DEFAULT")
        return context


class _Open(Tunnel):
    """Gives python-socks a connection that the guard has permitted, so it looks up no name."""

    def __init__(self, link: Link) -> None:
        self._link = link

    async def connect(self, *_: Any, **__: Any) -> AsyncioSocketStream:
        return AsyncioSocketStream(asyncio.get_running_loop(), *self._link)
