"""The examples in docs/migrating.md, against a site that serves its pages."""

import json
import re
import shlex
from pathlib import Path

import pytest

from scrapai.config import yaml_data
from scrapai.config.dialects.translation import OUR_KEYS
from scrapai.config.dialects.webscraper import outline, pages
from tests.dialects.support import stored

TEXT = (Path(__file__).parents[2] / "docs/migrating.md").read_text()


def blocks(text):
    return re.findall(r"^```\w+\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("section", TEXT.split("\n## ")[1:], ids=lambda text: text.split("\n")[0])
def test_examples(cli, site, section):
    for page in blocks(TEXT.split("\n## ")[0]):
        site[page.split()[1]] = page
    local = section.replace("https://shop.example", site.url).replace("shop.example", site.host)
    config, commands, rows = blocks(local)
    for line in commands.splitlines():
        words = shlex.split(line)[2:]
        if words[:2] == ["spiders", "import"]:
            (cli.folder / words[2]).write_text(config)
        cli(*words)
    assert stored(cli.items("teas")) == [json.loads(row) for row in rows.splitlines()]


def test_the_page_has_the_limits_and_our_keys():
    for limit in (
        yaml_data.MAX_DEPTH,
        yaml_data.MAX_REPEATED,
        outline.MAX_SELECTORS,
        pages.MAX_PLACES,
    ):
        assert f"| {limit:,} |" in TEXT
    assert all(f"`{key}`" in TEXT for key in OUR_KEYS)
