import pytest

PAGE = '<html lang="de"><h1>Tür\x1b[2J</h1><b>1.299</b><a href="../x">x</a></html>'
LINK = (
    '{link: {selector: "a@href", parser: "absolute_url"}, n: {selector: "b", parser: "parse_int"}}'
)


def test_extract_from_a_file_or_standard_input(cli):
    (cli.folder / "page.html").write_bytes(PAGE.encode("cp1252"))
    (cli.folder / "rules.json").write_text('{"extract_rules": {"title": "h1"}} // A comment.')
    result = cli("extract", "rules.json", "page.html", "--encoding", "latin1")
    assert (result.json, "\x1b" in result.out) == ({"title": "Tür\x1b[2J"}, False)
    result = cli("extract", LINK, "-", "--url", "https://a.example/b/c/", stdin=PAGE)
    assert result.json == {"link": "https://a.example/b/x", "n": 1299}


def test_extract_from_a_url_passes_the_address_guard(cli, site, barred_site):
    site["/a/b"] = barred_site["/"] = PAGE
    assert cli("extract", LINK, f"{site.url}/a/b").json == {"link": f"{site.url}/x", "n": 1299}
    cli("extract", LINK, f"{barred_site.url}/", status=1)
    assert barred_site.calls == []


def test_extract_names_what_went_wrong(cli):
    rules = '{n: {selector: "h1", parser: "parse_json", required: true}}'
    result = cli("extract", rules, "-", stdin=PAGE, status=3)
    assert result.json == {"n": None}
    assert "n: parse_json" in result.err
    assert "n: required" in result.err


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["extract", '{"a": "h1["}', "-"], 1, "a: invalid CSS selector"),
        (["extract", "[]", "-"], 1, "must be an object"),
        (["extract", "{}", "www.a.example/b"], 1, "write https://www.a.example/b"),
        (["extract", "{}", "ftp://a.example/"], 1, "give an http or https URL"),
        (["extract", "-", "-"], 2, "not both"),
        (["extract", "{}", "-", "--encoding", "utf-9"], 2, "not an encoding"),
        (["analyze"], 1, "No page has been analyzed yet"),
        (["analyze", "-", "--test", "//a["], 1, "invalid XPath"),
        (["analyze", "-", "--test", "h2"], 3, "0 matches"),
        (["analyze", "-", "--find-text", "absent"], 3, "is not in the page"),
    ],
)
def test_refusals(cli, args, status, message):
    assert message in cli(*args, stdin=PAGE, status=status).text


def test_analyze_remembers_the_page_and_fetches_it_once(cli, site):
    site["/a"] = PAGE
    assert "\x1b" not in cli("analyze", f"{site.url}/a").out
    assert cli("analyze", "--test", "b::text", "--json").json["matches"] == [{"value": "1.299"}]
    assert cli("analyze", "--json").json["url"] == f"{site.url}/a"
    assert site.paths == ["/a"]


def test_analyze_lists_the_paths_of_json(cli):
    report = cli("analyze", "-", "--json", stdin='{"data": [{"id": 1}, {"id": 2}]}').json
    assert report["paths"] == {"data.*.id": 1}
    assert cli("analyze", "--test", "data.*.id").out.startswith("2 matches")
