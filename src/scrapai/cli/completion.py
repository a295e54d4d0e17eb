"""`scrapai completion`: shell completion, which includes the names of spiders and projects."""

from functools import partial

import click
from click.shell_completion import CompletionItem, get_completion_class

from scrapai.errors import ScrapaiError


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> None:
    """Print a script that completes commands, options, spiders and projects.

    Add this to ~/.bashrc, or the same with zsh to ~/.zshrc:

    \b
        eval "$(scrapai completion bash)"

    For fish, save the script as ~/.config/fish/completions/scrapai.fish.
    """
    writer = get_completion_class(shell)
    assert writer is not None
    click.echo(writer(command, {}, "scrapai", "_SCRAPAI_COMPLETE").source())


def complete_names(command: click.Command) -> None:
    """Make each parameter that takes a spider or a project offer those in the database."""
    for inner in getattr(command, "commands", {}).values():
        complete_names(inner)
        for parameter in inner.params if command.name == "spiders" else ():
            if parameter.name == "name" and isinstance(parameter, click.Argument):
                _offer(parameter, "name")
    for parameter in command.params:
        if parameter.name in ("spider", "project"):
            _offer(parameter, "name" if parameter.name == "spider" else "project")


def _offer(parameter: click.Parameter, attribute: str) -> None:
    parameter.shell_complete = partial(_names, attribute)  # type: ignore[method-assign]


def _names(attribute: str, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
    from scrapai.client import Client

    project = ctx.params.get("project") if attribute == "name" else None
    try:
        with Client(ctx.meta.get("scrapai.db")) as client:
            known = {getattr(spider, attribute) for spider in client.spiders(project)}
    except (ScrapaiError, OSError):
        return []
    return [CompletionItem(name) for name in sorted(known) if name.startswith(incomplete)]
