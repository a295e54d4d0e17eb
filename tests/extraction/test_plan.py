import json
import random
from datetime import UTC, datetime

import pytest

from scrapai.config.base import validate
from scrapai.config.callbacks import Callback
from scrapai.errors import ConfigError
from scrapai.extraction.page import Page
from scrapai.extraction.plan import Plan
from scrapai.extraction.results import Follow

SITE = "https://a.example"
LISTING = """<h1>Tools</h1><table><tr><th>Name</th></tr>
<tr><td><a href="saw">Saw</a> <i>red</i><i>blue</i> <u>new</u></td></tr>
<tr><td><a href="javascript:void(0)">Awl</a></td></tr></table>
<a class="next" href="?p=2">more</a>"""


def run(callback, body=LISTING, carried=None):
    model = validate(Callback, callback)
    assert validate(Callback, model.dump()) == model
    body = body if isinstance(body, str | bytes) else json.dumps(body)
    page = Page(body, f"{SITE}/c/7/", fetched_at=datetime(2025, 1, 2, tzinfo=UTC))
    return Plan(model).run(page, carried)


def kinds(extracted):
    return [(problem.field, problem.kind) for problem in extracted.problems]


def test_a_header_row_is_skipped_whatever_defaults_would_fill_it():
    note = {"selector": "u", "processors": [{"type": "default", "default": "-"}]}
    fields = {"name": "a", "note": note, "at": {"page": "scraped_at"}}
    extracted = run({"iterate": {"selector": "tr"}, "extract": fields})
    assert extracted.rows == [
        {"name": "Saw", "note": "new", "at": "2025-01-02T00:00:00+00:00"},
        {"name": "Awl", "note": "-", "at": "2025-01-02T00:00:00+00:00"},
    ]
    assert kinds(extracted) == [("note", "miss")]


def test_the_limit_counts_rows():
    extracted = run({"iterate": {"selector": "tr", "limit": 1}, "extract": {"name": "a"}})
    assert extracted.rows == [{"name": "Saw"}]


@pytest.mark.parametrize("selector", ["tr", "li"])
def test_a_listing_with_no_rows_is_a_miss(selector):
    extracted = run({"iterate": {"selector": selector}, "extract": {"name": "h2"}})
    assert (extracted.rows, kinds(extracted)) == ([], [("iterate", "miss")])


def test_a_row_is_carried_to_its_link_or_else_stays_an_item():
    iterate = {
        "xpath": "//tr",
        "follow": {"url": "a", "callback": "detail"},
        "url_context": {"shelf": {"regex": r"/c/(\d+)"}},
    }
    extracted = run({"iterate": iterate, "extract": {"name": "a"}})
    assert extracted.follows == [Follow(f"{SITE}/c/7/saw", "detail", {"shelf": "7", "name": "Saw"})]
    assert extracted.rows == [{"shelf": "7", "name": "Awl"}]


def test_carried_values_come_first_and_yield_only_to_values():
    fields = {
        "new": {"path": "kept"},
        "name": "h1",
        "kept": "h2",
        "tags": {"css": "q", "get_all": True},
    }
    (row,) = run({"extract": fields}, carried={"tags": ["t"], "kept": "k", "name": "old"}).rows
    assert list(row.items()) == [("tags", ["t"]), ("kept", "k"), ("name", "Tools"), ("new", "k")]


@pytest.mark.parametrize(
    "callback",
    [
        {},
        {"iterate": {"selector": "li"}, "extract": {"a": "b"}},
        {"extract": {"a": {"json_path": "a"}}},
    ],
)
def test_a_carried_row_outlives_a_page_that_adds_nothing(callback):
    assert run(callback, carried={"name": "Saw"}).rows == [{"name": "Saw"}]


def test_branches_are_concatenated_under_their_parents_values():
    row = {
        "iterate": {"selector": "td"},
        "extract": {"name": "a"},
        "branches": [
            {"iterate": {"selector": "i"}, "extract": {"colour": ":scope"}},
            {"iterate": {"selector": "u"}, "extract": {"note": ":scope", "of": {"path": "name"}}},
        ],
    }
    assert run({"extract": {"shelf": "h1"}, "branches": [row]}).rows == [
        {"shelf": "Tools", "name": "Saw", "colour": "red"},
        {"shelf": "Tools", "name": "Saw", "colour": "blue"},
        {"shelf": "Tools", "name": "Saw", "note": "new", "of": "Saw"},
        {"shelf": "Tools", "name": "Awl"},
    ]


def test_links_and_the_next_page_need_no_rows():
    links = [{"url": "td a", "callback": "detail"}]
    extracted = run({"links": links, "paginate": {"next": ["a.absent", "a.next"]}})
    assert extracted.follows == [Follow(f"{SITE}/c/7/saw", "detail", {})]
    assert (extracted.rows, extracted.problems, extracted.next) == ([], [], "?p=2")


def test_rejections():
    required = {"name": "h1", "price": {"selector": ".price", "required": True}}
    assert kinds(run({"extract": required})) == [("price", "miss"), ("price", "rejected")]
    assert kinds(run({"extract": {"a": "h2"}})) == [("a", "miss"), ("item", "rejected")]
    assert kinds(run({"iterate": {"json_path": ""}})) == [("json", "rejected")]


def test_zero_and_false_are_values():
    assert run({"iterate": {"json_path": ""}}, [{"a": 0}, {"a": False}, {"a": ""}, 3]).rows == [
        {"a": 0},
        {"a": False},
        {"value": 3},
    ]


def test_json_rows_lead_to_urls_built_from_their_ids():
    url = {"path": "id", "processors": [{"type": "prepend", "text": "/item/"}]}
    callback = {
        "iterate": {"json_path": "data", "follow": {"url": url, "callback": "detail"}},
        "paginate": {"next": {"json_path": "cursor"}},
    }
    extracted = run(callback, {"data": [{"id": 4, "_url": "x"}], "cursor": 0})
    assert extracted.follows == [Follow(f"{SITE}/item/4", "detail", {"id": 4, "_url_2": "x"})]
    assert extracted.next == 0


def test_json_embedded_in_a_script():
    html = "<h1>T</h1><script>var a = {}; var b = {list: [{n: 1}, {n: 2}]}; go(b);</script>"
    callback = {
        "json": {"css": "script"},
        "iterate": {"json_path": "list"},
        "extract": {"n": {"json_path": "n"}, "title": "h1"},
    }
    assert run(callback, html).rows == [{"n": 1, "title": "T"}, {"n": 2, "title": "T"}]


def test_fields_override_the_article_readers():
    html = f"<title>Tide</title><article><h1>Tide</h1><b>Ed</b><p>{'The tide came in. ' * 30}"
    assert validate(Callback, {"extract": "auto"}) == Callback(article=True)
    (row,) = run(
        {"article": True, "extract": {"more": {"path": "title"}, "author": "b"}}, html
    ).rows
    assert list(row) == ["title", "content", "author", "published_date", "more"]
    assert (row["author"], row["more"]) == ("Ed", "Tide")


def test_what_a_callback_says_of_itself():
    fields = {
        "day": {"path": "at"},
        "at": {"page": "scraped_at", "hidden": True},
        "sum": {"from": ["day", "carried.a"]},
    }
    branch = {"iterate": {"follow": {"url": "a", "callback": "one"}}, "extract": {"n": "b"}}
    links = [{"url": "a", "callback": "two"}]
    written = {"extract": fields, "branches": [branch], "links": links, "id": ["n", "sku"]}
    callback = validate(Callback, written)
    assert (callback.targets(), callback.lists_rows) == ({"one", "two"}, True)
    assert callback.unresolved() == {"carried", "sku"}
    assert (Plan(callback).columns, Plan(callback).volatile) == (
        ["day", "sum", "n"],
        {"day", "sum"},
    )


def test_trace_shows_each_step_even_of_a_rejected_row():
    name = {"css": "a::text", "processors": ["lowercase", "parse_int"], "required": True}
    plan = Plan(validate(Callback, {"iterate": {"selector": "td"}, "extract": {"name": name}}))
    first, second = plan.trace(Page(LISTING))
    assert first.traces == [("name", "Saw", [("lowercase", "saw"), ("parse_int", None)])]
    assert (second.traces[0].raw, second.lacking) == ("Awl", "name")


def deep_branches(depth):
    callback = {}
    for _ in range(depth):
        callback = {"branches": [callback]}
    return callback


@pytest.mark.parametrize(
    ("callback", "problem"),
    [
        ({"iterate": {"selector": "a", "json_path": "b"}}, "iterate -> json_path: contradicts"),
        ({"iterate": {"selector": "a::text"}}, "iterate -> selector: must select elements"),
        ({"iterate": {"url_context": {"a": {"regex": "("}}}}, "a -> regex: invalid regex"),
        ({"paginate": {"next": {"css": "["}}}, "paginate -> next -> css: invalid"),
        ({"id": "a", "extract": {"a": {"css": "a", "hidden": True}}}, "id: 'a' is hidden"),
        ({"extract": {"a": {"path": "b"}, "b": {"from": "a"}}}, "depends on itself"),
        (deep_branches(500), "nested more than 16 deep"),
    ],
    ids=range(7),
)
def test_a_bad_callback_is_refused(callback, problem):
    with pytest.raises(ConfigError, match=problem):
        validate(Callback, callback)


@pytest.mark.parametrize("seed", range(10))
def test_no_page_makes_a_plan_raise(seed):
    fields = {
        "table": {"selector": "table", "output": "table_json"},
        "pairs": {"keys": "th", "values": "td::text", "units": "b"},
        "text": {"css": "*", "get": "markdown", "get_all": True},
        "data": {"css": "script", "json_path": "a.*"},
    }
    follow = {"url": "a", "callback": "x"}
    callbacks = [
        {"extract": fields, "links": [follow], "paginate": {"next": "a"}},
        {"iterate": {"selector": "*", "follow": follow}, "extract": fields},
        {"iterate": {"json_path": "*"}},
        {"json": "script", "iterate": {"json_path": "a"}},
    ]
    plans = [Plan(validate(Callback, callback)) for callback in callbacks]
    pieces = b"""<?xml|?>|<table>|<tr>|<th>|<td rowspan=0>|<b>|<script>|</script>
    |<a href=//[>|<base href=:>
    |{"a":|[|]|}|x=|1e999|"\\ud800"|
    |JSON.parse('|')|\xff\xfe|\0|&#0;|<![CDATA[|<template>|<svg>|<a:b>|,""".split(b"|")
    rng = random.Random(seed)
    for _ in range(100):
        page = Page(b"".join(rng.choices(pieces, k=rng.randint(0, 12))), f"{SITE}/")
        for plan in plans:
            json.dumps(plan.run(page).rows, allow_nan=False, ensure_ascii=False).encode()
