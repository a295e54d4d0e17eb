import json

import pytest

from scrapai import extract
from tests.dialects.support import URL, load, refusal, stored

PAGE = """<header>Site</header><nav>Menu</nav><main><header><h1>A\n  title</h1></header>
    <div class=c><a href=/1>one</a><p>x<p>y</div><div class=c><a href=/2>two</a></div></main>
    <footer>Legal</footer>"""
GIVEN = {"name": "site", "urls": (URL,)}


def test_each_url_is_one_item(cli, site):
    site["/1"], site["/2"] = PAGE, "<h1>Other</h1>"
    (cli.folder / "rules.json5").write_text(
        "{name: 'h1', rules: {selector: 'a@href', type: 'list'},}"
    )
    given = ["rules.json5", "--name", "site", "--url", f"{site.url}/1", "--url", f"{site.url}/2"]
    assert "'site' is valid" in cli("spiders", "validate", *given).out
    cli("spiders", "import", *given)
    cli("crawl", "site")
    assert stored(cli.items()) == [
        {"name": "A title", "rules": ["/1", "/2"]},
        {"name": "Other", "rules": []},
    ]


def test_the_service_decides_spacing_and_html(cli):
    rules = {"text": "h1", "html": {"selector": "p", "output": "html"}}
    fish, bee = {"text": "A\n  title", "html": "x"}, {"text": "A title", "html": "<p>x</p>"}
    assert extract(PAGE, rules) == fish
    assert cli("extract", json.dumps(rules), "-", "--from", "scrapingbee", stdin=PAGE).json == bee
    raw = {"selector": "h1", "type": "item", "clean": False}
    assert extract(PAGE, {**rules, "raw": raw}) == {**bee, "raw": fish["text"]}


def test_relevant_outputs_leave_out_the_sites_furniture():
    outputs = ("text_relevant", "markdown_relevant", "text")
    found = extract(PAGE, {output: {"selector": "body", "output": output} for output in outputs})
    assert found["text_relevant"] == "A title\none\nx\ny\ntwo"
    assert found["markdown_relevant"] == "# A title\n\n[one](/1)\n\nx\n\ny\n\n[two](/2)"
    assert "Legal" in found["text"]


@pytest.mark.parametrize(
    ("path", "wanted"),
    [
        ("//a", ["one", "two"]),
        ("//a/@href", ["/1", "/2"]),
        ("//div[@class='c']@class", ["c", "c"]),
        ("//p[2]", ["y", None]),
        ("(//p)[last()] | //b[text() = '//a']", ["y", None]),
        ("/html/body/main/div/a", ["one", "two"]),
        ("/html/body/nav", ["Menu", "Menu"]),
    ],
)
def test_a_nested_xpath_stays_in_its_parent(path, wanted):
    rules = {"all": {"selector": "/html/body/main/div", "type": "list", "output": {"v": path}}}
    assert [record["v"] for record in extract(PAGE, rules)["all"]] == wanted


@pytest.mark.parametrize(
    "names",
    [
        ["name"],
        ["name", "rules", "selectors", "_id"],
        ["start_urls", "callbacks"],
        ["extract_rules", "a"],
    ],
)
@pytest.mark.parametrize("rule", ["h1", {"selector": "h1"}])
def test_fields_may_be_named_as_a_configs_keys(names, rule):
    config = load(dict.fromkeys(names, rule), **GIVEN).config
    assert list(config.callback("page").extract) == names


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (
            {"name": "a", "allowed_domain": "a.example", "start_url": URL},
            "did you mean 'start_urls'",
        ),
        ({"name": "a", "allowed_domains": "a.example"}, "start_urls: required"),
        ({"name": "a", "urls": [URL]}, "start_urls: required"),
        ({"name": "a"}, "start_urls: required"),
        ({"title": "h1", "name": "h2"}, "need --name NAME and --url URL"),
    ],
)
def test_a_faulty_config_is_not_taken_for_rules(document, words):
    assert words in refusal(document)


def test_a_whole_request():
    request = {"api_key": "k3y", "url": URL, "render_js": "true", "extract_rules": '{"t": "h1"}'}
    loaded = load(request, name="site", service="scrapingfish")
    assert (loaded.config.start_urls, loaded.config.browser) == ([URL], True)
    assert loaded.warnings == ["api_key: left out: pages are fetched from this machine"]
    assert "k3y" not in json.dumps(loaded.config.dump())
    assert "js_scenario: this parameter" in refusal({**request, "js_scenario": "x"}, name="site")
    assert extract(PAGE, request) == {"t": "A\n  title"}


@pytest.mark.parametrize(
    ("document", "options", "words"),
    [
        (
            {"a": {"selector": "p", "type": "list", "output": {"b": "i["}}},
            GIVEN,
            "• a -> output -> b: invalid",
        ),
        (
            {"extract_rules": {"a": {"selecter": "p"}}},
            GIVEN,
            "• extract_rules -> a -> selecter: unknown",
        ),
        ({"a": "p"}, {**GIVEN, "name": "a b"}, "• --name: string does not match"),
        ({"a": "p"}, {**GIVEN, "urls": ("http://10.0.0.1/",)}, "• --url: "),
        ({"name": "a", "start_urls": [URL]}, GIVEN, "--url and --from go with extract_rules"),
    ],
)
def test_refusals(document, options, words):
    assert words in refusal(document, **options)
