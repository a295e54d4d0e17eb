"""Writing a story's region as text, one block to a line."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Element, Text

from scrapai.markup.display import BLOCKS
from scrapai.markup.tables import table_grid
from scrapai.markup.text import all_text, squish

_BREAKS = (*BLOCKS, "td", "th")
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_TEXT_TAGS = _HEADINGS | {"p", "li", "dt", "dd", "blockquote", "table", "details"}
_STANDING_ALONE = (
    ":is(b, strong, code, math, [class*=heading], [class^=h2], [class^=h3], [class^=h4]):not(p *)"
)
_VERSE = "div:has(> br ~ br):not(:has(a, p, div))"
# A table with these in it lays out the page.
_NOT_IN_DATA = "table, h1, h2, pre, p + p + p, br + br + br"
_SENTENCE = re.compile(
    r"(?:.{25,}[:…]|(?:\S+ ){2,}\S*[.!?]|.{25,}[.!?]|.+[。！？؟۔।॥։።။។])[\"'”’»)」』]?"
    # Thai and Lao have no full stop.
    r"|.{60,}|[\u0e01-\u0edf ]{25,}"
)
_POWER = re.compile(r"[-−+]?\d{1,3}")
_RAISED = str.maketrans("0123456789-−+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁺")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u200b\u2060\ufeff]")
_DEEPEST_INDENT = 8


class _Line(NamedTuple):
    text: str
    holder: str
    """The nearest tag around it that marks text, or nothing for loose text in a `<div>`."""


class _Item(NamedTuple):
    element: Element
    depth: int


def story_text(region: Element) -> str:
    """List items start with a dash, and the cells of a table's row stand between bars."""
    _raise_powers(region)
    lines = list(_lines(region))
    if sum(len(text) if holder else -len(text) for text, holder in lines) > 0:
        # Where the story is in paragraphs, scraps between them are labels, dates and credits.
        kept = {squish(one.text) for one in region.select(_STANDING_ALONE)}
        kept.update(line.text for one in region.select(_VERSE) for line in _lines(one))
        lines = [
            one for one in lines if one.holder or one.text in kept or _SENTENCE.fullmatch(one.text)
        ]
    # What stood under a last heading has been cleared away.
    while lines and _is_heading(lines[-1]):
        lines.pop()
    text = "\n".join(line.text for line in lines)
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def _is_heading(line: _Line) -> bool:
    """A writer may set a closing sentence in a heading's type, and small print in the smallest."""
    return line.holder in _HEADINGS and (line.holder in ("h5", "h6") or line.text[-1] != ".")


def _raise_powers(region: Element) -> None:
    """Written plainly, 10<sup>3</sup> would be 103."""
    for power in list(region.iter_elements("sup")):
        before = power.previous_sibling
        if before and before.text[-1:].isdigit() and _POWER.fullmatch(power.text):
            power.replace_with(Text(power.text.translate(_RAISED)))


def _lines(region: Element) -> Iterator[_Line]:
    # Each entry has its holder, and the list item that it is in.
    waiting: list[tuple[Element | str, str, _Item | None]] = [(region, "", None)]
    marked: set[_Item] = set()
    while waiting:
        part, holder, item = waiting.pop()
        if isinstance(part, str):
            if text := squish(part):
                if item and item not in marked:
                    marked.add(item)
                    text = f"{'  ' * item.depth}- {text}"
                yield _Line(text, holder)
        elif part.tag == "pre":
            yield _Line(all_text(part), "pre")
        elif part.tag == "table" and not part.select_one(_NOT_IN_DATA):
            yield from (_Line(row, "table") for row in _rows(part))
        else:
            holder = part.tag if part.tag in _TEXT_TAGS else holder
            if part.tag == "li":
                item = _Item(part, min(item.depth + 1, _DEEPEST_INDENT) if item else 0)
            waiting += [(inner, holder, item) for inner in _parts(part)][::-1]


def _parts(box: Element) -> Iterator[Element | str]:
    """The blocks in a box, and the runs of text between them."""
    if not _has_breaks(box):
        yield box.text
        return
    run: list[str] = []
    for node in box:
        if isinstance(node, Element) and (node.tag in _BREAKS or _has_breaks(node)):
            yield from ("".join(run), node)
            run = []
        elif isinstance(node, Element | Text):
            run.append(node.text)
    yield "".join(run)


def _has_breaks(element: Element) -> bool:
    return next(element.iter_elements(_BREAKS), None) is not None


def _rows(table: Element) -> Iterator[str]:
    yield from (squish(caption.text) for caption in table.iter_elements("caption"))
    first = table.select_one("tr:has(td, th)")
    has_header = first and first.select("td, th")[-1].tag == "th"
    for at, cells in enumerate(table_grid(table)):
        texts = [squish(cell).replace("|", "\\|") for cell in cells]
        if any(texts):
            yield f"| {' | '.join(texts)} |"
            if not at and has_header:
                yield "|" + "---|" * len(cells)
