import json
import subprocess
import sys

import pytest

from scrapai import extract
from scrapai.config.base import Leniency, validate
from scrapai.config.callbacks import Callback
from scrapai.errors import ConfigError

PAGE = """<div class="d" data-n="7"> One <b>two</b>\n  <br>three<script>x()</script>\
<p>Four</p></div>
<a href="/a">A</a><a name="top">B</a><a href="/c"> C </a>
<dl><dt>No. of legs:</dt><dd>3</dd><dd class="u">pcs</dd></dl>
<script id="s">var a = [0];
window.state = {items: [{id: 1, on: !0}, {id: 2,}], u: undefined};</script>
<script id="p">load(JSON.parse("{\\"k\\": \\"v}\\"}"))</script>
<script type="application/json">{"n": 0, "big": 123456789012345678901234}</script>"""

SPELLINGS = [
    (".d", "One two\n  \nthreeFour"),
    ({"css": ".d", "get": "all_text"}, "One two\nthree\nFour"),
    ({"css": ".d", "to_text": True}, "One two\nthree\nFour"),
    ({"selector": ".d", "clean": True}, "One two threeFour"),
    ({"css": ".d", "to_markdown": True}, "One **two**  \nthree\n\nFour"),
    ({"css": "b"}, "<b>two</b>"),
    ({"css": "dl", "get": "html"}, '<dt>No. of legs:</dt><dd>3</dd><dd class="u">pcs</dd>'),
    ({"selector": "b", "output": "outer_html"}, "<b>two</b>"),
    ({"selector": ".d", "attribute": "data-n", "parser": "parse_int"}, 7),
    ({"selector": "a", "multiple": True}, ["A", "B", "C"]),
    ({"selector": "a", "type": "list", "output": "@href"}, ["/a", "/c"]),
    ({"selector": "a", "type": "item"}, "A"),
    ({"css": "a::text", "get_all": True}, ["A", "B", " C "]),
    ("a@href", "/a"),
    ("a[href='x@y']", None),
    ("//a[@name]@name", "top"),
    ("//a[3]/@href", "/c"),
    ({"selector": "body/a", "selector_type": "xpath"}, "A"),
    ({"xpath": "count(//a)", "processors": [{"type": "cast", "to": "int"}]}, 3),
    (
        {"type": "nested_list", "xpath": "//a[@href]", "extract": {"u": "@href"}},
        [{"u": "/a"}, {"u": "/c"}],
    ),
    (
        {
            "type": "nested_list",
            "selector": "a",
            "extract": {"n": {"selector": "@name", "required": True}},
        },
        [{"n": "top"}],
    ),
    (
        {"css": "dl", "extract": {"a": {"selector": "dd", "hidden": True}, "b": {"path": "a"}}},
        {"b": "3"},
    ),
    ({"keys": "dt", "values": "dd:not(.u)", "units": ".u"}, {"No. of legs": "3 pcs"}),
    ({"selector": "p", "keys": "dt", "values": "dd"}, None),
    ({"css": "#s", "json_path": "items.*.id"}, [1, 2]),
    ({"css": "script::text", "json_path": "k"}, "v}"),
    ({"selector": "script", "json_path": "n"}, 0),
    ({"selector": "script", "json_path": "big"}, "123456789012345678901234"),
    (
        {
            "type": "nested_list",
            "css": "#s",
            "json_path": "items",
            "extract": {"on": {"json_path": "on"}},
        },
        [{"on": True}, {"on": None}],
    ),
    ({"page": "url"}, "https://a.example/"),
]


@pytest.mark.parametrize(("field", "wanted"), SPELLINGS)
def test_each_spelling_gives_its_value_and_survives_export(field, wanted):
    assert extract(PAGE, {"v": field}, "https://a.example/") == {"v": wanted}
    callback = validate(Callback, {"extract": {"v": field}})
    assert validate(Callback, json.loads(json.dumps(callback.dump()))) == callback


def test_the_schema_knows_every_key_and_form():
    field = Callback.model_json_schema()["$defs"]["Field"]
    assert field["type"] == ["object", "string"]
    written = {key for spelled, _ in SPELLINGS if isinstance(spelled, dict) for key in spelled}
    assert written | {"path", "from", "separator"} <= field["properties"].keys()


def test_derived_fields_read_processed_values_and_virtual_ones_raw():
    rules = {
        "both": {"from": ["links", "gone", "specs.No. of legs"], "separator": "|"},
        "legs": {"path": "specs.No. of legs", "parser": "parse_int"},
        "first": {"path": "links.0"},
        "links": {"selector": "a", "multiple": True, "parser": "lowercase", "hidden": True},
        "specs": {"keys": "dt", "values": "dt + dd", "hidden": True},
        "gone": "h1",
    }
    row = extract(PAGE, {"extract_rules": rules})
    assert list(row.items()) == [("both", "A|B|C|3"), ("legs", 3), ("first", "a"), ("gone", None)]


@pytest.mark.parametrize(
    ("html", "keys", "values", "wanted"),
    [
        ("<dt>A<dt>B<dd>2<dd>3<dt>C<dd>4", "dt", "dd", {"A": None, "B": "2, 3", "C": "4"}),
        ("<dt>A<dt>B<dd>2", "dt", "dd", {"A": None, "B": "2"}),
        ("<dd>0<dt>A<dd>1<dt>B<dd>", "dt", "dd", {"A": "1", "B": ""}),
        ("<dt>A<dd>1<dt>A<dd>2<dt>A<dd>1", "dt", "dd", {"A": "1", "A_2": "2"}),
        ("<table><tr><th>H<tr><th>A<td>1<tr><td>x", "th", "td", {"H": None, "A": "1"}),
        ("<table><tr><th>A<th>B<tr><td>1<td>2", "th", "td", {"A": "1", "B": "2"}),
        ("<table><tr><th>A<th>B<tr><td>1<td>2<td>3", "th", "td", None),
        ("<table><tr><td>A<td>1<tr><td>B<td>2", "td:first-child", "td", {"A": "1", "B": "2"}),
        (
            "<p><i>1</i><b>A</b><p><b>B</b><p><i>3</i><b>C</b>",
            "b",
            "i",
            {"A": "1", "B": None, "C": "3"},
        ),
        ("<i>1</i><b>A</b><i>2</i><b>B</b>", "b", "i", {"A": "1", "B": "2"}),
        ("<li><b>A:</b> 1<li><b>B</b>: 2", "li b", "li", {"A": "1", "B": "2"}),
        ("<li> <b>A ：</b> 1<li><b>B</b> 2", "b::text", "li::text", {"A": "1", "B": "2"}),
        ("<p><b>A:</b> 1<br><b>B:</b><b>C:</b> 3", "b", "p::text", {"A": "1", "B": None, "C": "3"}),
        ("<dt>A<dd><a href=u></a>", "dt", "dd a::attr(href)", {"A": "u"}),
    ],
)
def test_labels_keep_their_own_values(html, keys, values, wanted):
    assert extract(html, {"v": {"keys": keys, "values": values}}) == {"v": wanted}


@pytest.mark.parametrize(
    "script",
    [
        r'self.a = {"k": "\x3cb\x3e\\x"};',
        r"""f(JSON.parse('{\x22k\x22: \x22<b>\\\\x\x22}'))""",
        r"""(function () { if (x) { y = [z]; } /* { */ return {k: '<b>\\x', j: void 0}; })()""",
    ],
)
def test_json_in_a_script_reads_as_javascript_would(script):
    rules = {"v": {"css": "script", "json_path": "k"}}
    assert extract(f"<script>{script}</script>", rules) == {"v": r"<b>\x"}


def test_all_text_reads_as_the_page_looks():
    html = """<div>a<span>b</span>\n c<ul><li>d<li>e&nbsp; f</ul><table><tr><td>g<td>h</table>
    <pre>i\n  j</pre><noscript>k</noscript><template>l</template><!-- m -->n</div>"""
    rules = {"v": {"css": "div", "get": "all_text"}}
    assert extract(html, rules) == {"v": "ab c\nd\ne f\ng h\ni\n  j\nn"}


def nested(depth):
    field = "b"
    for _ in range(depth):
        field = {"selector": "a", "output": {"f": field}}
    return field


@pytest.mark.parametrize(
    ("field", "problem"),
    [
        ("a[", "v: invalid CSS"),
        (3, "v: a field is a selector"),
        ({}, "v: needs one of"),
        ({"selector": "a["}, "v -> selector: invalid CSS"),
        ({"selecter": "a"}, "v -> selecter: unknown key 'selecter' (did you mean 'selector'?)"),
        ({"selector": "a", "output": "txt"}, "v -> output: 'txt' is not one of"),
        ({"selector": "a", "output": 3}, "v -> output: "),
        ({"selector": "a", "output": {"b": {"xpath": "["}}}, "v -> output -> b -> xpath: invalid"),
        ({"selector": "a", "output": {"b": {"path": "c"}}}, "v -> output -> b: there is no field"),
        ({"selector": "a", "parser": "parse_prize"}, "v -> parser: unknown parser"),
        ({"selector": "a", "parser": "strip", "processors": ["nope"]}, "v -> processors -> 0: "),
        ({"selector": "a", "type": "al"}, "v -> type: "),
        ({"selector": "a", "type": "nested_list"}, "v -> extract: required"),
        ({"selector": "a", "type": "first", "multiple": True}, "v -> type: contradicts"),
        ({"selector": "a@href", "output": "html"}, "v -> output: contradicts 'selector'"),
        ({"css": "a", "xpath": "//a"}, "v -> xpath: contradicts 'css'"),
        ({"css": "a", "path": "b"}, "v -> path: contradicts 'css'"),
        ({"css": "a", "separator": ","}, "v -> separator: goes with 'from'"),
        ({"css": "a::text", "attribute": "href"}, "v -> css: must select elements"),
        ({"json_path": "a", "attribute": "b"}, "v -> attribute: does not go with 'json_path'"),
        ({"json_path": "a["}, "v -> json_path: invalid path"),
        ({"keys": "dt"}, "v -> values: required"),
        ({"path": "v.a"}, "v: depends on itself"),
        ({"from": ["w"]}, "v: there is no field 'w'"),
        (nested(5000), "nested more than 16 deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_field_is_refused_under_the_key_that_was_written(field, problem):
    with pytest.raises(ConfigError) as refused:
        extract("", {"v": field})
    (line,) = refused.value.problems
    assert line.startswith(problem) or line.endswith(problem)


@pytest.mark.parametrize("name", ["_url", "_callback", "_scraped_at", ""])
def test_reserved_names_are_refused(name):
    with pytest.raises(ConfigError):
        extract("", {name: "h1"})


def test_lenient_validation_skips_unknown_keys():
    leniency = Leniency()
    callback = validate(Callback, {"extract": {"v": {"selector": "a", "tint": 1}}}, leniency)
    assert callback.dump() == {"extract": {"v": {"css": "a", "get": "text"}}}
    assert leniency.warnings == ["skipped unknown key 'tint'"]


def test_extract_loads_no_crawler_or_database():
    code = """import sys, scrapai
assert 'pydantic' not in sys.modules
assert scrapai.extract('<p>x', {'v': 'p'}) == {'v': 'x'}
assert not {'scrapy', 'sqlalchemy', 'twisted'} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("field", "wanted"),
    [
        ({"selector": "a"}, "a.pdf"),
        ({"css": "p"}, "b.jpg"),
        ({"selector": "img@alt"}, "c"),
        ({"first_of": ["h1", "a"]}, "a.pdf"),
        ({"selector": "a, img", "get_all": True}, ["a.pdf", "b.jpg"]),
        ({"selector": "img@src"}, None),
        ({"selector": "h1"}, None),
    ],
)
def test_a_download_gives_a_record_for_each_url(field, wanted):
    page = '<a href=a.pdf>Manual</a><a href="#">Top</a><p><img src="data:," data-src=b.jpg alt=c>'

    def record(name):
        return name and {
            "url": f"https://a.example/{name}",
            "path": None,
            "sha256": None,
            "size": None,
        }

    found = extract(page, {"v": {**field, "download": True}}, "https://a.example/")["v"]
    assert found == ([*map(record, wanted)] if isinstance(wanted, list) else record(wanted))
