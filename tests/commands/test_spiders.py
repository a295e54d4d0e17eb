import json
import re
import sqlite3
from contextlib import closing

import pytest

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
        ("spiders import .", 1, "Cannot read"),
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
