"""Clearing a page of what is never article text, on the fast tree, before an extractor sees it."""

import copy
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from turbohtml import Document, Element

from scrapai.extraction.readers.text import names_of, outermost_wrapper, site, size, unlinked_size
from scrapai.markup.text import squish

_NEVER_TEXT = (
    "script, style, link, meta, noscript, iframe, svg, img, picture, video, audio, figcaption,"
    "select, input, textarea, template:not([shadowrootmode])"
)
COMMENTS = (
    "#comments, .comments, .comment-list, .commentlist, .comments-area, .wp-block-comments,"
    "[id^=comments-], .comments-container, .comments-section, .comments-wrapper, [id^=comment-]"
)
_CALL_OUT = "[role=note], [role=doc-footnote], .admonition, .note, .callout, .footnote, .warning"
_FURNITURE = f"nav, aside:not({_CALL_OUT}), footer:not(blockquote *), dialog, button, {COMMENTS}"
_BOX_NAME = re.compile(
    r"author[-_]*(?:bio|box|card)|about[-_]the[-_]author|related[-_]*(?:post|article|stor|content)"
    r"|table[-_]?of[-_]?contents|(?<![a-z-])(?:ez-)?toc(?:[-_]container)?(?![\w-])"
    r"|(?<!category-)(?<!tag-)newsletter|cookie[-_]?(?:notice|banner|consent|bar|law)"
    r"|breadcrumb|post-navigation"
)
_CLOSING = re.compile(
    r"(?:about the (?:authors?|reviewers?|writers?)|see also|read (?:next|more|also)|up next"
    r"|(?:related|recent|popular|latest|similar|recommended|more|other) (?:\w+ )?"
    r"(?:articles?|posts?|stories|content|news|reads|resources|topics)|related"
    r"|share(?: this(?: \w+)?)?"
    r"|you (?:may|might) also (?:like|enjoy|be interested in)|leave a (?:reply|comment))\W*",
    re.I,
)
_LINKED_HEADING = ":is(h2, h3, h4) a[href], a[href] :is(h2, h3, h4)"
_RELATED = ":is(div, section, ul)[class*=related]:has(a[href]):not(:has(h1))"
_IN_HEADINGS = (
    ":is(h1, h2, h3, h4, h5, h6) :is(a[href], span:has(> a[href])),"
    ":is(h2, h3, h4, h5, h6) + span:has(> a[href])"
)
_TOOL = re.compile(r"\[[^\d\[\]]{1,60}\]|[#¶§🔗]")
_WORD = re.compile("[a-z]+")
_WHOLE_STORY = 3000
_MOST_CLOSING = 30
LONGEST_CARD = 600
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_SUBHEADINGS = "h2, h3, h4, h5, h6, p:has(> b, > strong)"
_LABEL = re.compile(r"[^:：]{2,25}[:：]")


def pruned_body(document: Document, url: str | None) -> Element:
    """A copy: other readers share the document."""
    body = copy.deepcopy(document.find("body") or Element("body"))
    body.remove(_NEVER_TEXT)
    _unwrap_questions(body)
    # An unclosed tag can swallow the article, and then it holds the headline or the main text.
    body.remove(f":is({_FURNITURE}):not(:has(main, article h1, [itemprop=articleBody]))")
    # Trafilatura drops every <time>, even from the middle of a sentence.
    body.strip_tags("p time, li time, td time")
    _unwrap_quotations(body)
    _drop_hover_cards(body)
    _drop_heading_tools(body)
    _drop_named_boxes(body)
    _drop_related(body)
    _drop_closing_sections(body)
    _drop_teasers(body, site(url))
    _drop_cards(body)
    return body


def _unwrap_questions(body: Element) -> None:
    """The heading of a section that folds away is a button."""
    for button in body.select(":is(h2, h3, h4, h5, h6, dt) > button"):
        if isinstance(button.parent, Element) and size(button) == size(button.parent):
            button.unwrap()


def _drop_named_boxes(body: Element) -> None:
    """A wrapper of the whole story may have such a name too, so only a small box is dropped."""
    limit = size(body) / 4
    for box in body.select(":is(div, section, ul, p, form):is([class], [id])"):
        is_named = _names_box(box.attr("class")) or _names_box(box.attr("id"))
        if is_named and size(box) < limit and not box.select_one("h1"):
            box.extract()


@lru_cache(maxsize=4096)
def _names_box(names: str | None) -> bool:
    """The pages of a site use the same few hundred names."""
    return bool(names and _BOX_NAME.search(names.lower()))


def _drop_related(body: Element) -> None:
    """After a whole story, a box named "related" goes at any size: it may hide other stories."""
    boxes = {one for one in body.select(_RELATED) if "related" in _WORD.findall(names_of(one))}
    told, is_past_headline = 0, False
    for element in list(body.iter_elements()) if boxes else ():
        is_past_headline |= element.tag == "h1"
        if element.tag == "p" and is_past_headline and told <= _WHOLE_STORY:
            told += 0 if boxes.intersection(element.ancestors) else unlinked_size(element)
        elif element in boxes and told > _WHOLE_STORY:
            element.extract()


def _drop_cards(body: Element) -> None:
    """A small <article> with a linked heading is another story, unless most of the page is so."""
    cards = body.select(f"article:has({_LINKED_HEADING}):not(:has(h1))")
    cards = [card for card in cards if size(card) < LONGEST_CARD]
    if 2 * sum(map(size, cards)) < size(body):
        for card in cards:
            card.extract()


def _drop_closing_sections(body: Element) -> None:
    limit = size(body) / 3
    headings = (one for one in body.select(_SUBHEADINGS) if _CLOSING.fullmatch(squish(one.text)))
    for heading in list(islice(headings, _MOST_CLOSING)):
        section = list(_section(heading))
        if sum(map(size, section)) < limit:
            for element in section:
                element.extract()


def _section(heading: Element) -> Iterator[Element]:
    """The heading and what stands under it. Inside the text, the story may go on after one link."""
    start = outermost_wrapper(heading)
    yield start
    expects_prose = "about" in heading.text.lower()
    for node in start.next_siblings:
        if isinstance(node, Element):
            is_prose = _is_prose(node)
            if (node.tag in _HEADINGS and node.tag <= heading.tag) or (
                is_prose and not expects_prose
            ):
                return
            expects_prose &= not is_prose
            yield node


def _is_prose(element: Element) -> bool:
    """In running text, links stand inside sentences. In a list of teasers, they stand alone."""
    if element.tag == "p" and not element.select_one("a[href]"):
        return unlinked_size(element) > 100 or element.text.rstrip(' \n"”’').endswith(".")
    lines = (link.closest("p, li") for link in element.select("a[href]")[:10])
    return unlinked_size(element) > 100 and all(one and unlinked_size(one) > 30 for one in lines)


def _unwrap_quotations(body: Element) -> None:
    """A quoted post is part of the story, but its wrapper's name makes it look like a widget."""
    for quotation in body.select(":is(div, figure) > blockquote:not(blockquote *)"):
        wrapper, length = quotation, size(quotation)
        names = quotation.attr("class") or ""
        while (
            isinstance(parent := wrapper.parent, Element)
            and parent.tag in ("div", "figure")
            and len(parent) < 10
            and size(parent) == length
        ):
            wrapper = parent
            names += parent.attr("class") or ""
        # A pull quote only repeats the text.
        if wrapper != quotation and "pull" not in names.lower():
            wrapper.replace_with(quotation)


def _drop_hover_cards(body: Element) -> None:
    """A run of links with no words between them is no part of the sentence that it sits in."""
    for card in body.select("p span:has(> a + a + a)"):
        if not unlinked_size(card) and size(card) > 100:
            card.extract()


def _drop_heading_tools(body: Element) -> None:
    """Wikis put "[edit]" beside each heading, and manuals a link to it such as "¶"."""
    for tool in body.select(_IN_HEADINGS):
        if _TOOL.fullmatch(tool.text.strip()):
            tool.extract()


def _drop_teasers(body: Element, host: str) -> None:
    """Lines that only link to another story of the site, bare or after a label like "Related:"."""
    headlines = (
        one for one in body.select(":is(p, li) a[href]") if len(one.text.split(None, 3)) > 3
    )
    for line in dict.fromkeys(filter(None, (link.closest("p, li") for link in headlines))):
        text = squish(line.text)
        if len(text) > 250:
            continue
        links = line.select("a[href]")
        label = _LABEL.match(text)
        if unlinked_size(line) <= (label.end() if label else 0) + len(text) // 20 and all(
            site(link.attr("href")) in ("", host) for link in links
        ):
            line.extract()
