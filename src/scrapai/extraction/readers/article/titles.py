"""An article's headline."""

import re
from itertools import chain

from turbohtml import Element

from scrapai.extraction.page import Page
from scrapai.extraction.readers.article.declared import Declared
from scrapai.extraction.readers.text import letters, site, words
from scrapai.markup.text import squish

_SEPARATOR = re.compile(r"(\s[-–—·•»:]{1,2}\s|\s?[|｜]\s?)")


def read_title(page: Page, declared: Declared) -> tuple[str | None, Element | None]:
    """The title, and the heading that shows it.

    The declared titles tell that heading from logos and the names of sections.
    """
    host = site(page.url)
    named = chain(declared.meta.each("og:site_name"), [[host, *host.split(".")]])
    site_names = {letters(name) for name in chain.from_iterable(named)}
    stated = chain(
        *declared.linked("headline"),
        *declared.meta.each("og:title", "twitter:title", "citation_title", "dc.title"),
        (squish(tag.text) for tag in page.html.select("title:not(svg *)")[:1]),
    )
    titles = [_without_site(title, site_names) for title in stated]
    titles = [title for title in titles if letters(title) not in {"", *site_names}]
    headings = [
        (heading, text)
        for heading in declared.elements("h1") + declared.elements("h2")
        if letters(text := squish(heading.to_text())) not in {"", *site_names}
    ]
    for heading, text in headings:
        if any(
            _same(text, title) or (heading.tag == "h1" and _alike(text, title)) for title in titles
        ):
            return text, heading
    unlinked = [text for h, text in headings if h.tag == "h1" and not h.select_one("a[href]")]
    in_story = [text for h, text in headings if h.matches(":is(article, main) h1")]
    title = next(iter(in_story or titles or unlinked), None)
    return title, next((heading for heading, text in headings if text == title), None)


def _without_site(title: str, site_names: set[str]) -> str:
    parts = _SEPARATOR.split(title)
    if len(parts) > 1 and letters(parts[-1]) in site_names:
        del parts[-2:]
    elif len(parts) > 1 and letters(parts[0]) in site_names:
        del parts[:2]
    return "".join(parts).strip()


def _same(heading: str, title: str) -> bool:
    longest = max(_SEPARATOR.split(title), key=len)
    return letters(heading) in (letters(title), letters(longest))


def _alike(heading: str, title: str) -> bool:
    """Titles are often reworded for search engines."""
    ours, theirs = set(words(heading)), set(words(title))
    return 2 * len(ours & theirs) >= max(len(ours), len(theirs))
