"""The short lines around an article's headline, where its date and its author are written."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from turbohtml import Element

from scrapai.extraction.readers.article.declared import Declared
from scrapai.markup import Text
from scrapai.markup.text import UNSEEN, squish

_LONGEST_LINE = 120
_MOST_BEFORE = 5
_MOST_AFTER = 30
_MOST_PARAGRAPHS = 2
"""A summary may stand between the headline and the byline. After that, the story has begun."""


class Line(NamedTuple):
    text: str
    element: Element
    before: str
    """The text that precedes it, which may be its label."""


def byline(declared: Declared) -> list[Line]:
    """The lines that follow the headline, then those just above it."""
    headline, box = declared.headline, declared.head_box
    if headline is None or box is None:
        return []
    above: list[Line] = []
    below: list[Line] = []
    paragraphs, is_past = 0, False
    for line in _lines(box):
        if line.element == headline or headline in line.element.ancestors:
            is_past = True
        elif not is_past:
            above.append(line)
        elif len(line.text) <= _LONGEST_LINE:
            below.append(line)
        else:
            paragraphs += 1
        if paragraphs > _MOST_PARAGRAPHS or len(below) > _MOST_AFTER:
            break
    near = [*below, *islice(reversed(above), _MOST_BEFORE)]
    return [one for one in near if len(one.text) <= _LONGEST_LINE and declared.belongs(one.element)]


def _lines(box: Element) -> Iterator[Line]:
    before = ""
    for node in box.descendants:
        if isinstance(node, Text) and (text := squish(node.data)):
            parent = node.parent
            if isinstance(parent, Element) and parent.tag not in UNSEEN:
                yield Line(text, parent, before)
                before = text if any(map(str.isalnum, text)) else before
