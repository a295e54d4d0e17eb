"""A fetched or saved page. Each reading of it is made once, when first asked for."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal

import orjson

from scrapai.extraction.payloads import is_nuxt, nuxt_value
from scrapai.markup import Document
from scrapai.markup.parsing import (
    detect_encoding,
    is_encoding,
    parse_html,
    root_of,
    to_text,
    xhtml_as_html,
    xml_encoding,
)
from scrapai.markup.xml import parse_xml
from scrapai.processors.structured import documents
from scrapai.processors.values import DECODER, json_ready
from scrapai.regexes import lazy_regex
from scrapai.urls import resolve

Kind = Literal["html", "json", "xml", "pdf", "other"]

_CHARSET = lazy_regex(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_HTML = lazy_regex(r"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)
_XML = lazy_regex(r"<(?:\?xml|rss|feed|urlset|sitemapindex|rdf:RDF)[\s>]")
_JSON = lazy_regex(r"""\{\s*["}]|\[\s*(?:[\[\]{"]|(?:-?[\d.]+|true|false|null)\s*(?:,|\]\s*$))""")
# Some APIs start with a line that keeps their JSON from running as a script.
_JSON_GUARD = lazy_regex(r"\)\]\}',?|while ?\(1\);|for ?\(;;\);")
# JSONP: `cb({...});`, perhaps behind `/**/`, `try {` or `typeof cb === "function" &&`.
_JSONP = lazy_regex(
    r"""\s*+(?:/\*[^*]*+\*/\s*+)?(?:try\s*+\{\s*+)?(?:[^<>{}()&;\n]{1,200}&&\s*+)?"""
    r"""(?!function\b)[A-Za-z_$][\w$.]*+(?:\[[^\]]{1,100}\])? ?\(\s*+(?=[{\[])"""
)
_JSONP_END = lazy_regex(r"\)[\s;]*+(?:\}\s*+catch\s*+\(\w+\)\s*+\{\s*+\}[\s;]*+)?\Z")
# A regex takes longer to find a run of digits than orjson takes to parse the page.
_DIGITS_ALIKE, _LONG_NUMBER = bytes.maketrans(b"123456789", b"0" * 9), b"0" * 19
_BYTE_ORDER_MARKS = (b"\xff\xfe", b"\xfe\xff")


class Page:
    """`encoding` outranks the charset in `content_type`; a byte order mark outranks both."""

    def __init__(
        self,
        body: bytes | str,
        url: str | None = None,
        *,
        content_type: str = "",
        encoding: str | None = None,
        fetched_at: datetime | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self.body = body
        self.url = url
        self.content_type = content_type
        self.encoding = encoding
        self.fetched_at = fetched_at or datetime.now(UTC)
        self.headers = headers or {}
        """The response's headers, by their names in lower case."""

    @cached_property
    def charset(self) -> str | None:
        """The encoding that the config or the response names, if browsers know it."""
        named = _CHARSET.search(self.content_type)
        labels = (self.encoding, named[1] if named else None)
        return next((label for label in labels if label and is_encoding(label)), None)

    @cached_property
    def kind(self) -> Kind:
        """By the content type, unless the first bytes plainly say otherwise."""
        media, start = self._media_type, self.body[:1024]
        if isinstance(start, bytes):
            wide = start.startswith(_BYTE_ORDER_MARKS)
            start = start.decode("utf-16" if wide else "utf-8", "replace")
        start = start.lstrip("\ufeff \t\r\n")
        if start.startswith("%PDF-") or (media == "application/pdf" and "%PDF-" in start):
            return "pdf"
        if media.startswith(("image/", "audio/", "video/", "font/")) and "xml" not in media:
            return "other"
        if (
            _JSON.match(start)
            or self._is_jsonp(start)
            or ("json" in media and not start.startswith("<"))
        ):
            return "json"
        is_xml = _XML.match(start) or (media.endswith(("/xml", "+xml")) and "html" not in media)
        if is_xml and not _HTML.search(start.partition("<![CDATA[")[0]):
            return "xml"
        if "\0" in start and not start.startswith("<"):
            return "other"
        return "html" if not media or "html" in media or start.startswith("<") else "other"

    @cached_property
    def html(self) -> Document:
        """The tree, of XML too. It is shared: never change it."""
        if self.kind == "xml":
            return parse_xml(self.text)
        if self._is_xhtml:
            return parse_html(xhtml_as_html(self.text))
        if isinstance(self.body, str) or self._python_encoding():
            return parse_html(self.text)
        return parse_html(self.body, self._encoding_of(self.body))

    @cached_property
    def text(self) -> str:
        if isinstance(self.body, str):
            return str(json_ready(self.body)).removeprefix("\ufeff")
        if encoding := self._python_encoding():
            return str(json_ready(self.body.decode(encoding, "replace")))
        return to_text(self.body, self._encoding_of(self.body))

    @cached_property
    def json(self) -> Any:
        """The parsed body, or None where it is not JSON. JSON Lines give a list."""
        if is_nuxt(value := self._parse_json()):
            try:
                return nuxt_value(value, len(self.text))
            except (ValueError, RecursionError):
                return None
        return value

    def _parse_json(self) -> Any:
        guard = _JSON_GUARD.match(self.text)
        text = self.text[guard.end() if guard else 0 :]
        if call := _JSONP.match(text, 0, 1024):
            end = _JSONP_END.search(text, max(len(text) - 100, 0))
            return _argument(text[call.end() : end.start()]) if end else None
        # orjson would round an integer beyond 64 bits.
        if _LONG_NUMBER not in text.encode().translate(_DIGITS_ALIKE):
            with suppress(orjson.JSONDecodeError):
                return orjson.loads(text)
        try:
            found = documents(text)
        except (ValueError, RecursionError):
            return None
        if not found or not all(isinstance(one, dict | list) for one in found):
            return None
        return found[0] if len(found) == 1 else found

    @cached_property
    def lang(self) -> str | None:
        if self.kind not in ("html", "xml"):
            return None
        root = root_of(self.html)
        if not (lang := root.attr("lang") or root.attr("xml:lang")):
            meta = root.select_one(":root > head > meta[http-equiv=content-language i]")
            lang = meta.attr("content") if meta else None
        return (lang or "").strip() or None

    @cached_property
    def base_url(self) -> str | None:
        """What relative URLs in the page start from."""
        base = self.html.select_one("base[href]") if self.kind == "html" else None
        return (base and resolve(base.attr("href") or "", self.url)) or self.url

    def query_encoding(self, link: str) -> str | None:
        """Name the encoding in which a browser would send the query of a link on this page."""
        return None if link.isascii() or self.kind != "html" else self.html.encoding

    def _is_jsonp(self, start: str) -> bool:
        """A page of HTML may start like a call too, with PHP's `Array ( [0] => ...`."""
        if not _JSONP.match(start):
            return False
        end = self.body[-100:]
        text = end if isinstance(end, str) else end.decode("latin-1")
        return "script" in self._media_type or bool(_JSONP_END.search(text))

    def _python_encoding(self) -> str | None:
        """An override that Python knows and browsers do not, such as `cp932`."""
        return self.encoding if self.encoding and not is_encoding(self.encoding) else None

    @cached_property
    def _media_type(self) -> str:
        return self.content_type.partition(";")[0].strip().lower()

    @cached_property
    def _is_xhtml(self) -> bool:
        """A browser goes by the content type. A saved file has only its XML declaration."""
        if self._media_type:
            return self.kind == "html" and self._media_type.endswith("xml")
        return self.kind == "html" and self.body[:5] in ("<?xml", b"<?xml")

    def _encoding_of(self, body: bytes) -> str | None:
        if self.charset or self.kind == "json":
            return self.charset or "utf-8"
        return xml_encoding(body) or detect_encoding(body, self.url)


def _argument(source: str) -> Any:
    """Read what a JSONP reply passes to its callback."""
    try:
        return DECODER.decode(source)
    except (ValueError, RecursionError):
        from scrapai.processors.javascript import literal

        with suppress(ValueError, RecursionError):
            return literal(f"[{source}]")[0]
    return None
