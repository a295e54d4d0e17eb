"""A running server, and a shop for it to crawl."""

import json
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import requests

from scrapai import Client
from scrapai.web.server import WebServer
from tests import databases
from tests.servers import eventually


@dataclass
class Web:
    client: Client
    server: WebServer
    database: str

    def ask(self, method, path, body=None, status=200, headers=(), **query):
        reply = requests.request(
            method,
            f"{self.server.origin}{path}",
            params=query,
            data=body if body is None or not isinstance(body, dict | list) else json.dumps(body),
            headers={
                "Authorization": f"Bearer {self.server.token}",
                "Content-Type": "application/json",
                **dict(headers),
            },
            timeout=120,
        )
        assert reply.status_code == status, reply.text
        return reply

    def get(self, path, **query):
        return self.ask("GET", f"/api/{path}", **query).json()

    def post(self, path, body=None, **query):
        return self.ask("POST", f"/api/{path}", body, **query).json()

    def crawled(self, name):
        eventually(lambda: self.get(f"spiders/{name}")["last_run"]["state"] == "complete", 120)


@contextmanager
def serving(folder, *, crawls=True, **options):
    databases.create(folder / "web.db")
    database = str(folder / "web.db")
    with ExitStack() as stack:
        client = stack.enter_context(Client(database, "127.0.0.1"))
        server = stack.enter_context(WebServer(client, port=0, **options))
        if crawls:
            stack.enter_context(client.serve(jobs=1))
        yield Web(client, server, database)


def stock(site, count=6, name="shop", price=lambda n: 10 + n, css="price"):
    """Put a shop on the site, and return its config."""
    site["/"] = "".join(f'<a href="/p/{n}">Thing {n}</a>' for n in range(count))
    for n in range(count):
        site[f"/p/{n}"] = f'<h1>Thing {n}</h1><p class="{css}">${price(n)}.50</p><i>Oak {n % 2}</i>'
    fields = {
        "name": "h1",
        "price": {"css": "p.price::text", "processors": ["parse_float"]},
        "wood": "i",
    }
    return site.config(
        name=name,
        rules=[{"allow": ["/p/"], "callback": "parse_item"}],
        callbacks={"parse_item": {"extract": fields}},
    )
