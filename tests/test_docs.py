"""The README and the pages on configs, listings and crawling say what is so."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from scrapai.cli.main import COMMANDS
from scrapai.config.callbacks import Callback
from scrapai.config.rules import Rule
from scrapai.config.settings import Settings
from scrapai.config.spider import SpiderConfig
from scrapai.demo.site import serve
from tests.command import fields
from tests.forking import write_launcher

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture
def local():
    """Points a text at the running sample site."""
    with serve() as url:
        port = url.strip("/").rpartition(":")[2]
        yield lambda text: text.replace("8642", port).replace("--config", f"--config --port {port}")


def run_shell(cli, script):
    write_launcher(cli.folder)
    del cli.env["SCRAPAI_ALLOW_HOSTS"]
    command = ["bash", "-eo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=cli.folder, env=cli.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_readme_tour(cli, local):
    tour = next(block for block in blocks("README.md", "sh") if "learn" in block)
    assert "24 stored" in run_shell(cli, local(tour))
    assert len((cli.folder / "teas.csv").read_text().splitlines()) == 25


def test_the_tutorial(cli, local):
    text = local((ROOT / "docs/tutorial.md").read_text())
    steps = [
        code if language == "sh" else f"cat > teas.json <<'END'\n{code}END\n"
        for language, code in re.findall(r"```(sh|json)\n(.*?)```", text, re.DOTALL)
    ]
    shown = run_shell(cli, "".join(steps))
    assert all(said in shown for said in ("€29.45 per 100 g", "24 stored", "teas: ok"))
    assert "Uji Green,29.45," in (cli.folder / "teas.csv").read_text()


def test_the_configs_page(cli, local):
    (cli.folder / "teas.json").write_text(local(blocks("docs/configs.md", "json")[0]))
    assert "24 stored" in run_shell(cli, blocks("docs/configs.md", "sh")[0])


def test_the_crawling_page(cli, local):
    shown = run_shell(cli, local(blocks("docs/crawling.md", "sh")[0]))
    assert all(count in shown for count in ("5 stored", "24 stored", "24 passed over"))


@pytest.mark.parametrize("text", blocks("docs/listings.md", "json"), ids=lambda text: text[13:21])
def test_the_listings_page(cli, local, text):
    config = json.loads(local(text))
    cli.add(config)
    if "8642" in text:
        items = cli.scrape(config)
        assert len(items) == 24
        assert all(all(item.values()) for item in fields(items))


@pytest.mark.parametrize(
    ("model", "page"),
    [(SpiderConfig, "configs"), (Rule, "configs"), (Settings, "configs"), (Callback, "listings")],
)
def test_every_key_is_documented(model, page):
    text = (ROOT / f"docs/{page}.md").read_text()
    assert [key for key in model.keys() if f"`{key}`" not in text and key != "$schema"] == []  # noqa: SIM118


def test_every_command_and_page_is_in_the_readme():
    readme = PAGES[0].read_text()
    assert [name for name in COMMANDS if f"`{name}`" not in readme] == []
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_sample_site_is_learned_without_examples(cli, local):
    config = cli("learn", local("http://127.0.0.1:8642/tea/uji-green"), "--name", "site").json
    items = {item["title"]: item for item in cli.scrape(config)}
    assert (len(items), items["Uji Green"]["price"]) == (24, "€29.45 per 100 g")
