"""Text and Markdown as a browser shows the page."""

import pytest

from scrapai import extract
from scrapai.extraction.page import Page
from scrapai.extraction.rules import apply_rules, compile_rules
from tests.processors.support import run


def read(markup, get):
    return extract(f"<main>{markup}</main>", {"v": {"css": "main", "get": get}})["v"]


@pytest.mark.parametrize("get", ["all_text", "markdown"])
@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ("a<span hidden>x</span> b", "a b"),
        ('a<i style="color:red; DISPLAY : none !important">x</i> b', "a b"),
        ('<span style="visibility:hidden">00</span>7 <span class="sortkey">x</span>', "7"),
        ('<span class="hidden md:inline">a</span> <span class="d-none">x</span>', "a"),
        ('<span aria-hidden="true">a</span> <span class="sr-only">b</span>', "a b"),
        ('<span hidden="until-found">a</span> <span style="--x-display:none">b</span>', "a b"),
        ("a<div hidden>b</div><x-answer hidden><p>c</p></x-answer>", "a b c"),
        ("<x-a><template shadowrootmode=open>a</template></x-a><template>x</template>", "a"),
        (
            "<x-a><template shadowrootmode=open>a <slot name=n>x</slot> <slot></slot> "
            "<slot name=m>d"
            "</slot></template>c<span slot=n>b</span><span slot=none>x</span></x-a>",
            "a b c d",
        ),
        (
            "<x-a><template shadowrootmode=open>a <x-b><template shadowrootmode=closed>b <slot>"
            "</slot></template><slot></slot></x-b></template>c</x-a>",
            "a b c",
        ),
    ],
)
def test_only_what_shows_is_read(markup, words, get):
    assert read(markup, get).split() == words.split()


def test_the_page_and_the_match_itself_are_left_alone():
    rules = {"a": {"css": "p", "get": "all_text"}, "b": {"css": "b", "get": "all_text"}, "c": "p"}
    assert extract("<p>1<b hidden>2<i>3</i></b>", rules) == {"a": "1", "b": "23", "c": "123"}


def test_a_hidden_cell_keeps_its_column():
    table = "<table><tr><th hidden>Id<th>N<tr><td hidden>7<td><span hidden>004</span>4</table>"
    assert read(table, "table_json") == [{"Id": "7", "N": "4"}]


@pytest.mark.parametrize(
    "image",
    [
        '<img src="data:image/gif;base64,R0" data-src="/9.jpg">',
        '<img src="/blur.jpg" data-lazy-src="/9.jpg"><noscript><img src="/9.jpg"></noscript>',
        '<img data-original="/9.jpg">',
        '<img src="data:," nitro-lazy-src="/9.jpg">',
        '<img src="/img/loading.gif" data-fallback-src="/0.jpg" data-img-url="/9.jpg">',
        '<img src="data:,"><noscript><img src="/9.jpg"></noscript>',
        '<img src="/9.jpg" data-zoom-src="/18.jpg">',
        '<img src="/img/blank.gif" data-srcset="/1.jpg 100w,/9.jpg 900w, /5.jpg 500w">',
        '<img data-src="/{width}.jpg" data-widths="[1, 9]">',
        '<picture><source data-srcset="/9.jpg"><img src="data:,"></picture>',
        '<img src="/9.jpg" srcset="/18.jpg 2x" data-src="">',
    ],
)
def test_lazy_images(image):
    assert read(image, "markdown") == "![](/9.jpg)"


@pytest.mark.parametrize(
    "code",
    [
        "<div>a</div><div><br></div><div>  b</div>",
        "<code><div>a\n</div><div>\n</div><div>  <b>b</b>\n</div></code>",
        '<code><span class="line">a</span><span class="line"></span><span class="line">  b</span>',
        '<span class="line">a</span>\n<span class="line"></span>\n<span class="line">  b</span>',
        '<span class="token-line">a<br></span><span class="token-line"><br></span>  b',
    ],
)
def test_lines_of_code(code):
    assert read(f"<pre>{code}</pre>", "all_text") == "a\n\n  b"
    assert read(f"<pre>{code}</pre>", "markdown") == "```\na\n\n  b\n```"


def test_noscript_neither_ends_the_head_nor_hides_its_content():
    page = '<head><noscript><p>Turn it on<img src="/a"></noscript><title>T</title></head><p>Body'
    rules = {"title": "head > title", "image": "noscript img@src", "text": "body p"}
    assert extract(page, rules) == {"title": "T", "image": "/a", "text": "Body"}


def test_xhtml():
    body = """<?xml version="1.0" encoding="ISO-8859-15"?><html><head><title/><script src="a/b"/>
    <script>//<![CDATA[\nx = {a: "<b/>"}\n//]]></script></head>
    <body><a id="top"/><h1><![CDATA[<5]]> €<br/>each</h1><textarea/><p>End</p></body></html>"""
    page = Page(body.encode("iso-8859-15"), content_type="application/xhtml+xml")
    rules = {"h": "body > h1", "p": "p", "a": {"css": "script", "json_path": "a"}}
    assert apply_rules(compile_rules(rules), page, []) == {
        "h": "<5 €\neach",
        "p": "End",
        "a": "<b/>",
    }


def test_an_escaped_cdata_wrapper_is_not_text():
    assert run("<![CDATA[<p>Oak</p><p>desk</p>]]>", "strip_html") == "Oak\ndesk"
