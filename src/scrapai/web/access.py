"""Who may ask, and how much: the checks that every request passes before it reaches a route."""

import secrets
import time
from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scrapai.web.errors import problem

MAX_BODY = 10 * 2**20
_TICKET_SECONDS = 60
_MOST_TICKETS = 1000
# Neither holds any data, but for the frames, whose URLs cannot be guessed.
_OPEN = ("/static/", "/frames/")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Tickets:
    """A browser cannot add a header to a download, and a URL must not hold the token."""

    def __init__(self) -> None:
        self._issued: dict[str, tuple[str, float]] = {}

    def issue(self, path: str) -> str:
        while len(self._issued) >= _MOST_TICKETS:
            del self._issued[next(iter(self._issued))]
        ticket = secrets.token_urlsafe(24)
        self._issued[ticket] = path, time.monotonic() + _TICKET_SECONDS
        return ticket

    def redeem(self, ticket: str, path: str) -> bool:
        meant, until = self._issued.pop(ticket, ("", 0))
        return meant == path and time.monotonic() < until


class AccessMiddleware:
    """There are no cookies: a browser would send them to every other port of this host too."""

    def __init__(
        self, app: ASGIApp, token: str, tickets: Tickets, host: str, names: Iterable[str]
    ) -> None:
        """`host` is the address that is listened on, and `names` are others that lead here."""
        self._app, self._token, self._tickets = app, token.encode(), tickets
        self._names = {_host_in(name) or name.lower() for name in names}
        self._host = host.lower()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY:
                raise _too_large()
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                caching = "no-cache" if scope["path"].startswith("/static/") else "no-store"
                for name, value in {**_HEADERS, "Cache-Control": caching}.items():
                    headers.setdefault(name, value)
            await send(message)

        if refusal := self._refusal(scope):
            reply = problem(refusal.status_code, refusal.detail, headers=refusal.headers)
            await reply(scope, receive, send_with_headers)
        else:
            await self._app(scope, receive_within_limit, send_with_headers)

    def _refusal(self, scope: Scope) -> HTTPException | None:
        headers, path = Headers(scope=scope), scope["path"]
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._is_ours(_host_in(host)):
            return HTTPException(403, "This server is not known by that name. See --server-name.")
        if origin is not None:
            place = origin.partition("://")[2]
            if place.lower() != host.lower() and _host_in(place) not in self._names:
                return HTTPException(403, "Requests from other sites are refused.")
        is_open = path in ("/", "/openapi.json") or path.startswith(_OPEN)
        if not is_open and not self._is_authorized(scope, headers):
            message = "Send the server's token, as in: Authorization: Bearer TOKEN"
            return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        return _too_large() if int(headers.get("content-length", 0)) > MAX_BODY else None

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this address, but cannot be an address itself."""
        if host in self._names or host == self._host or is_loopback(host):
            return True
        try:
            ip_address(host)
        except ValueError:
            return False
        return not is_loopback(self._host)

    def _is_authorized(self, scope: Scope, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return secrets.compare_digest(given.strip().encode("latin-1"), self._token)
        ticket = QueryParams(scope["query_string"]).get("ticket", "")
        return scope["method"] == "GET" and self._tickets.redeem(ticket, scope["path"])


def _too_large() -> HTTPException:
    return HTTPException(413, f"The request is larger than {MAX_BODY >> 20} MB, the limit.")


def _host_in(authority: str) -> str:
    try:
        return "" if "@" in authority else urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""
