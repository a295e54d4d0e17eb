"""What a sitemap makes of one page, and what is said of it at import."""

import random
import re
import time
from itertools import pairwise

import pytest

from tests.dialects.support import URL, extracted, load, many, refusal, selector, sitemap


def rows(html, *selectors):
    return extracted(load(sitemap(*selectors)).config, "start_page", html).rows


def test_each_kind_of_single_value():
    html = """<h1> A  <script>x</script>b<br>c </h1><p>Now <b>12.50</b></p>
        <img src="i.png" alt=" raw "><a href="../x#top">To x</a><li title="1">u<li>v"""
    assert rows(
        html,
        selector("Text", "text", "h1", regex="", delay=""),
        selector("Text", "price", "p", regex=r"(?<=Now )(\d+)\.\d+"),
        selector("Text", "no match", "p", regex="Was"),
        selector("Text", "missing", "h2"),
        selector("Text", "unfinished", ""),
        selector("HTML", "html", "p"),
        selector("ElementAttribute", "alt", "img", extractAttribute="alt"),
        selector("Image", "photo", "img"),
        selector("Link", "link", "a"),
        many("Group", "group", "li", extractAttribute="title"),
        selector("Text", "lines", "li", multipleType="singleColumnWithSeparator"),
        selector("Text", "no lines", "dd", multipleType="singleColumnWithSeparator"),
        many("Text", "n", "li", multipleType="multipleColumns", columnCount=3),
    ) == [
        {
            "text": "A  b\nc",
            "price": "12.50",
            "no match": None,
            "missing": None,
            "unfinished": None,
            "html": "Now <b>12.50</b>",
            "alt": " raw ",
            "photo-src": f"{URL}i.png",
            "link": "To x",
            "link-href": "https://shop.example/x#top",
            "group": [{"group": "u", "group-title": "1"}, {"group": "v", "group-title": None}],
            "lines": "u\nv",
            "no lines": None,
            **{"n_1": "u", "n_2": "v", "n_3": None},
        }
    ]


@pytest.mark.parametrize(
    ("kind", "html"),
    [
        ("linkFromInnerText", "<b>/x</b>"),
        ("linkFromAttributes", "<b class=go data-to='/x'>go</b>"),
        ("linkFromInlineScript", """<b onclick="track('a'); location.href = '/x'">go</b>"""),
        ("linkFromInlineScript", """<b onclick='window.open("/x", "new")'>go</b>"""),
    ],
)
def test_link_types(kind, html):
    [row] = rows(html, selector("Link", "to", "b", linkType=kind))
    assert row["to-href"] == "https://shop.example/x"


def test_multiple_siblings_are_concatenated_and_each_has_the_single_values():
    selectors = [many("Text", "b", "b"), selector("Text", "t", "h1"), many("Text", "i", "i")]
    assert rows("<h1>T</h1><b>1</b><i>3</i><b>2</b>", *selectors) == [
        {"t": "T", "b": "1"},
        {"t": "T", "b": "2"},
        {"t": "T", "i": "3"},
    ]
    assert rows("<h1>T</h1><b>1</b>", *selectors) == [{"t": "T", "b": "1"}, {"t": "T"}]
    assert rows("<p>", *selectors) == []


def test_children_search_only_descendants():
    html = "<div class=x id=a><p>direct<div><p>deep</div></div><div class=x id=b><i>none</i></div>"
    assert rows(
        html,
        selector("Text", "inner", "div", "box"),
        selector("Text", "either", "div.x, i", "box"),
        selector("Text", "child", "> p:last", "box"),
        selector("Text", "own", "_parent_:contains('none')", "box"),
        selector("ElementAttribute", "id", "_parent_", "box", extractAttribute="id"),
        many("Element", "box", ".x"),
    ) == [
        {"inner": "deep", "either": None, "child": "direct", "own": None, "id": "a"},
        {"inner": None, "either": "none", "child": None, "own": "none", "id": "b"},
    ]


def test_a_single_element_is_its_first_match_even_when_that_is_empty_or_absent():
    selectors = [
        selector("Element", "box", "div, p"),
        selector("Text", "in box", "b", "box"),
        selector("Element", "list", "ul"),
        many("Text", "entry", "li", "list"),
    ]
    html = "<p></p><div><b>late</b></div><ul><li>1<li>2</ul><ul><li>3</ul>"
    assert rows(html, *selectors) == [{"in box": None, "entry": n} for n in "12"]
    assert rows("<ul><li>1</ul>", *selectors) == [{"in box": None, "entry": "1"}]
    assert rows("<ul></ul><ul><li>1</ul><p><b>x", *selectors) == [{"in box": "x"}]


def test_an_element_limit():
    selectors = [many("Element", "e", "li", elementLimit=2), selector("Text", "v", "_parent_", "e")]
    assert rows("<li>1<li>2<li>3", *selectors) == [{"v": "1"}, {"v": "2"}]


def test_a_column_may_have_any_name():
    generator = random.Random(6)
    for _ in range(60):
        name = "".join(
            generator.choices(""".[]*$\\"' 0é名->:""", k=generator.randint(1, 4))
        ) + "x" * generator.randint(0, 1)
        if name.strip():
            inside = [selector("Element", "a.b", "p"), selector("Element", "c", "i", "a.b")]
            found = rows("<p><i><b>v", *inside, selector("Text", name, "b", "c"))
            assert found == [{name: "v"}]


def test_a_table_finds_its_columns_by_their_headers():
    html = """<table><thead><tr><th> Name </th><th>Unit\n price</th><th>Note</th></thead>
        <tr><th>a<td>1<td>x<tr><td colspan=2>b</table>
        <table><thead><tr><td>Unit price<td>Name</thead><tr><td>3<td>c</table>"""
    columns = [
        {"header": "Name", "name": "name", "extract": True},
        {"header": "Unit price", "name": "price", "extract": True},
        {"header": "Note", "name": "note", "extract": False},
        {"header": "Gone", "name": "gone", "extract": True},
    ]
    wanted = [
        {"name": n, "price": p, "gone": None} for n, p in (("a", "1"), ("b", None), ("c", "3"))
    ]
    assert rows(html, many("Table", "t", "table", columns=columns)) == wanted
    assert rows(html, selector("Table", "t", "table", columns=columns)) == wanted[:2]
    own = {"tableHeaderRowSelector": "tr:first", "tableDataRowSelector": "tr:gt(0)"}
    assert rows(html, many("Table", "t", "table", columns=columns, **own)) == wanted


@pytest.mark.parametrize(
    ("pattern", "text", "wanted"),
    [
        (r"\d+", "٣ and 4", "4"),
        (r"\w+", "été", "t"),
        (r"\bt", "été", "t"),
        (r"[^\d\s]+", "1\xa0ab", "ab"),
        (r"[\W]+", "aé", "é"),
        (r"[\w-.]+@", "a-b.c@d", "a-b.c@"),
        (r"a[^]b", "a\nb", "a\nb"),
        (r"a[]|b", "ab", "b"),
        (r"(?<n>\w)\k<n>", "abbc", "bb"),
        (r"a{,2}|x{e}", "aa x{e}", "x{e}"),
        (r"[[:alpha:]]", "b a]", "a]"),
        (r"\A\/", "xA/", "A/"),
        (r"\ud83d\ude00", "a😀", "😀"),
    ],
)
def test_regexes_are_javascripts(pattern, text, wanted):
    assert rows(f"<p>{text}", selector("Text", "v", "p", regex=pattern)) == [{"v": wanted}]


TITLE = selector("Text", "title", "h1")


def test_start_urls_and_names():
    urls = ["https://www.a.example/%5B1-4%5D", "https://b.example/[01-100:10]?p=[01-12]"]
    config = load({**sitemap(TITLE), "startUrl": urls}).config
    assert [start.url for start in config.start_urls] == [
        "https://www.a.example/[1-4]",
        "https://b.example/[1-100:10]?p=[01-12]",
    ]
    assert config.allowed_domains == ["a.example", "b.example"]
    names = [load(sitemap(TITLE, _id=title)).config.name for title in ("茶", "酒", "Thé vert")]
    assert len(set(names)) == 3
    assert re.fullmatch(r"The_vert-\w+", names[2])
    assert load(sitemap(TITLE, _id="茶"), name="tea").config.name == "tea"


def test_our_own_keys_may_be_added():
    ours = {"allowed_domains": "cdn.example", "browser": True, "settings": {"DOWNLOAD_DELAY": 2}}
    loaded = load(sitemap({**TITLE, "delay": "750"}, **ours))
    assert loaded.warnings == []
    assert loaded.config.allowed_domains == ["cdn.example", "shop.example"]
    assert loaded.config.settings.dump() == {"DOWNLOAD_DELAY": 2, "VISIT_ONCE": True}
    assert loaded.config.callback("start_page").browser.wait_ms == 750


def test_what_is_left_out_is_named():
    warnings = load(
        sitemap(
            selector("Image", "photo", "img", downloadImage=True, delay=500, newer={"on": False}),
            selector("Text", "orphan", "p", "deleted"),
        )
    ).warnings
    assert [warning.partition(":")[0] for warning in warnings] == [
        "selectors -> 0 (photo) -> downloadImage",
        "selectors -> 0 (photo) -> delay",
        "selectors -> 1 (orphan)",
        "startUrl",
        "browser",
    ]


def clicking(name, button, kind, *parents):
    return many("ElementClick", name, "li", *parents, clickElementSelector=button, clickType=kind)


def test_clicks_are_addressed_from_the_top_of_the_page():
    config = load(
        sitemap(
            many("ElementScroll", "post", "article, .post", delay=1500),
            clicking("unfold", "> .more", "clickOnce", "post"),
            clicking("banner", ".accept", "clickOnce"),
            selector("Text", "body", "p", "post"),
        )
    ).config
    assert config.callback("start_page").browser.dump() == {
        "scroll": True,
        "click": "article > .more, .post > .more, .accept",
        "click_each": True,
        "collect": "article, .post",
        "wait_ms": 1500,
    }


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (
            sitemap(TITLE, selector("Text", "b", "p[")),
            "selectors -> 1 (b) -> selector: invalid CSS",
        ),
        (sitemap(selector("Text", "b", "iframe:iframe p")), "(b) -> selector: invalid CSS"),
        (sitemap({**TITLE, "regex": "("}), "selectors -> 0 (title) -> regex: invalid regex"),
        (sitemap({**TITLE, "mutliple": True}), "(title) -> mutliple: unknown key"),
        (sitemap({**TITLE, "type": "SelectorScriptData"}), "(title) -> type:"),
        (sitemap(selector("PopupLink", "b", "a")), "(b) -> type: a URL that only a click"),
        (sitemap(selector("Link", "b", "a", linkType="linkFromRedirect")), "(b) -> linkType"),
        (sitemap(many("Element", "b", "p", "_root", "b")), "(b) -> parentSelectors: an element"),
        (
            sitemap(
                *(clicking(name, f".{name}", "clickMore") for name in "ab"),
                selector("Text", "t", "p", "a", "b"),
            ),
            "1 (b): its rows could not be told from those of a",
        ),
        (sitemap(selector("Text", "_url", "p")), "under _root -> extract -> _url: every item"),
        (sitemap(7), "selectors -> 0: Input should be an object"),
        (sitemap(), "selectors: none has _root"),
        (sitemap(TITLE, url="shop.example"), "startUrl -> 0: URL scheme"),
        (sitemap(TITLE, url="http://10.0.0.1/"), "startUrl -> 0: "),
        (sitemap(TITLE, url=f"{URL}[9-1]"), "startUrl -> 0: the range"),
        (sitemap(TITLE, websiteStateSetup={"enabled": True}), "websiteStateSetup: "),
        ({"_id": "a", "starturl": URL, "selectors": [TITLE]}, "did you mean 'startUrl'"),
    ],
)
def test_refusals_point_at_the_sitemaps_own_keys(document, words):
    assert words in refusal(document)


@pytest.mark.parametrize(("kind", "css"), [("Element", "p"), ("ElementScroll", "p, i, b")])
def test_selectors_that_multiply_are_refused_quickly(kind, css):
    levels = [["_root"], *([f"{n}{side}" for side in "abc"] for n in range(14))]
    selectors = [
        many(kind, name, css, *parents) for parents, names in pairwise(levels) for name in names
    ]
    started = time.process_time()
    assert "selectors" in refusal(sitemap(*selectors, selector("Text", "v", "p", *levels[-1])))
    assert time.process_time() - started < 1
