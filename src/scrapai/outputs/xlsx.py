"""Excel workbooks. What exceeds a limit of the format is carried over, never cut."""

import shutil
from itertools import count
from typing import Any, BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from scrapai.errors import ScrapaiError
from scrapai.outputs.scratch import scratch_folder
from scrapai.outputs.snapshot import Snapshot, cell_text, facts, flat

ITEMS_PER_SHEET = 1_048_575
MOST_COLUMNS = 16_384
CELL_LENGTH = 32_767
EXACT_INTEGERS = range(1 - 10**15, 10**15)


def write_xlsx(items: Snapshot, file: BinaryIO) -> list[str]:
    """Returns remarks on what had to be carried over."""
    widths = _widths(items)
    header = _header(widths)
    if len(header) > MOST_COLUMNS:
        raise ScrapaiError(f"A sheet holds {MOST_COLUMNS:,} columns, not {len(header):,}. Use CSV.")
    with scratch_folder() as scratch:
        # Zipping seeks, which a pipe cannot do.
        path = scratch / "items.xlsx"
        book = Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet, row = _add_sheet(book, header), 0
        for item in items:
            if row == ITEMS_PER_SHEET:
                sheet, row = _add_sheet(book, header), 0
            row += 1
            values, column = flat(item), 0
            for name, width in widths.items():
                _write(sheet, row, column, values.get(name))
                column += width
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        with path.open("rb") as finished:
            shutil.copyfileobj(finished, file)
    remarks = [
        f"'{name}' has text too long for one cell, and continues in the columns after it."
        for name, width in widths.items()
        if width > 1
    ]
    if (sheets := len(book.worksheets())) > 1:
        remarks.append(f"The items fill {sheets} sheets.")
    return remarks


def _widths(items: Snapshot) -> dict[str, int]:
    """How many columns each field takes."""
    widths: dict[str, int] = {}
    for item in items:
        may_overflow = len(item.data) + len(facts(item)["_url"]) > CELL_LENGTH // 2
        for name, value in flat(item).items():
            if may_overflow or name not in widths:
                widths[name] = max(widths.get(name, 1), len(_pieces(cell_text(value))))
    last = {name: widths.pop(name, 1) for name in items.facts}
    return widths | last


def _header(widths: dict[str, int]) -> list[str]:
    header = []
    for name, width in widths.items():
        spare = (label for n in count(2) if (label := f"{name} ({n})") not in widths)
        header += [name, *(next(spare) for _ in range(1, width))]
    return header


def _add_sheet(book: Workbook, header: list[str]) -> Worksheet:
    number = len(book.worksheets()) + 1
    sheet = book.add_worksheet("Items" if number == 1 else f"Items {number}")
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(header) - 1, 20)
    for column, name in enumerate(header):
        _write(sheet, 0, column, name)
    return sheet


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and a float can need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self)


def _write(sheet: Worksheet, row: int, column: int, value: Any) -> None:
    kind = type(value)
    if kind is bool:
        sheet.write_boolean(row, column, value)
    elif kind is float:
        sheet.write_number(row, column, _Exact(value))
    elif kind is int and value in EXACT_INTEGERS:
        sheet.write_number(row, column, value)
    elif value is not None:
        for place, text in enumerate(_pieces(cell_text(value)), column):
            sheet.write_string(row, place, text)


def _pieces(text: str) -> list[str]:
    """Excel counts UTF-16 units, so an emoji is two."""
    if len(text) <= CELL_LENGTH // 2:
        return [text]
    pieces, start = [], 0
    while start < len(text):
        units = text[start : start + CELL_LENGTH].encode("utf-16-le")[: 2 * CELL_LENGTH]
        pieces.append(units.decode("utf-16-le", "ignore"))
        start += len(pieces[-1])
    return pieces
