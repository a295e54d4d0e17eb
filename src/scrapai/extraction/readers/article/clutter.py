"""Clearing a story's region of the boxes that stand in it and are no part of the story."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, takewhile

from turbohtml import Element

from scrapai.extraction.readers.article.pruning import LONGEST_CARD
from scrapai.extraction.readers.text import density, hidden_in, letters, site, size, unlinked_size
from scrapai.markup.text import squish
from scrapai.markup.tree import lineage
from scrapai.processors.numbers.old_prices import words_of

_HEADINGS = "h2, h3, h4, h5, h6"
_NOT_TEXT = (
    "form, label:not(li *), menu, object, canvas, annotation, rp, rt,"
    "[aria-hidden=true]:not(p, :has(p)), pre :is(.lineno, .linenos),"
    ".sr-only, .visually-hidden, .screen-reader-text, .noprint, [role=navigation],"
    "[role=complementary], [role=dialog], a:is(.button, .btn, [role=button]):not(h2 *, h3 *, h4 *),"
    "figure:not(:has(table, blockquote, pre)), [class*=pullquote i], [class*=pull-quote]"
)
# A name on part of a sentence, a table or code tells what the words are, as `author` does.
_BOXES = (
    ":is(div, section, header, ul, ol, p, li, span:not(p *, li *, h2 *, h3 *, h4 *))"
    ":is([class], [id]):not(pre *, code *, td *, blockquote *)"
)
_NAMES = frozenset(
    (
        *("ad", "ads", "sponsor", "sponsored", "promo", "banner", "outbrain", "taboola"),
        *("share", "sharing", "sharedaddy", "social", "subscribe", "subscription", "signup"),
        *("related", "recommended", "recommendations", "teaser", "trending", "popup", "modal"),
        *("author", "meta", "tags", "categories", "timestamp", "rating", "credit", "comment"),
        *("comments", "nav", "navigation", "menu", "pagination", "pager", "toolbar"),
    )
)
# These mean the same inside a longer word, such as `printfooter`.
_IN_COMPOUNDS = re.compile("advert|byline|caption|footer|sidebar|navb(?:ar|ox)|share(?:bar|bu?t)")
# These also name the paid part of a story, a section on the subject, or a box left unclosed.
_AMBIGUOUS = frozenset(("ad", "ads", "share", "sharing", "social", "subscription", "meta"))
_LONG_LINE = 80
_DATA_TABLE = "table:has(th + th):has(td + td)"
_OUTSIDE_HEADINGS = "a[href]:not(h2 *, h3 *, h4 *, :has(h2, h3, h4))"


def without_clutter(region: Element, host: str) -> Element:
    """Give a copy. Boxes of one kind that hold much of the text are the story after all."""
    region = copy.deepcopy(region)
    hidden = hidden_in(region)
    if hidden:
        _drop_copies(region, hidden)
    total = size(region)
    for kind in _kinds_of_clutter(region, hidden, host):
        boxes = set(kind)
        sizes = {box: size(box) for box in boxes if boxes.isdisjoint(box.ancestors)}
        small = [box for box, length in sizes.items() if length < total / 3]
        if sum(sizes[box] for box in small) < total / 2:
            for box in small:
                box.extract()
    return region


def _kinds_of_clutter(region: Element, hidden: list[Element], host: str) -> Iterator[list[Element]]:
    # A form shows what the box around it is for, so names are judged while it is there.
    named = _by_name(region)
    yield from ([one] for one in region.select(_NOT_TEXT))
    # Hidden paragraphs are text that a click reveals, such as a collapsed answer.
    yield from ([one] for one in hidden if not one.select_one("p, li"))
    yield _line_numbers(region)
    yield from named
    yield _closing_cards(region)
    yield from _links(region, host)


def _drop_copies(region: Element, hidden: list[Element]) -> None:
    """A page may hide a copy of its story, for print, small screens or search engines."""
    boxes = set(hidden)
    shown = (
        squish(one.text) for one in region.iter_elements("p") if boxes.isdisjoint(lineage(one))
    )
    samples = [*islice((text[:_LONG_LINE] for text in shown if len(text) > _LONG_LINE), 3)]
    for box in hidden:
        text = squish(box.text)
        if any(sample in text for sample in samples):
            box.extract()


def _line_numbers(region: Element) -> list[Element]:
    """Highlighters put code in a table, with the numbers of its lines in the cell before it."""
    cells = region.select("td:first-child:nth-last-child(2):has(+ td pre)")
    return [cell for cell in cells if letters(cell.text).isdigit()]


def _by_name(region: Element) -> list[list[Element]]:
    """A box of running text is part of the story, whatever its name."""
    named = defaultdict(list)
    for box in region.select(_BOXES):
        names = _clutter_names(box.attr("class") or "")
        # The id of a section is often made from its heading: "sharing-your-work".
        if (more := _clutter_names(box.attr("id") or "")) and not box.select_one(_HEADINGS):
            names |= more
        if names and not _is_story(box, names):
            for name in names:
                named[name].append(box)
    return [*named.values()]


def _is_story(box: Element, names: frozenset[str]) -> bool:
    length = size(box)
    if length > LONGEST_CARD and box.select_one("p + p + p"):
        return True
    if not names <= _AMBIGUOUS:
        return False
    is_plain = not box.select_one("a[href], form")
    # A name on the whole of a list's item is there for its looks.
    if is_plain and box.tag != "li" and (item := box.closest("li")) and size(item) == length:
        return True
    paragraphs = [box] if box.tag == "p" else box.select("p")
    long = sum(unlinked_size(one) * density(one.text) > _LONG_LINE for one in paragraphs)
    return long >= (1 if is_plain else 3)


@lru_cache(maxsize=4096)
def _clutter_names(names: str) -> frozenset[str]:
    found = (word for words in words_of(names) for word in words)
    return frozenset(word for word in found if word in _NAMES or _IN_COMPOUNDS.search(word))


def _closing_cards(region: Element) -> list[Element]:
    """Small boxes under the story that each have a headline and link to it are other stories."""
    cards = []
    for heading in reversed(region.select(_HEADINGS)):
        *_, card = (heading, *takewhile(_holds_one_headline, lineage(heading, 6)))
        title = letters(heading.text)
        links = filter(None, [card.closest("a[href]"), *card.select("a[href]:not([href*='#'])")])
        if card != heading and title and any(title in letters(link.text) for link in links):
            cards.append(card)
        elif cards:
            break
    if len(cards) < 2:
        return []
    boxes = takewhile(lambda box: box != region, lineage(cards[0]))
    after = (node for box in boxes for node in box.next_siblings if isinstance(node, Element))
    return cards if sum(map(size, after)) < LONGEST_CARD else []


def _holds_one_headline(box: Element) -> bool:
    return len(box) < 20 and size(box) < LONGEST_CARD and len(box.select(_HEADINGS)) < 2


def _links(region: Element, host: str) -> Iterator[list[Element]]:
    """Boxes that are nearly all links, and a line with one link that comes again and again."""
    lines = defaultdict(list)
    for box in region.select(":is(div, ul, ol, p, table):has(a[href])"):
        # A subheading may be a link, and have a wrapper.
        links = box.select("a[href]" if box.tag != "div" else _OUTSIDE_HEADINGS)
        if sum(map(size, links)) > 0.8 * size(box) and not _is_reference(box, links, host):
            if box.tag == "p" and len(links) == 1:
                lines[box.text].append(box)
            else:
                yield [box]
    yield from (same for same in lines.values() if len(same) > 2)


def _is_reference(box: Element, links: list[Element], host: str) -> bool:
    """A table of data may link every name, and a list under a heading may cite other sites."""
    if box.matches(_DATA_TABLE) or box.select_one(_DATA_TABLE):
        return True
    is_headed = box.matches(f":is({_HEADINGS}) + :is(ul, ol)")
    return is_headed and all(site(link.attr("href")) not in ("", host) for link in links)
