"""The `scrapai` command: finds subcommands, and turns errors into messages and exit codes."""

import gc
import os
import sys
from importlib import import_module

import click

from scrapai.cli.flags import with_flags
from scrapai.cli.options import common_options
from scrapai.errors import ScrapaiError, UsageError
from scrapai.terminal import printable

# Listed here so that `--help` imports none of them. Each module exports `command`.
COMMANDS = {
    "demo": "Crawl a sample site, or open the web page on a sample with --web.",
    "spiders": "Import, list, validate, export, pause and delete configs.",
    "crawl": "Run a spider, or resume it.",
    "show": "Read a spider's items.",
    "export": "Write items as JSONL, JSON, CSV, XLSX or Parquet.",
    "runs": "List runs, or the URLs that one gave up on.",
    "analyze": "Look at a page, and try selectors on it.",
    "extract": "Apply a field map to one page.",
    "learn": "Write a config from a page, with or without example values.",
    "templates": "List or print the example configs.",
    "preview": "Show each value after every processor.",
    "reparse": "Rebuild items from stored pages.",
    "changes": "List the items that were added, changed or are gone.",
    "history": "Show items' values over time.",
    "health": "Tell which spiders are broken, and why.",
    "repair": "Mend the fields, pagination and rules that broke.",
    "db": "See and reclaim space, or copy the database.",
    "serve": "Run the schedules, and serve the web page and the HTTP API.",
    "mcp": "Let an agent build, run and mend spiders, over MCP.",
    "notify": "Send a test alert, or see and retry what is waiting to be sent.",
    "worker": "Take crawls from the queue.",
    "completion": "Print a script that completes commands and spider names.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            raise click.NoSuchCommand(cmd_name, possibilities=COMMANDS, ctx=ctx)
        command: click.Command = import_module(f"scrapai.cli.{cmd_name}").command
        if ctx.resilient_parsing:
            from scrapai.cli.completion import complete_names

            complete_names(command)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            status = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader has all that it wants; keep the flush at exit from complaining again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        return status

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(COMMANDS.items())


def main() -> None:
    # At the default pace, the collector spends a fifth of start-up walking imported modules.
    gc.set_threshold(100_000, 10, 10)
    status = run(sys.argv[1:])
    # Spares the interpreter one more such walk as it ends.
    gc.freeze()
    sys.exit(status)


def run(args: list[str]) -> int:
    """Run one command line, and return its exit status."""
    group = common_options(
        _Commands(
            "scrapai",
            help="Describe a site in JSON, and keep it scraped.",
            context_settings={"help_option_names": ["-h", "--help"]},
        )
    )
    try:
        status = click.version_option(package_name="scrapai")(group).main(
            args, prog_name="scrapai", standalone_mode=False
        )
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except click.Abort:
        status = 130
    except UsageError as error:
        click.echo(f"Error: {printable(with_flags(str(error)))}", err=True)
        status = 2
    except (ScrapaiError, OSError) as error:
        click.echo(f"❌ {printable(with_flags(str(error)))}", err=True)
        status = 1
    return status or 0
