import json
import re
import shlex
from pathlib import Path

import pytest

from scrapai.store.items.reader import search_items


def test_show_prints_the_newest_items_a_field_to_a_line(shelf):
    shelf.add({"title": "Old"})
    shelf.add({"title": "A\n\x1b[2Jb", "tags": ["é"], "isbn": None, "blurb": "x" * 999}, gone=True)
    done = shelf.run("show", "1", "--limit", "1")
    assert done.stdout.decode().splitlines() == [
        "https://books.example/1 (book, 2025-03-04 05:06 UTC, gone)",
        r"  title  A \u001b[2Jb",
        '  tags   ["é"]',
        "  isbn   null",
        f"  blurb  {'x' * 239}…",
    ]
    assert b"--limit" in done.stderr


def test_show_json_is_whole(shelf):
    assert json.loads(shelf.run("show", "books", "--json").stdout) == []
    shelf.add({"blurb": "\x9b" + "x" * 999})
    shown = shelf.run("show", "books", "--json").stdout
    assert "\x9b" not in shown.decode()
    assert json.loads(shown) == [json.loads(shelf.run("export", "books").stdout)]


@pytest.mark.parametrize(
    ("url", "text", "found"),
    [
        ("", "", [2, 1, 0]),
        ("EXAMPLE/1", "", [1]),
        ("_", "", []),
        ("", "éCOLE", [0]),
        ("", "мир", [1]),
        ("", 'say "hi"', [1]),
        ("", "100%", [2]),
        ("", "12.5", [2]),
        ("", "title", []),
        ("/0", "мир", []),
        ("\udcff", "\udcff", []),
    ],
)
def test_search(shelf, url, text, found):
    shelf.add({"title": "École 1000"}, {"a": [{"b": 'МИР, say "hi"'}]}, {"c": "100%", "d": 12.5})
    with shelf.db.read() as connection:
        assert [int(item.url[-1]) for item in search_items(connection, 1, url, text)] == found


def test_csv_with_a_byte_order_mark(shelf):
    shelf.add({"town": "Besançon"})
    done = shelf.run("export", "books", "-o", "OUT.CSV", "--bom")
    assert (shelf.folder / "OUT.CSV").read_bytes().startswith(b"\xef\xbb\xbftown,")
    assert (done.stdout, done.stderr.decode()) == (b"", "✅ Exported 1 item to OUT.CSV\n")


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("export boks -o out.csv", 1, "not found"),
        ("show books --project other", 1, "not found"),
        ("export books -o out.txt", 2, "--format"),
        ("export books -o out.json --bom", 2, "only for CSV"),
        ("show books --limit 0", 2, "--limit"),
    ],
)
def test_refusals(shelf, command, status, message):
    assert message in shelf.run(*command.split(), status=status).stderr.decode()
    assert not list(shelf.folder.glob("out*"))


def test_the_documented_examples(shelf):
    shelf.add({"note": "First edition"}, url="https://books.example/poetry/1")
    text = (Path(__file__).parents[2] / "docs/export.md").read_text()
    for line in re.findall(r"^scrapai (.*)", text, re.M):
        done = shelf.run(*shlex.split(line))
        assert b"First edition" in done.stdout or b"Exported 1 item" in done.stderr
