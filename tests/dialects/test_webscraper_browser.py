"""Sitemaps that click and scroll."""

import pytest

from tests.dialects.support import many, selector, sitemap, stored
from tests.fetching.support import needs_browser

pytestmark = needs_browser

VALUE = selector("Text", "v", "b", "row")
IF_CLICKED = "discard-when-click-element-exists"
TABS = """<button onclick="show('b')">1</button><button onclick="show('c')">2</button>
<ul><li><b>a</b></ul>
<script>const show = (v) => document.querySelector("ul").innerHTML = `<li><b>${v}</b>`</script>"""
MORE = """<ul><li><b>a</b></ul><button onclick="more(this)">More</button><script>
const left = ["b", "c"], list = document.querySelector("ul");
const more = (me) => { list.innerHTML KEEP `<li><b>${left.shift()}</b>`; left[0] || me.remove() }
</script>"""
FEED = """<style>li { height: 150vh }</style><ul><li><b>a</b></ul><script>
const left = ["b", "c"];
onscroll = () => left[0] && scrollY + innerHeight > document.body.offsetHeight - 50 &&
  document.querySelector("ul").insertAdjacentHTML("beforeend", `<li><b>${left.shift()}</b>`)
</script>"""


def clicking(kind, **keys):
    return [
        many("ElementClick", "row", "li", clickElementSelector="button", clickType=kind, **keys)
    ]


PAGER = [
    selector(
        "Pagination", "next", "button:contains('More')", "_root", "next", paginationType="auto"
    ),
    selector("Element", "row", "li", "next"),
]


@pytest.mark.parametrize(
    ("page", "selectors", "wanted"),
    [
        (TABS, clicking("clickOnce"), "abc"),
        (TABS, clicking("clickOnce", discardInitialElements="discard"), "bc"),
        (MORE.replace("KEEP", "+="), clicking("clickMore", delay=50), "abc"),
        (MORE.replace("KEEP", "="), PAGER, "abc"),
        (TABS, [{**clicking("clickOnce")[0], "multiple": False}], "c"),
        ("<li><b>a</b>", clicking("clickOnce", discardInitialElements=IF_CLICKED), "a"),
        (FEED, [many("ElementScroll", "row", "li")], "abc"),
    ],
    ids=["tabs", "discard", "more", "pagination", "single", "no button", "scroll"],
)
def test_rows_that_appear_in_the_browser(cli, site, page, selectors, wanted):
    site["/"] = f"<!doctype html><h1>T</h1>{page}"
    cli.add(sitemap(*selectors, VALUE, selector("Text", "t", "h1"), url=f"{site.url}/"))
    cli("crawl", "site")
    assert stored(cli.items()) == [{"t": "T", "v": value} for value in wanted]
