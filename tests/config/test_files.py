import json
import random
import re

import pytest
import yaml

from scrapai.addresses import AddressGuard
from scrapai.config.files import read_document
from scrapai.config.loading import load_file
from scrapai.errors import ScrapaiError

DATA = {"name": "tür", "rules": [{"allow": ["/p/\\d+"], "follow": False}], "since": "2026-03-01"}
TEXTS = {
    "json": "// Doors.\n" + json.dumps(DATA, indent=1, ensure_ascii=False),
    "json5": "{name: 'tür', rules: [{allow: ['/p/\\\\d+',], /* no */ follow: false}],\n"
    "since: '2026-03-01',}",
    "toml": "# Doors.\n\nname = 'tür'\nsince = 2026-03-01\n"
    "[[rules]]\nallow = ['/p/\\d+']\nfollow = false\n",
    "yaml": "# a = b\n---\nname: tür\nrules:\n  - allow: [/p/\\d+]\n    follow: false #no\n"
    "since: 2026-03-01\n---\n",
}


@pytest.fixture
def read(tmp_path):
    def read_text(text, suffix="yaml", encoding="utf-8", newline="\n"):
        path = tmp_path / f"config.{suffix}"
        path.write_text(text, encoding, newline=newline)
        return read_document(str(path))

    return read_text


@pytest.mark.parametrize("kind", TEXTS)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")]
)
def test_each_format_by_its_extension_or_its_first_line(read, kind, encoding, newline):
    for suffix in (kind, kind.upper(), "txt"):
        assert read(TEXTS[kind], suffix, encoding, newline) == DATA


@pytest.mark.parametrize("kind", TEXTS)
def test_a_config_copied_from_a_web_page(read, kind):
    text = re.sub(
        r"^ +|(?<=[:=]) (?!b)", lambda found: "\xa0" * len(found[0]), TEXTS[kind], flags=re.M
    )
    assert read(f"\n```{kind}\n{text}\n```\n", "md") == DATA


@pytest.mark.parametrize(
    "text",
    [
        'name = "a"\nallowed_domains = "a.example"\nstart_urls = "https://a.example/?b=c"',
        "start_urls: https://a.example/?b=c\nname: a\nallowed_domains: a.example",
    ],
)
def test_standard_input(cli, text):
    cli("spiders", "import", "-", stdin=text)
    assert cli("spiders", "export", "a").json["start_urls"] == ["https://a.example/?b=c"]


@pytest.mark.parametrize(
    "word", ["no", "On", "y", "2026-03-01", "1:30", "010", "0x1F", "1_000", ".inf", "1e3", "="]
)
def test_a_bare_yaml_word_is_text(read, word):
    assert read(f"{word}: {word}\ndefault: {word}") == {word: word, "default": word}


def test_yaml_gives_each_key_the_type_that_it_takes(tmp_path):
    (tmp_path / "a.yml").write_text("""
        name: 2024
        allowed_domains: a.example
        start_urls: [{url: "https://a.example/", json: {id: 7, text: true, css: [a]}}]
        rules: [{allow: 1.10, follow: no, priority: 5, callback: a}]
        settings: {ROBOTSTXT_OBEY: off, DOWNLOAD_DELAY: .5, SITEMAP_SINCE: 2026-03-01}
        callbacks:
          a:
            paginate: yes
            extract:
              on: &shared
                json_path: 0
                processors: [{type: replace, old: 1.50, new: true}, {type: default, default: 0}]
              other: {<<: *shared, json_path: b}
    """)
    config = load_file(str(tmp_path / "a.yml"), AddressGuard()).config.dump()
    steps = [{"type": "replace", "old": "1.50", "new": "true"}, {"type": "default", "default": 0}]
    fields = {
        key: {"json_path": path, "processors": steps} for key, path in (("on", "0"), ("other", "b"))
    }
    assert config == {
        "name": "2024",
        "allowed_domains": ["a.example"],
        "start_urls": [
            {"url": "https://a.example/", "json": {"id": 7, "text": True, "css": ["a"]}}
        ],
        "rules": [{"allow": ["1.10"], "follow": False, "priority": 5, "callback": "a"}],
        "settings": {"ROBOTSTXT_OBEY": False, "DOWNLOAD_DELAY": 0.5, "SITEMAP_SINCE": "2026-03-01"},
        "callbacks": {"a": {"paginate": {}, "extract": fields}},
    }


def test_what_a_yaml_writer_saves_is_read_back(read):
    generator = random.Random(6)
    words = ["no", "#a", "a #b", "*", "[a]", "a: b", "1", "", "é\n", "null", 7, -1.5, True, None]

    def value(depth):
        kind = generator.randrange(3) if depth else 0
        parts = [value(depth - 1) for _ in range(generator.randrange(3) * bool(kind))]
        return [generator.choice(words), parts, dict(zip(words[::2], parts, strict=False))][kind]

    for _ in range(200):
        data = {"a": value(3)}
        assert read(yaml.safe_dump(data, default_flow_style=generator.random() < 0.5)) == data


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("suffix", "text", "words"),
    [
        ("yaml", "a: 1\nb: 2\na: 3", "line 3, column 1: the key 'a' is given twice"),
        ("yaml", "a: 1\ncss: #main", "line 2.*put it in quotes"),
        ("yaml", "é: div #main", "line 1.*put it in quotes"),
        ("yaml", "restrict_css:\n  - #menu\n", "line 2.*put it in quotes"),
        ("yaml", "css: [itemprop=name]", "put it in quotes"),
        ("yaml", "css: [data-a] b", "quotes"),
        ("yaml", "css: *[data-a]", "quotes"),
        ("yaml", "a:\n\tb: 1", "line 2.*not tabs"),
        ("yaml", "css: *a", "quotes"),
        ("yaml", "link: @href", "quotes"),
        ("yaml", "a: !!python/object/apply:print [1]", "tags are not read"),
        ("yaml", "a: &a [*a]", "no anchor"),
        ("yaml", BOMB, "aliases repeat over"),
        ("yaml", "a: " + "[" * 100_000, "nesting|nested"),
        ("yaml", "a: 1\n---\nb: 2", "a second document"),
        ("yaml", "a: \x01", "control character"),
        ("yaml", "# Nothing.", "is empty"),
        ("toml", "", "is empty"),
        ("toml", "a = 1\na = 2\n", "invalid TOML.*line 2"),
        ("toml", 'a = "\\d"', "single quotes"),
        ("toml", "a = " + "[" * 100_000, "nested too deeply"),
        ("json", '{"a": 1, "a": 2}', "given twice"),
        ("json", '{"a": "\\d"}', "write a backslash"),
        ("json", "[" * 100_000, "nested too deeply"),
        ("json", " \n", "is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(read, suffix, text, words):
    with pytest.raises(ScrapaiError, match=words):
        read(text, suffix)


def test_another_encoding_is_named(read):
    with pytest.raises(ScrapaiError, match="line 2: not UTF-8"):
        read("a: 1\nb: tür", encoding="cp1252")
