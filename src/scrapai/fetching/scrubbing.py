"""Keeping the values of secrets out of responses."""

import gzip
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
