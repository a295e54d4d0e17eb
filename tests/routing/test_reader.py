"""What the reader makes of single pages."""

import gzip
from datetime import UTC, datetime

import pytest

from scrapai.config.base import validate
from scrapai.config.spider import SpiderConfig
from scrapai.records import Task
from scrapai.routing.reader import Reader
from tests.sites.site import links

HOME = "https://example.com"
ROWS = {"iterate": {"selector": "li"}, "extract": {"v": "::text"}}
ONE = {"extract": {"v": "h1"}}


def reader(**keys):
    config = {"name": "x", "allowed_domains": "example.com", "start_urls": f"{HOME}/", **keys}
    return Reader(validate(SpiderConfig, config))


def read(one, task, body, at=None, **headers):
    body = body.encode() if isinstance(body, str) else body
    headers = {"content-type": "text/html", **{k.replace("_", "-"): v for k, v in headers.items()}}
    return one.read(task, one.page(body, HOME + at if at else task.url, headers, datetime.now(UTC)))


def listing(body, paginate=True, **headers):
    one = reader(callbacks={"rows": {**ROWS, "paginate": paginate}})
    return read(one, Task(f"{HOME}/l/1", "start", "rows"), body, **headers)


def paths(result):
    return [entry.task.url.removeprefix(HOME) for entry in result.entries]


@pytest.mark.parametrize(
    "header",
    [
        '</no>; rel="next-archive", <2>; rel="next"',
        '</no>; title="a, <b>; rel=next"; rel=prev, <2>; REL = "last NEXT"',
        '</no>; rel=prev; rel=next, </no>; rel=next; anchor="/other",<2>;rel=next',
        "</no?a,b>; xrel=next, </l/2>; rel=next; title=x",
    ],
)
def test_the_link_header_is_read_by_its_grammar(header):
    result = listing('<base href="/else/"><li>a', link=header)
    assert (paths(result), result.entries[0].task.referer) == (["/l/2"], f"{HOME}/l/1")


def test_a_long_link_header_is_read_at_once():
    assert paths(listing("<li>a", link='<a>;"' + '\\"<;' * 50_000)) == []


@pytest.mark.parametrize(
    ("link", "reason"),
    [
        ("""<a class=next href="javascript:go('Page$2')">""", "script"),
        ('<a class=next href="#" onclick="more()">', "script"),
        ("<button class=next>", "script"),
        ('<a class=next href="https://other.example/2">', "outside allowed_domains"),
        (f'<a class=next href="/{"x" * 9000}">', "URLLENGTH_LIMIT"),
        ('<a class=next href="http://[">', "not an HTTP URL"),
        ('<a class=next href="javascript:void(0);">', None),
        ('<a class=next href="#">', None),
        ('<a class=next href="/l/1">', None),
        ("<span class=next>", None),
        ("<button class=next disabled>", None),
        ('<p class="page disabled"><a class=next href="javascript:go(2)">', None),
    ],
)
@pytest.mark.parametrize("selector", [".next", "//*[@class='next']/@href"])
def test_a_next_link_that_cannot_be_followed_is_a_failure_but_a_dead_one_is_the_end(
    link, reason, selector
):
    if "/@" in selector and link == "<button class=next>":
        reason = None
    result = listing(f"<ul><li>a</ul>{link}", {"next": selector})
    assert (len(result.items), result.entries, result.partial) == (1, [], bool(reason))
    assert reason in result.failure if reason else result.failure is None


def test_a_cursor_is_sent_in_the_pages_encoding():
    body = "<li>a<p>я&".encode("cp1251")
    paginate = {"next": "p::text", "param": "from"}
    result = listing(body, paginate, content_type="text/html; charset=windows-1251")
    assert paths(result) == ["/l/1?from=%FF%26"]


def test_a_cursor_named_like_a_session_id_still_leads_on():
    one = reader(callbacks={"rows": {**ROWS, "paginate": True}})
    entries = [one.router.entry(Task(f"{HOME}/l/1", "start", "rows"))]
    for n in range(3):
        body = f'<a rel=next href="?sid={"ab12" * 5}{n}"></a><li>{n}'
        entries += read(one, entries[-1].task, body).entries
    assert len({entry.key for entry in entries}) == len({entry.page_key for entry in entries}) == 4


def test_an_apis_link_may_have_a_token_but_not_an_action():
    rows = {"iterate": {"json_path": "data"}}
    rows["links"] = [{"url": {"json_path": "more"}, "callback": "rows"}]
    body = '{"data": [1], "more": ["?token=a1b2c3", "/7/delete?token=a1b2c3"]}'
    result = read(reader(callbacks={"rows": rows}), Task(f"{HOME}/", "start", "rows"), body)
    assert (paths(result), result.actions) == (["/?token=a1b2c3"], {"delete": 1})


def test_a_continuation_object_replaces_the_one_before():
    rows = {"iterate": {"json_path": "data"}, "paginate": {"next": {"json_path": "more"}}}
    one, task, asked = reader(callbacks={"rows": rows}), Task(f"{HOME}/?q=1", "start", "rows"), []
    for n, more in enumerate(('{"a": "x|", "b": 1}', '{"b": 2}')):
        result = read(one, task, f'{{"data": [{n}], "more": {more}}}')
        task = Task.from_json(result.entries[0].task.to_json())
        asked += paths(result)
    assert asked == ["/?q=1&a=x%7C&b=1", "/?q=1&b=2"]


@pytest.mark.parametrize(
    ("body", "header", "target"),
    [
        ("<h1>Wait</h1><meta http-equiv=REFRESH content='0;URL = \"/to\" '>", "", "/to"),
        (
            "<meta http-equiv=refresh content=x><meta http-equiv=refresh content='.5, /to'>",
            "",
            "/to",
        ),
        ("<meta http-equiv=refresh content='0;url=/no'>", "1; url=/to", "/to"),
        ("<meta charset=koi8-r><meta http-equiv=refresh content='0;/to?&#1103;'>", "", "/to?%D1"),
        ("<h1>a</h1>", "0; url=/p/1?PHPSESSID=1", "/p/1?PHPSESSID=1"),
        ("<h1>a</h1><noscript><meta http-equiv=refresh content='0;/no'></noscript>", "", None),
        ("<h1>a</h1><template><meta http-equiv=refresh content='0;/no'></template>", "", None),
        ("<h1>a</h1>", "300; url=/no", None),
        ("<h1>a</h1>", "0", None),
    ],
)
def test_a_prompt_refresh_is_a_redirect(body, header, target):
    one, task = reader(callbacks={"one": ONE}), Task(f"{HOME}/p/1", "start", "one")
    result = read(one, task, body, refresh=header)
    assert (paths(result), len(result.items)) == (([target], 0) if target else ([], 1))
    assert one.router.entry(task).key not in [entry.key for entry in result.entries]


@pytest.mark.parametrize(
    ("asked", "reached", "moved"),
    [
        ("/p/3", "/", True),
        ("/p/3", "/en/index.html", True),
        ("/p/3", "/p/", True),
        ("/p/3", "/c/lamps", True),
        ("/p/show.php?id=3", "/p/show.php", True),
        ("/p/3", "/de/p/3/", False),
        ("/p/3?colour=red", "/p/3", False),
        ("/p/3/old-name", "/p/3", False),
        ("/p/3", "/p/4", False),
        ("/p/3", "/products/lamp-3", False),
    ],
)
def test_a_redirect_to_another_kind_of_page_gives_only_the_carried_row(asked, reached, moved):
    rules = [{"allow": "/p/", "callback": "one"}, {"allow": "/c/"}]
    task = Task(HOME + asked, "follow", "one", carried={"sku": 3})
    result = read(reader(rules=rules, callbacks={"one": ONE}), task, "<h1>a</h1>", reached)
    assert result.moved_away == moved
    assert [item.data for item in result.items] == [{"sku": 3, "v": None if moved else "a"}]


@pytest.mark.parametrize(
    ("first", "link", "is_listing"),
    [
        ("/jobs", links("?page=2"), True),
        ("/jobs?in=rome", links("/jobs?page=1&in=rome"), True),
        ("/jobs", links("?pagina=2"), True),
        ("/jobs/", links("page/2/"), True),
        ("/jobs.html", links("jobs-page-2.html"), True),
        ("/", '<p class=next><a href="all/page-2.html"></a>', True),
        ("/", links("/jobs?page=2"), False),
        ("/jobs", links("/jobs-abroad?page=2"), False),
        ("/jobs?in=rome", links("/jobs?page=2"), False),
    ],
)
def test_a_first_page_is_read_like_its_later_ones(first, link, is_listing):
    one = reader(rules=[{"allow": "pag", "callback": "rows"}, {}], callbacks={"rows": ROWS})
    result = read(one, Task(HOME + first, "link", follow=True), f"<ul><li>a</ul>{link}")
    assert len(result.items) == is_listing


def test_an_empty_listing_is_known_by_its_form():
    def form(body):
        rows = {"iterate": {"json_path": "data[*]"}} if body.startswith("{") else ROWS
        task = Task(f"{HOME}/", "start", "rows")
        return read(reader(callbacks={"rows": rows}), task, body).empty_listing

    assert (form("<li>a"), form('{"data": []}')) == (None, "")
    assert form("<p>No page 4") == form("<p>No page 17") != form("<p>Back soon")
    assert form('{"error": 1}') == form('{"error": 2}') != form('{"data": null}') != ""


def test_an_unlinked_item_is_asked_for_only_where_the_config_still_leads():
    rules = [{"allow": "/p/", "deny": "/old", "callback": "one"}]
    router = reader(rules=rules, callbacks={"one": ONE}).router
    assert router.revisit(f"{HOME}/p/1", "one").task.callback == "one"
    others = (f"{HOME}/p/old", f"{HOME}/q/1", "https://other.example/p/1", f"{HOME}/p/1/delete")
    assert [router.revisit(url, "one") for url in others] == [None] * 4
    assert reader(callbacks={"one": ONE}).router.revisit(f"{HOME}/p/1", "one") is None


def sitemap(*locations, head=""):
    urls = "".join(f"<url><loc>{HOME}{path}</loc></url>" for path in locations)
    return f'{head}<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'


@pytest.mark.parametrize(
    ("body", "charset"),
    [
        (sitemap("/a", "/é").encode("utf-16"), ""),
        (sitemap("/a", "/é").encode("cp1252"), "iso-8859-1"),
        (
            gzip.compress(
                sitemap("/a", "/é", head='<?xml version="1.0" encoding="latin1"?>').encode("cp1252")
            ),
            "",
        ),
        (sitemap("/a", "/é", head='<br><b>Warning</b>: oops\n<?xml version="1.0"?>').encode(), ""),
        (f"{HOME}/a\n\n{HOME}/é\n".encode("utf-16"), ""),
    ],
)
def test_sitemaps_are_read_in_any_encoding_and_after_a_warning(body, charset):
    task = Task(f"{HOME}/map", "sitemap")
    result = read(reader(), task, body, content_type=f"text/xml; charset={charset}")
    assert (paths(result), result.partial) == (["/a", "/%C3%A9"], False)


@pytest.mark.parametrize(
    "body",
    [
        sitemap("/a", "/long-name")[:-25].encode(),
        sitemap("/a", "/é", head='<?xml version="1.0" encoding="utf-8"?>').encode("cp1252"),
        sitemap("/a", ":port/b").encode(),
    ],
)
def test_a_damaged_sitemap_gives_what_it_can_and_says_that_more_is_lost(body):
    result = read(reader(), Task(f"{HOME}/map", "sitemap"), body, content_type="text/xml")
    assert (paths(result), result.partial, bool(result.failure)) == (["/a"], True, True)


@pytest.mark.parametrize(
    ("path", "body", "says_it_is_empty"),
    [
        ("$.rows[*]", '{"rows": []}', True),
        ("$.rows[1:]", '{"rows": []}', True),
        ("$.rows[1:]", '{"error": "busy"}', False),
        ("$.rows..[?@.v]", '{"rows": []}', True),
        ("$..[?@.v]", '{"error": "busy"}', False),
    ],
)
def test_only_an_empty_list_says_that_a_json_listing_has_no_rows(path, body, says_it_is_empty):
    rows = {"iterate": {"json_path": path}, "extract": {"v": {"json_path": "v"}}}
    one, task = reader(callbacks={"rows": rows}), Task(f"{HOME}/l", "start", "rows")
    result = read(one, task, body, content_type="application/json")
    assert result.empty_listing is not None
    assert (result.empty_listing == "") is says_it_is_empty


@pytest.mark.parametrize("script", ["php", "php5", "cfm", "pl"])
def test_a_script_that_loses_its_query_has_moved_away(script):
    one, task = reader(callbacks={"one": ONE}), Task(f"{HOME}/item.{script}?id=3", "link", "one")
    result = read(one, task, "<h1>All items</h1>", at=f"/item.{script}")
    assert (result.moved_away, result.items) == (True, [])
