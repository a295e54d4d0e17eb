"""Options that commands share, and the resources that they name."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from scrapai.client import Client

F = TypeVar("F", bound=Callable[..., Any])

NEEDS_ATTENTION = 3
INTERRUPTED = 130


def _remember(ctx: click.Context, parameter: click.Parameter, value: Any) -> None:
    if value:
        ctx.meta[f"scrapai.{parameter.name}"] = value


def common_options(command: F) -> F:
    """Accepted both before and after a command's name."""
    shared: dict[str, Any] = {"expose_value": False, "callback": _remember}
    for option in (
        click.option(
            "-q", "--quiet", is_flag=True, help="Print only results and errors.", **shared
        ),
        click.option("-v", "--verbose", count=True, help="Log more; twice for most.", **shared),
        click.option(
            "--allow-host",
            multiple=True,
            metavar="HOSTS",
            help="Private hosts or networks to permit [env: SCRAPAI_ALLOW_HOSTS].",
            **shared,
        ),
        click.option(
            "--db",
            metavar="URL",
            help="Database URL or file [env: SCRAPAI_DATABASE_URL].",
            **shared,
        ),
    ):
        command = option(command)
    return command


project_option = click.option("--project", metavar="NAME", help="The spider's project.")
broker_option = click.option(
    "--broker", metavar="URL", help="Redis, as redis://host:6379/0 [env: SCRAPAI_BROKER_URL]."
)
service_option = click.option(
    "--from",
    "service",
    type=click.Choice(["scrapingbee", "scrapingfish"], case_sensitive=False),
    help="The service that the extract_rules were written for, where they do not show it.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _given(name: str, default: Any) -> Any:
    return click.get_current_context().meta.get(f"scrapai.{name}", default)


def verbosity() -> int:
    """-1 with `-q`, else the number of `-v`."""
    return -1 if _given("quiet", False) else int(_given("verbose", 0))


def client() -> "Client":
    """For the database and hosts that the command line names. It is closed with the command."""
    from scrapai.client import Client

    hosts = [os.environ.get("SCRAPAI_ALLOW_HOSTS", ""), *_given("allow_host", ())]
    return click.get_current_context().with_resource(Client(_given("db", None), hosts))
