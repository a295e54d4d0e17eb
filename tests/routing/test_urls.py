import random

import pytest

from scrapai.urls import canonical, ignoring, resolve
from tests.crawling.pages import titled, titles
from tests.sites.site import links

HOME = "https://example.com"
HEX = "0f3c9a7be41d52c68a90bb17de23f405"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("/p/1;jsessionid=A1B2.node1?a=1", "/p/1?a=1"),
        ("/(S(lit3py55t21z5v55vlm25s55))/p/1", "/p/1"),
        ("/shop/(X(1)S(lit3py55t21z5v55vlm25s55))/p.aspx", "/shop/p.aspx"),
        (f"/p/1/osCsid/{HEX}", "/p/1"),
        ("/p?PHPSESSID=9f8e&id=1", "/p?id=1"),
        ("/p?CFID=12&CFTOKEN=34&id=1", "/p?id=1"),
        (f"/viewtopic.php?t=7&sid={HEX}", "/viewtopic.php?t=7"),
        (f"/red-lamp.html?SID={HEX}", "/red-lamp.html"),
        ("/p?srsltid=A&_ga=2.1&mc_eid=3&_hsenc=4&yclid=5&mkt_tok=6&mtm_source=7&IGSHID=8", "/p"),
        ("/p?variant=4&_pos=1&_sid=ab&_ss=r", "/p?variant=4"),
    ],
)
def test_sessions_and_trackers_are_no_part_of_a_page(written, meant):
    assert canonical(HOME + written) == HOME + meant


def test_a_parameter_that_may_name_the_page_stays():
    paths = f"""/p?sid=7 /story.php?sid={HEX} /p/?page=2&sid={HEX} /talk/1?session_id=42 /?ad_id=7
    /p?itm_no=7 /p?pid=7 /p?ref=A7 /p?campaign_id=7 /p?pk_id=7 /p;v=2 /wiki/Lamp_(light)/ /video
    /2026?s=internationalisation /p?source=7 /p?a[b]=1 /p?%C3%A9=1 /p?=1""".split()
    assert [path for path in paths if canonical(HOME + path) != HOME + path] == []


def test_canonical_urls_are_their_own_canonical_urls():
    rng = random.Random(2)
    parts = ["/p", "/1", ";jsessionid=1", "?", "&", f"sid={HEX}", "t=7", "utm_a", "%7e", "=", "/"]
    for _ in range(2000):
        once = canonical(resolve(f"{HOME}/" + "".join(rng.choices(parts, k=6))))
        assert canonical(once) == once


def test_ignored_names_take_wildcards_and_brackets():
    ignored = ignoring(["sort", "view_*", "f[size]"])
    url = f"{HOME}/?sorted=1&Sort=1&view_as=1&f%5Bsize%5D=1&fs=1"
    assert canonical(url, ignored) == f"{HOME}/?fs=1&sorted=1"


def test_an_ignored_parameter_makes_no_new_page_or_item(cli, site):
    site["/p/1"] = "<h1>1</h1>"
    for place in ("menu", "footer"):
        site["/"] = links(f"/p/1?from={place}", f"/p/1?from={place}-2")
        assert titles(cli.scrape(titled(site, settings={"IGNORE_PARAMS": "from"}))) == ["1"]
    assert site.paths == ["/", "/p/1?from=menu", "/", "/p/1?from=footer"]


@pytest.mark.parametrize(
    ("encoding", "text", "sent"),
    [
        ("windows-874", "ไ", "%E4"),
        ("Shift_JIS", "①", "%87%40"),
        ("EUC-KR", "똠", "%8Cc"),
        ("windows-1252", "€я", "%80%26%231103%3B"),
        ("UTF-16LE", "é", "%C3%A9"),
    ],
)
def test_only_the_query_is_written_in_the_pages_encoding(encoding, text, sent):
    url = resolve(f"/é?a=%20{text}#/é", HOME, routes=True, encoding=encoding)
    assert url.replace("%40", "@") == f"{HOME}/%C3%A9?a=%20{sent}#/%C3%A9".replace("%40", "@")
