"""Finds the usual URL of a page that the user named by another, such as one with `?ref=`."""

from collections.abc import Iterable
from urllib.parse import unquote

from scrapai.extraction.page import Page
from scrapai.inference.learn.survey import FetchEach
from scrapai.inference.search import fold
from scrapai.inference.url_patterns import Address, own_links, site_of
from scrapai.inference.words import word_set, words_in
from scrapai.markup.parsing import root_of
from scrapai.markup.text import all_text
from scrapai.routing.actions import action_of
from scrapai.urls import resolve

_SAYS_NOTHING = word_set(
    "utm ref referrer source src from via share campaign variant gclid fbclid msclkid srsltid tag"
    " aff affiliate spm pos position sr qid tracking"
)


def at_usual_url(page: Page, examples: Iterable[str], fetch_each: FetchEach) -> Page:
    """Return the same page at a URL with a shorter query, if the site has one.

    Rules are written after the example's URL, so it must be of the kind that the site links to.
    """
    url = str(page.url)
    query = Address.of(url).query
    if page.kind != "html" or not query:
        return page
    values = {unquote(value) for _, value in query} - {""}
    canonical = page.html.select("link[rel=canonical][href]")[:1]
    options = [resolve(link.attr("href") or "", page.base_url) for link in canonical]
    options += [one for one in own_links(page) if unquote(one.rpartition("/")[2]) in values][:1]
    # A script that is given no id may show its first item, so only a query that says nothing goes.
    kept = [f"{key}={value}" for key, value in query if not words_in(key) & _SAYS_NOTHING]
    options.append("?".join(filter(None, [url.partition("?")[0], "&".join(kept)])))
    text = all_text(root_of(page.html))
    words, shown = set(text.split()), [one for one in map(fold, examples) if one in fold(text)]
    for option in dict.fromkeys(filter(None, options)):
        is_shorter = len(Address.of(option).query) < len(query)
        if not is_shorter or site_of(option) != site_of(url) or action_of(option, url):
            continue
        if (other := fetch_each([option])[0].page) and other.kind == "html":
            its = all_text(root_of(other.html))
            is_same = len(words ^ set(its.split())) <= len(words) // 100
            if is_same and all(one in fold(its) for one in shown):
                return other
    return page
