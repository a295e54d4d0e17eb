"""Bytes to text and trees."""

import re
from functools import lru_cache

import turbohtml
import turbohtml.detect  # Registers the `whatwg-` codecs, which decode as a browser does.
from turbohtml import Document, Element, Node

_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")


@lru_cache(maxsize=256)
def is_encoding(label: str) -> bool:
    """Whether a browser knows an encoding by this name."""
    try:
        turbohtml.parse(b"", encoding=label)
    except (LookupError, ValueError):
        return False
    return True


def parse_html(body: bytes | str, encoding: str | None = None) -> Document:
    """The tree that a browser builds, which flattens whatever is nested more than 512 deep."""
    # A shadow root would hide its content from every selector.
    return turbohtml.parse(
        body, encoding=encoding, detect_encoding=True, allow_declarative_shadow_roots=False
    )


def to_text(body: bytes, encoding: str | None) -> str:
    """Decode `body` as `parse_html` would."""
    # Only a byte order mark can overrule a given encoding.
    chosen = parse_html(body[:4] if encoding else body, encoding).encoding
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
