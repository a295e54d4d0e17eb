"""XML as feeds and sitemaps really write it. A flawed text is mended, and then parsed."""

import re
from collections.abc import Collection, Iterator
from html import escape
from io import BytesIO
from typing import Any
from xml.parsers import expat

import turbohtml

from scrapai.errors import ScrapaiError
from scrapai.markup.entities import decode_entities
from scrapai.markup.parsing import detect_encoding, parse_html, to_text, xml_encoding
from scrapai.regexes import lazy_regex

MAX_DEPTH = 512

_NAME = r"[^\W\d][\w.-]*+(?::[^\W\d][\w.-]*+)?+"
_VALUE = r"""(?:"(?:[^"<]++|<(?![\w/]))*+"|'(?:[^'<]++|<(?![\w/]))*+'|[^\s<>]+?(?=\s|/?>))"""
_ATTRIBUTE = lazy_regex(rf"({_NAME})\s*+=\s*+({_VALUE})")
# Whatever this does not match is text, a bare `<` included.
_MARKUP = lazy_regex(
    rf"""<(?: (?P<start>{_NAME})(?P<attributes>(?>\s*+{_NAME}\s*+=\s*+{_VALUE})*+\s*+/?>)
      | /(?P<end>{_NAME})\s*+> | !\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z) | !--.*?(?:-->|\Z)
      | \?[^<>]*+> | !(?:DOCTYPE|ENTITY|ELEMENT|ATTLIST)[^<>]*+>? )""",
    re.VERBOSE | re.DOTALL,
)
_FORBIDDEN = lazy_regex("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_OPTIONS = {"recover": True, "resolve_entities": False, "huge_tree": True, "encoding": "utf-8"}


class XmlLossError(ScrapaiError):
    """Part of a document could not be read."""


def iter_xml(body: bytes, tags: Collection[str], encoding: str | None = None) -> Iterator[Any]:
    """Stream the lxml elements with these local names, then raise XmlLossError if any were lost."""
    from lxml import etree

    encoding = encoding or xml_encoding(body) or detect_encoding(body) or "windows-1252"
    source, is_cut, strays = _well_formed(to_text(body, encoding))
    elements = etree.iterparse(BytesIO(source), tag=[f"{{*}}{tag}" for tag in tags], **_OPTIONS)
    for _, element in elements:
        yield element
        element.clear()
    if is_cut:
        raise XmlLossError("the XML is cut off")
    if strays.intersection(tags) or elements.error_log.filter_from_fatals():
        raise XmlLossError("the XML is damaged: some of its entries cannot be read")


def parse_xml(text: str) -> turbohtml.Document:
    """Build the tree that selectors run on. Names lose their default namespace, not a prefix."""
    from lxml import etree

    try:
        root = etree.fromstring(_well_formed(text, keep_rest=True)[0], etree.XMLParser(**_OPTIONS))
        for element in root.iter(etree.Element):
            if element.prefix is None:
                element.tag = element.tag.rpartition("}")[2]
        etree.cleanup_namespaces(root)
        return turbohtml.parse_xml(etree.tostring(root, encoding="unicode"))
    except (etree.XMLSyntaxError, turbohtml.HTMLParseError, ValueError, AttributeError):
        return parse_html(text)


def _well_formed(text: str, keep_rest: bool = False) -> tuple[bytes, bool, set[str]]:
    """Give the document in UTF-8, whether it was cut off, and the end tags that closed nothing.

    The text at the cut may be half of a URL, so it is dropped unless `keep_rest` is set.
    """
    # A server's warnings may come before the declaration.
    text = text[max(text.find("<?xml ", 0, 4096), 0) :].lstrip()
    checker = expat.ParserCreate("utf-8", " ")
    try:
        # Mending drops a DOCTYPE, so that no entity is ever expanded, and limits the depth.
        if "<!DOCTYPE" not in text[:4096] and text.count("<") < 4 * text.count("/") + MAX_DEPTH:
            checker.Parse(source := text.encode(errors="replace"), True)
            return source, False, set()
    except expat.ExpatError:
        pass
    return _mend(_FORBIDDEN.sub("", text), keep_rest)


def _mend(text: str, keep_rest: bool) -> tuple[bytes, bool, set[str]]:
    """Write the text again, tag by tag. Whatever follows the root element becomes part of it."""
    out: list[str] = []
    opened: list[str] = []
    strays: set[str] = set()
    names: set[str] = set()
    root, declared, position = "", {}, 0

    def close(name: str) -> None:
        while name in opened:
            if (last := opened.pop()) != root or opened:
                out.append(f"</{last}>")
            if last == name:
                return

    for match in _MARKUP.finditer(text):
        if opened and match.start() > position:
            out.append(_escaped(text[position : match.start()]))
        position = match.end()
        if name := match["start"]:
            attributes = {k: v.strip("\"'") for k, v in _ATTRIBUTE.findall(match["attributes"])}
            names.update(attributes, [name])
            if len(opened) >= MAX_DEPTH:
                close(name if name in opened else opened[-1])
            if not root:
                root, declared = name, attributes
            elif opened or name != root:
                out.append(_start_tag(name, attributes))
            opened.append(name)
            if match["attributes"].endswith("/>"):
                close(name)
        elif match["end"] in opened:
            close(match["end"])
        elif match["end"]:
            strays.add(match["end"].rpartition(":")[2])
        elif match["cdata"] and match[0].endswith("]]>"):
            out.append(escape(match["cdata"]))
    is_cut = not root or root in opened
    if is_cut and keep_rest:
        out.append(_escaped(text[position:]))
    while opened:
        close(opened[-1])
    prefixes = {name.partition(":")[0] for name in names if ":" in name} - {"xml", "xmlns"}
    start = _start_tag(root or "xml", {f"xmlns:{one}": f"urn:{one}" for one in prefixes} | declared)
    return f"{start}{''.join(out)}</{root or 'xml'}>".encode(errors="replace"), is_cut, strays


def _start_tag(name: str, attributes: dict[str, str]) -> str:
    return "<" + name + "".join(f' {k}="{_escaped(v)}"' for k, v in attributes.items()) + ">"


def _escaped(text: str) -> str:
    return escape(_FORBIDDEN.sub("", decode_entities(text)))
