import pytest

from scrapai.processors import Context
from tests.processors.support import NOW, chain_of, run, same


def cast(to):
    return {"type": "cast", "to": to}


def regex(pattern, **arguments):
    return {"type": "regex", "pattern": pattern, **arguments}


def swap(old, new):
    return {"type": "replace", "old": old, "new": new, "regex": True}


@pytest.mark.parametrize(
    ("value", "step", "want"),
    [
        ([" a\u00a0", None, 3], "strip", ["a", None, 3]),
        (" a \t b \n\n c ", "squish", "a b c"),
        (" a \t b \n c ", {"type": "squish", "newlines": False}, "a b\nc"),
        ("a  b\r\n\nc", {"type": "squish", "spaces": False}, "a  b c"),
        ("a, b,,c,", {"type": "split", "separator": ","}, ["a", "b", "c"]),
        ([["a", None], 2, True], "join", "a 2 true"),
        ("whole", "join", "whole"),
        (7, {"type": "append", "text": " kg"}, "7 kg"),
        ("", {"type": "prepend", "text": "/p/"}, ""),
        (False, {"type": "default", "default": "x"}, False),
        ([], {"type": "default", "default": "x"}, "x"),
        ("1_000", cast("int"), None),
        ("1_0.5", cast("float"), None),
        ("1,5", cast("float"), None),
        ("inf", cast("float"), None),
        ("1e999", cast("float"), None),
        ("1e30", cast("int"), None),
        ("9007199254740993", cast("int"), 9007199254740993),
        ("−٤٢", cast("int"), -42),
        (True, cast("int"), 1),
        (1.0, cast("bool"), True),
        (None, cast("bool"), None),
        ({"a": "é"}, cast("str"), '{"a": "é"}'),
        ("a1 b2", regex(r"(\w)(\d)", group=0), "a1"),
        ("a1 b2", regex(r"\w(?<n>\d)", group="n", all=True), ["1", "2"]),
        ("ab", regex(r"a(x)?b"), None),
        (20210709, regex(r"^\d{4}"), "2021"),
        (5, regex("x"), 5),
        ("a.b", {"type": "replace", "old": ".", "new": r"$1\1"}, r"a$1\1b"),
        ("ab", swap("(a)(b)", r"$2\1"), "ba"),
        ("ab", swap("(?P<x>a)(c)?", r"${x}0$<x>\g<x>$2"), "a0aab"),
        ("5", swap(r"\d", r"$$$& $\n\\"), "$5 $\n\\"),
        ("<p>a</p><p>b<b>c</b></p><script>1<2</script><!-- d -->", "strip_html", "a\nbc"),
        ("<summary>Size</summary>4 m<nav>Up</nav>Oak", "strip_html", "Size\n4 m\nUp\nOak"),
        ("1 < 2 &lt;b&gt;<br>x", "strip_html", "1 < 2 <b>\nx"),
        ("<i>a &amp; b</i>", {"type": "strip_html", "entities": False}, "a &amp; b"),
        ("<i>a &amp; b</i>", {"type": "strip_html", "tags": False}, "<i>a & b</i>"),
        (" ../a b?c=1#d ", "absolute_url", "https://shop.example/a%20b?c=1#d"),
        ("//cdn.example/i.png", "absolute_url", "https://cdn.example/i.png"),
        ("", "absolute_url", None),
    ],
)
def test_step(value, step, want):
    assert same(run(value, step, url="https://shop.example/p/1"), want)


def test_absolute_url_without_a_base():
    assert run(["/a", "https://a.example/"], "absolute_url") == [None, "https://a.example/"]


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("Ready to ship", True),
        ("READY\u00a0TO\n SHIP!", True),
        ("Not yet ready to ship", False),
        ("It isn't ready to ship", False),
        ("No longer ready to ship", False),
        ("No fees, ready to ship", True),
        ("Not in store but ready to ship", True),
        ("Ready to ship: no", False),
        ("Ready to ship: no fees", True),
        ("Already to ship", False),
        ("本日発送します", True),
        (None, False),
    ],
)
def test_contains(text, want):
    assert run(text, {"type": "contains", "text": ["ready to ship", "発送"]}) is want
    assert run(text, regex("(ready to ship|発送)"), cast("bool")) is want


@pytest.mark.parametrize(
    ("pattern", "text", "want"),
    [
        ("(yes|no)", "Pets: yes", True),
        ("(yes|no)", "Pets: no", False),
        ("(off)", "off", False),
        (r"(?i)\b(?:c\+\+|on\s+sale)\b", "Now on  sale", True),
        ("(new)|(sealed)", "sealed box", True),
        (r"Pets: (\w+)", "Pets: yes", True),
        (r"Pets: (\w+)", "Pets: ask", False),
    ],
)
def test_regex_then_bool(pattern, text, want):
    assert run(text, regex(pattern), cast("bool")) is want


def test_absolute_url_writes_a_query_in_the_encoding_of_the_page():
    context = Context("https://a.example/", None, NOW, lambda link: "windows-1251")
    url = chain_of("absolute_url")("/ё?q=ё#top", context, [])
    assert url == "https://a.example/%D1%91?q=%B8#top"
