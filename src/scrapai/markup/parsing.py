"""Bytes to text and trees."""

import re
from html.entities import html5

import turbohtml
from turbohtml import Document, Element, Node
from turbohtml._html import decode

_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
# CDATA is matched only to pass over it.
_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!#\d+;|#x[\da-fA-F]+;)(\w+;)?", re.DOTALL)


def is_encoding(label: str) -> bool:
    """Whether a browser knows an encoding by this name."""
    try:
        decode(b"", label)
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
    return decode(body, parse_html(body, encoding).encoding or "utf-8").removeprefix("\ufeff")


def xml_encoding(body: bytes) -> str | None:
    found = _XML_ENCODING.match(body, 0, 200)
    label = found[1].decode() if found else ""
    # A declaration that reads as ASCII is not in UTF-16, whatever it says.
    return label if is_encoding(label) and not label.lower().startswith("utf-16") else None


def parse_xml(text: str) -> Document:
    """XML as feeds really write it. Names lose their default namespace, and keep their prefix."""
    from lxml import etree

    parser = etree.XMLParser(recover=True, resolve_entities=False, encoding="utf-8")
    try:
        source = _AMPERSAND.sub(_escape, text.lstrip()).encode(errors="replace")
        root = etree.fromstring(source, parser)
        if root is None:
            return parse_html(text)
        for element in root.iter(etree.Element):
            if element.prefix is None:
                element.tag = element.tag.rpartition("}")[2]
        etree.cleanup_namespaces(root)
        return turbohtml.parse_xml(etree.tostring(root, encoding="unicode"))
    except (etree.XMLSyntaxError, turbohtml.HTMLParseError, ValueError):
        return parse_html(text)


def _escape(match: re.Match[str]) -> str:
    """Recovery would drop a bare `&` or an HTML entity, and the text after it."""
    if match[0].startswith("<"):
        return match[0]
    if characters := html5.get(match[1]):
        return "".join(f"&#{ord(character)};" for character in characters)
    return "&amp;" + match[0][1:]


def is_xml(node: Node) -> bool:
    top = [node, *node.ancestors][-1]
    return isinstance(top, Document) and top.root is not None and top.root.tag != "html"


def root_of(document: Document) -> Element:
    return document.root or Element("html")
