"""Printing. Data goes to stdout, remarks to stderr, and scraped text stays text in both."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import click

from scrapai.cli.flags import with_flags
from scrapai.cli.options import verbosity
from scrapai.terminal import printable
from scrapai.wording import quoted

LONGEST_VALUE = 100


def out(text: str = "") -> None:
    click.echo(printable(text))


def remark(text: str) -> None:
    if verbosity() >= 0:
        warn(text)


def remark_printer() -> Callable[[str], None]:
    """`remark` for other threads, which cannot read the command's options."""
    return warn if verbosity() >= 0 else lambda text: None


def warn(text: str) -> None:
    """A remark that is printed even with `--quiet`."""
    click.echo(printable(with_flags(text)), err=True)


def print_json(value: Any) -> None:
    out(json.dumps(value, indent=2, ensure_ascii=False, default=lambda moment: moment.isoformat()))


def json_list(rows: Iterable[Any]) -> Iterator[str]:
    """A JSON array, streamed with one row on each line."""
    import orjson

    yield "["
    separator = "\n"
    for row in rows:
        yield separator + orjson.dumps(row).decode()
        separator = ",\n"
    yield "\n]\n"


def item_line(url: str, item: dict[str, Any]) -> str:
    """Rows share a URL, so a value helps to tell which is meant."""
    first = next((value for value in item.values() if value), None)
    return f"{url}  {quoted(first, LONGEST_VALUE)}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns; one line a row, so that `grep` works on it."""
    lines = [[printable(" ".join(str(cell).split())) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


class _Log(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(self.format(record))


def start_logging() -> None:
    """Our warnings by default, our progress with `-v`, every library's detail with `-vv`."""
    level = min(verbosity(), 2)
    logging.basicConfig(
        handlers=[_Log()],
        format="%(levelname)s: %(message)s",
        level=logging.DEBUG if level == 2 else logging.ERROR,
    )
    logging.getLogger("scrapai").setLevel(logging.WARNING - 10 * level)
