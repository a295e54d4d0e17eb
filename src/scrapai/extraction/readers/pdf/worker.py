"""A script that reads a PDF on standard input, and prints its text and properties as JSON.

Its arguments are the limits on pages, characters, memory and seconds. It imports nothing of
scrapai, so that it starts quickly.
"""

import json
import math
import re
import resource
import sys
from contextlib import suppress
from itertools import dropwhile, takewhile
from statistics import median
from typing import Any

import pypdfium2 as pdfium

# PDFium joins a word that was hyphenated across two lines, and marks the place with one of these.
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\xad\ufffe]")
_LONGEST_TITLE = 200
_CHARACTERS_SEARCHED = 2000


def read(body: bytes, max_pages: int, max_characters: int) -> dict[str, Any]:
    document = pdfium.PdfDocument(body)
    if len(document) > max_pages:
        return {"error": f"has more than {max_pages:,} pages, the limit"}
    pages: list[str] = []
    scanned = characters = 0
    headline = None
    for page in document:
        layer = page.get_textpage()
        characters += layer.count_chars()
        if characters > max_characters:
            return {"error": f"has more than {max_characters:,} characters, the limit"}
        text = _tidy(layer.get_text_range())
        if not pages:
            headline = _largest_text(layer)
        if not text:
            scanned += any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
        pages.append(text)
        page.close()
    properties = {"title": "Title", "author": "Author", "created": "CreationDate"}
    found = {name: _property(document, key) for name, key in properties.items()}
    return {**found, "pages": pages, "scanned": scanned, "headline": headline}


def _property(document: Any, key: str) -> str:
    try:
        return _tidy(document.get_metadata_value(key))
    except UnicodeError:
        return ""


def _tidy(text: str) -> str:
    lines = (line.strip() for line in _NOT_TEXT.sub("", text).splitlines())
    return "\n".join(filter(None, lines))


def _largest_text(layer: Any) -> str | None:
    """The first run of text in the page's largest type, if that stands out from the rest."""
    sized = []
    for index in range(min(layer.count_chars(), _CHARACTERS_SEARCHED)):
        _, bottom, _, top = layer.get_charbox(index, loose=True)
        sized.append((layer.get_text_range(index, 1), top - bottom))
    heights = [height for character, height in sized if character.isalpha()]
    if not heights or max(heights) < 1.25 * median(heights):
        return None
    least = 0.9 * max(heights)
    rest = dropwhile(lambda one: one[1] < least or not one[0].strip(), sized)
    run = takewhile(lambda one: one[1] >= least or not one[0].isalnum(), rest)
    text = _tidy("".join(character for character, _ in run))
    return text if 3 < len(text) <= _LONGEST_TITLE else None


def main() -> None:
    max_pages, max_characters, memory = map(int, sys.argv[1:4])
    # The limit on CPU time ends this process even if its parent was killed.
    seconds = math.ceil(float(sys.argv[4])) + 1
    limits = {resource.RLIMIT_CPU: seconds, resource.RLIMIT_AS: memory, resource.RLIMIT_CORE: 0}
    for kind, limit in limits.items():
        with suppress(ValueError, OSError):  # macOS does not limit memory.
            resource.setrlimit(kind, (limit, limit))
    try:
        found = read(sys.stdin.buffer.read(), max_pages, max_characters)
    except pdfium.PdfiumError as error:
        locked = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        found = {"error": "is encrypted" if error.err_code in locked else "is damaged"}
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
