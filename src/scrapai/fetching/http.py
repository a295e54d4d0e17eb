"""HTTP/1.1 and HTTP/2 through wreq, behind the address guard, for plain and impersonated requests.

Scrapy's own handlers offer no hook on the address that they connect to, and its default one
spends more time on a response than all the rest of the crawl.
"""

import asyncio
import os
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, partial
from io import BytesIO
from ipaddress import ip_address
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import wreq
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response

from scrapai.errors import ScrapaiError
from scrapai.fetching.context import context_of
from scrapai.fetching.decoding import decode, decode_stream, is_encoded
from scrapai.fetching.errors import (
    LOST,
    FetchError,
    NoResponseError,
    explain,
    no_answer,
    not_a_page,
    too_large,
)
from scrapai.fetching.headers import ReceivedHeaders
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


class _Shared:
    """What the crawls on one event loop have in common. It ends with the last of them."""

    def __init__(self) -> None:
        # The default runtime is shared by the whole process, and does not survive a fork.
        self.runtime = wreq.Runtime(workers=1)

    @classmethod
    def on_this_loop(cls) -> "_Shared":
        key = (os.getpid(), id(asyncio.get_running_loop()))
        return _shared.get(key) or _shared.setdefault(key, cls())

    @cached_property
    def roots(self) -> wreq.CertStore:
        return certificate_store()


_shared: WeakValueDictionary[tuple[int, int], _Shared] = WeakValueDictionary()


class GuardedHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler, gateway: "Gateway | None" = None) -> None:
        """With a gateway, every request goes through it, and it applies the guard."""
        super().__init__(crawler)
        spider = context_of(crawler)
        self._guard, self._settings, self._gateway = spider.guard, spider.config.settings, gateway
        self._router = spider.router
        self._pools: dict[tuple[str, int], _Pool] = {}
        self._distrust: dict[str, str] = {}
        self._timeout = timedelta(seconds=self._settings.DOWNLOAD_TIMEOUT)
        self._shared = _Shared.on_this_loop()
        self._options: dict[str, Any] = {
            "runtime": self._shared.runtime,
            "http1_options": _LENIENT,
            # wreq would know fewer encodings than browsers do.
            **dict.fromkeys(("gzip", "deflate", "brotli", "zstd"), False),
        }
        if browser := self._settings.IMPERSONATE:
            self._options["emulation"] = emulation(browser)
        else:
            self._options["headers"] = crawler.settings.getdict("DEFAULT_REQUEST_HEADERS")
            self._options["orig_headers"] = ["Host", *self._options["headers"]]

    async def download_request(self, request: Request, proxy: int = 0) -> Response:
        """`proxy` is a position in the gateway's list.

        With a `sink` in the request's meta, a successful body is written there instead, and the
        timeout applies to each pause, not to the whole.
        """
        # In normal form, the guard and the client cannot disagree about the host.
        if (url := resolve(request.url)) is None:
            raise FetchError("not an HTTP or HTTPS URL", "failed")
        try:
            async with await self._send(url, request, proxy) as reply:
                headers = ReceivedHeaders.of(reply.headers)
                status = reply.status.as_int()
                try:
                    body = await self._body(request, reply, status, headers)
                except (ScrapaiError, *_ERRORS):
                    # Otherwise the rest of the body would still be read.
                    await reply.close()
                    # A browser follows a redirect without looking at its body.
                    if not (300 <= status < 400 and b"Location" in headers):
                        raise
                    body = b""
        except (TimeoutError, wreq.TimeoutError):
            raise no_answer(self._settings) from None
        except _ERRORS as error:
            raise await self._explained(str(error), url, proxy) from None
        response = Response(request.url, status, body=body)
        # The constructor would copy them into headers of Scrapy's kind.
        response.headers = headers
        return response

    async def _send(self, url: str, request: Request, proxy: int) -> wreq.Response:
        client, method = await self._client(url, proxy), getattr(wreq.Method, request.method)
        headers = {
            name.decode(): b", ".join(values).decode(errors="replace")
            for name, values in request.headers.items()
        }
        options: dict[str, Any] = {"headers": headers, "timeout": self._timeout}
        if headers and (order := self._options.get("orig_headers")):
            # Some servers know a header only with its usual capitals.
            options["orig_headers"] = [*dict.fromkeys([*order, *headers])]
        if request.method != "GET":
            options["body"] = request.body
        if "sink" in request.meta:
            options["read_timeout"] = options.pop("timeout")
        try:
            return await client.request(method, url, **options)
        except (wreq.RequestError, wreq.ConnectionResetError):
            # The server may have closed an idle connection just as it was used again.
            if request.method != "GET" or (self._gateway and self._gateway.failure(url, proxy)):
                raise
            return await client.request(method, url, **options)

    async def _client(self, url: str, proxy: int) -> wreq.Client:
        pool = self._pools.get(key := (origin_of(url), proxy))
        if pool and pool.expires > time.monotonic():
            return pool.client
        gateway = self._gateway
        async with asyncio.timeout(self._settings.DOWNLOAD_TIMEOUT):
            found = [] if gateway else await self._guard.resolve(host_of(url), port_of(url))
        pool = self._pools.pop(key, None)
        if pool is None or pool.addresses != set(found):
            options = dict(self._options)
            if url.startswith("https:"):
                options["tls_verify"] = self._shared.roots
            if gateway:
                options["proxies"] = [wreq.Proxy.all(gateway.url(proxy))]
            else:
                options |= {"no_proxy": True, "dns_options": wreq.DnsOptions(system_dns=True)}
                options["dns_options"].add_resolve(host_of(url), [*map(ip_address, found)])
            pool = _Pool(wreq.Client(**options), set(found), 0)
        pool.expires, self._pools[key] = time.monotonic() + _DNS_SECONDS, pool
        if len(self._pools) > _MOST_POOLS:
            del self._pools[next(iter(self._pools))]
        return pool.client

    async def _body(
        self, request: Request, reply: wreq.Response, status: int, headers: Headers
    ) -> bytes:
        sink = request.meta.get("sink") if 200 <= status < 300 else None
        limit, codings = self._settings.DOWNLOAD_MAXSIZE, headers.pop(b"Content-Encoding", ())
        if sink:
            if is_encoded(codings):
                headers.pop(b"Content-Length", None)
            sink.begin(status, headers)
            await self._save(reply, codings, sink.write)
            return b""
        if 200 <= status < 300 and (lease := request.meta.get("lease")):
            kind = (headers.get(b"Content-Type") or b"").decode("latin-1")
            if not self._router.wants(lease.task, kind):
                raise not_a_page(kind)
        if (reply.content_length or 0) > limit:
            raise too_large(limit)
        if reply.content_length is None:
            await _stream(reply, (buffer := BytesIO()).write, limit)
            body = buffer.getvalue()
        else:
            body = bytes(await reply.bytes())
        if codings and len(body := decode(body, codings, limit)) > limit:
            raise too_large(limit)
        return body

    async def _save(
        self, reply: wreq.Response, codings: Sequence[bytes], write: Callable[[bytes], object]
    ) -> None:
        """`write` applies the limit on a file's size."""
        if not is_encoded(codings):
            return await _stream(reply, write, sys.maxsize)
        # The server compressed the file, though it was asked not to.
        with TemporaryFile() as packed:
            await _stream(reply, packed.write, self._settings.FILES_MAXSIZE, "FILES_MAXSIZE")
            packed.seek(0)
            for piece in decode_stream(iter(partial(packed.read, 2**16), b""), codings):
                write(piece)
                await asyncio.sleep(0)
        return None

    async def _explained(self, message: str, url: str, proxy: int) -> ScrapaiError:
        if self._gateway and (cause := self._gateway.failure(url, proxy)):
            return cause
        error = explain(message, url) or NoResponseError(LOST)
        if "CERTIFICATE_VERIFY_FAILED" not in message:
            return error
        if (origin := origin_of(url)) not in self._distrust:
            from scrapai.fetching.upstream import Upstream

            upstream = self._gateway.upstreams[proxy] if self._gateway else Upstream(self._guard)
            self._distrust[origin] = await upstream.certificate_fault(host_of(url), port_of(url))
        return FetchError(": ".join(filter(None, [str(error), self._distrust[origin]])), "failed")

    async def close(self) -> None:
        for pool in self._pools.values():
            pool.client.close()
        self._pools.clear()
        self._options.clear()
        vars(self).pop("_shared", None)


async def _stream(
    reply: wreq.Response,
    write: Callable[[bytes], object],
    limit: int,
    setting: str = "DOWNLOAD_MAXSIZE",
) -> None:
    size = 0
    async with reply.stream() as chunks:
        async for chunk in chunks:
            # Trailers come as a map of headers.
            if isinstance(chunk, memoryview):
                if (size := size + len(chunk)) > limit:
                    raise too_large(limit, setting)
                write(bytes(chunk))
