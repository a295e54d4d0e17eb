"""What the words in a field's name, and in the markup around a value, say about it."""

import re
from functools import lru_cache
from itertools import islice

from scrapai.markup import Element, Text
from scrapai.markup.text import squish
from scrapai.markup.tree import lineage


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


TEXTUAL = word_set(
    "name title sku id isbn ean upc gtin mpn asin code zip postcode phone version ref reference"
)
MONEY = word_set("price cost amount fee salary rent preis prix precio prezzo")
CATEGORY = word_set("category categories section department breadcrumb breadcrumbs")
TRAIL = word_set("breadcrumb breadcrumbs breadcrumblist bread crumb crumbs trail")
_ELSEWHERE = word_set(
    "breadcrumb breadcrumbs breadcrumblist crumbs related similar recommended recommendations"
    " upsell upsells sidebar recent review comment menu nav navigation footer cart minicart"
)
_SYNONYMS = (
    MONEY,
    word_set("name title heading headline h1 h2 h3 h4"),
    word_set("stock quantity qty inventory availability available left instock outofstock"),
    word_set("rating score stars"),
    word_set("date time added published posted created datetime"),
    word_set("author byline writer by"),
    word_set("description desc summary"),
    word_set("image img photo picture thumbnail src"),
    word_set("url link href"),
    word_set("brand manufacturer vendor maker"),
    word_set("sku mpn"),
)
_WORD = re.compile(r"\bh[1-4]\b|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_a-zA-Z]+")
_NAMING = ("class", "id", "itemprop", "property", "name", "data-testid", "aria-label")


@lru_cache(maxsize=4096)
def words_in(text: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(text))


def words_on(element: Element) -> frozenset[str]:
    return words_in(" ".join([element.tag, *(element.attr(name) or "" for name in _NAMING)]))


def words_around(element: Element) -> frozenset[str]:
    """Of the element, its parent, its label and its own text, if these are short."""
    words = words_on(element) | words_in(label_of(element))
    if isinstance(parent := element.parent, Element):
        words |= words_on(parent)
    return words | words_in(text) if len(text := squish(element.text)) <= 40 else words


def is_named(name: str, words: frozenset[str]) -> bool:
    """Whether `words` call something what `name` does."""
    own = words_in(name)
    own |= {word.removesuffix("s") for word in own if len(word) > 3}
    return bool(own & words) or any(own & alike and words & alike for alike in _SYNONYMS)


def label_of(element: Element) -> str:
    """The short text just before it."""
    for node in islice(element.previous_siblings, 3):
        if isinstance(node, Element | Text) and (text := squish(node.text)):
            return text if len(text) <= 40 and not re.search(r"\d", text) else ""
    return ""


def is_elsewhere(name: str, words: frozenset[str]) -> bool:
    own = words_in(name)
    if own & CATEGORY and words & TRAIL:
        return False
    return bool((words & _ELSEWHERE) - own)


def is_aside(element: Element, name: str, scope: Element) -> bool:
    """Whether it lies in a part of the page that is about other things than its subject."""
    for one in lineage(element):
        if one == scope or one.tag in ("body", "h1") or one.select_one("h1") is not None:
            break
        if words_in(name) & CATEGORY and words_on(one) & TRAIL:
            break
        if one.tag == "aside" or is_elsewhere(name, words_on(one)):
            return True
    return False
