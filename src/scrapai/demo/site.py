"""A small tea shop, served on loopback."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product

from scrapai.errors import ScrapaiError

Pages = Mapping[str, str | int]
"""By path: a body, or the status of an error."""

_TYPES = {"txt": "text/plain", "css": "text/css", "svg": "image/svg+xml"}
_ORIGINS = ("Assam", "Ceylon", "Darjeeling", "Nilgiri", "Uji", "Yunnan")
_KINDS = ("Black", "Green", "Oolong", "White")
_NOTES = ("malt", "honey", "citrus", "grass", "smoke", "stone fruit", "cocoa")
_PER_PAGE = 8


def _page(title: str, body: str) -> str:
    return (
        f'<!doctype html><html lang="en-IE"><head><title>{title} | Tea shop</title></head><body>'
        f'<nav><a href="/">Teas</a> <a href="/account">Account</a></nav><main>{body}</main>'
    )


def _pages() -> dict[str, str]:
    pages = {"/robots.txt": "User-agent: *\nDisallow: /account\n"}
    cards = []
    for number, (origin, kind) in enumerate(product(_ORIGINS, _KINDS)):
        name, path = f"{origin} {kind}", f"/tea/{origin}-{kind}".lower()
        price = f"€{6.5 + number * 1.35:.2f}"
        packed = date(2026, 3, 2) + timedelta(days=9 * number)
        notes = "".join(f"<li>{_NOTES[(number + n) % len(_NOTES)]}</li>" for n in (0, 3))
        stock = "Not in stock" if number % 7 == 3 else "In stock"
        cards.append(f'<li class="tea"><a href="{path}">{name}</a> <b>{price}</b></li>')
        pages[path] = _page(
            name,
            f'<h1>{name}</h1><p class="price">{price} per 100 g</p><p class="stock">{stock}</p>'
            f'<p class="packed">{packed:%d/%m/%Y}</p><ul class="notes">{notes}</ul>',
        )
    for number, start in enumerate(range(0, len(cards), _PER_PAGE), 1):
        end = start + _PER_PAGE
        more = f'<a rel="next" href="/page/{number + 1}">More</a>' * (end < len(cards))
        listing = _page("Teas", f"<ul>{''.join(cards[start:end])}</ul>{more}")
        pages[f"/page/{number}" if start else "/"] = listing
    return pages


@contextmanager
def serve(port: int = 0, pages: Pages | None = None) -> Iterator[str]:
    """Gives the site's URL. `pages` take the place of the tea shop's, and may change meanwhile."""
    served = _pages() if pages is None else pages

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if isinstance(page := served.get(self.path, 404), int):
                self.send_error(page)
                return
            body, kind = page.encode(), _TYPES.get(self.path.rpartition(".")[2], "text/html")
            self.send_response(200)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except OSError as error:
        raise ScrapaiError(f"Cannot listen on 127.0.0.1:{port}: {error.strerror}.") from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
