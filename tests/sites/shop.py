#!/usr/bin/env python3
"""A generated web shop on loopback, with known right answers. Standard library only.

    shop.py --products 3000 [--port 0] [--seed 1] [--latency-ms 0] [--faults] [--edition 1]

Prints its base URL, then serves until it is ended or --lifetime runs out.
/__truth lists the items that shop.json must yield; /__hits counts requests by path.
--faults fails the first request for one product in ten (429, 503, a reset, a cut-off body).
--hold-after N answers N requests, and the others once /__release has been asked for.
--edition 2 changes every 10th price and withdraws every 25th product; 3 renames the price's class.
"""

import argparse
import asyncio
import json
import random
import time
import zlib
from collections import Counter
from datetime import date, timedelta
from html import escape

WORDS = [
    "oak",
    "linen",
    "copper",
    "travel",
    "compact",
    "folding",
    "ceramic",
    "wool",
    "studio",
    "garden",
    "classic",
    "nordic",
    "crème",
    "lamp",
    "kettle",
    "chair",
    "basket",
    "blanket",
    "shelf",
    "mirror",
    "teapot",
    "stool",
    "planter",
    "clock",
    "rug",
    "jar",
    "façade",
]
CATEGORIES, PER_PAGE, HELP_PAGES = 40, 24, 30


def words(rng: random.Random, count: int) -> str:
    return " ".join(rng.choices(WORDS, k=count))


class Shop:
    def __init__(self, products: int, seed: int, edition: int) -> None:
        self.seed, self.edition = seed, edition
        self.ids = [i for i in range(products) if edition != 2 or i % 25]
        self.items = {i: self.item(i) for i in self.ids}
        rng = random.Random(seed)
        menu = "".join(
            f'<li class="menu-item"><a class="menu-link" href="/category/{c}/page/1">'
            f"<span>{words(rng, 2)}</span></a><ul>"
            + "".join(
                f'<li><a href="/category/{c}/page/1#{w}">{w}</a></li>' for w in rng.sample(WORDS, 2)
            )
            + "</ul></li>"
            for c in range(CATEGORIES)
        )
        state = json.dumps({f"k{n}": words(rng, 8) for n in range(250)})
        style = "".join(f".u{n}{{margin:{n}px;color:#{n:06x}}}" for n in range(300))
        self.top = f"<style>{style}</style></head><body><nav><ul>{menu}</ul></nav><main>"
        self.bottom = (
            "</main><footer>"
            + "".join(f'<a href="/help/{n}">{words(rng, 2)}</a>' for n in range(HELP_PAGES))
            + '<a href="mailto:shop@example.com">Mail</a><a href="javascript:void(0)">Top</a>'
            + f"</footer><script>window.state={state}</script></body></html>"
        )

    def item(self, i: int) -> dict:
        rng = random.Random(self.seed * 1_000_003 + i)
        cents = rng.randrange(199, 250_000) + (100 if self.edition == 2 and i % 10 == 1 else 0)
        return {
            "sku": f"SKU-{i:07}",
            "name": f"{words(rng, 3).title()} & Co",
            "price": cents / 100,
            "rating": rng.randrange(10, 51) / 10,
            "stock": rng.randrange(0, 400),
            "added": f"{date(2024, 1, 1) + timedelta(rng.randrange(900))}T00:00:00",
            "features": ", ".join(words(rng, 2) for _ in range(5)),
            "description": words(rng, 90),
            "reviews": [
                {"author": words(rng, 1), "stars": rng.randrange(1, 6), "text": words(rng, 30)}
                for _ in range(rng.randrange(3, 9))
            ],
        }

    def page(self, title: str, body: str) -> bytes:
        head = f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title>'
        return (head + self.top + body + self.bottom).encode()

    def card(self, i: int) -> str:
        item = self.items[i]
        return (
            f'<div class="card"><a href="/product/{i}"><img src="/img/{i}.jpg" alt=""></a>'
            f'<h3><a href="/product/{i}">{escape(item["name"])}</a></h3>'
            f'<span class="card-price">${item["price"]:,.2f}</span></div>'
        )

    def product(self, i: int) -> bytes:
        item, rng = self.items[i], random.Random(i)
        name, added = escape(item["name"]), date.fromisoformat(item["added"][:10])
        price_class = "amount-now" if self.edition == 3 else "price"
        features = "".join(f'<li class="feature">{f}</li>' for f in item["features"].split(", "))
        specs = "".join(f"<tr><th>{w}</th><td>{words(rng, 3)}</td></tr>" for w in WORDS[:12])
        reviews = "".join(
            f'<div class="review"><span class="author">{r["author"]}</span>'
            f'<span class="stars" data-rating="{r["stars"]}"></span><p>{r["text"]}</p></div>'
            for r in item["reviews"]
        )
        related = "".join(map(self.card, rng.choices(self.ids, k=8)))
        return self.page(
            name,
            f'<article data-sku="{item["sku"]}"><h1 class="product-name">\n  {name}\n</h1>'
            f'<span class="{price_class}"> Price: ${item["price"]:,.2f} </span>'
            f'<div class="rating" data-rating="{item["rating"]}"></div>'
            f'<div class="quantity">{item["stock"]} items left</div>'
            f'<span class="date">{added:%B} {added.day}, {added.year}</span><ul>{features}</ul>'
            f'<div class="description">{item["description"]}</div>'
            f'<table class="specs">{specs}</table>{reviews}</article><aside>{related}</aside>',
        )

    def pages(self) -> dict[str, bytes]:
        pages = {f"/product/{i}": self.product(i) for i in self.ids}
        pages["/"] = self.page("Shop", "<h1>Welcome</h1>")
        pages["/robots.txt"] = b"User-agent: *\nDisallow: /help/\n"
        pages.update({f"/help/{n}": self.page("Help", "<h1>Help</h1>") for n in range(HELP_PAGES)})
        for c in range(CATEGORIES):
            members = [i for i in self.ids if i % CATEGORIES == c]
            last = max(1, -(-len(members) // PER_PAGE))
            for p in range(1, last + 1):
                cards = "".join(map(self.card, members[(p - 1) * PER_PAGE : p * PER_PAGE]))
                more = f'<a class="next" href="{p + 1}">Next</a>' if p < last else ""
                pages[f"/category/{c}/page/{p}"] = self.page("Category", cards + more)
        return pages


def reply(status: str, body: bytes = b"", kind: str = "text/html", extra: str = "") -> bytes:
    head = f"HTTP/1.1 {status}\r\nContent-Type: {kind}; charset=utf-8\r\n{extra}"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


class Server:
    def __init__(self, shop: Shop, latency: float, faults: bool, hold_after: int = 0) -> None:
        self.shop, self.latency, self.faults = shop, latency, faults
        self.hold_after, self.released = hold_after, asyncio.Event()
        self.hits: Counter[str] = Counter()
        self.not_modified = self.early_retries = 0
        self.retry_at: dict[str, float] = {}
        self.replies = {}
        for path, body in shop.pages().items():
            etag = f'"{zlib.crc32(body):x}"'
            kind = "text/plain" if path.endswith(".txt") else "text/html"
            self.replies[path] = etag.encode(), reply("200 OK", body, kind, f"ETag: {etag}\r\n")

    def answer(self, path: str, head: bytes) -> tuple[bytes, bool]:
        """Return the bytes to send, and whether to keep the connection."""
        if path == "/__truth":
            items = {f"/product/{i}": item for i, item in self.shop.items.items()}
            return reply("200 OK", json.dumps(items).encode(), "application/json"), True
        if path == "/__hits":
            seen = {"hits": self.hits, "not_modified": self.not_modified}
            seen["early_retries"] = self.early_retries
            return reply("200 OK", json.dumps(seen).encode(), "application/json"), True
        if path == "/__release":
            self.released.set()
            return reply("200 OK", b"null", "application/json"), True
        self.hits[path] += 1
        if path not in self.replies:
            return reply("404 Not Found"), True
        etag, whole = self.replies[path]
        self.early_retries += time.monotonic() < self.retry_at.pop(path, 0)
        if self.faults and self.hits[path] == 1 and path.startswith("/product/"):
            match int(path.rsplit("/", 1)[1]) % 40:
                case 0:
                    self.retry_at[path] = time.monotonic() + 0.9
                    return reply("429 Too Many Requests", extra="Retry-After: 1\r\n"), True
                case 10:
                    return reply("503 Service Unavailable"), True
                case 20:
                    return b"", False
                case 30:
                    return whole[: len(whole) // 2], False
        if etag in head:
            self.not_modified += 1
            return b"HTTP/1.1 304 Not Modified\r\nETag: " + etag + b"\r\n\r\n", True
        return whole, True

    async def connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            keep = True
            while keep:
                head = await reader.readuntil(b"\r\n\r\n")
                data, keep = self.answer(path := head.split(b" ", 2)[1].decode(), head)
                if self.hold_after and path in self.hits and self.hits.total() > self.hold_after:
                    await self.released.wait()
                if self.latency:
                    await asyncio.sleep(self.latency)
                writer.write(data)
                await writer.drain()
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            writer.close()


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    defaults = {"products": 3000, "port": 0, "seed": 1, "latency-ms": 0, "edition": 1}
    for name, default in {**defaults, "lifetime": 1800, "hold-after": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--faults", action="store_true")
    args = parser.parse_args()
    shop = Shop(args.products, args.seed, args.edition)
    site = Server(shop, args.latency_ms / 1000, args.faults, args.hold_after)
    server = await asyncio.start_server(site.connection, "127.0.0.1", args.port, backlog=512)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await asyncio.sleep(args.lifetime)


if __name__ == "__main__":
    asyncio.run(main())
