import os
import pty
import subprocess

import pytest

from scrapai.cli.main import COMMANDS
from tests.forking import launcher


def test_the_demo_crawls_and_leaves_the_database_alone(cli):
    del cli.env["SCRAPAI_ALLOW_HOSTS"]
    shown = cli("demo").out
    assert "24 stored" in shown
    assert "  packed  2026-" in shown
    assert not list(cli.folder.iterdir())


def test_a_terminal_gets_a_progress_bar(cli):
    ours, theirs = pty.openpty()
    command = [*launcher(), "demo"]
    env = {**cli.env, "TERM": "xterm", "COLUMNS": "100"}
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, env=env, check=True)
    drawn = os.read(ours, 2**16).decode()
    os.close(ours), os.close(theirs)
    assert "━" in drawn
    assert "items" in drawn


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", {"sqlalchemy", "scrapy", "pydantic", "rich"}),
        ("spiders list", {"scrapy", "pydantic", "alembic"}),
    ],
)
def test_light_commands_import_nothing_heavy(cli, command, unwanted):
    cli("spiders", "list")
    cli.env["PYTHONPROFILEIMPORTTIME"], cli.isolated = "1", True
    imported = {line.rpartition("|")[2].strip() for line in cli(*command.split()).err.splitlines()}
    assert "click" in imported
    assert not imported & unwanted


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(cli, name):
    assert f"Usage: scrapai {name}" in cli(name, "--help").out
