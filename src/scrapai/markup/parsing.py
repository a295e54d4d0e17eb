"""Bytes to text and trees."""

import re
from functools import lru_cache
from html import escape

import turbohtml
from turbohtml import Document, Element, Node
from turbohtml.detect import Detection, detect  # It also registers the `whatwg-` codecs.

from scrapai.regexes import lazy_regex

_XML_ENCODING = lazy_regex(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_COUNTRY = lazy_regex(r"https?://[^/?#]*\.([a-z]{2})(?::\d+)?(?:/|$)")
_VOID = {
    *("area", "base", "br", "col", "embed", "hr", "img"),
    *("input", "link", "meta", "source", "track", "wbr"),
}
# Scripts, styles and comments are matched only to pass over them.
_XML_ONLY = lazy_regex(
    r"""<(?: (?P<empty>[\w:-]++)(?:[^<>"'/]++|"[^"<]*+"|'[^'<]*+'|/(?!>))*+/>
      | (?P<code>script|style)\b.*?(?:</(?P=code)|\Z) | !--.*?(?:-->|\Z)
      | !\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z) )""",
    re.VERBOSE | re.DOTALL,
)


@lru_cache(maxsize=256)
def is_encoding(label: str) -> bool:
    """Whether a browser knows an encoding by this name."""
    try:
        turbohtml.parse(b"", encoding=label)
    except (LookupError, ValueError):
        return False
    return True


def parse_html(body: bytes | str, encoding: str | None = None) -> Document:
    """Build the tree that a browser builds, which flattens whatever is nested over 512 deep."""
    # A shadow root would hide its content from every selector. Without `scripting`, a tracking
    # pixel in `noscript` would end the head.
    document = turbohtml.parse(
        body, encoding=encoding, scripting=True, allow_declarative_shadow_roots=False
    )
    for noscript in document.select("noscript"):
        content = [*turbohtml.parse_fragment(noscript.text)]
        noscript.clear()
        noscript.extend(content)
    return document


def xhtml_as_html(text: str) -> str:
    """Respell what HTML would misread: `<script/>` would take in the rest of the page."""

    def respell(match: re.Match[str]) -> str:
        if match["cdata"] is not None:
            return escape(match["cdata"])
        is_open = match["empty"] and match["empty"].lower() not in _VOID
        return f"{match[0][:-2]}></{match['empty']}>" if is_open else match[0]

    return _XML_ONLY.sub(respell, text)


def detect_encoding(body: bytes, url: str | None = None) -> str | None:
    """Name the encoding of a page sent without one, or give None to leave it to the parser."""
    # Like a browser, the detector takes a hint from the country's domain. With none, it reads the
    # pound sign of an English page as a Polish letter.
    country = _COUNTRY.match(url or "")
    found = detect(body, Detection(tld=country[1] if country else "uk"))
    # The parser has the same default, and it also heeds a `<meta>` far down the page.
    return None if found.bom or found.encoding in ("ascii", "windows-1252") else found.encoding


def to_text(body: bytes, encoding: str | None) -> str:
    """Decode `body` as `parse_html` would."""
    # Only a byte order mark can overrule a given encoding.
    chosen = turbohtml.parse(body[:4] if encoding else body, encoding=encoding).encoding
    return body.decode(f"whatwg-{chosen}", "replace").removeprefix("\ufeff")


def xml_encoding(body: bytes) -> str | None:
    found = _XML_ENCODING.match(body, 0, 200)
    label = found[1].decode() if found else ""
    # A declaration that reads as ASCII is not in UTF-16, whatever it says.
    return label if is_encoding(label) and not label.lower().startswith("utf-16") else None


def is_xml(node: Node) -> bool:
    top = [node, *node.ancestors][-1]
    return isinstance(top, Document) and top.root is not None and top.root.tag != "html"


def root_of(document: Document) -> Element:
    return document.root or Element("html")
