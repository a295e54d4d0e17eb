import random
import re

import pytest

from scrapai import extract
from scrapai.extraction.page import Page
from scrapai.inference.analyze.overview import repeated_blocks
from scrapai.inference.analyze.queries import fields_giving
from scrapai.inference.selectors import selectors_for
from scrapai.inference.url_patterns import link_patterns
from scrapai.markup.selectors import compile_css


def root(html):
    return Page(html).html.root


@pytest.mark.parametrize(
    ("html", "best"),
    [
        ('<b itemprop="price" id="p" class="cost">x</b>', 'b[itemprop="price"]'),
        ('<b></b><b id="e10293" class="mt-2 css-1x9z8 cost">x</b>', "b.cost"),
        ('<p><b class="n"></b></p><p class="offer"><b class="n">x</b></p>', "p.offer b.n"),
        ("<dt>Size<dd>1<dt>Weight<dd>x", 'dt:contains("Weight") + dd'),
        ('<ul id="list"><li>1<li>x</ul>', "#list > li:nth-of-type(2)"),
    ],
)
def test_the_sturdiest_selector_comes_first(html, best):
    scope = root(html)
    assert selectors_for(scope.xpath("//*[text() = 'x']")[0], scope)[0] == best


@pytest.mark.parametrize("seed", range(10))
def test_every_selector_offered_finds_its_element(seed):
    pieces = [
        *("<div>", "</div>", "<p class='a 2b'>", "<i id='x\"y'>", "<b name='a\\\n\"'>", "<dt>k:"),
        *("<dd>", "<table><tr><td>", "<template>", "<svg><clipPath>", "</svg>", "<a:b>", "<x<y>"),
        *("<div>" * 15, "<th>'\"", "<li class='é -'>", "<u class='--dark -1' id='--x'>"),
    ]
    scope = root("".join(random.Random(seed).choices(pieces, k=25)))
    for element in scope.iter_elements():
        offered = selectors_for(element, scope)
        assert offered
        assert {compile_css(css).first(scope) for css in offered} == {element}, offered


def test_records_outrank_menus_and_a_grids_rows_are_one_block():
    card = '<div class="col-4 card {}"><a href="/p">Name</a><b class="price">5</b></div>'
    grid = f"<div>{card.format('odd')}{card.format('sale')}</div>" * 3
    best = repeated_blocks(root(f"<nav>{'<a href=/>x</a>' * 40}</nav>{grid}"))[0]
    assert (best.selector, len(best.elements)) == ("div.card", 6)
    assert best.fields == {"a": "Name", "b.price": "5", "a@href": "/p"}


def test_link_patterns_match_their_own_links_alone():
    groups = {
        r"/item/\d+$": ["/item/1", "/item/22", "/item/3#reviews", "//www.a.example/item/4"],
        r"/blog/[^/]+\.html$": ["/blog/a.html", "/blog/b.html", "/blog/a-long-slug-here.html"],
        r"/list\?page": ["/list?page=2", "/list?page=3&sort=a"],
        r"^https?://[^/]+/\d+$": ["/7"],
        "/about$": ["/about"],
    }
    hrefs = [href for group in groups.values() for href in group]
    hrefs += ["https://b.example/item/9", "mailto:x@a.example", "#top", "/about"]
    found = link_patterns(Page("".join(f'<a href="{h}">' for h in hrefs), "https://a.example/"))
    assert [(one.pattern, len(one.urls)) for one in found] == [
        (pattern, len(group)) for pattern, group in groups.items()
    ]
    urls = [url for one in found for url in one.urls]
    for one in found:
        assert [url for url in urls if re.search(one.pattern, url)] == one.urls


@pytest.mark.parametrize(
    ("body", "values"),
    [
        (
            """<script>s = {"a.b": [{"t": "Elm box"}]}</script><img alt="An elm box">
            <div><p>Our elm box is small.</p><h2>Elm\n <b>box</b></h2></div>""",
            ["Elm\n box", "Our elm box is small.", "An elm box", "Elm box"],
        ),
        ('{"list": [{"t": "x"}, {"t": "Elm box"}]}', ["Elm box"]),
    ],
)
def test_the_fields_found_for_a_text_give_that_text(body, values):
    found = fields_giving(Page(body), "ELM  BOX", 10)
    assert [{extract(body, {"v": f})["v"] for f in place["fields"]} for place in found] == [
        {value} for value in values
    ]
