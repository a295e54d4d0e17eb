import json

import pytest

from scrapai.jsonpath import compile_path
from scrapai.processors import Blocks
from tests.processors.support import run, same

DATA = {"a": [{"b": 1, "c": [1, 2]}, {"c": [3]}, {"b": 0}], "x y": {"0": "z"}, "og.title": "t"}


@pytest.mark.parametrize(
    ("path", "want"),
    [
        ("", DATA),
        ("$", DATA),
        ("a.0.b", 1),
        ("$.a[-1].b", 0),
        ("a[*].b", [1, 0]),
        ("a.*.c.*", [1, 2, 3]),
        ("a.*.none", []),
        ("none.*", None),
        ("a.3", None),
        ("a.b", None),
        ("x y.0", "z"),
        ("x y.*", ["z"]),
        ("og.title", "t"),
        ("['og.title']", "t"),
        (r"og\.title", "t"),
        ("og.title.0", None),
    ],
)
def test_path(path, want):
    assert same(compile_path(path)(DATA), want)


@pytest.mark.parametrize(
    "path", ["a..b", "a.", "a[", "a[?(@.b)]", "a[0:2]", "$..", "$[?]", "a." * 200]
)
def test_bad_path(path):
    with pytest.raises(ValueError, match="invalid path"):
        compile_path(path)


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ('{"id": 123456789012345678901234567890}', {"id": "123456789012345678901234567890"}),
        ("[NaN, Infinity, 1e999, 1.5]", [None, None, "1e999", 1.5]),
        (r'{"cut": "a\ud83d", "whole": "\ud83d\ude00"}', {"cut": "a\ufffd", "whole": "😀"}),
        ("{a: 'b', c: [1,],};", {"a": "b", "c": [1]}),
        ('{"a": "&quot;"}', {"a": "&quot;"}),
        ("1, 2", None),
        ('{"a": 1', None),
        ("[" * 101 + "]" * 101, None),
        ("[" * 100_000, None),
        ({"a": 1}, {"a": 1}),
    ],
    ids=lambda value: str(value)[:30],
)
def test_parse_json(text, want):
    assert same(run(text, "parse_json"), want)


@pytest.mark.parametrize(
    "text",
    [
        '<!-- {"name": "A // b, ]"} -->',
        '//<![CDATA[\n{"name": "A // b, ]"}\n//]]>',
        '/*<![CDATA[*/{"name": "A // b, ]"}/*]]>*/',
        '<![CDATA[{"name": "A // b, ]"}]]>',
        '{"name": "A // b, ]", // the "name\n}',
        '\ufeff[{"name": "A // b, ]", "tags": ["x",],},]',
        '{"@type": "WebSite"}{"name": "A // b, ]"};',
        '{"@type": "WebSite"},\n{"name": "A // b, ]"}',
        '[{"@graph": {"name": "A // b, ]"}}]',
        r'{"note": "it\'s 5\ cm", "name": "A // b, ]"}',
        "{'name': 'A // b, ]'}",
        '{"name": {"@value": "A // b, ]", "@language": "en"}}',
        '{"name": "A &#47;/ b&comma; ]"}',
    ],
)
def test_json_ld_as_sites_write_it(text):
    assert run(text, "ldjson:name") == "A // b, ]"


PAGE = Blocks(
    [
        json.dumps({"@type": "Organization", "@id": "#o", "name": "Shop", "owns": {"@id": "#p"}}),
        "{broken",
        json.dumps(
            {
                "@graph": [
                    {"@type": "WebPage", "name": "Lamp | Shop"},
                    {
                        "@type": ["https://schema.org/Product"],
                        "@id": "#p",
                        "name": "Lamp &amp; shade",
                        "url": "/p?a=1&copy=2",
                        "brand": {"@id": "#o"},
                        "image": "a.png",
                        "offers": {"@type": "Offer", "price": 0},
                        "review": [{"author": {"@id": "#o"}}, {"author": {"name": "Ann"}}],
                    },
                ]
            }
        ),
    ]
)


@pytest.mark.parametrize(
    ("path", "want"),
    [
        ("name", "Lamp & shade"),
        ("Organization.name", "Shop"),
        ("Product.url", "/p?a=1&copy=2"),
        ("Offer.price", 0),
        ("@graph.0.name", "Lamp | Shop"),
        ("*.name", ["Shop", "Lamp | Shop", "Lamp & shade"]),
        ("brand.owns.brand.name", "Shop"),
        ("brand", {"@type": "Organization", "@id": "#o", "name": "Shop", "owns": {"@id": "#p"}}),
        ("offers.price", 0),
        ("offers.0.price", 0),
        ("offers.1.price", None),
        ("image.*", ["a.png"]),
        ("review.author.name", "Shop"),
        ("review.*.author.name", ["Shop", "Ann"]),
    ],
)
def test_paths_across_blocks(path, want):
    assert run(PAGE, f"ldjson:{path}") == want


def test_a_path_that_may_lie_in_a_broken_block_is_a_failure():
    problems = []
    run(PAGE, "ldjson:sku", problems=problems)
    run(PAGE[0], "ldjson:sku", problems=problems)
    assert [problem.kind for problem in problems] == ["failure", "miss"]


def test_a_result_is_not_shared_with_the_next():
    run(PAGE, "ldjson:offers")["price"] = 9
    assert run(PAGE, "ldjson:offers.price") == 0


@pytest.mark.parametrize(
    ("value", "want"),
    [
        ({"lng": -3.7, "lat": 40.4}, "40.4,-3.7"),
        ("geoLat=40.4&geoLng=-3.7", "40.4,-3.7"),
        ("Flat 3, lat: 40,4 lon: 3,7 W", "40.4,-3.7"),
        ("40.4, −3.7", "40.4,-3.7"),
        ("https://maps.example/?q=40.4%2C-3.7&z=9", "40.4,-3.7"),
        ("https://maps.example/@40.4,-3.7,15z", "40.4,-3.7"),
        ('{"type": "Point", "coordinates": [-3.7, 40.4]}', "40.4,-3.7"),
        ("POINT(-3.7 40.4)", "40.4,-3.7"),
        ("40°24′0″N 3°42′0″W", "40.4,-3.7"),
        ("33.9° S, 18.4° E", "-33.9,18.4"),
        ("lat: 140.4, lng: 3.7", None),
        ("12, 14 High Street", None),
    ],
)
def test_parse_coordinates(value, want):
    assert run(value, "parse_coordinates") == want


SPECS = {"specs": [{"k": "Width", "v": 40}, {"k": "Depth", "v": 55}], "é": {"v": [1, 2]}}


@pytest.mark.parametrize(
    ("path", "first", "every"),
    [
        ("$.specs[?@.k=='Depth'].v", 55, [55]),
        ("$.specs[?@.v > 99].v", None, []),
        ("$..v", 40, [40, 55, 1, 2]),
        ("$.specs[?count(@.*) == 2 && @.k != '*,:]'].v", 40, [40, 55]),
        ("$.specs[?@.v == 40, ?@.v == 55].k", ["Width", "Depth"], ["Width", "Depth"]),
        ("$..specs[?@.v == 55].*", ["Depth", 55], ["Depth", 55]),
        ("$.specs[0:1].k", ["Width"], ["Width"]),
        ("$.specs[1]['k','v']", ["Depth", 55], ["Depth", 55]),
        ("$.specs[?search(@.k, 'ep')].v", 55, [55]),
        ("$.specs[?match(@.k, 'ep')].v", None, []),
        (r"$['\u00e9'].v[0]", 1, [1]),
    ],
)
def test_rfc_9535(path, first, every):
    assert compile_path(path)(SPECS) == first
    assert compile_path(path, every=True)(SPECS) == every


def test_a_query_in_json_ld():
    text = '{"offers": [{"size": "S", "price": 3}, {"size": "L", "price": 5}]}'
    assert run(text, "ldjson:$.offers[?@.size=='L'].price") == 5
