"""The examples in docs/fields.md and docs/analyze.md."""

import json
import re
import shlex
from pathlib import Path

import pytest

from scrapai import extract
from scrapai.config import checks, fields
from scrapai.markup import selectors, tables

DOCS = Path(__file__).parents[2] / "docs"


def blocks(name):
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / name).read_text(), re.DOTALL | re.MULTILINE)


def field_examples():
    """A page, then any number of field maps, each followed by its result."""
    page, written = "", []
    for language, text in blocks("fields.md"):
        if language == "html":
            page = text
        elif language == "json":
            written.append(json.loads(text))
            if len(written) == 2:
                yield page, *written
                written = []


@pytest.mark.parametrize(("page", "rules", "wanted"), list(field_examples()), ids=lambda _: "")
def test_field_examples(page, rules, wanted):
    assert extract(page, rules, "https://shop.example/tea/sencha") == wanted


def test_the_reference_has_every_key_output_and_limit():
    text = (DOCS / "fields.md").read_text()
    for name in (*fields.Field.keys(), *fields.OUTPUTS):
        assert f"`{name}`" in text
    for limit in (checks.MAX_NESTING, selectors.MAX_LENGTH, tables.MAX_ADDED_CELLS):
        assert f"| {limit:,}" in text


@pytest.mark.parametrize("name", ["fields.md", "analyze.md"])
def test_command_examples(cli, name):
    for language, text in blocks(name):
        if language == "html":
            (cli.folder / "page.html").write_text(text)
        elif language == "python":
            exec(text)
        elif language == "console":
            for example in text.split("$ scrapai ")[1:]:
                command, _, wanted = example.partition("\n")
                assert cli(*shlex.split(command)).out == wanted
