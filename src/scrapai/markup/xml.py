"""XML as feeds and sitemaps really write it. A flawed text is mended, and then parsed."""

import re
from collections.abc import Collection, Iterator
from html import escape
from html.entities import html5
from io import BytesIO
from typing import Any

import turbohtml

from scrapai.errors import ScrapaiError
from scrapai.markup.parsing import parse_html, to_text, xml_encoding

# CDATA is matched only to pass over it.
_BARE = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<(?![^\W\d]|[/!?])|&(?!#\w+;)(\w+;)?", re.DOTALL)
_OPTIONS = {"recover": True, "resolve_entities": False, "huge_tree": True, "encoding": "utf-8"}


class XmlLossError(ScrapaiError):
    """Part of a document could not be read."""


def iter_xml(body: bytes, tags: Collection[str], encoding: str | None = None) -> Iterator[Any]:
    """Stream the lxml elements with these local names, then raise XmlLossError if any were lost."""
    from lxml import etree

    source = BytesIO(_mended(to_text(body, encoding or xml_encoding(body))))
    elements = etree.iterparse(source, tag=[f"{{*}}{tag}" for tag in tags], **_OPTIONS)
    for _, element in elements:
        yield element
        element.clear()
    if any(error.type_name == "ERR_TAG_NOT_FINISHED" for error in elements.error_log):
        raise XmlLossError("the XML is cut off")


def parse_xml(text: str) -> turbohtml.Document:
    """Build the tree that selectors run on. Names lose their default namespace, not a prefix."""
    from lxml import etree

    try:
        root = etree.fromstring(_mended(text), parser := etree.XMLParser(**_OPTIONS))
        if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
            return parse_html(text)
        for element in root.iter(etree.Element):
            if element.prefix is None:
                element.tag = element.tag.rpartition("}")[2]
        etree.cleanup_namespaces(root)
        return turbohtml.parse_xml(etree.tostring(root, encoding="unicode"))
    except (etree.XMLSyntaxError, turbohtml.HTMLParseError, ValueError, AttributeError):
        return parse_html(text)


def _mended(text: str) -> bytes:
    """Recovery would drop a bare `<` or `&` or an HTML entity, and the text after it."""
    return _BARE.sub(
        lambda m: m[0] if m[0].startswith("<!") else escape(html5.get(m[1], m[0])), text.lstrip()
    ).encode(errors="replace")
