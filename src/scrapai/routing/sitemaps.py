"""Reads sitemaps and feeds. They are told by their content, since servers often mislabel them."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from gzip import GzipFile
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import urljoin

from scrapai.errors import ScrapaiError
from scrapai.markup.parsing import to_text
from scrapai.markup.xml import iter_xml

_NAMES = r"(?:\w+:)?(urlset|sitemapindex|rss|feed|RDF)[\s>/]"
_ROOT = re.compile(
    rf"\s*+(?:(?:<\?[^>]*>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>)\s*+)*+<{_NAMES}", re.DOTALL
)
# A server's warnings may come first, but so may a page that only talks about sitemaps.
_LATE_ROOT = re.compile(rf"<{_NAMES}")
_PAGE = re.compile(r"<(?:!doctype html|html|body|title)", re.IGNORECASE)
_SITEMAP_LINE = re.compile(r"^[^\w\n#]*sitemap[ \t]*:[ \t]*(\S+)", re.IGNORECASE | re.MULTILINE)
_HEAD_BYTES = 16_384
_DATES = ("lastmod", "updated", "pubDate", "published", "date")


class Listed(NamedTuple):
    url: str
    is_sitemap: bool
    modified: datetime | None = None


class UrlList(NamedTuple):
    is_feed: bool
    entries: Iterator[Listed]


def sitemaps_in_robots(text: str) -> list[str]:
    return _SITEMAP_LINE.findall(text.replace("\r", "\n"))


def read_url_list(
    body: bytes, max_size: int, *, expected: bool, encoding: str | None = None
) -> UrlList | None:
    """Read a sitemap or feed, or return None. If one is `expected`, a plain list counts too.

    After the entries that could be read, XmlLossError says that others could not.
    """
    body = gunzip(body, max_size)
    head = to_text(body[:_HEAD_BYTES], "utf-8")
    root = _ROOT.match(head)
    if not root and (root := _LATE_ROOT.search(head)):
        before = head[: root.start()]
        root = root if (expected or "<?xml" in before) and not _PAGE.search(before) else None
    if root:
        return UrlList(root[1] not in ("urlset", "sitemapindex"), _entries(body, encoding))
    if expected and head.lstrip().startswith("http"):
        lines = filter(None, map(str.strip, to_text(body, encoding or "utf-8").splitlines()))
        return UrlList(False, (Listed(line, False) for line in lines if line.startswith("http")))
    return None


def gunzip(body: bytes, max_size: int) -> bytes:
    """Unpack a body that is a gzip file. Any other is given back as it is."""
    if not body.startswith(b"\x1f\x8b"):
        return body
    try:
        plain = GzipFile(fileobj=BytesIO(body)).read(max_size + 1)
    except (OSError, EOFError, zlib.error):
        raise ScrapaiError("damaged gzip data") from None
    if len(plain) > max_size:
        raise ScrapaiError(f"larger than DOWNLOAD_MAXSIZE ({max_size:,} bytes) when unpacked")
    return plain


def _entries(body: bytes, encoding: str | None) -> Iterator[Listed]:
    for element in iter_xml(body, ("url", "sitemap", "item", "entry"), encoding):
        if url := _location(element):
            dates = (element.findtext(f"{{*}}{name}") for name in _DATES)
            modified = _moment(next(filter(None, dates), "").strip())
            yield Listed(url.strip(), element.tag.endswith("sitemap"), modified)


def _location(element: Any) -> str | None:
    # In a sitemap, a `link` is a translation of the page.
    is_feed = element.tag.endswith(("item", "entry"))
    for child in element.iterchildren("{*}link" if is_feed else "{*}loc"):
        if (child.text or "").strip():
            return str(child.text)
        if child.get("href") and child.get("rel", "alternate") == "alternate":
            with suppress(ValueError):
                return str(urljoin(child.base or "", child.get("href")))
            return str(child.get("href"))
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
