"""Reads sitemaps and feeds. They are told by their content, since servers often mislabel them."""

import re
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from gzip import GzipFile
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import urljoin

from scrapai.errors import ScrapaiError
from scrapai.markup.xml import iter_xml

_ROOT = re.compile(
    rb"(?:\xef\xbb\xbf|\s)*+(?:(?:<\?[^>]*>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>)\s*+)*+"
    rb"<(?:\w+:)?(urlset|sitemapindex|rss|feed|RDF)[\s>/]",
    re.DOTALL,
)
_DATES = ("lastmod", "updated", "pubDate", "published", "date")


class Listed(NamedTuple):
    url: str
    is_sitemap: bool
    modified: datetime | None = None


class UrlList(NamedTuple):
    is_feed: bool
    entries: Iterator[Listed]


def sitemaps_in_robots(text: str) -> list[str]:
    return re.findall(r"^[^\w\n#]*sitemap[ \t]*:[ \t]*(\S+)", text, re.IGNORECASE | re.MULTILINE)


def read_url_list(body: bytes, max_size: int, *, expected: bool) -> UrlList | None:
    """Read a sitemap or feed, or return None. If one is `expected`, a plain list counts too."""
    if body.startswith(b"\x1f\x8b"):
        body = _gunzip(body, max_size)
    if root := _ROOT.match(body[:4096]):
        return UrlList(root[1] not in (b"urlset", b"sitemapindex"), _entries(body))
    if expected and (text := body.decode("utf-8-sig", "replace").strip()).startswith("http"):
        return UrlList(False, (Listed(line.strip(), False) for line in text.splitlines()))
    return None


def _gunzip(body: bytes, max_size: int) -> bytes:
    try:
        plain = GzipFile(fileobj=BytesIO(body)).read(max_size + 1)
    except (OSError, EOFError, zlib.error):
        raise ScrapaiError("damaged gzip data") from None
    if len(plain) > max_size:
        raise ScrapaiError(f"larger than DOWNLOAD_MAXSIZE ({max_size:,} bytes) when unpacked")
    return plain


def _entries(body: bytes) -> Iterator[Listed]:
    for element in iter_xml(body, ("url", "sitemap", "item", "entry")):
        if url := _location(element):
            dates = (element.findtext(f"{{*}}{name}") for name in _DATES)
            modified = _moment(next(filter(None, dates), "").strip())
            yield Listed(url.strip(), element.tag.endswith("sitemap"), modified)


def _location(element: Any) -> str | None:
    for child in element.iterchildren("{*}loc", "{*}link"):
        if (child.text or "").strip():
            return str(child.text)
        if child.get("href") and child.get("rel", "alternate") == "alternate":
            return str(urljoin(child.base or "", child.get("href")))
    guid = element.find("guid")
    return guid.text if guid is not None and guid.get("isPermaLink") != "false" else None


def _moment(text: str) -> datetime | None:
    for parse in (datetime.fromisoformat, parsedate_to_datetime) if text else ():
        try:
            moment = parse(text)
            # A date alone could mean any time that day.
            moment += timedelta(days=1, seconds=-1) if len(text) == 10 else timedelta()
        except (ValueError, OverflowError):
            continue
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None
