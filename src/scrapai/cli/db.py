"""`scrapai db`: space, and moving to another database."""

from dataclasses import asdict

import click

from scrapai.cli.options import client, common_options, json_option, project_option
from scrapai.cli.output import out, print_json, table
from scrapai.cli.reports import label


@click.group("db")
@common_options
def command() -> None:
    """See and reclaim space, or copy the database."""


def _size(count: float) -> str:
    for unit in ("B", "kB", "MB"):
        if count < 1000:
            return f"{count:.{0 if unit == 'B' else 1}f} {unit}"
        count /= 1000
    return f"{count:,.1f} GB"


@command.command()
@project_option
@json_option
@common_options
def size(project: str | None, as_json: bool) -> None:
    """Show what each spider's items, pages and history take up."""
    database, on_disk, used = client().db_size(project)
    totals = {spider: sum(part.bytes for part in used[spider].values()) for spider in used}
    if as_json:
        listed = [
            {"spider": spider.name, "project": spider.project, "bytes": totals[spider]}
            | {kind: asdict(part) for kind, part in parts.items()}
            for spider, parts in used.items()
        ]
        print_json({"database": database, "bytes": on_disk, "spiders": listed})
        return
    rows = [
        [label(s), *(f"{p.rows:,} ({_size(p.bytes)})" for p in used[s].values()), _size(totals[s])]
        for s in sorted(used, key=lambda spider: -totals[spider])
    ]
    if rows:
        out(table(("Spider", "Items", "Pages", "History", "Total"), rows) + "\n")
    out(f"{database}: {_size(on_disk)}")


@command.command()
@click.argument("spider", required=False)
@project_option
@click.option("--older-than", metavar="AGE", help="Keep what is newer: 12h, 30d, 6m or a date.")
@click.option("--history", is_flag=True, help="Also delete the earlier versions of items.")
@common_options
def prune(spider: str | None, project: str | None, older_than: str | None, history: bool) -> None:
    """Delete the stored pages of SPIDER, or of all spiders. Items always stay."""
    pruned = client().db_prune(spider, project, older_than=older_than, history=history)
    out(f"Stored pages deleted: {pruned.pages:,}")
    if history:
        out(f"Earlier versions deleted: {pruned.versions:,}")
    out(f"{pruned.database}: {_size(pruned.bytes_after)}, from {_size(pruned.bytes_before)}")


@command.command()
@click.argument("url")
@common_options
def copy(url: str) -> None:
    """Copy everything into the empty database at URL: PostgreSQL, or a SQLite file."""
    target, counts = client().db_copy(url)
    out(table(("Table", "Rows"), [(name, f"{rows:,}") for name, rows in counts.items()]))
    out(f"\nCopied to {target}, and the counts agree. Set SCRAPAI_DATABASE_URL to use it.")
