"""`scrapai export`"""

from pathlib import PurePath

import click

from scrapai.cli.options import common_options, database, project_option
from scrapai.cli.output import remark

FORMATS = ("jsonl", "json", "csv", "xlsx", "parquet")


@click.command("export")
@click.argument("spider")
@project_option
@click.option(
    "-f",
    "--format",
    "kind",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="By default from the file's extension, and jsonl for standard output.",
)
@click.option("-o", "--output", default="-", metavar="FILE", help="By default -, standard output.")
@click.option("--current", is_flag=True, help="Leave out the items that are gone from the site.")
@click.option("--bom", is_flag=True, help="Start a CSV with a byte order mark, for Excel.")
@common_options
def command(
    spider: str, project: str | None, kind: str | None, output: str, current: bool, bom: bool
) -> None:
    """Write a spider's items as JSONL, JSON, CSV, XLSX or Parquet."""
    from scrapai.outputs.export import export_items
    from scrapai.store.spiders import find_spider

    kind = kind or _implied_format(output)
    if bom and kind != "csv":
        raise click.UsageError("--bom is only for CSV.")
    db = database()
    found = find_spider(db, spider, project)
    count, remarks = export_items(db, found.id, output, kind, current=current, bom=bom)
    for text in remarks:
        remark(text)
    place = "standard output" if output == "-" else output
    remark(f"✅ Exported {count:,} item{'' if count == 1 else 's'} to {place}")


def _implied_format(output: str) -> str:
    extension = PurePath(output).suffix.lower().removeprefix(".")
    if output == "-" or extension == "ndjson":
        return "jsonl"
    if extension not in FORMATS:
        raise click.UsageError(f"'{output}' names no format. Add --format {'|'.join(FORMATS)}.")
    return extension
