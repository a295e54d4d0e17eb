"""Sitemaps that click and scroll."""

from tests.dialects.support import load, many, selector, sitemap, stored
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
# Each tab has its own "More", and each row can be unfolded.
NESTED = """<a onclick="tab('ab')">1</a><a onclick="tab('cd')">2</a><div><ul></ul></div><script>
const add = (v) => document.querySelector("ul").insertAdjacentHTML("beforeend",
  `<li><b></b>Row ${v} <i onclick="parentNode.firstChild.append('${v}'); this.remove()">Open</i>`);
const tab = ([one, two]) => { document.querySelector("div").innerHTML =
  `<ul></ul><button onclick="add('${two}'); this.remove()">More</button>`; add(one) }</script>"""
TWO_LEVELS = [
    selector("Pagination", "tab", "a", "_root", "tab", paginationType="clickOnce"),
    many("ElementClick", "row", "li", "tab", clickElementSelector="button", clickType="clickMore"),
    selector("ElementClick", "open", "_parent_", "row", clickElementSelector="i"),
]


CASES = {
    "tabs": (TABS, clicking("clickOnce"), "abc"),
    "discard": (TABS, clicking("clickOnce", discardInitialElements="discard"), "bc"),
    "more": (MORE.replace("KEEP", "+="), clicking("clickMore", delay=50), "abc"),
    "pagination": (MORE.replace("KEEP", "="), PAGER, "abc"),
    "single": (TABS, [{**clicking("clickOnce")[0], "multiple": False}], "c"),
    "no_button": ("<li><b>a</b>", clicking("clickOnce", discardInitialElements=IF_CLICKED), "a"),
    "scroll": (FEED, [many("ElementScroll", "row", "li")], "abc"),
    "nested": (NESTED, TWO_LEVELS, "abcd"),
}


def test_rows_that_appear_in_the_browser(cli, site):
    """Each sitemap becomes one callback of a spider, so that one browser renders them all."""
    config = site.config(start_urls=[], callbacks={})
    for name, (page, selectors, _) in CASES.items():
        site[f"/{name}"] = f"<!doctype html><h1>T</h1>{page}"
        imported = load(sitemap(*selectors, VALUE, selector("Text", "t", "h1"))).config.dump()
        (config["callbacks"][name],) = imported["callbacks"].values()
        config["start_urls"].append({"url": f"{site.url}/{name}", "callback": name})
        config["settings"] = imported["settings"] | {"CONCURRENT_REQUESTS_PER_DOMAIN": 8}
    items = cli.scrape(config)
    assert {name: stored(i for i in items if i["_callback"] == name) for name in CASES} == {
        name: [{"t": "T", "v": value} for value in wanted] for name, (*_, wanted) in CASES.items()
    }
