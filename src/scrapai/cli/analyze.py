"""`scrapai analyze`: look at a page, and try selectors on it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

from scrapai.cli.options import NEEDS_ATTENTION, client, common_options, json_option
from scrapai.cli.output import out, print_json, remark, table
from scrapai.cli.page_source import page_options, read_page
from scrapai.terminal import shorten
from scrapai.wording import quoted

_WIDTH = 70


@click.command("analyze")
@click.argument("source", metavar="[PAGE]", required=False)
@click.option("--test", "selector", metavar="SELECTOR", help="Show what CSS or XPath matches.")
@click.option("--find-text", "text", metavar="TEXT", help="Give selectors for a text.")
@click.option(
    "--limit", type=click.IntRange(1), default=10, show_default=True, help="Matches to show."
)
@json_option
@page_options
@common_options
def command(
    source: str | None,
    selector: str | None,
    text: str | None,
    limit: int,
    as_json: bool,
    **options: Any,
) -> int:
    """Show a page's outline, repeated blocks, link patterns and structured data.

    PAGE is a URL, a file, or - for standard input. Without it, the page last analyzed.
    """
    from scrapai.inference.analyze.last_page import save_last_page

    jobs = client()
    page = read_page(jobs, source, options)
    report = dict(jobs.analyze(page, selector=selector, text=text, limit=limit))
    if source is not None:
        try:
            save_last_page(page)
        except OSError as error:
            remark(f"⚠️  Could not keep the page for next time: {error}")
    show = _show_matches if selector is not None else _show_fields if text else _show_overview
    (print_json if as_json else show)(report)
    return NEEDS_ATTENTION if report.get("matches") == [] else 0


def _brief(value: Any, width: int = _WIDTH) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return shorten(" ".join(text.split()), width)


def _show_matches(report: dict[str, Any]) -> None:
    count, found = report["count"], report["matches"]
    out(f"{count} match{'' if count == 1 else 'es'} for {report['selector']}")
    for number, match in enumerate(found, 1):
        # Quoted, because the spacing around a value decides whether it needs `strip`.
        out(f"{number:3}. {quoted(match['value'], 200)}")
        if "html" in match:
            out(f"     {_brief(match['html'], 200)}")
    if count > len(found):
        out(f"     … and {count - len(found)} more")


def _show_fields(report: dict[str, Any]) -> None:
    if not report["matches"]:
        out(f"'{report['text']}' is not in the page. A script may add it in the browser.")
    for number, match in enumerate(report["matches"], 1):
        out(f"{number:3}. {_brief(match['value'], 200)}")
        for field in match["fields"]:
            written = field if isinstance(field, str) else json.dumps(field, ensure_ascii=False)
            out(f"       {written}")


def _section(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    listed = list(rows)
    out(f"\n{title}")
    for line in table(header, listed).splitlines() if listed else ["none"]:
        out(f"  {line}")


def _show_overview(report: dict[str, Any]) -> None:
    for key in ("url", "kind", "title", "lang"):
        if report.get(key):
            out(f"{'URL' if key == 'url' else key.title()}: {shorten(report[key], 200)}")
    if "paths" in report:
        paths = ((path, _brief(value)) for path, value in report["paths"].items())
        _section("Paths", ("json_path", "first value"), paths)
        return
    _section(
        "Outline",
        ("tag", "alike", "selector", "text"),
        ((e["tag"], e["alike"], e["selector"], _brief(e["text"])) for e in report["outline"]),
    )
    _section(
        "Repeated blocks",
        ("count", "selector", "sample"),
        (
            row
            for block in report["blocks"]
            for row in (
                (block["count"], block["selector"], ""),
                *(("", f"· {css}", _brief(value)) for css, value in block["fields"].items()),
            )
        ),
    )
    _section(
        "Link patterns",
        ("links", "allow", "example"),
        ((e["count"], json.dumps(e["allow"]), _brief(e["example"])) for e in report["links"]),
    )
    for entry in report["structured_data"]:
        values = ((_brief(name), _brief(value)) for name, value in entry["values"].items())
        _section(
            f"Structured data: {entry['kind']} in {entry['selector']}", ("name", "value"), values
        )
    if not report["structured_data"]:
        _section("Structured data", (), ())
    if "json_requests" in report:
        rows = (row for one in report["json_requests"] for row in _request_rows(one))
        _section("JSON requests", ("status", "request", "rows", "keys"), rows)


def _request_rows(request: dict[str, Any]) -> Iterator[Sequence[object]]:
    rows = f"{request['count']} in {request['rows']}" if request["rows"] else ""
    line = shorten(f"{request['method']} {request['url']}", 200)
    yield request["status"], line, rows, _brief(", ".join(request["keys"]))
    for name, value in request["headers"].items():
        yield "", _brief(f"· {name}: {value}"), "", ""
    if request["body"] is not None:
        yield "", f"· {_brief(request['body'])}", "", ""
