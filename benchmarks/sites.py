"""Serving pages from memory, so that the server takes little of the machine."""

import asyncio
import gzip
import multiprocessing
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import unquote

from tests.servers import eventually
from tests.sites.shop import reply

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off; default_type text/html; charset utf-8; gzip_static always; gunzip on;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    server {{
        listen 127.0.0.1:{port} ssl http2; root site;
        ssl_certificate site.pem; ssl_certificate_key site.key;
        location = / {{ rewrite ^ /index break; }}
    }}
}}
"""


@contextmanager
def serving(pages, kind="text/html"):
    """`pages` maps paths to bodies; a query is ignored. Gives the site's URL."""
    with serving_many(pages, 1, 0, kind) as [url]:
        yield url


@contextmanager
def serving_many(pages, hosts, latency, kind="text/html"):
    """The same pages at 127.0.0.1, 127.0.0.2 and so on. Gives the URLs."""
    with ExitStack() as opened:
        listeners = [
            opened.enter_context(socket.create_server((f"127.0.0.{n + 1}", 0), backlog=512))
            for n in range(hosts)
        ]
        server = multiprocessing.get_context("fork").Process(
            target=lambda: asyncio.run(_serve(listeners, pages, kind, latency))
        )
        server.start()
        try:
            yield ["http://{}:{}".format(*one.getsockname()) for one in listeners]
        finally:
            server.kill()
            server.join()


async def _serve(listeners, pages, kind, latency):
    replies = {path: reply("200 OK", body, kind) for path, body in pages.items()}

    async def connection(reader, writer):
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                path = unquote(head.split(b" ", 2)[1].decode().partition("?")[0])
                if latency:
                    await asyncio.sleep(latency)
                writer.write(replies.get(path) or reply("404 Not Found"))
                await writer.drain()
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    servers = [await asyncio.start_server(connection, sock=one) for one in listeners]
    await servers[0].serve_forever()


@contextmanager
def behind_nginx(pages):
    """Over TLS and HTTP/2, gzipped beforehand. Gives the URL, and the authority's certificate."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path, body in pages.items():
            file = folder / "site" / f"{path.strip('/') or 'index'}.gz"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(gzip.compress(body, 5))
        request = "openssl req -x509 -newkey rsa:2048 -nodes"
        signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE"
        for command in (
            f"{request} -subj /CN=ca -keyout ca.key -out ca.pem",
            f"{request} -subj /CN=site -keyout site.key -out site.pem {signed} "
            "-addext subjectAltName=IP:127.0.0.1",
        ):
            subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (folder / "nginx.conf").write_text(NGINX.format(port=port))
        server = subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        try:
            # It writes this once it is listening.
            eventually((folder / "nginx.pid").exists)
            yield f"https://127.0.0.1:{port}", folder / "ca.pem"
        finally:
            server.kill()
            server.wait()
