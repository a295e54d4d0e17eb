"""`scrapai db`: space, and moving to another database."""

from contextlib import closing
from dataclasses import asdict

import click

from scrapai.cli.options import common_options, database, json_option, project_option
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
    from scrapai.store.space import Usage, bytes_on_disk, usage
    from scrapai.store.spiders import list_spiders

    db = database()
    kinds = usage(db)
    used = {
        spider: {kind: by_spider.get(spider.id, Usage()) for kind, by_spider in kinds.items()}
        for spider in list_spiders(db, project)
    }
    totals = {spider: sum(part.bytes for part in used[spider].values()) for spider in used}
    if as_json:
        listed = [
            {"spider": spider.name, "project": spider.project, "bytes": totals[spider]}
            | {kind: asdict(part) for kind, part in parts.items()}
            for spider, parts in used.items()
        ]
        print_json({"database": str(db), "bytes": bytes_on_disk(db), "spiders": listed})
        return
    rows = [
        [label(s), *(f"{p.rows:,} ({_size(p.bytes)})" for p in used[s].values()), _size(totals[s])]
        for s in sorted(used, key=lambda spider: -totals[spider])
    ]
    if rows:
        out(table(("Spider", *map(str.capitalize, kinds), "Total"), rows) + "\n")
    out(f"{db}: {_size(bytes_on_disk(db))}")


@command.command()
@click.argument("spider", required=False)
@project_option
@click.option("--older-than", metavar="AGE", help="Keep what is newer: 12h, 30d, 6m or a date.")
@click.option("--history", is_flag=True, help="Also delete the earlier versions of items.")
@common_options
def prune(spider: str | None, project: str | None, older_than: str | None, history: bool) -> None:
    """Delete the stored pages of SPIDER, or of all spiders. Items always stay."""
    from scrapai.config.settings import parse_since
    from scrapai.store import space
    from scrapai.store.spiders import find_spider, list_spiders

    try:
        before = None if older_than is None else parse_since(older_than)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--older-than") from None
    db = database()
    chosen = list_spiders(db, project) if spider is None else [find_spider(db, spider, project)]
    was = space.bytes_on_disk(db)
    out(f"Stored pages deleted: {sum(space.prune_pages(db, s.id, before) for s in chosen):,}")
    if history:
        versions = sum(space.prune_history(db, each.id, before) for each in chosen)
        out(f"Earlier versions deleted: {versions:,}")
    space.reclaim(db)
    out(f"{db}: {_size(space.bytes_on_disk(db))}, from {_size(was)}")


@command.command()
@click.argument("url")
@common_options
def copy(url: str) -> None:
    """Copy everything into the empty database at URL: PostgreSQL, or a SQLite file."""
    from scrapai.store.copying import copy_database
    from scrapai.store.database import Database

    if not url:
        # An unset shell variable, which would otherwise mean the default file.
        raise click.BadParameter("is empty", param_hint="URL")
    source = database()
    with closing(Database(url)) as target:
        counts = copy_database(source, target)
    out(table(("Table", "Rows"), [(name, f"{rows:,}") for name, rows in counts.items()]))
    out(f"\nCopied to {target}, and the counts agree. Set SCRAPAI_DATABASE_URL to use it.")
