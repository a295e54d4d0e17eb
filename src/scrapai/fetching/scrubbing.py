"""Keeping the values of secrets out of responses."""

from contextlib import suppress

from scrapy.http import Response

from scrapai.config.settings import Settings
from scrapai.errors import ScrapaiError
from scrapai.fetching.responses import page_of
from scrapai.routing.sitemaps import gunzip
from scrapai.secrets import Secrets


def scrubbed(response: Response, secrets: Secrets, settings: Settings) -> Response:
    if not secrets.values:
        return response
    body = response.body
    # A packed sitemap that cannot be unpacked is refused by its reader.
    with suppress(ScrapaiError):
        body = gunzip(body, settings.DOWNLOAD_MAXSIZE)
    headers = {name: [*map(secrets.scrub, values)] for name, values in response.headers.items()}
    response = response.replace(url=secrets.scrub_text(response.url), headers=headers, body=body)
    # UTF-16 and the legacy encodings spell a value in other bytes than UTF-8 does.
    if b"\0" in body or b"\x1b" in body or not all(map(str.isascii, secrets.values.values())):
        text = page_of(response, settings.ENCODING).text
        if (clean := secrets.scrub_text(text)) != text:
            # The byte order mark outranks whatever encoding the page or the config names.
            return response.replace(body=clean.encode("utf-8-sig"))
    return response.replace(body=secrets.scrub(body))
