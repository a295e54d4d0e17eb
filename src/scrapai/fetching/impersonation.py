"""Plain requests with a browser's TLS handshake and headers, through scrapy-impersonate."""

import os
import warnings

from curl_cffi import CurlECode, CurlError
from curl_cffi.curl import CURL_WRITEFUNC_ERROR
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy_impersonate import ImpersonateDownloadHandler

from scrapai.fetching.context import context_of
from scrapai.fetching.errors import CUT_OFF, LOST, FetchError, no_answer, too_large
from scrapai.urls import host_of


class Impersonator:
    def __init__(self, crawler: Crawler, proxy: str) -> None:
        # The plugin's use of Scrapy is nothing that a user can mend.
        warnings.filterwarnings("ignore", module="scrapy_impersonate")
        self._plugin = ImpersonateDownloadHandler(crawler)
        self._settings, self._proxy = context_of(crawler).config.settings, proxy

    async def download_request(self, request: Request) -> Response:
        settings, body = self._settings, bytearray()

        def receive(chunk: bytes) -> int:
            body.extend(chunk)
            return len(chunk) if len(body) <= settings.DOWNLOAD_MAXSIZE else CURL_WRITEFUNC_ERROR

        meta = {
            "impersonate": "chrome" if settings.IMPERSONATE is True else settings.IMPERSONATE,
            "proxy": self._proxy,
            # Otherwise `no_proxy` in the environment would lead around the address guard.
            "impersonate_curl_options": {"noproxy": ""},
            "impersonate_args": {
                "timeout": settings.DOWNLOAD_TIMEOUT,
                "content_callback": receive,
                "quote": False,
                # The same variable as for plain requests, though libcurl prefers others.
                "verify": os.environ.get("SSL_CERT_FILE") or True,
            },
        }
        try:
            reply = await self._plugin.download_request(request.replace(meta=request.meta | meta))
        except CurlError as error:
            if len(body) > settings.DOWNLOAD_MAXSIZE:
                raise too_large(settings) from None
            raise self._explained(error, host_of(request.url)) from None
        return Response(request.url, reply.status, reply.headers, bytes(body))

    def _explained(self, error: CurlError, host: str) -> FetchError:
        match error.code:
            case CurlECode.OPERATION_TIMEDOUT:
                return no_answer(self._settings)
            case CurlECode.PEER_FAILED_VERIFICATION:
                return FetchError(f"certificate of {host} not trusted", "failed")
            case CurlECode.SSL_CONNECT_ERROR:
                return FetchError(f"TLS handshake with {host} failed")
            case CurlECode.PARTIAL_FILE | CurlECode.BAD_CONTENT_ENCODING:
                return FetchError(CUT_OFF)
        return FetchError(LOST)

    async def close(self) -> None:
        await self._plugin.close()
