"""`scrapai spiders`: manage configs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scrapai.cli.options import (
    F,
    client,
    common_options,
    json_option,
    project_option,
    service_option,
)
from scrapai.cli.output import out, print_json, remark, table, warn
from scrapai.errors import ConfigError, ScrapaiError
from scrapai.wording import local_time, plural

if TYPE_CHECKING:
    from scrapai.client.spiders import Imported
    from scrapai.store.summaries import SpiderSummary


@click.group("spiders")
@common_options
def command() -> None:
    """Import, list, validate, export, pause and delete configs."""


_files_argument = click.argument(
    "files", nargs=-1, required=True, metavar="FILE|FOLDER...", type=click.Path(readable=False)
)


def _dialect_options(command: F) -> F:
    for option in (
        click.option(
            "--allow-dir",
            type=click.Path(exists=True, file_okay=False, path_type=Path),
            help="A folder, besides its own, in which a Databrew config may name files.",
        ),
        service_option,
        click.option(
            "--url", "urls", multiple=True, metavar="URL", help="A page to apply extract_rules to."
        ),
        click.option("--name", metavar="NAME", help="The spider's name, in place of the file's."),
    ):
        command = option(command)
    return command


@contextmanager
def _explained(outcome: str = "", *, can_skip: bool = False) -> Iterator[None]:
    from scrapai.config.base import SkippableError

    try:
        yield
    except ConfigError as error:
        parts = [
            str(ConfigError(error.problems, "Spider configuration validation failed")),
            outcome,
        ]
        if can_skip and isinstance(error, SkippableError):
            parts.append("💡 Use --skip-validation to bypass validation (not recommended)")
        raise ScrapaiError("\n\n".join(filter(None, parts))) from None


def _print_warnings(warnings: list[str]) -> None:
    for warning in warnings:
        warn(f"⚠️  {warning}")


def _is_one_file(files: tuple[str, ...]) -> bool:
    return len(files) == 1 and (files[0] == "-" or not Path(files[0]).is_dir())


@command.command("import")
@_files_argument
@click.option("--project", default="default", show_default=True, metavar="NAME")
@click.option(
    "--skip-validation", is_flag=True, help="Lift bounds, and skip unknown keys and processors."
)
@_dialect_options
@common_options
def import_(files: tuple[str, ...], project: str, **options: Any) -> None:
    """Store the config in each FILE (- for standard input), and all those in each FOLDER.

    If one is invalid, none is stored. A spider of the same name keeps its items.

    FILE is JSON, TOML or YAML: a config of ours, ScrapAI's or Databrew's, a Web Scraper sitemap,
    or extract_rules, which need --name and --url.
    """
    api = client()
    if _is_one_file(files):
        with _explained(can_skip=True):
            imported = [api.import_spider(files[0], project, **options)]
        _print_one(imported[0])
    else:
        with _explained("No spider was imported.", can_skip=True):
            imported = api.import_spiders(files, project, **options)
        _print_many(imported, project)
    if any(one.config.schedule and one.spider.active for one in imported):
        remark("Schedules run only while `scrapai serve` or `scrapai worker --beat` is running.")


def _print_one(imported: "Imported") -> None:
    spider, config, existed, warnings = imported
    _print_warnings(warnings)
    if existed:
        out(f"⚠️  Spider '{config.name}' already exists. Updating...")
    out(f"✅ Spider '{config.name}' imported successfully!")
    out(f"   Project: {spider.project}")
    out(f"   Domains: {', '.join(config.allowed_domains)}")
    out(f"   Start URLs: {len(config.start_urls)}")
    out(f"   Rules: {len(config.rules)}")
    if config.callbacks:
        out(f"   Callbacks: {len(config.callbacks)} ({', '.join(config.callbacks)})")
    _print_effects(imported)


def _print_many(imported: list["Imported"], project: str) -> None:
    for one in imported:
        _print_warnings([f"{one.spider.name}: {warning}" for warning in one.warnings])
        out(f"{'Updated' if one.existed else 'Added'} {one.spider.name}")
        _print_effects(one)
    out(f"✅ {plural(len(imported), 'spider')} imported into project '{project}'.")


def _print_effects(imported: "Imported") -> None:
    from scrapai.config.schedule import next_time
    from scrapai.secrets import names_in

    spider, config = imported.spider, imported.config
    # Whoever imports a stranger's config should see what it would send to its domains.
    if secrets := sorted({name for _, text in config.secret_uses() for name in names_in(text)}):
        out(f"   Secrets sent: {', '.join(secrets)}")
    if config.schedule:
        due = next_time(config.schedule, spider.updated_at, config.timezone).astimezone()
        when = f"next run at {due:%Y-%m-%d %H:%M %Z}" if spider.active else "paused"
        out(f"   Schedule: {_schedule(config.schedule, config.timezone)}, {when}")


def _schedule(cron: str, zone: str | None) -> str:
    return f"{' '.join(cron.split())} ({zone or 'UTC'})"


@command.command()
@_files_argument
@_dialect_options
@common_options
def validate(files: tuple[str, ...], **options: Any) -> None:
    """Check configs without storing them."""
    with _explained():
        if _is_one_file(files):
            found = [client().validate_spider(files[0], **options)]
        else:
            found = client().validate_spiders(files, **options)
    for loaded in found:
        _print_warnings(loaded.warnings)
        out(f"✅ Spider '{loaded.config.name}' is valid.")


@command.command("list")
@project_option
@click.option("-l", "--long", is_flag=True, help="Show schedules, next runs and item counts.")
@json_option
@common_options
def list_(project: str | None, long: bool, as_json: bool) -> None:
    """List the spiders of one project, or of all."""
    if long and (summaries := client().spider_summaries(None, project)):
        _print_summaries(summaries, as_json)
        return
    found = client().spiders(project)
    if as_json:
        print_json([asdict(spider) for spider in found])
        return
    if not found:
        out(f"No spiders found in project '{project}'." if project else "No spiders found.")
        remark("Add one with: scrapai spiders import FILE")
        return
    out(f"📋 Available Spiders (DB) - {f'Project: {project}' if project else 'All Projects'}:")
    for spider in found:
        out(
            f"  • {spider.name} [{spider.project}] (Active: {spider.active}) - "
            f"Created: {local_time(spider.created_at)}, Updated: {local_time(spider.updated_at)}"
        )
        if spider.source_url:
            out(f"    Source: {spider.source_url}")
        out(f"    ID: {spider.id}")


def _print_summaries(summaries: list["SpiderSummary"], as_json: bool) -> None:
    if as_json:
        details = [one._asdict() for one in summaries]
        print_json([asdict(one.pop("spider")) | one for one in details])
        return
    rows = [
        (
            one.spider.name,
            one.spider.project,
            f"{one.items:,}",
            local_time(one.last_run_at) if one.last_run_at else "never",
            _next_run(one),
            _schedule(one.schedule, one.timezone) if one.schedule else "",
        )
        for one in summaries
    ]
    out(table(("Spider", "Project", "Items", "Last run", "Next run", "Schedule"), rows))


def _next_run(summary: "SpiderSummary") -> str:
    if not summary.next_run:
        return "" if summary.spider.active else "paused"
    return local_time(summary.next_run) + " (due)" * (summary.next_run <= datetime.now(UTC))


@command.command()
@click.argument("name", required=False)
@project_option
@common_options
def pause(name: str | None, project: str | None) -> None:
    """Keep a spider, or all in --project, out of schedules and `crawl --all`."""
    for spider in client().pause_spider(name, project):
        out(f"⏸️  Spider '{spider.name}' in project '{spider.project}' is paused.")


@command.command()
@click.argument("name", required=False)
@project_option
@common_options
def resume(name: str | None, project: str | None) -> None:
    """Let a paused spider, or all in --project, run again."""
    api = client()
    api.resume_spider(name, project)
    for one in api.spider_summaries(name, project):
        due = f" Next run: {_next_run(one)}." if one.next_run else ""
        out(f"▶️  Spider '{one.spider.name}' in project '{one.spider.project}' is active.{due}")


@command.command()
@click.argument("name")
@project_option
@click.option("-f", "--force", is_flag=True, help="Do not ask.")
@common_options
def delete(name: str, project: str | None, force: bool) -> None:
    """Delete a spider with its items, pages and runs."""
    api = client()
    spider = api.spider(name, project)
    subject = f"'{spider.name}' in project '{spider.project}'"
    if not force:
        click.echo(f"Are you sure you want to delete spider {subject}? (y/N): ", nl=False)
        answer = sys.stdin.readline()
        if not answer:
            out()
            raise ScrapaiError("No answer, so nothing was deleted. Use --force in scripts.")
        if answer.strip().lower() not in ("y", "yes"):
            out("Nothing was deleted.")
            return
    api.delete_spider(spider.name, spider.project)
    out(f"🗑️  Spider {subject} deleted!")


@command.command()
@click.argument("name", required=False)
@project_option
@click.option(
    "-o", "--output", type=click.Path(file_okay=False), metavar="FOLDER", help="Write NAME.json."
)
@common_options
def export(name: str | None, project: str | None, output: str | None) -> None:
    """Print a config that imports to the same spider.

    With --project, --output and no NAME, write a file for each spider of the project.
    """
    if output is not None:
        written = client().export_spiders(output, name, project)
        remark(f"✅ Exported {plural(len(written), 'spider')} to {output}")
    elif name is None:
        raise click.UsageError("Give a NAME, or --project with --output FOLDER.")
    else:
        print_json(client().export_spider(name, project))


@command.command()
@common_options
def schema() -> None:
    """Print the JSON Schema of a config, for editors."""
    print_json(client().schema())
