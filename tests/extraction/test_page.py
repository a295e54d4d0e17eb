import pytest

from scrapai import extract
from scrapai.extraction.page import Page

JAPANESE = "朝から雨が降っています。駅の前の店で傘を買いました。午後には晴れるそうです。"


@pytest.mark.parametrize(
    ("text", "encoding", "before", "options"),
    [
        (JAPANESE, "shift_jis", "", {}),
        (JAPANESE, "utf-8", "", {"content_type": "text/html"}),
        (JAPANESE, "utf-16", "", {"content_type": "text/html; charset=latin1"}),
        (JAPANESE, "utf-8-sig", "", {"content_type": "text/html; charset=latin1"}),
        (JAPANESE, "utf-8", "", {"content_type": "text/html; charset=nonsense"}),
        (JAPANESE, "cp932", "", {"encoding": "cp932", "content_type": "text/html;charset=utf-8"}),
        ("Ёж", "koi8-r", "<meta charset=koi8-r>", {}),
        ("Ёж", "cp1251", "<meta charset=koi8-r>", {"content_type": 'text/html; charset="cp1251"'}),
        ("Ёж", "cp1251", "", {"encoding": "windows-1251", "content_type": "a/b; charset=utf-8"}),
        ("“5 €”", "cp1252", "", {"content_type": "text/html; charset=ISO-8859-1"}),
        ("łódź", "cp1250", f"<!--{'x' * 2000}--><meta charset=windows-1250>", {}),
        ("£5.00", "cp1252", "", {"content_type": "text/html", "url": "https://a.example/"}),
        ("Price:\xa0£12.99, Lamp®", "cp1252", "", {}),
        ("Zażółć gęślą jaźń, łódź płynie", "cp1250", "", {"url": "https://example.pl/"}),
        ("Ёж", "koi8-r", '<?xml version="1.0" encoding="KOI8-R"?>', {}),
    ],
)
def test_encodings(text, encoding, before, options):
    source = f"{before}<p>{text}</p>"
    page = Page(source.encode(encoding), **options)
    assert page.html.select_one("p").text == text
    assert page.text == source


@pytest.mark.parametrize(
    ("body", "content_type", "kind"),
    [
        (b"", "", "html"),
        (b"plain", "text/html", "html"),
        (b"Array ( [0] => 1 ) <html><p>a</p>", "text/html", "html"),
        (b"cb([1]);", "text/html", "json"),
        (b"[1] A footnote", "text/html", "html"),
        (b"<html>Log in", "application/json", "html"),
        (b'<?xml version="1.0"?><!DOCTYPE html><html>', "application/xml", "html"),
        (b'\xef\xbb\xbf {"a": 1}', "text/html", "json"),
        (b"3", "application/vnd.api+json", "json"),
        (b'<?xml version="1.0"?><urlset>', "text/html", "xml"),
        (b"<rss><![CDATA[<html>]]>", "", "xml"),
        (b"<r/>", "text/xml", "xml"),
        (b"%PDF-1.7", "text/html", "pdf"),
        (b"junk %PDF-1.7", "application/pdf", "pdf"),
        (b"\x89PNG\0", "", "other"),
        (b"a,b", "text/csv", "other"),
    ],
)
def test_kind(body, content_type, kind):
    assert Page(body, content_type=content_type).kind == kind


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        (b'\xef\xbb\xbf{"a": "\xc3\xa9"}', {"a": "é"}),
        (b')]}\',\n{"a": NaN}', {"a": None}),
        (b'{"a": 1}\n{"a": 2}\n', [{"a": 1}, {"a": 2}]),
        (b"[9007199254740993, 99999999999999999999]", [9007199254740993, "9" * 20]),
        (b'{"a": [1, 2', None),
        (b"1,2,3", None),
        (b"[" * 100_000, None),
    ],
    ids=range(7),
)
def test_json(body, wanted):
    assert Page(body).json == wanted


def test_base_and_language():
    html = f'<!--{"x" * 6000}--><meta http-equiv=Content-Language content=de><base href="../s/">'
    page = Page(html, "https://a.example/a/b/list")
    assert (page.base_url, page.lang) == ("https://a.example/a/s/", "de")
    assert Page('<base href="javascript:x">', "https://a.example/").base_url == "https://a.example/"


@pytest.mark.parametrize("start", ["", '<?xml version="1.0"?>'])
def test_any_depth_of_nesting_is_read(start):
    outputs = ("text", "all_text", "html", "markdown")
    rules = {"early": "b"} | {name: {"css": "div", "get": name} for name in outputs}
    row = extract(f"{start}<div><b>early</b>{'<div>' * 20_000}late", rules)
    assert all("early" in value for value in row.values())
    assert "late" in row["text"]


def test_half_a_surrogate_pair_becomes_a_replacement_character():
    assert extract("<p>a\ud83d", {"v": "p"}) == {"v": "a\ufffd"}
    assert extract('{"a": "\\ud83d"}', {"v": {"json_path": "a"}}) == {"v": "\ufffd"}
