import json
import logging
import random
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from scrapai.extraction.page import Page
from scrapai.extraction.readers.article import extractors, read_article

STORY = [
    f"On day {day} the ferry left the north quay before dawn, and the crew said that it was the "
    f"calmest crossing they had made in {day + 10} years of service on the route."
    for day in range(1, 7)
]
HEADLINE = "Night ferry returns to the islands"


def paragraphs(lines, tag="p"):
    return "".join(f"<{tag}>{line}</{tag.split()[0]}>" for line in lines)


def page(head="", top="", story=None, after="", before=""):
    markup = f"""<html lang="en-GB"><head>{head}</head><body>{before}
        <nav><a href="/">Home</a> <a href="/sport">Sport</a></nav>
        <article><h1>{HEADLINE}</h1>{top}<div>{story or paragraphs(STORY)}</div></article>
        {after}<footer>© 2021 Harbour Post, 14 March 2021</footer></body></html>"""
    return raw(markup)


def raw(markup):
    url = "https://www.harbourpost.example/2020/01/02/ferry"
    return Page(markup.encode(), url, content_type="text/html; charset=utf-8")


def read(source, order=("trafilatura",)):
    return read_article(source, order)


def ld(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def test_what_the_page_does_not_say_is_null():
    assert read(page()) == {
        "title": HEADLINE,
        "content": "\n".join(STORY),
        "author": None,
        "published_date": None,
    }


def test_the_shared_tree_is_left_alone():
    source = page(top="<script>1</script>")
    before = source.html.html
    read(source)
    assert source.html.html == before


@pytest.mark.parametrize(
    "noise",
    [
        '<p>Related: <a href="/other">Council votes to close the old pier</a></p>',
        '<p><a href="https://harbourpost.example/x">Ten walks to try this winter</a></p>',
        "<figure><img src=a.png><figcaption>The quay at dawn</figcaption></figure>",
        "<aside><p>Sign up for our morning letter and never miss a story again.</p></aside>",
        '<figure class="pullquote"><blockquote>The calmest crossing</blockquote></figure>',
    ],
)
def test_noise_inside_the_story_is_dropped(noise):
    story = paragraphs(STORY[:3]) + noise + paragraphs(STORY[3:])
    assert read(page(story=story))["content"] == "\n".join(STORY)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>It sails on <time>Monday</time> at noon.</p>", "It sails on Monday at noon."),
        ('<div class="social-embed"><blockquote><p>We are back!</p></blockquote></div>', "back!"),
        ("<h2>What comes next</h2>", "What comes next"),
        ("<ul><li>Two cars</li><li>One van</li></ul>", "One van"),
        ("<table><tr><td>Adult</td><td>12.50</td></tr></table>", "12.50"),
        ('<p>See <a href="/t">the new winter ferry timetable</a> before you go.</p>', "timetable"),
    ],
)
def test_parts_of_the_story_are_kept(markup, text):
    assert (
        text in read(page(story=paragraphs(STORY[:3]) + markup + paragraphs(STORY[3:])))["content"]
    )


def test_a_story_cut_into_parts_is_whole():
    parts = (STORY[:1], STORY[1:5], STORY[5:])
    story = "".join(f'<section><div class="part">{paragraphs(p)}</div></section>' for p in parts)
    assert read(page(story=story))["content"] == "\n".join(STORY)


@pytest.mark.parametrize("box", ['div id="comments"', "article"])
def test_longer_text_after_the_story_does_not_replace_it(box):
    other = paragraphs(line.replace("ferry", "zeppelin") for line in STORY * 3)
    assert read(page(after=f"<{box}>{other}"))["content"] == "\n".join(STORY)


LONG_STORY = [line.replace("ferry", f"ferry {n}") for n in range(4) for line in STORY]
TEASER = "<article><h3><a href=/pier>Pier</a></h3><p>{}</p></article>".format(
    "The old pier is to close for good, after a vote that split the council down the middle. " * 3
)


@pytest.mark.parametrize(
    "layout",
    [
        "<h1>{title}</h1><div><article>{a}</article><article>{b}</article><article>{c}</article></div>",
        "<article><h1>{title}</h1><article>{a}</article><article>{b}{c}</article></article>",
        "<article><h1>{title}</h1><p>By Ida</p></article><article>{a}{b}{c}</article>",
        "{teaser}{teaser}<h1>{title}</h1><div>{a}</div><div>{b}</div><div>{c}</div>",
        "<h1>{title}</h1><section>{a}<article>{b}</article></section><section>{c}</section>",
        "<h1>{title}</h1><div class=lead>{a}</div><div class=list>{b}{c}</div>",
        "<h1>{title}</h1><div>{a}<div class=sidebar-widget>{b}</div>{c}</div>",
    ],
)
def test_a_story_in_several_boxes_is_whole(layout):
    a, b, c = (paragraphs(LONG_STORY[at : at + 8]) for at in (0, 8, 16))
    found = read(raw(layout.format(title=HEADLINE, teaser=TEASER, a=a, b=b, c=c)))["content"]
    assert found == "\n".join(LONG_STORY)


@pytest.mark.parametrize(
    "ending",
    [
        "<h2>About the author</h2><p>Ida Roos has written about the sea for thirty years.</p>",
        "<p><b>About the author</b></p><p>Ida Roos has written about the sea for thirty years.</p>",
        "<p>Last updated: May 3, 2020</p><p>© 2020 Harbour Post. All rights reserved.</p>",
        f"<h2>Related articles</h2>{TEASER}",
        '<div class="author-bio"><p>Ida Roos has written about the sea for thirty years.</p></div>',
    ],
)
def test_what_follows_the_story_in_its_box_is_dropped(ending):
    assert read(page(story=paragraphs(LONG_STORY) + ending))["content"] == "\n".join(LONG_STORY)


@pytest.mark.parametrize("pointer", ["<h3>Read more</h3><a href=/p>Pier</a>", "<h4>Share</h4>"])
def test_the_story_goes_on_after_a_pointer_to_another(pointer):
    story = f"{paragraphs(STORY[:5])}{pointer}<div>{paragraphs(STORY[5:])}</div>"
    assert read(page(story=story))["content"] == "\n".join(STORY)


def test_a_story_that_is_mostly_a_list_keeps_it():
    steps = [f"Stop {n}: the pier at island number {n}, for ten minutes" for n in range(30)]
    rest = f"<h2>Stops</h2><ul>{paragraphs(steps, 'li')}</ul>"
    markup = f"<main><h1>Route</h1><div class=lead>{paragraphs(STORY[:2])}</div><div>{rest}</div>"
    found = read(raw(markup))["content"]
    assert all(line in found for line in (*STORY[:2], *steps))


def test_a_page_that_scripts_fill_in_gives_the_text_in_its_json_ld():
    data = ld({"@type": "NewsArticle", "articleBody": " ".join(STORY)})
    assert read(raw(f"{data}<div id=app>Loading</div>"))["content"] == " ".join(STORY)


def test_a_story_swallowed_by_an_unclosed_tag_is_found():
    assert STORY[2] in read(page(before="<aside>"))["content"]


@pytest.mark.parametrize(
    ("markup", "title"),
    [
        ("<title>Pier shuts | Harbour Post</title><h1>Harbour Post</h1>", "Pier shuts"),
        ("<title>Pier shuts - Gazette</title><h1>Gazette</h1><h2>Pier shuts</h2>", "Pier shuts"),
        ("<title>Old pier shuts today</title><h1>Old pier <br>shuts</h1>", "Old pier shuts"),
        ("<title>Leeds - York line shuts</title>", "Leeds - York line shuts"),
        (ld({"@type": "NewsArticle", "headline": "Fish &amp; chips"}), "Fish & chips"),
        ("<p>Nothing</p><svg><title>icon</title></svg>", None),
    ],
)
def test_title(markup, title):
    assert read(raw(markup))["title"] == title


GRAPH = [{"@type": "Article", "author": {"@id": "#a"}}, {"@id": "#a", "name": "Ida Roos"}]


@pytest.mark.parametrize(
    ("parts", "author"),
    [
        ({"head": ld({"@graph": GRAPH})}, "Ida Roos"),
        ({"head": ld({"@type": "BlogPosting", "author": [{"name": "A B"}, "C D"]})}, "A B, C D"),
        ({"head": '<meta name="Author" content="By Ida Roos">'}, "Ida Roos"),
        ({"head": '<meta property="article:author" content="https://social.example/i">'}, None),
        ({"top": '<p class="byline">By Ida Roos | 3 May 2020</p>'}, "Ida Roos"),
        ({"top": '<p><a rel="author" href=a>A B</a>, <a rel="author" href=c>C D</a>'}, "A B, C D"),
        ({"top": '<p itemprop="author"><b itemprop="name">Ida Roos</b>, editor</p>'}, "Ida Roos"),
        ({"top": "<div><i>Written by</i> <b>Ida Roos</b></div>"}, "Ida Roos"),
        ({"top": '<div class="x_AuthorBox"><h5>Ida Roos</h5></div>'}, "Ida Roos"),
        ({"after": '<p class="wp-block-post-author__name">Ida Roos</p>'}, "Ida Roos"),
        ({"top": "<p>By the time it docked, all were asleep</p>"}, None),
        ({"top": '<p>Photo by <b class="author-credit">Ida Roos</b></p>'}, None),
        ({"top": '<a class="authors-link" href=/all>Our Authors</a>'}, None),
        ({"after": '<div id="comments"><span class="author">Troll</span></div>'}, None),
        ({"after": '<article><a rel="author" href=x>Someone Else</a></article>'}, None),
    ],
)
def test_author(parts, author):
    assert read(page(**parts))["author"] == author


STAMP = "2020-05-03T08:15:00+02:00"
META = f'<meta property="article:published_time" content="{STAMP}">'
DAY = "2020-05-03T00:00:00"


@pytest.mark.parametrize(
    ("parts", "date"),
    [
        ({"head": META}, STAMP),
        ({"head": ld({"@type": "NewsArticle", "datePublished": STAMP})}, STAMP),
        ({"head": ld({"@type": "Article", "datePublished": "2020-05-03"}) + META}, STAMP),
        ({"head": ld({"@type": "Article", "datePublished": "0001-01-01T00:00:00"}) + META}, STAMP),
        ({"top": f'<time datetime="{STAMP}">Sunday</time>'}, STAMP),
        ({"top": '<span class="post-date">Published 3 May 2020</span>'}, DAY),
        ({"top": "<div>May 3rd, 2020</div>"}, DAY),
        ({"top": "<div>By Ida Roos · 3 May 2020 · 4 min read</div>"}, DAY),
        ({"top": "<div>Updated 9 June 2020 | Published 3 May 2020</div>"}, DAY),
        ({"top": "<div>03/05/2020</div>"}, DAY),
        ({"head": f'<meta name="published_on" content="{STAMP}">'}, STAMP),
        ({"top": "<div><b>Last updated:</b> <i>3 May 2020</i></div>"}, None),
        ({"top": "<div>Tickets go on sale from 3 May 2020</div>"}, None),
        ({"top": "<figure><figcaption>3 May 2020</figcaption></figure>"}, None),
        ({"story": paragraphs(STORY) + "<ul><li>3 May 2020</li></ul>"}, None),
        ({"top": f'Updated <time datetime="{STAMP}">Sunday</time>'}, None),
        ({"top": f'<p>It sank on <time datetime="{STAMP}">Sunday</time>.</p>'}, None),
        ({"top": '<span class="date">2 hours ago</span>'}, None),
        ({"head": '<meta name="date" content="2020">'}, None),
        ({"head": ld({"@type": "Article", "dateModified": STAMP})}, None),
        ({"before": '<div class="date">3 May 2020</div>'}, None),
        ({"after": f'<article><time pubdate datetime="{STAMP}"></time></article>'}, None),
    ],
)
def test_published_date(parts, date):
    assert read(page(**parts))["published_date"] == date


def test_a_missing_extractor_is_skipped_with_one_warning(monkeypatch, caplog, request):
    monkeypatch.setitem(sys.modules, "newspaper", None)
    extractors._available.cache_clear()
    request.addfinalizer(extractors._available.cache_clear)
    with caplog.at_level(logging.WARNING, "scrapai"):
        for order in (["newspaper", "trafilatura"], ["newspaper"]):
            assert read(page(), order)["content"] == "\n".join(STORY)
    [warning] = caplog.messages
    assert "pip install" in warning


def test_newspaper_reads_text_and_fetches_nothing():
    pytest.importorskip("newspaper")
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        head = f'<meta http-equiv="refresh" content="0; url={url}/next">'
        found = read(page(head, f'<img src="{url}/a.jpg">'), ["newspaper"])
        server.shutdown()
    assert found["content"] == "\n".join(STORY)
    assert asked == []


@pytest.mark.parametrize("body", [b"%PDF-1.7 " + b"stream data " * 99, b'{"title": "x"}'])
def test_what_is_not_markup_is_no_article(body):
    assert set(read(Page(body)).values()) == {None}


def test_no_page_raises():
    chance = random.Random(5)
    whole = page(ld({"@graph": GRAPH}) + META, '<p class="byline">By Ida Roos</p>').text
    odd = [None, 1, [], {}, [[]], {"@id": []}, {"name": {}}, "", "cut \ud800"]
    pieces = [*re.split("(?=<)", whole), "<frameset>", "\x00", '<a href="//[">a b c d</a>', "<svg>"]
    pieces += [
        ld({"@type": chance.choice(["Article", value]), "author": value, "headline": value})
        for value in odd * 2
    ]
    pages = ["", "{}", "<div>" * 5000 + "deep", ld([]).replace("[]", "[" * 5000)]
    pages += ["".join(chance.choices(pieces, k=25)) for _ in range(150)]
    for markup in pages:
        found = read(raw(markup))
        assert all(value is None or (value and value.encode()) for value in found.values())


def test_the_documented_example():
    text = (Path(__file__).parents[2] / "docs/articles.md").read_text()
    markup, result = (re.search(f"```{kind}\n(.*?)```", text, re.S)[1] for kind in ("html", "json"))
    assert read(raw(markup)) == json.loads(result)


def test_a_date_in_the_subtitle_is_that_of_an_event():
    top = '<h3 class="subtitle">10 April 2025, 18:00</h3><div>Mar 06, 2025</div>'
    assert read(page(top=top))["published_date"].startswith("2025-03-06")


def test_whole_stories_in_a_related_box_are_left_out():
    story = [f"{line} {line}" for line in STORY] * 3
    others = paragraphs([line.replace("ferry", "tram") for line in story] * 3)
    box = f'<section class="page-related"><a href="/tram">Tram</a><div>{others}</div></section>'
    markup = f"<main><h1>{HEADLINE}</h1><div>{paragraphs(story)}</div>{box}</main>"
    content = read(raw(markup))["content"]
    assert story[-1] in content
    assert "tram" not in content


@pytest.mark.parametrize(
    "heading",
    [
        '<h2>History<span><span>[</span><a href="?action=edit">edit</a><span>]</span></span></h2>',
        '<div><h2>History</h2><span>[<a href="?action=edit">Bearbeiten</a>]</span></div>',
        '<h2>History<a href="#history">¶</a></h2>',
    ],
)
def test_a_headings_tools_are_left_out(heading):
    story = paragraphs(STORY[:3]) + heading + paragraphs(STORY[3:])
    assert read(page(story=story))["content"].splitlines() == [*STORY[:3], "History", *STORY[3:]]


def card(title):
    return f'<div><h4>{title}</h4><p>{STORY[0]}</p><a href="/{len(title)}">Read {title}</a></div>'


@pytest.mark.parametrize(
    "clutter",
    [
        '<div class="ShareTools"><p>Tell your friends about this story today.</p></div>',
        '<div id="ad-slot-2"><p>Advertisement</p></div>',
        '<div class="printfooter"><p>Retrieved from the Harbour Post</p></div>',
        "<div>Story continues below</div>",
        '<div hidden>{"endpoint": "/widgets/products?id=100200300", "layout": "two columns"}</div>',
        f"<div hidden>{paragraphs(LONG_STORY)}</div>",
        '<p><a class="button" href="https://tickets.example">Book now</a></p>',
        '<p><a href="https://deals.example">Compare fares</a></p>' * 3,
        '<ul><li><a href="/a">Ferries</a></li><li><a href="/b">Islands</a></li></ul>',
        f'<div class="subscription-box"><p>{STORY[0]}</p><form><input></form></div>',
        '<h2></h2><ul><li><a href="https://harbourpost.example/a">Ferries</a></li></ul>',
        "<form><p>Give us your address, and we will write to you each week.</p></form>",
    ],
)
def test_clutter_between_paragraphs_is_dropped(clutter):
    story = paragraphs(LONG_STORY[:9]) + clutter + paragraphs(LONG_STORY[9:])
    assert read(page(story=story))["content"] == "\n".join(LONG_STORY)


def test_cards_are_other_stories_only_under_the_story():
    cards = f"<div>{card('Pier shuts')}{card('New quay opens')}</div>"
    story = paragraphs(LONG_STORY)
    assert read(page(story=story + cards))["content"] == "\n".join(LONG_STORY)
    assert "New quay opens" in read(page(story=cards + story))["content"]


@pytest.mark.parametrize(
    ("markup", "lines"),
    [
        ("<p>One\n  <b>two</b><br>thr&shy;ee</p>", ["One two", "three"]),
        ("<ol><li><p>A</p><p>B</p><ul><li>C</ul><li>D</ol>", ["- A", "B", "  - C", "- D"]),
        (
            "<table><tr><th>Fare<th>Days<tr><td>12<td>Mon | Tue</table>",
            ["| Fare | Days |", "|---|---|", r"| 12 | Mon \| Tue |"],
        ),
        ("<pre>if a:\n  <span class=comment># b</span></pre>", ["if a:", "  # b"]),
        ('<p>As <span class="author">Ida</span> says.</p>', ["As Ida says."]),
        ('<section id="social-life"><h2>Life</h2><p>Busy.</p></section>', ["Life", "Busy."]),
        ("<h3>Dogs?</h3><div hidden><p>Yes, on deck.</p></div>", ["Dogs?", "Yes, on deck."]),
        ("<div><b>What comes next</b></div>", ["What comes next"]),
        ('<div><h2><a href="/boats/1">The Skua</a></h2></div>', ["The Skua"]),
        (paragraphs(STORY[:2] * 2), STORY[:2] * 2),
        (
            '<div><table><tr><th>To<th>By<tr><td><a href="/i">Isle of Skerries, north</a>'
            '<td><a href="/s">The Great Skua</a></table></div>',
            ["| To | By |", "|---|---|", "| Isle of Skerries, north | The Great Skua |"],
        ),
        (
            '<h2>Sources</h2><ul><li><a href="https://port.example/log">Port log</a></ul>',
            ["Sources", "- Port log"],
        ),
        ("<table><tr><td><pre>1\n2</pre><td><pre>a = 1\nb = 2</pre></table>", ["a = 1", "b = 2"]),
        ("<pre><span class=linenos>1</span>a = 1</pre>", ["a = 1"]),
        ("<div><code>ferry --list</code></div>", ["ferry --list"]),
        ("<blockquote><p>Land!</p><footer>The mate</footer></blockquote>", ["Land!", "The mate"]),
        ("<div>Grey sea<br>Low sky<br>One gull</div>", ["Grey sea", "Low sky", "One gull"]),
        (
            "<p><b>Read more</b></p><ul><li><a href=/p>Pier</a></ul><p>It rained.</p>",
            ["It rained."],
        ),
        (
            "<table><tr><td rowspan=2>Mon<td colspan=2>Shut<tr><td>9<td>17</table>",
            ["| Mon | Shut |  |", "|  | 9 | 17 |"],
        ),
        ("<div>He said no.</div>", ["He said no."]),
        (
            "<div>नाव सुबह चली।</div><div>هل وصلت العبارة؟</div>",
            ["नाव सुबह चली।", "هل وصلت العبارة؟"],
        ),
        ("<div>เรือข้ามฟากออกจากท่าก่อนรุ่งสาง</div>", ["เรือข้ามฟากออกจากท่าก่อนรุ่งสาง"]),
        ("<p>10<sup>3</sup> tons on the 2<sup>nd</sup></p>", ["10³ tons on the 2nd"]),
        ("<h3><button>Dogs?</button></h3><p>On deck.</p>", ["Dogs?", "On deck."]),
        ("<details><summary>Fare?</summary>Ten pounds</details>", ["Fare?", "Ten pounds"]),
        ('<aside class="admonition"><p>Book early.</p></aside>', ["Book early."]),
        ("<ul><li><input type=checkbox><label>A coat</label></ul>", ["- A coat"]),
        ('<ul><li><div class="pro_meta">Quiet</div></ul>', ["- Quiet"]),
        (f'<div class="subscription-content">{paragraphs(STORY[:2])}</div>', STORY[:2]),
        (f'<div class="share-price">{paragraphs(STORY[:1])}</div>', STORY[:1]),
        (f"<p class=paywall aria-hidden=true>{STORY[0]}</p>", STORY[:1]),
    ],
)
def test_how_blocks_are_written(markup, lines):
    story = paragraphs(STORY[:3]) + markup + paragraphs(STORY[3:])
    assert read(page(story=story))["content"].splitlines() == [*STORY[:3], *lines, *STORY[3:]]


def test_a_name_that_most_paragraphs_have_does_not_mark_clutter():
    story = paragraphs(STORY[:1]) + paragraphs(STORY[1:], 'p class="subscription-text"')
    assert read(page(story=story))["content"] == "\n".join(STORY)


def test_a_closing_sentence_in_a_headings_type_is_kept():
    story = f"{paragraphs(STORY)}<h4>And so we sailed.</h4><h2>Gallery</h2>"
    assert read(page(story=story))["content"].splitlines() == [*STORY, "And so we sailed."]


def test_short_chinese_paragraphs_outweigh_a_long_notice():
    story = [
        f"第{day}天，渡轮在黎明前离开北码头，船员说这是多年来最平静的一次航行。" for day in range(8)
    ]
    notice = "本站所载内容仅供参考，" * 7
    markup = f"<h1>夜航渡轮</h1><div>{paragraphs(story)}</div><div><p>{notice}</p></div>"
    assert read(raw(markup))["content"].splitlines()[:8] == story
