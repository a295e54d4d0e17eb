import random

import pytest

from scrapai import extract
from scrapai.markup.xml import XmlLossError, iter_xml

FLAWS = [
    *(b"<t>caffeine < 1%</t>", b"<t>I <3 tea</t>", b"<t>a <b and c</t>", b"<t><ida@a.example></t>"),
    *(b"<t>R&D &nbsp; &nope; &#0; &#x1f;</t>", b"<t>caf\xe9 \x00\x0b</t>", b"<t>a ]]> b</t>"),
    *(b"<t>one<br>two</p></t>", b"<t>never closed", b'<x:link x:rel="a"/>', b"<t a=1 a='2 < 3'/>"),
    *(b'<t a="b"c="d"/>', b'<t a="open>text</t>', b"<t><? 1</t>", b"<!-- a -- b -->", b"<>"),
]
URLS = [f"/p?n={number}&copy=2" for number in range(3)]


def sitemap(flaw=b"", start=b'<?xml version="1.0" encoding="UTF-8"?>'):
    urls = (b"<url>%s<loc>%s</loc></url>" % (flaw, u.replace("&", "&amp;").encode()) for u in URLS)
    return start + b'<urlset xmlns="urn:map">' + b"".join(urls) + b"</urlset>"


def read(body, **options):
    found = []
    try:
        for entry in iter_xml(body, ["url"], **options):
            found.append(entry.findtext(".//{*}loc"))
    except XmlLossError as error:
        return found, str(error)
    return found, None


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flaw_loses_no_entry(flaw):
    assert read(sitemap(flaw)) == (URLS, None)
    assert extract(sitemap(flaw), {"v": {"selector": "loc", "get_all": True}}) == {"v": URLS}


def test_text_around_the_document_is_passed_over():
    body = b"<br /><b>Warning</b>: in line 3\n" + sitemap() + b"\n<br>cached" + sitemap()
    assert read(body) == (URLS * 2, None)


@pytest.mark.parametrize(("label", "codec"), [("Shift_JIS", "cp932"), ("UTF-16", "utf-16")])
def test_encodings_are_read_as_a_browser_reads_them(label, codec):
    text = f'<?xml version="1.0" encoding="{label}"?><m><url><loc>あ①</loc></url></m>'
    assert read(text.encode(codec)) == (["あ①"], None)


def test_every_cut_is_reported_and_gives_no_partial_url():
    body = sitemap(b"<t><![CDATA[a]]></t>")
    for length in range(len(body)):
        found, loss = read(body[:length])
        assert loss == "the XML is cut off"
        assert set(filter(None, found)) <= set(URLS)


def test_a_lost_start_tag_is_reported():
    found, loss = read(sitemap().replace(b"<url>", b"<url", 1))
    assert found == URLS[1:]
    assert "damaged" in loss


def test_entries_that_are_never_closed_are_all_read():
    found, loss = read(b"<m>" + b"<url><loc>a</loc>" * 5000 + b"</m>")
    assert (len(found), loss) == (5000, None)


def test_random_damage_raises_nothing_else_and_hides_no_loss():
    chance = random.Random(1)
    for _ in range(300):
        body = sitemap(b"".join(chance.choices([*FLAWS, b"<!--", b"<![CDATA[", b'"'], k=3)))
        found, loss = read(body)
        assert loss or found == URLS, body
