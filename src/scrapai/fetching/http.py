"""HTTP/1.1 and HTTP/2 through wreq, behind the address guard, for plain and impersonated requests.

Scrapy's own handlers offer no hook on the address that they connect to, and its default one
spends more time on a response than all the rest of the crawl.
"""

import asyncio
import time
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any

import wreq
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response

from scrapai.fetching.context import context_of
from scrapai.fetching.errors import LOST, FetchError, explain, no_answer, too_large
from scrapai.fetching.impersonation import emulation
from scrapai.fetching.tls import certificate_store
from scrapai.urls import host_of, origin_of, port_of, resolve

if TYPE_CHECKING:
    from scrapai.fetching.gateway import Gateway

_DNS_SECONDS = 300
_MOST_POOLS = 256
_LENIENT = wreq.Http1Options(
    max_headers=1000,
    allow_spaces_after_header_name_in_responses=True,
    ignore_invalid_headers_in_responses=True,
    allow_obsolete_multiline_headers_in_responses=True,
)
# wreq's errors have no common base class.
_ERRORS = tuple(getattr(wreq.exceptions, name) for name in wreq.exceptions.__all__)


@dataclass(slots=True)
class _Pool:
    """The connections to one origin. Its client knows no addresses but those the guard gave."""

    client: wreq.Client
    addresses: set[str]
    expires: float


class GuardedHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler, gateway: "Gateway | None" = None) -> None:
        """With a gateway, every request goes through it, and it applies the guard."""
        super().__init__(crawler)
        spider = context_of(crawler)
        self._guard, self._settings, self._gateway = spider.guard, spider.config.settings, gateway
        self._pools: dict[str, _Pool] = {}
        self._options: dict[str, Any] = {
            # The default runtime is shared by the whole process, and does not survive a fork.
            "runtime": wreq.Runtime(workers=1),
            "timeout": timedelta(seconds=self._settings.DOWNLOAD_TIMEOUT),
            "http1_options": _LENIENT,
            **({"proxies": [wreq.Proxy.all(gateway.url)]} if gateway else {"no_proxy": True}),
        }
        if browser := self._settings.IMPERSONATE:
            self._options["emulation"] = emulation(browser)
        else:
            self._options["headers"] = crawler.settings.getdict("DEFAULT_REQUEST_HEADERS")
            self._options["orig_headers"] = ["Host", "User-Agent", "Accept", "Accept-Encoding"]

    async def download_request(self, request: Request) -> Response:
        # In normal form, the guard and the client cannot disagree about the host.
        if (url := resolve(request.url)) is None:
            raise FetchError("not an HTTP or HTTPS URL", "failed")
        try:
            async with await self._send(url, request) as reply:
                headers = Headers([(bytes(name), bytes(value)) for name, value in reply.headers])
                body = await self._read(reply)
        except (TimeoutError, wreq.TimeoutError):
            raise no_answer(self._settings) from None
        except _ERRORS as error:
            cause = self._gateway and self._gateway.failure(url)
            raise cause or explain(str(error), url) or FetchError(LOST) from None
        return Response(request.url, reply.status.as_int(), headers, body)

    async def _send(self, url: str, request: Request) -> wreq.Response:
        client, method = await self._client(url), getattr(wreq.Method, request.method)
        options: dict[str, Any] = {"body": request.body} if request.method != "GET" else {}
        options["headers"] = {
            name.decode(): b", ".join(values).decode(errors="replace")
            for name, values in request.headers.items()
        }
        try:
            return await client.request(method, url, **options)
        except (wreq.RequestError, wreq.ConnectionResetError):
            # The server may have closed an idle connection just as it was used again.
            if request.method != "GET":
                raise
            return await client.request(method, url, **options)

    async def _client(self, url: str) -> wreq.Client:
        pool = self._pools.get(origin := origin_of(url))
        if pool and pool.expires > time.monotonic():
            return pool.client
        async with asyncio.timeout(self._settings.DOWNLOAD_TIMEOUT):
            found = [] if self._gateway else await self._guard.resolve(host_of(url), port_of(url))
        pool = self._pools.pop(origin, None)
        if pool is None or pool.addresses != set(found):
            dns = wreq.DnsOptions(system_dns=True)
            dns.add_resolve(host_of(url), [*map(ip_address, found)])
            roots = self._roots if url.startswith("https:") else True
            client = wreq.Client(dns_options=dns, tls_verify=roots, **self._options)
            pool = _Pool(client, set(found), 0)
        pool.expires, self._pools[origin] = time.monotonic() + _DNS_SECONDS, pool
        if len(self._pools) > _MOST_POOLS:
            del self._pools[next(iter(self._pools))]
        return pool.client

    @cached_property
    def _roots(self) -> wreq.CertStore:
        return certificate_store()

    async def _read(self, reply: wreq.Response) -> bytes:
        limit, length = self._settings.DOWNLOAD_MAXSIZE, reply.content_length
        if length is not None and length <= limit:
            return bytes(await reply.bytes())
        body = bytearray()
        if length is None:
            async for chunk in reply.stream():
                if isinstance(chunk, memoryview):
                    body += chunk
                if len(body) > limit:
                    break
            else:
                return bytes(body)
        await reply.close()
        raise too_large(self._settings)

    async def close(self) -> None:
        for pool in self._pools.values():
            pool.client.close()
        self._pools.clear()
        self._options.clear()
