"""HTTP through aiohttp, behind the address guard.

Scrapy's own handlers offer no hook on the address that they connect to, and its default one
spends more time on a response than all the rest of the crawl.
"""

import os
import socket
import ssl

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from yarl import URL

from scrapai.addresses import AddressGuard
from scrapai.fetching.context import context_of
from scrapai.fetching.errors import CUT_OFF, LOST, FetchError, no_answer, too_large

_LONGEST_HEADER = 2**16


class _GuardedResolver(AbstractResolver):
    """What it returns is what is connected to, so a name cannot change its address in between."""

    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self._guard.resolve(host, port)
        ]

    async def close(self) -> None:
        pass


class GuardedHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler, gateway: str | None = None) -> None:
        super().__init__(crawler)
        spider = context_of(crawler)
        self._guard, self._settings = spider.guard, spider.config.settings
        # The gateway is on loopback, and applies the guard itself.
        resolver = None if gateway else _GuardedResolver(self._guard)
        self._checked: set[tuple[str | None, int | None]] = set()
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(resolver=resolver, limit=0, ttl_dns_cache=300),
            proxy=gateway,
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=crawler.settings.getdict("DEFAULT_REQUEST_HEADERS"),
            timeout=aiohttp.ClientTimeout(self._settings.DOWNLOAD_TIMEOUT),
            max_line_size=_LONGEST_HEADER,
            max_field_size=_LONGEST_HEADER,
            read_bufsize=2**18,
        )

    async def download_request(self, request: Request) -> Response:
        url = URL(request.url, encoded=True)
        self._check(url)
        headers = [
            (name.decode(), value.decode("utf-8", "replace"))
            for name, values in request.headers.items()
            for value in values
        ]
        try:
            async with self._session.request(
                request.method,
                url,
                headers=headers,
                data=request.body or None,
                allow_redirects=False,
            ) as reply:
                body = await self._read(reply)
        except TimeoutError:
            raise no_answer(self._settings) from None
        except aiohttp.ClientError as error:
            raise _explained(error) from None
        return Response(request.url, reply.status, Headers(reply.raw_headers), body)

    def _check(self, url: URL) -> None:
        """aiohttp does not ask the resolver about a host that is an address already."""
        if (place := (url.raw_host, url.port)) not in self._checked:
            self._guard.check(url.raw_host or "", url.port or 0)
            self._checked.add(place)

    async def _read(self, reply: aiohttp.ClientResponse) -> bytes:
        """The limit counts decompressed bytes, which aiohttp gives a buffer at a time."""
        limit = self._settings.DOWNLOAD_MAXSIZE
        chunks: list[bytes] = []
        size = 0
        while max(size, reply.content_length or 0) <= limit:
            if not (chunk := await reply.content.readany()):
                return b"".join(chunks)
            chunks.append(chunk)
            size += len(chunk)
        raise too_large(self._settings)

    async def close(self) -> None:
        await self._session.close()


def _explained(error: aiohttp.ClientError) -> FetchError:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        cause = error.certificate_error
        detail = cause.verify_message if isinstance(cause, ssl.SSLCertVerificationError) else cause
        return FetchError(f"certificate of {error.host} not trusted: {detail}", "failed")
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return FetchError(f"cannot resolve {error.host}")
    if isinstance(error, aiohttp.ClientSSLError):
        return FetchError(f"TLS handshake with {error.host} failed")
    if isinstance(error, aiohttp.ClientConnectorError):
        why = os.strerror(error.errno).lower() if error.errno else "no route"
        return FetchError(f"cannot connect to {error.host}:{error.port}: {why}")
    if isinstance(error, aiohttp.ClientPayloadError):
        return FetchError(CUT_OFF)
    if isinstance(error, aiohttp.ClientResponseError):
        return FetchError("the answer is not valid HTTP")
    return FetchError(LOST)
