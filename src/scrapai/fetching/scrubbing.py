"""Keeping the values of secrets out of responses and logs."""

import gzip
import logging
import zlib
from contextlib import suppress
from io import BytesIO

from scrapy.http import Response

from scrapai.secrets import Secrets


def scrubbed(response: Response, secrets: Secrets, most_bytes: int) -> Response:
    if not secrets.values:
        return response
    body = response.body
    if body.startswith(b"\x1f\x8b"):
        # A packed sitemap. One that cannot be unpacked is refused by its reader.
        with suppress(OSError, EOFError, zlib.error), gzip.open(BytesIO(body)) as packed:
            unpacked = packed.read(most_bytes + 1)
            body = unpacked if len(unpacked) <= most_bytes else body
    headers = {name: [*map(secrets.scrub, values)] for name, values in response.headers.items()}
    url = secrets.scrub_text(response.url)
    return response.replace(url=url, headers=headers, body=secrets.scrub(body))


class LogScrubber(logging.Filter):
    """Libraries log what they send. This sits on the handlers, which all loggers' records reach."""

    def __init__(self, secrets: Secrets) -> None:
        super().__init__()
        self._secrets = secrets
        self._handlers = [*logging.root.handlers] if secrets.values else []
        for handler in self._handlers:
            handler.addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg = self._secrets.scrub_text(logging.Formatter().format(record))
        record.args = record.exc_info = record.exc_text = record.stack_info = None
        return True

    def close(self) -> None:
        for handler in self._handlers:
            handler.removeFilter(self)
