import json
from random import Random
from urllib.parse import parse_qs

import pytest

from tests.command import fields
from tests.sites.site import Reply, links

ROWS = {"iterate": {"selector": "li"}, "extract": {"v": "::text"}}
OBJECTS = {"iterate": {"json_path": "data"}}
TO_DETAIL = {
    "listing": {
        "iterate": {"selector": "li", "follow": {"url": "a", "callback": "detail"}},
        "extract": {"offer": "b"},
    },
    "detail": {"extract": {"name": "h1"}},
}


def values(items):
    return sorted(item["v"] for item in items)


def offers(*pairs):
    return "".join(f"<li><b>{offer}</b>{links(href) if href else ''}" for offer, href in pairs)


def test_equal_rows_are_separate_items_and_are_not_doubled_by_a_repeat(cli, site):
    site["/"] = "<li>a<li>a<li>b"
    config = site.config(callbacks={"rows": ROWS})
    assert values(cli.scrape(config)) == values(cli.scrape(config)) == ["a", "a", "b"]


def test_rows_are_carried_to_detail_pages_which_they_may_share(cli, site):
    site["/x"], site["/y"] = "<h1>X</h1>", "<h1>Y</h1>"
    others = [("3", "/y"), ("4", None), ("5", "https://elsewhere.example/")]
    site["/"] = offers(("1", "/x"), ("2", "/x"), *others)
    expected = [
        {"offer": "1", "name": "X"},
        {"offer": "2", "name": "X"},
        {"offer": "3", "name": "Y"},
        {"offer": "4"},
        {"offer": "5"},
    ]
    assert fields(cli.scrape(site.config(callbacks=TO_DETAIL))) == expected

    site["/"] = offers(("1", "/x"), ("2b", "/x"), *others)
    expected[1]["offer"] = "2b"
    assert fields(cli.scrape(site.config(callbacks=TO_DETAIL))) == expected


def test_a_row_whose_link_is_too_long_is_stored_by_itself(cli, site):
    site["/"], site["/x"] = offers(("1", "/x"), ("2", "/" + "y" * 9000)), "<h1>X</h1>"
    items = cli.scrape(site.config(callbacks=TO_DETAIL))
    assert fields(items) == [{"offer": "1", "name": "X"}, {"offer": "2"}]
    assert cli("runs", "--json").json[0]["counts"]["dropped_links"] == 1


def test_a_row_outlives_its_missing_detail_page(cli, site):
    site["/"], site["/x"] = offers(("1", "/x"), ("2", "/dead")), "<h1>X</h1>"
    config = site.config(callbacks=TO_DETAIL)
    assert fields(cli.scrape(config)) == [{"offer": "1", "name": "X"}, {"offer": "2", "name": None}]
    site["/dead"] = "<h1>Back</h1>"
    assert [item["name"] for item in fields(cli.scrape(config))] == ["X", "Back"]


@pytest.mark.parametrize(
    ("paginate", "page"),
    [
        ({"next": "a.more"}, lambda rows, to: f'{rows}<p><a class="more" href="{to}"></a>'),
        (True, lambda rows, to: f'<link rel="next" href="{to}">{rows}'),
        (
            True,
            lambda rows, to: Reply(rows, headers={"Link": f'</>; rel="prev", <{to}>; rel="next"'}),
        ),
    ],
)
def test_next_links_end_even_in_a_ring(cli, site, paginate, page):
    for path, row, to in (("/", "a", "2"), ("/2", "b", "3"), ("/3", "c", "/")):
        site[path] = page(f"<ul><li>{row}</ul>", to)
    assert values(cli.scrape(site.config(callbacks={"rows": {**ROWS, "paginate": paginate}}))) == [
        *"abc"
    ]
    assert site.paths == ["/", "/2", "/3"]


def test_endless_next_links_end(cli, site):
    def page(call):
        number = int(call.query.get("p", 1))
        return f'<a rel="next" href="?p={number + 1}"></a>' + f"<li>{number}" * (number in (1, 3))

    site["/"] = page
    assert values(cli.scrape(site.config(callbacks={"rows": {**ROWS, "paginate": True}}))) == [
        "1",
        "3",
    ]


@pytest.mark.parametrize("past_the_end", ["<p>None", "<li>3", "<li>1", Reply("", 404)])
def test_counting_ends_however_the_site_answers_past_its_last_page(cli, site, past_the_end):
    site["/"] = lambda c: f"<li>{n}" if (n := int(c.query.get("page", 1))) <= 3 else past_the_end
    config = site.config(callbacks={"rows": {**ROWS, "paginate": {"param": "page"}}})
    assert values(cli.scrape(config)) == ["1", "2", "3"]
    assert len(site.paths) == 4


def test_a_range_may_have_holes(cli, site):
    for number in (1, 3):
        site[f"/{number:02}"] = f"<li>{number}"
    config = site.config(start_urls=f"{site.url}/[01-04]", callbacks={"rows": ROWS})
    assert values(cli.scrape(config)) == ["1", "3"]


PAGES = {None: ("a", "x&y"), "x&y": ("b", "z"), "z": ("c", None)}


@pytest.mark.parametrize(
    ("start", "param", "cursor"),
    [
        ({}, "after", lambda call: call.query.get("after")),
        (
            {"json": {"q": 1}},
            "page.after",
            lambda c: json.loads(c.body).get("page", {}).get("after"),
        ),
        ({"form": {"q": 1}}, "after", lambda c: parse_qs(c.body.decode()).get("after", [None])[0]),
    ],
)
def test_a_json_cursor_goes_in_the_query_or_the_body(cli, site, start, param, cursor):
    def page(call):
        value, following = PAGES[cursor(call)]
        return {"data": [{"v": value}], "next": following}

    site["/api"] = page
    rows = {**OBJECTS, "paginate": {"next": {"json_path": "next"}, "param": param}}
    config = site.config(
        start_urls=[{"url": f"{site.url}/api?k=1", **start}], callbacks={"rows": rows}
    )
    assert values(cli.scrape(config)) == [*"abc"]
    assert {(c.method, c.query["k"]) for c in site.calls[1:]} == {("POST" if start else "GET", "1")}


def test_json_in_a_script(cli, site):
    site["/"] = '<script>window.state = {"data": [{"v": "a"}, {"v": "b"}]};</script>'
    assert values(cli.scrape(site.config(callbacks={"rows": {**OBJECTS, "json": "script"}}))) == [
        *"ab"
    ]


def test_pagination_resumes(cli, site):
    site["/"] = lambda call: {"data": [{"v": n}] if (n := int(call.query.get("o", 0))) < 80 else []}
    rows = {**OBJECTS, "paginate": {"param": "o", "start": 0, "step": 10}}
    config = site.config(callbacks={"rows": rows}, settings={"DOWNLOAD_DELAY": 0.3})
    assert len(cli.scrape(config, "--timeout", 1.5)) < 8
    assert values(cli.scrape(config)) == list(range(0, 80, 10))
    assert site.paths.count("/") == 1


@pytest.mark.parametrize("paginate", [{"param": "page"}, True])
def test_a_last_page_that_repeats_in_another_order_is_the_end(cli, site, paginate):
    def page(call):
        number = int(call.query.get("page", 1))
        rows = [f"<li>{min(number, 2)}{letter}</li>" for letter in "abcde"]
        Random(number).shuffle(rows)
        return f'<a rel=next href="?page={number + 1}"></a>' + "".join(rows)

    site["/"] = page
    assert len(cli.scrape(site.config(callbacks={"rows": {**ROWS, "paginate": paginate}}))) == 10


def test_a_next_link_that_cannot_be_followed_needs_attention(cli, site):
    site["/"] = '<a rel=next href="javascript:more()"></a><li>a'
    config = site.config(callbacks={"rows": {**ROWS, "paginate": True}})
    assert values(cli.scrape(config, status=3)) == ["a"]
    assert "reached by a script" in cli("runs", "site", "--failed").out
