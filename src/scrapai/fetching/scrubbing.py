"""Keeping the values of secrets out of responses."""

import gzip
import zlib
from contextlib import suppress
from io import BytesIO

from scrapy.http import Response

from scrapai.config.settings import Settings
from scrapai.fetching.clearance import page_of
from scrapai.secrets import Secrets


def scrubbed(response: Response, secrets: Secrets, settings: Settings) -> Response:
    if not secrets.values:
        return response
    body, most_bytes = response.body, settings.DOWNLOAD_MAXSIZE
    if body.startswith(b"\x1f\x8b"):
        # A packed sitemap. One that cannot be unpacked is refused by its reader.
        with suppress(OSError, EOFError, zlib.error), gzip.open(BytesIO(body)) as packed:
            unpacked = packed.read(most_bytes + 1)
            body = unpacked if len(unpacked) <= most_bytes else body
    headers = {name: [*map(secrets.scrub, values)] for name, values in response.headers.items()}
    response = response.replace(url=secrets.scrub_text(response.url), headers=headers, body=body)
    # UTF-16 and the legacy encodings spell a value in other bytes than UTF-8 does.
    if b"\0" in body or b"\x1b" in body or not all(map(str.isascii, secrets.values.values())):
        text = page_of(response, settings.ENCODING).text
        if (clean := secrets.scrub_text(text)) != text:
            # The byte order mark outranks whatever encoding the page or the config names.
            return response.replace(body=clean.encode("utf-8-sig"))
    return response.replace(body=secrets.scrub(body))
