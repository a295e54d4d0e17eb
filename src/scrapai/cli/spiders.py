"""`scrapai spiders`: manage configs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from scrapai.cli.extract import service_option
from scrapai.cli.options import (
    F,
    client,
    common_options,
    json_option,
    project_option,
)
from scrapai.cli.output import out, print_json, remark, warn
from scrapai.errors import ConfigError, ScrapaiError


@click.group("spiders")
@common_options
def command() -> None:
    """Import, list, validate, export and delete configs."""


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
def _explained(hint: str = "") -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        failure = ConfigError(error.problems, "Spider configuration validation failed")
        raise ScrapaiError(f"{failure}{hint}") from None


def _print_warnings(warnings: list[str]) -> None:
    for warning in warnings:
        warn(f"⚠️  {warning}")


@command.command("import")
@click.argument("file")
@click.option("--project", default="default", show_default=True, metavar="NAME")
@click.option(
    "--skip-validation", is_flag=True, help="Lift bounds, and skip unknown keys and processors."
)
@_dialect_options
@common_options
def import_(file: str, project: str, skip_validation: bool, **options: Any) -> None:
    """Store a config from FILE (- for standard input). A spider of that name keeps its items.

    FILE is JSON, TOML or YAML: a config of ours, ScrapAI's or Databrew's, a Web Scraper sitemap,
    or extract_rules, which need --name and --url.
    """
    from scrapai.secrets import names_in

    hint = "\n\n💡 Use --skip-validation to bypass validation (not recommended)"
    with _explained("" if skip_validation else hint):
        _, config, existed, warnings = client().import_spider(
            file, project, skip_validation=skip_validation, **options
        )
    _print_warnings(warnings)
    if existed:
        out(f"⚠️  Spider '{config.name}' already exists. Updating...")
    out(f"✅ Spider '{config.name}' imported successfully!")
    out(f"   Project: {project}")
    out(f"   Domains: {', '.join(config.allowed_domains)}")
    out(f"   Start URLs: {len(config.start_urls)}")
    out(f"   Rules: {len(config.rules)}")
    if config.callbacks:
        out(f"   Callbacks: {len(config.callbacks)} ({', '.join(config.callbacks)})")
    # Whoever imports a stranger's config should see what it would send to its domains.
    if secrets := sorted({name for _, text in config.secret_uses() for name in names_in(text)}):
        out(f"   Secrets sent: {', '.join(secrets)}")


@command.command()
@click.argument("file")
@_dialect_options
@common_options
def validate(file: str, **options: Any) -> None:
    """Check a config without storing it."""
    with _explained():
        loaded = client().validate_spider(file, **options)
    _print_warnings(loaded.warnings)
    out(f"✅ Spider '{loaded.config.name}' is valid.")


def _local(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


@command.command("list")
@project_option
@json_option
@common_options
def list_(project: str | None, as_json: bool) -> None:
    """List the spiders of one project, or of all."""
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
            f"Created: {_local(spider.created_at)}, Updated: {_local(spider.updated_at)}"
        )
        if spider.source_url:
            out(f"    Source: {spider.source_url}")
        out(f"    ID: {spider.id}")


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
@click.argument("name")
@project_option
@common_options
def export(name: str, project: str | None) -> None:
    """Print a config that imports to the same spider."""
    print_json(client().export_spider(name, project))


@command.command()
@common_options
def schema() -> None:
    """Print the JSON Schema of a config, for editors."""
    print_json(client().schema())
