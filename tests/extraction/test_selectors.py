import pytest

from scrapai import extract
from scrapai.extraction.page import Page
from scrapai.extraction.rules import apply_rules, compile_rules
from scrapai.markup.selectors import compile_css, compile_xpath

LISTS = """<div id="top"><ul><li class="x">a</li><li>b\nB</li></ul>
<ul><li class="x" data-n="3">c</li><li class="x y">d, e</li></ul><p class="x">f</p></div>"""


def texts(html, selector):
    return extract(html, {"v": {"selector": selector, "type": "all"}})["v"]


@pytest.mark.parametrize(
    ("selector", "wanted"),
    [
        ("li:first", ["a"]),
        ("ul li:last", ["d, e"]),
        ("li:eq(2)", ["c"]),
        ("li:nth(2)", ["c"]),
        ("li:eq(-2)", ["c"]),
        ("li:lt(2)", ["a", "b\nB"]),
        ("li:gt(0):lt(2)", ["b\nB", "c"]),
        ("li:even", ["a", "c"]),
        ("li:gt(0).x", ["c", "d, e"]),
        ("ul:eq(1) li:first", ["c"]),
        ("ul:last > li:last::text", ["d, e"]),
        ("ul:first > *::text", ["a", "b\nB"]),
        ("#top > * + * > *::text", ["c", "d, e"]),
        ("ul:last ::text", ["c", "d, e"]),
        ("li + li:last", ["d, e"]),
        ("li:first + li", ["b\nB"]),
        ("li:first, p:first", ["a", "f"]),
        ("li:not(:first):not(:last)", ["b\nB", "c"]),
        ("li:not(.y, [data-n])", ["a", "b\nB"]),
        ("ul:has(li:first:contains(c)) .y", ["d, e"]),
        ("li:first-child()", ["a", "c"]),
        ("li:contains('b\nB')", ["b\nB"]),
        ("li:contains('A')", []),
        ("li:contains(d, e)", ["d, e"]),
        ("li[data-n=3]", ["c"]),
        (".x:nth-of-type(2)", ["d, e"]),
        (".x:first-of-type", ["a", "c", "f"]),
        ("//li[re:match(., '^[cd]')]", ["c", "d, e"]),
    ],
)
def test_jquery_forms(selector, wanted):
    assert texts(LISTS, selector) == wanted


def test_selectors_in_a_scope():
    html = '<div class="o" id="1">x<div id="2">y<b>z</b></div><b>w</b></div>'
    inner = {
        "itself": ":scope@id",
        "bare": "@id",
        "may_be_itself": "div@id",
        "below": ":scope div@id",
        "child": "> b",
        "children": {"selector": "> i, > b", "type": "all"},
        "relative": "./b",
    }
    assert extract(html, {"v": {"selector": ".o", "output": inner}})["v"] == {
        "itself": "1",
        "bare": "1",
        "may_be_itself": "1",
        "below": "2",
        "child": "w",
        "children": ["w"],
        "relative": "w",
    }


@pytest.mark.parametrize("body", ["{}", "<tbody>{}</tbody>"])
@pytest.mark.parametrize(
    "selector",
    [
        "table > tr:nth-child(2) > td",
        "#t > tbody > tr:nth-child(2) > td",
        "#t > tr + tr td",
        "//table/tr[2]/td",
        "//*[@id='t']/tr[last()]/td",
        "/html/body/table/tbody/tr[2]/td",
        "(//table)[1]/child::tr[2]/td",
        "//table[tr/td = 'one']//tr[2]/td",
    ],
)
def test_table_paths_from_the_source_and_from_a_browser(body, selector):
    rows = body.format("<tr><td>one</td></tr><tr><td>two</td></tr>")
    assert texts(f"<table id='t'>{rows}</table>", selector) == ["two"]


def test_rows_written_beside_a_tbody_are_the_tables_own():
    html = "<table><tr><td>own</td></tr><tbody><tr><td>body</td></tr></tbody></table>"
    assert texts(html, "table > tr") == ["own"]


def test_svg_names_match_in_either_case():
    html = '<svg viewBox="0 0 1 1"><clipPath id="c"/></svg>'
    for selector in ("svg::attr(viewBox)", "//svg/@viewbox", "//svg/@viewBox", "svg@viewBox"):
        assert texts(html, selector) == ["0 0 1 1"]
    assert texts(html, "svg > clipPath::attr(id)") == texts(html, "clippath@id") == ["c"]


FEED = """
<?xml version="1.0"?><feed xmlns="urn:atom" xmlns:dc="urn:dc"><entry>
<dc:title>Other</dc:title><title>A <![CDATA[<b>&amp;</b>]]>&nbsp;z</title><pubDate>May</pubDate>
<link>https://a.example/?a=1&b=2&amp;c=3</link></entry></feed>"""


@pytest.mark.parametrize(
    ("selector", "wanted"),
    [
        ("entry > title::text", ["A <b>&amp;</b>\xa0z"]),
        ("//entry/link", ["https://a.example/?a=1&b=2&c=3"]),
        ("pubDate", ["May"]),
        (r"dc\:title", ["Other"]),
        ("//*[name()='dc:title']", ["Other"]),
        ("count(//*[local-name()='title'])", ["2.0"]),
    ],
)
def test_xml(selector, wanted):
    assert texts(FEED, selector) == wanted


def test_xml_entities_are_not_expanded(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    xml = f'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e SYSTEM "{secret.as_uri()}">]><r>&e;</r>'
    assert texts(xml, "r") == ["&e;"]


@pytest.mark.parametrize(
    ("compile_", "text", "reason"),
    [
        (compile_css, "", "empty"),
        (compile_css, "a[", "invalid CSS selector 'a\\['"),
        (compile_css, "a:visible", "unknown"),
        (compile_css, "a::txt", "unknown"),
        (compile_css, "a:eq(x)", "whole number"),
        (compile_css, "a:not(b:first)", "stand alone"),
        (compile_css, "a:has(+ b:first)", "invalid CSS"),
        (compile_css, ".a:nth-of-type(x)", "invalid CSS"),
        (compile_css, "dc|title", "prefix"),
        (compile_css, "//a", "it is XPath"),
        (compile_css, "a " * 4000, "too many parts"),
        (compile_css, "a" * 20_000, "characters long"),
        (compile_xpath, "//a[", "invalid XPath"),
        (compile_xpath, "//a[contain(., 'x')]", "did you mean 'contains'"),
        (compile_xpath, "//a[contains(.)]", "2 arguments"),
        (compile_xpath, "//a[@b = $c]", r"variable \$c"),
        (compile_xpath, "//a/dc:title", r"name\(\)='dc:title'"),
        (compile_xpath, "//a[has-class()]", "quoted names"),
        (compile_xpath, "//a[re:test(., '(')]", "invalid regex"),
        (compile_xpath, "//a[matches(., 'x')]", "unknown function"),
        (compile_xpath, "count(1)", "node-set"),
        (compile_xpath, "(" * 50 + "a" + ")" * 50, "nested more than"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_selectors_are_refused(compile_, text, reason):
    with pytest.raises(ValueError, match=reason):
        compile_(text)


def test_a_slow_regex_fails_its_field_alone():
    plan = compile_rules({"slow": "//p[re:test(., '^(a|aa)+$')]", "fine": "b"})
    problems = []
    row = apply_rules(plan, Page(f"<p>{'a' * 80}!</p><b>x</b>"), problems)
    assert row == {"slow": None, "fine": "x"}
    assert [(p.field, p.kind) for p in problems] == [("slow", "failure")]
    assert "took more than" in problems[0].reason
