"""HTML's character references, in text that no HTML parser has read."""

import re
from html import unescape
from html.entities import html5

from scrapai.regexes import lazy_regex

_REFERENCE = lazy_regex(r"&(?:#\d{1,8};|#[xX][\da-fA-F]{1,8};|(\w{1,32};))")


def decode_entities(text: str) -> str:
    """Decode only those that have their semicolon, since a URL may hold `&copy=1`."""
    return _REFERENCE.sub(_decoded, text)


def _decoded(match: re.Match[str]) -> str:
    return match[0] if match[1] and match[1] not in html5 else unescape(match[0])
