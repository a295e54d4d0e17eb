"""Serving pages from memory, so that the server takes little of the machine."""

import asyncio
import multiprocessing
import socket
from contextlib import contextmanager
from urllib.parse import unquote

from tests.sites.shop import reply


@contextmanager
def serving(pages, kind="text/html"):
    """`pages` maps paths to bodies; a query is ignored. Gives the site's URL."""
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        server = multiprocessing.get_context("fork").Process(
            target=lambda: asyncio.run(_serve(listener, pages, kind))
        )
        server.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.kill()
            server.join()


async def _serve(listener, pages, kind):
    replies = {path: reply("200 OK", body, kind) for path, body in pages.items()}

    async def connection(reader, writer):
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                path = unquote(head.split(b" ", 2)[1].decode().partition("?")[0])
                writer.write(replies.get(path) or reply("404 Not Found"))
                await writer.drain()
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    await (await asyncio.start_server(connection, sock=listener)).serve_forever()
