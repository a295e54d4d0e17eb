"""The page that a command line names: a URL, a file or standard input."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from scrapai.cli.options import F, project_option
from scrapai.cli.output import remark, start_logging

if TYPE_CHECKING:
    from scrapai.client import Client
    from scrapai.extraction.page import Page


def _checked(is_valid: Callable[[str], object], problem: str) -> Any:
    def check(ctx: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
        if value is not None and not is_valid(value):
            raise click.BadParameter(f"'{value}' {problem}")
        return value

    return check


def _is_url(text: str) -> object:
    from scrapai.urls import resolve

    return resolve(text)


def _is_encoding(name: str) -> bool:
    from scrapai.markup.parsing import is_encoding

    return is_encoding(name)


def fetch_options(command: F) -> F:
    for option in (
        project_option,
        click.option(
            "--spider", metavar="NAME", help="Use this spider's login, headers and proxy."
        ),
        click.option("--browser", is_flag=True, help="Render pages in Chromium."),
    ):
        command = option(command)
    return command


def page_options(command: F) -> F:
    command = fetch_options(command)
    return click.option(
        "--url",
        metavar="URL",
        callback=_checked(_is_url, "is not an http or https URL"),
        help="Where a saved page came from, for its relative links.",
    )(
        click.option(
            "--encoding",
            metavar="NAME",
            callback=_checked(_is_encoding, "is not an encoding that browsers know"),
            help="The page's encoding, where it declares a wrong one.",
        )(command)
    )


def read_page(client: "Client", source: str | None, options: dict[str, Any]) -> "Page":
    """`options` are the values of `page_options`. With no `source`, it is the last page."""
    from scrapai.extraction.rendering import EMPTY_SHELL, is_empty_shell
    from scrapai.inference.analyze.last_page import load_last_page

    start_logging()
    given: Any = sys.stdin.buffer if source == "-" else source
    if source is None:
        given = load_last_page(options["url"], options["encoding"])
    page = client.read_page(given, **options)
    if is_empty_shell(page):
        remark(f"⚠️  {EMPTY_SHELL}")
    return page
