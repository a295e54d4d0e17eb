"""A loopback site whose pages each test writes, and which remembers what it was asked."""

import json
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Reply:
    body: str | bytes | dict | list = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Call:
    method: str
    path: str
    headers: Message
    body: bytes
    at: float

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.path).query))


def redirect(location, status=302, **headers):
    return Reply("", status, {"Location": location, **headers})


def links(*hrefs):
    return "".join(f'<a href="{href}">link</a>' for href in hrefs)


class Site:
    """`site[path]` is a body, a Reply, or a function from the Call to either.

    A path without a query serves all queries, and `site.default` serves all other paths. Text is
    HTML; a dict or list is JSON.
    """

    def __init__(self, host="127.0.0.1", tls=None, port=0):
        self.pages, self.calls, self.default = {}, [], None
        self.active = self.most_active = 0
        self._lock = threading.Lock()
        self._server = _Server((host, port), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host, self.port = host, self._server.server_port
        self.url = f"{'https' if tls else 'http'}://{host}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __setitem__(self, path, page):
        self.pages[path] = page

    def __delitem__(self, path):
        del self.pages[path]

    @property
    def paths(self):
        """Those asked for, in order, but for robots.txt."""
        return [call.path for call in self.calls if call.path != "/robots.txt"]

    def config(self, **keys):
        return {
            "name": "site",
            "allowed_domains": [self.host],
            "start_urls": [f"{self.url}/"],
            **keys,
        }

    def answer(self, call):
        with self._lock:
            self.calls.append(call)
            self.active += 1
            self.most_active = max(self.most_active, self.active)
        try:
            page = self.pages.get(call.path.partition("?")[0], self.default)
            page = self.pages.get(call.path, page)
            page = page(call) if callable(page) else page
        finally:
            with self._lock:
                self.active -= 1
        if page is None:
            return Reply("Not found", 404)
        return page if isinstance(page, Reply) else Reply(page)

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Crawlers that are stopped hang up mid-reply."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call = Call(self.command, self.path, self.headers, sent, time.monotonic())
        reply = self.server.site.answer(call)
        body, kind = reply.body, "text/html"
        if isinstance(body, dict | list):
            body, kind = json.dumps(body).encode(), "application/json"
        elif isinstance(body, str):
            body, kind = body.encode(), "text/html; charset=utf-8"
        self.send_response(reply.status)
        headers = {"Content-Type": kind, "Content-Length": len(body), **reply.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *args):
        pass
