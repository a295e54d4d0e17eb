"""Tables as rows of text, each value under the header that a browser draws above it."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from turbohtml import Element, Node

from scrapai.markup.text import all_text, squish, text

MAX_COLSPAN = 1000
"""A wider span counts as this, as in a browser."""
MAX_ADDED_CELLS = 1_000_000
"""Cells that spans and the padding of short rows may add to those written."""

_SECTIONS = ("thead", "tbody", "tfoot")
_MARKS = re.compile(r"[▲▼△▽▴▾↑↓↕⇅⬆⬇*†‡]|\[\w{1,3}\]")
_SPAN = re.compile(r"\s*\+?0*([0-9]{1,9})")


class _Cell(NamedTuple):
    row: int
    column: int
    height: int
    width: int
    is_header: bool
    text: str


class _Row(NamedTuple):
    element: Element
    section: Element
    cells: list[_Cell | None]

    def texts(self) -> list[str]:
        return [cell.text if cell else "" for cell in self.cells]

    @property
    def in_head(self) -> bool:
        return self.section.tag == "thead"

    def is_filter(self) -> bool:
        """A row of the head that holds controls, or nothing."""
        return self.in_head and (not any(self.texts()) or bool(self.element.select_one("select")))

    def is_banner(self) -> bool:
        """One cell from edge to edge: a title or a group's heading, not the columns' names."""
        return len(self.cells) > 1 and self.cells[0] is self.cells[-1]

    def looks_like_header(self) -> bool:
        cells = [cell for cell in self.cells if cell]
        # One header and then blanks is a label whose values are missing.
        return (
            bool(cells)
            and all(cell.is_header or not cell.text for cell in cells)
            and (cells[-1].is_header or sum(cell.is_header for cell in cells) > 1)
        )


def table_array(match: Node | str) -> list[list[str]] | None:
    """The rows below the header; None where there is no table."""
    table = _read(match)
    return table[1] if table else None


def table_json(match: Node | str) -> list[dict[str, str]] | None:
    """The rows below the header, keyed by it; None where there is no table."""
    table = _read(match)
    return [dict(zip(table[0], row, strict=True)) for row in table[1]] if table else None


def table_grid(table: Element) -> list[list[str]]:
    """Every row, header included. A cell that spans others has its text in the first of them."""
    seen: set[_Cell] = set()

    def once(cell: _Cell | None) -> str:
        if not cell or cell in seen:
            return ""
        seen.add(cell)
        return cell.text

    return [[*map(once, row.cells)] for row in _grid(_sections(table, None))]


def position_of(name: str, header_rows: Iterable[Element]) -> int | None:
    """Which cell of its row has that text. Spans do not count."""
    wanted = squish(name)
    cells = [pair for row in header_rows for pair in enumerate(cells_of(row))]
    exact = (at for at, cell in cells if wanted in (squish(text(cell)), squish(cell.text)))
    loose = (at for at, cell in cells if _bare(all_text(cell)) == (_bare(wanted) or None))
    return next(chain(exact, loose), None)


def _bare(header: str) -> str:
    """Drop the sort arrows and footnote marks that come and go."""
    return squish(_MARKS.sub("", header))


def cells_of(row: Element) -> list[Element]:
    """In a table made of other elements, the cells are all the row's children."""
    return _children(row, "td", "th") or [child for child in row if isinstance(child, Element)]


def distinct(names: Iterable[str]) -> list[str]:
    """`a`, `a_2`, `a_3`: a repeated name would overwrite a value."""
    names = list(names)
    taken = set(names)
    counts: dict[str, int] = {}
    result = []
    for name in names:
        unique = name
        counts[name] = counts.get(name, 0) + 1
        if counts[name] > 1:
            while (unique := f"{name}_{counts[name]}") in taken:
                counts[name] += 1
            taken.add(unique)
        result.append(unique)
    return result


def _read(match: Node | str) -> tuple[list[str], list[list[str]]] | None:
    """`match` is a table, a section of one, or something that holds one."""
    if not isinstance(match, Element):
        return None
    part = match if match.tag in _SECTIONS else None
    table = match.closest("table") if part or match.tag == "table" else match.select_one("table")
    if not table:
        return None
    rows = _grid(_sections(table, part))
    header, body = _split(rows)
    lines = [row.texts() for row in header]
    names = [
        squish(" ".join(dict.fromkeys(line[column] for line in lines))) or str(column)
        for column in range(len(rows[0].cells) if rows else 0)
    ]
    repeats = set(map(tuple, lines))
    if part:
        body = [row for row in body if row.section == part]
    return distinct(names), [
        texts
        for row in body
        # In a single column, a plain cell may equal the header by chance.
        if tuple(texts := row.texts()) not in repeats
        or not (len(texts) > 1 or row.looks_like_header())
    ]


def _split(rows: list[_Row]) -> tuple[list[_Row], list[_Row]]:
    """The header rows, and the rest but for a title above the header."""
    start = next((index for index, row in enumerate(rows) if not row.is_banner()), 0)
    below = rows[start:]
    if not below or not (below[0].in_head or below[0].looks_like_header()):
        return [], rows
    has_body = not below[-1].in_head
    count = 1
    for above, row in pairwise(below):
        declared, styled = row.in_head and has_body, row.looks_like_header()
        tied = _has_spans(above) and (declared or styled)
        if row.is_banner() or not (tied or (declared and styled)):
            break
        count += 1
    return below[:count], [row for row in below[count:] if not row.is_filter()]


def _has_spans(row: _Row) -> bool:
    return any(cell and cell.width * cell.height > 1 for cell in row.cells)


def _children(element: Element, *tags: str) -> list[Element]:
    return [child for child in element if isinstance(child, Element) and child.tag in tags]


def _sections(table: Element, part: Element | None) -> list[Element]:
    """The head first and the foot last. Of one `part`, only it and what may hold its header."""
    head = table.select_one(":scope > thead")
    if part:
        return list(dict.fromkeys([head or table.select_one(":scope > tbody") or part, part]))
    sections = _children(table, *_SECTIONS) or [table]
    return sorted(sections, key=lambda section: (section != head, section.tag == "tfoot"))


def _grid(sections: list[Element]) -> list[_Row]:
    """Rows of equal width, with spans filled in."""
    rows: list[_Row] = []
    cells: list[_Cell] = []
    added = _Allowance()
    for section in sections:
        elements = _children(section, "tr")
        cells += _place(elements, len(rows), added)
        rows += [_Row(element, section, []) for element in elements]
    # A column in which no cell starts has no width: `colspan=99` on a note makes 90 of them.
    columns = sorted({cell.column for cell in cells})
    _Allowance().spend(len(rows) * len(columns) - len(cells))
    for row in rows:
        row.cells.extend([None] * len(columns))
    for cell in cells:
        first, end = (
            bisect_left(columns, cell.column),
            bisect_left(columns, cell.column + cell.width),
        )
        for row in rows[cell.row : cell.row + cell.height]:
            row.cells[first:end] = [cell] * (end - first)
    started = {cell.row for cell in cells}
    return [row for index, row in enumerate(rows) if index in started]


class _Allowance:
    left = MAX_ADDED_CELLS

    def spend(self, cells: int) -> None:
        self.left -= cells
        if self.left < 0:
            raise ValueError(f"the table's spans and gaps add more than {MAX_ADDED_CELLS:,} cells")


def _place(rows: list[Element], offset: int, added: _Allowance) -> Iterator[_Cell]:
    """HTML's table model for one section, which no span may leave."""
    free_from: dict[int, int] = {}
    for index, row in enumerate(rows):
        column = 0
        left = len(rows) - index
        for cell in _children(row, "td", "th"):
            while free_from.get(column, 0) > index:
                column += 1
            width = min(_span(cell, "colspan") or 1, MAX_COLSPAN)
            height = min(_span(cell, "rowspan") or left, left)
            if height > 1:
                added.spend(width * (height - 1))
                free_from.update(dict.fromkeys(range(column, column + width), index + height))
            yield _Cell(offset + index, column, height, width, cell.tag == "th", all_text(cell))
            column += width


def _span(cell: Element, name: str) -> int:
    found = _SPAN.match(cell.attr(name) or "")
    return int(found[1]) if found else 1
