"""Clearing a page of what is never article text, on the fast tree, before an extractor sees it."""

import copy
import re

from turbohtml import Document, Element

from scrapai.extraction.readers.text import site, size, unlinked_size
from scrapai.markup.text import squish

_NEVER_TEXT = (
    "script, style, link, meta, noscript, iframe, svg, img, picture, video, audio, figcaption,"
    "select, input, textarea, template:not([shadowrootmode])"
)
COMMENTS = "#comments, .comments, .comment-list, .commentlist, .comments-area"
_FURNITURE = f"nav, aside, footer, dialog, button, {COMMENTS}"
_LABEL = re.compile(r"[^:：]{2,25}[:：]")


def pruned_body(document: Document, url: str | None) -> Element:
    """A copy: other readers share the document."""
    body = copy.deepcopy(document.find("body") or Element("body"))
    body.remove(_NEVER_TEXT)
    # An unclosed tag can swallow the article, and then it holds the headline or the main text.
    body.remove(f":is({_FURNITURE}):not(:has(main, article h1, [itemprop=articleBody]))")
    # Trafilatura drops every <time>, even from the middle of a sentence.
    body.strip_tags("p time, li time, td time")
    _unwrap_quotations(body)
    _drop_hover_cards(body)
    _drop_teasers(body, site(url))
    return body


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


def _drop_teasers(body: Element, host: str) -> None:
    """Lines that only link to another story of the site, bare or after a label like "Related:"."""
    for line in body.select("p:has(a[href]), li:has(a[href])"):
        text = squish(line.text)
        if len(text) > 250:
            continue
        links = line.select("a[href]")
        label = _LABEL.match(text)
        if (
            unlinked_size(line) <= (label.end() if label else 0) + len(text) // 20
            and max(len(link.text.split()) for link in links) >= 4
            and all(site(link.attr("href")) in ("", host) for link in links)
        ):
            line.extract()
