"""Loopback servers that alerts and deliveries are sent to."""

import email
import email.policy
import json

from aiosmtpd.controller import Controller

from tests.servers import free_port
from tests.sites.site import Reply, Site

TOKEN = "t0ken-in-the-url"


class Webhook(Site):
    """Answers with `status`, and keeps the requests that it accepted."""

    def __init__(self):
        super().__init__()
        self.status, self.accepted = 200, []
        self[f"/{TOKEN}"] = self.receive
        self.address = f"{self.url}/{TOKEN}"
        self.channel = self.address.replace("http:", "json:")

    def receive(self, call):
        if self.status == 200:
            self.accepted.append(call)
        return Reply("", self.status)

    @property
    def alerts(self):
        return [json.loads(call.body) for call in self.accepted]

    @property
    def titles(self):
        return [alert["title"] for alert in self.alerts]

    @property
    def deliveries(self):
        return [[*map(json.loads, call.body.splitlines())] for call in self.accepted]


class Mailbox:
    def __init__(self):
        self.messages = []
        port = free_port()
        self._server = Controller(self, "127.0.0.1", port, server_hostname="test", ready_timeout=60)
        self._server.start()
        self.channel = f"mailto://127.0.0.1:{port}?from=scrapai@example.com&to=me@example.com"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.messages.append(
            email.message_from_bytes(envelope.content, policy=email.policy.default)
        )
        return "250 OK"

    def close(self):
        self._server.stop()
