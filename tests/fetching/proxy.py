"""A forward proxy on loopback."""

import selectors
import socket
import socketserver
import threading
from base64 import b64encode
from urllib.parse import urlsplit

PASSWORD = "pr0xy:p@ss/word"


class Proxy(socketserver.ThreadingTCPServer):
    """HTTP and SOCKS5 on one port, for the user `ada`, or for anyone if it has no password."""

    daemon_threads = True

    def __init__(self, password=PASSWORD):
        super().__init__(("127.0.0.1", 0), Relay)
        self.asked, self.place = [], f"127.0.0.1:{self.server_address[1]}"
        self.password, self.refusal = password, None
        """With a status in `refusal`, it acts as if the site had blocked it."""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Relay(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        first = self.rfile.read(1)
        if found := self._socks() if first == b"\5" else self._http(first):
            place, head = found
            self.server.asked.append(place)
            if status := self.server.refusal:
                self.wfile.write(b"HTTP/1.1 %d No\r\nContent-Length: 0\r\n\r\n" % status)
                return
            with socket.create_connection(place) as far, selectors.DefaultSelector() as ready:
                far.sendall(head)
                ready.register(far, selectors.EVENT_READ, self.connection)
                ready.register(self.connection, selectors.EVENT_READ, far)
                while data := (key := ready.select()[0][0]).fileobj.recv(65536):
                    key.data.sendall(data)

    def _counted(self):
        return self.rfile.read(self.rfile.read(1)[0]).decode()

    def _socks(self):
        self._counted()
        self.wfile.write(b"\5\2" if self.server.password else b"\5\0")
        if self.server.password:
            self.rfile.read(1)
            if (self._counted(), self._counted()) != ("ada", self.server.password):
                self.wfile.write(b"\1\1")
                return None
            self.wfile.write(b"\1\0")
        by_name = self.rfile.read(4)[3] == 3
        host = self._counted() if by_name else socket.inet_ntoa(self.rfile.read(4))
        place = host, int.from_bytes(self.rfile.read(2))
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return place, b""

    def _http(self, first):
        method, target, version = (first + self.rfile.readline()).decode().split(" ")
        headers = [*iter(self.rfile.readline, b"\r\n")]
        login = b64encode(f"ada:{self.server.password}".encode())
        wanted = b"Proxy-Authorization: Basic %s\r\n" % login
        if self.server.password and wanted not in headers:
            self.wfile.write(b"HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n")
            return None
        headers = [line for line in headers if line != wanted]
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        if method == "CONNECT":
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            return (url.hostname, url.port), b""
        head = b"".join([f"{method} {url.path} {version}".encode(), *headers, b"\r\n"])
        return (url.hostname, url.port), head
