import json
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.forking import write_launcher
from tests.monitoring.catalogue import Catalogue
from tests.scheduling.support import catalogue, overdue, store

NEWS = {
    "name": "daily",
    "allowed_domains": ["example.com"],
    "start_urls": ["https://www.example.com/news"],
    "source_url": "https://example.com",
    "rules": [
        {"allow": ["/story/"], "callback": "parse_article", "follow": False, "priority": 10},
        {"allow": ["/news"], "restrict_css": ["nav"], "tags": ["a", "link"]},
    ],
    "settings": {
        "EXTRACTOR_ORDER": ["newspaper", "trafilatura"],
        "DOWNLOAD_DELAY": 1.5,
        "CONCURRENT_REQUESTS": 8,
        "USE_SITEMAP": True,
        "USER_AGENT": "7",
    },
    "callbacks": {"parse_article": {"extract": {"title": {"css": "h1::text"}}}},
}


def test_import_list_update_and_delete(cli):
    imported = [
        "✅ Spider 'daily' imported successfully!",
        "   Project: news",
        "   Domains: example.com",
        "   Start URLs: 1",
        "   Rules: 2",
        "   Callbacks: 1 (parse_article)",
    ]
    assert cli.add(NEWS, "--project", "news").out.splitlines() == imported
    again = cli.add(NEWS, "--project", "news").out.splitlines()
    assert again == ["⚠️  Spider 'daily' already exists. Updating...", *imported]

    listing = re.sub(
        r"\d{4}-\d\d-\d\d \d\d:\d\d", "T", cli("spiders", "list", "--project", "news").out
    )
    assert listing.splitlines() == [
        "📋 Available Spiders (DB) - Project: news:",
        "  • daily [news] (Active: True) - Created: T, Updated: T",
        "    Source: https://example.com",
        "    ID: 1",
    ]

    assert "Nothing was deleted" in cli("spiders", "delete", "daily", stdin="n\n").out
    assert "--force" in cli("spiders", "delete", "daily", status=1).err
    assert cli("spiders", "delete", "1", stdin="y\n").out == (
        "Are you sure you want to delete spider 'daily' in project 'news'? (y/N): "
        "🗑️  Spider 'daily' in project 'news' deleted!\n"
    )
    assert cli("spiders", "list", "--json").json == []


def test_the_config_is_spread_over_three_tables(cli):
    cli.add(NEWS)
    with closing(sqlite3.connect(cli.folder / "scrapai.db")) as db:
        rules = db.execute("SELECT allow_patterns, callback, follow, priority FROM spider_rules")
        assert rules.fetchall() == [
            ('["/story/"]', "parse_article", 0, 10),
            ('["/news"]', None, 1, 0),
        ]
        settings = {
            row[0]: row[1:] for row in db.execute("SELECT key, value, type FROM spider_settings")
        }
    assert settings == {
        "EXTRACTOR_ORDER": ('["newspaper", "trafilatura"]', "json"),
        "DOWNLOAD_DELAY": ("1.5", "json"),
        "CONCURRENT_REQUESTS": ("8", "int"),
        "USE_SITEMAP": ("true", "bool"),
        "USER_AGENT": ("7", "str"),
    }
    assert cli("spiders", "export", "daily").json == NEWS


def test_one_name_in_two_projects_is_two_spiders(cli):
    cli.add(NEWS, "--project", "a")
    cli.add({**NEWS, "source_url": "https://example.org"}, "--project", "b")
    assert "several projects (a, b)" in cli("spiders", "delete", "daily", "-f", status=1).err
    cli("spiders", "delete", "daily", "--project", "b", "-f")
    assert cli("spiders", "export", "daily").json == NEWS


def test_an_invalid_config_leaves_the_stored_one(cli):
    cli.add(NEWS)
    result = cli.add({**NEWS, "settings": {"CONCURRENT_REQUESTS": 33}}, status=1)
    assert result.err.splitlines() == [
        "❌ Spider configuration validation failed:",
        "   • settings -> CONCURRENT_REQUESTS: value must be between 1 and 32, not 33",
        "",
        "💡 Use --skip-validation to bypass validation (not recommended)",
    ]
    assert cli("spiders", "export", "daily").json == NEWS


def test_a_config_imported_past_its_bounds_still_loads(cli):
    config = {**NEWS, "settings": {"CONCURRENT_REQUESTS": 64}, "owner": "me"}
    assert "owner" in cli.add(config, "--skip-validation").err
    assert cli("spiders", "export", "daily").json["settings"] == {"CONCURRENT_REQUESTS": 64}


def test_a_byte_order_mark_and_comments_are_accepted_and_validate_stores_nothing(cli):
    text = json.dumps(NEWS, indent=1).replace('"rules": [', '"rules": [ // newest first')
    (cli.folder / "news.json").write_text(text, "utf-8-sig", newline="\r\n")
    assert "is valid" in cli("spiders", "validate", "news.json").out
    assert cli("spiders", "list", "--json").json == []
    cli("spiders", "import", "news.json")
    assert cli("spiders", "export", "daily").json == NEWS


def test_the_schema_describes_a_config(cli):
    schema = cli("spiders", "schema").json
    assert schema["required"] == ["name", "allowed_domains", "start_urls"]
    assert "DOWNLOAD_DELAY" in schema["$defs"]["Settings"]["properties"]


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("spiders import missing.json", 1, "Cannot read missing.json"),
        ("spiders import .", 1, "has no JSON, TOML or YAML file"),
        ("crawl nobody", 1, "'nobody' not found"),
        ("show nobody", 1, "'nobody' not found"),
        ("crawl nobody --limit 0", 2, "--limit"),
        ("crwl", 2, "'crawl'"),
        ("--db mysql://host/db spiders list", 1, "SQLite or PostgreSQL"),
        ("spiders list --db notes.txt", 1, "not a database"),
    ],
)
def test_bad_input_exits_with_its_cause(cli, command, status, words):
    (cli.folder / "notes.txt").write_text("These notes are no database. " * 20)
    assert words in cli(*command.split(), status=status).err
    assert (cli.folder / "notes.txt").read_text().startswith("These notes")


def test_the_default_database_is_made_in_the_data_folder(cli):
    del cli.env["SCRAPAI_DATABASE_URL"]
    cli.env["HOME"] = str(cli.folder)
    cli.add(NEWS)
    assert [path.parent.name for path in cli.folder.rglob("scrapai.db")] == ["scrapai"]


def write_configs(folder, *names, **keys):
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / f"{name}.json").write_text(json.dumps({**NEWS, "name": name, **keys}))


def test_a_folder_is_imported_whole_or_not_at_all(cli):
    folder = cli.folder / "configs"
    write_configs(folder, "a", "b")
    (folder / "c.YML").write_text(
        "name: c\nallowed_domains: [example.com]\nstart_urls: ['https://example.com/']\n"
    )
    for ignored in ("README.md", "._a.json"):
        (folder / ignored).write_bytes(b"\0")
    write_configs(cli.folder / "bad", "a")
    write_configs(cli.folder / "bad", "late", schedule="0 25 * * *")
    (cli.folder / "bad/cut.json").write_text('{"name": ')
    refused = cli("spiders", "import", "configs", "bad", "missing.json", status=1).err
    for problem in (
        "bad/a.json: the name 'a' is also used by configs/a.json",
        "bad/cut.json, line 1",
        "bad/late.json: schedule: the hour",
        "Cannot read missing.json",
        "No spider was imported",
    ):
        assert problem in refused
    assert "--skip-validation" not in refused
    write_configs(cli.folder / "bold", "d", settings={"CONCURRENT_REQUESTS": 64})
    assert "--skip-validation" in cli("spiders", "import", "configs", "bold", status=1).err
    assert cli("spiders", "validate", "configs").out.count("is valid") == 3
    assert cli("spiders", "list", "--json").json == []
    cli("spiders", "import", "configs/b.json")
    assert cli("spiders", "import", "configs/", "configs/a.json").out.splitlines() == [
        "Added a",
        "Updated b",
        "Added c",
        "✅ 3 spiders imported into project 'default'.",
    ]


def test_a_projects_configs_are_exported_to_a_folder_that_imports_again(cli):
    for name in ("shop", "Shop", "news"):
        cli.add({**NEWS, "name": name}, "--project", "a")
    cli.add(NEWS)
    assert "--output" in cli("spiders", "export", "--project", "a", status=2).err
    assert "--project" in cli("spiders", "export", "-o", "saved", status=2).err
    assert "3 spiders" in cli("spiders", "export", "--project", "a", "-o", "saved/a").err
    assert len({path.name.lower() for path in (cli.folder / "saved/a").iterdir()}) == 3
    cli("spiders", "import", "saved/a", "--project", "b")
    for name in ("shop", "Shop", "news"):
        assert cli("spiders", "export", name, "--project", "b").json == {**NEWS, "name": name}


def test_a_schedule_is_shown_at_import_and_in_the_long_list_until_it_is_paused(cli, site):
    shop = Catalogue(site, 20)
    imported = cli.add({**shop.pages(), "schedule": "0 4 * * *", "timezone": "Asia/Tokyo"})
    assert "Schedule: 0 4 * * * (Asia/Tokyo), next run at 2" in imported.out
    assert "scrapai serve" in imported.err
    assert "scrapai serve" not in cli.add(NEWS).text
    cli("crawl", "site")
    del shop.prices["n1"]
    cli("crawl", "site")
    daily, listed = cli("spiders", "list", "--long", "--json").json
    assert (daily["items"], daily["last_run_at"], daily["next_run"]) == (0, None, None)
    assert (listed["name"], listed["items"], listed["schedule"]) == ("site", 19, "0 4 * * *")
    assert listed["next_run"].endswith("T19:00:00+00:00")

    assert "--project" in cli("spiders", "pause", status=2).err
    assert cli("spiders", "pause", "--project", "default").out.count("is paused") == 2
    assert "paused" in cli.add({**shop.pages(), "schedule": "@daily"}).out
    assert re.search(r"site +default +19 .* paused +@daily", cli("spiders", "list", "-l").out)
    assert "Next run: 2" in cli("spiders", "resume", "site").out
    assert [one["active"] for one in cli("spiders", "list", "--json").json] == [False, True]


def test_the_times_that_were_paused_are_not_made_up(cli):
    overdue(cli, NEWS)
    assert "(due)" in cli("spiders", "list", "--long").out
    cli("spiders", "pause", "daily")
    cli("health")
    cli("spiders", "resume", "daily")
    assert "(due)" not in cli("spiders", "list", "--long").out
    cli("health")


def test_the_shell_completes_names(cli):
    cli.add(NEWS)
    cli.add({**NEWS, "name": "deals"}, "--project", "shops")
    (cli.folder / "notes.txt").write_text("These notes are no database. " * 20)
    write_launcher(cli.folder)
    offers = {
        "cr": "crawl",
        "history d": "daily deals",
        "show --project shops ''": "deals",
        "spiders pause da": "daily",
        "export --project s": "shops",
        "--db notes.txt show ''": "",
    }
    script = cli("completion", "bash").out + "".join(
        f"COMPREPLY=(); COMP_WORDS=(scrapai {line}); COMP_CWORD={len(line.split())}\n"
        '_scrapai_completion ./scrapai; echo "${COMPREPLY[@]}"\n'
        for line in offers
    )
    done = subprocess.run(
        ["bash", "-c", script], env=cli.env, cwd=cli.folder, capture_output=True, text=True
    )
    assert (done.stdout.splitlines(), done.stderr) == ([*offers.values()], "")


def test_crawl_all_leaves_out_a_paused_spider(cli, site):
    store(cli, catalogue(site, 1, "a"), catalogue(site, 1, "b"))
    cli("spiders", "pause", "a")
    assert [one["spider"] for one in cli("crawl", "--all", "--json").json] == ["b"]
    cli("crawl", "a")
    assert site.paths == ["/b", "/b/0", "/a", "/a/0"]
