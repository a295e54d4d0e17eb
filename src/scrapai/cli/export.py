"""`scrapai export`: write items to a file."""

import signal
import sys

import click

from scrapai.cli.options import client, common_options, project_option
from scrapai.cli.output import remark
from scrapai.formats import FORMATS
from scrapai.wording import plural


@click.command("export")
@click.argument("spider", required=False)
@project_option
@click.option(
    "-f",
    "--format",
    "kind",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="By default from the file's extension, and jsonl for standard output.",
)
@click.option("-o", "--output", default="-", metavar="FILE", help="By default -, standard output.")
@click.option("--current", is_flag=True, help="Leave out the items that are gone from the site.")
@click.option(
    "--since",
    metavar="WHEN",
    help="Only the items added, changed or gone since a date, a time or an age such as 7d.",
)
@click.option("--bom", is_flag=True, help="Start a CSV with a byte order mark, for Excel.")
@common_options
def command(
    spider: str | None,
    project: str | None,
    kind: str | None,
    output: str,
    current: bool,
    since: str | None,
    bom: bool,
) -> None:
    """Write a spider's items to a file, or to standard output.

    With --project and no SPIDER, write the items of all that project's spiders.
    """
    # The default action would end the process without deleting the unfinished file.
    before = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, before))
    count, remarks = client().export(
        spider, output, project, format=kind, current=current, since=since, bom=bom
    )
    for text in remarks:
        remark(text)
    place = "standard output" if output == "-" else output
    remark(f"✅ Exported {plural(count, 'item')} to {place}")
