"""When an article was first published."""

import re
from collections.abc import Iterator
from itertools import chain

from turbohtml import Element

from scrapai.extraction.chain import compile_chain
from scrapai.extraction.page import Page
from scrapai.extraction.readers.article.byline import byline
from scrapai.extraction.readers.article.declared import Declared
from scrapai.markup.text import squish
from scrapai.processors import Context

_PARSE = compile_chain([{"type": "parse_datetime"}], "published_date")
_META = (
    *("article:published_time", "og:article:published_time", "og:published_time"),
    *("article:published", "article.published", "datepublished", "parsely-pub-date"),
    *("citation_publication_date", "citation_date", "dc.date.issued", "dcterms.issued"),
    *("pubdate", "publishdate", "publish-date", "publish_date", "publication_date"),
    *("sailthru.date", "dcterms.created", "dcterms.date", "dc.date", "date"),
)
_META_NAME = re.compile(r"publi\w*[_.:-](?:on|at|date|time)$|(?:date|first)[_.:-]?(?:publi|creat)")
_MARKED = "[itemprop~=datePublished], time[pubdate], time.published, abbr.published"
_LIKELY = (
    "time",
    ".published, .date, .dateline, .timestamp, [class*='-date'], [class*=_date], [class*=date-],"
    "[class*=publish i][class*=date i]",
)
# Themes name the story's own date so, and may put it under the text.
_ELSEWHERE = (
    "main :is([class*=post-date], [class*=entry-date]):not(li *, :has(time)),"
    "main :is([class*=post-date], .posted-on):not(li *) time"
)
# A date in a caption or a summary is that of an event.
_NOT_A_BYLINE = (
    "figcaption, h1, h2, [class*=caption i],"
    ":is(h3, h4, p):is([class*=subtitle i], [class*=excerpt i], [class*=standfirst i])"
    ":not([class*=date i], [class*=meta i], :has(time))"
)
_MONTH = r"[^\W\d]{3,10}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_WRITTEN = re.compile(
    rf"\b(?:{_DAY} (?:de |of )?{_MONTH},? (?:de )?\d{{4}}|{_MONTH} {_DAY},? \d{{4}}"
    r"|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?|\d{4}[./]\d\d?[./]\d\d?|\d\d?[./-]\d\d?[./-]\d{4}"
    r"|\d{4} ?[年년] ?\d\d? ?[月월] ?\d\d? ?[日일])(?!\d)"
)
_BYLINE = re.compile(
    r"publi|posted|written|veröffentlicht|^(?:by|von|par|por)\b|[|•·]|\d:\d\d|min\b", re.I
)
_REVISED = re.compile(r"updat|modif|edited|reviewed|revised|aktualis|actualiz|mis à jour", re.I)
_FIRST = re.compile(r"publi|posted", re.I)
_LEAD_IN = re.compile(r"^(?:first )?(?:published|posted|date)(?: on| at)?:?\s*", re.I)
# A year and at least one more number: a year alone, or "2 hours ago", names no day.
_SPELLED_OUT = re.compile(r"(?=.*(?:1[6-9]|20)\d\d)(?=.*(?:\d\D+\d|\d{8}))")
_PLACEHOLDERS = ("0001-", "1900-01-01", "1969-12-31", "1970-01-01")
_LONGEST_DATE = 80


def read_published(page: Page, declared: Declared) -> str | None:
    context = Context(page.url, page.lang, page.fetched_at)

    def dates(texts: Iterator[str]) -> Iterator[str]:
        for text in texts:
            if len(text) <= _LONGEST_DATE and _SPELLED_OUT.match(text):
                date = _PARSE(_LEAD_IN.sub("", text), context, [])
                if date and not date.startswith(_PLACEHOLDERS):
                    yield date

    stated = dates(_stated(declared))
    best = next(stated, None)
    if best is None:
        return next(dates(_shown(declared)), None)
    # Pages often give the day in one place, and the time and its offset in another.
    while not re.search(r"T.*[Z+-]", best) and (other := next(stated, None)):
        if other.startswith(best.removesuffix("T00:00:00")):
            best = other
    return best


def _stated(declared: Declared) -> Iterator[str]:
    yield from chain(*declared.linked("datePublished"), *declared.meta.each(*_META))
    yield from map(_value, declared.elements(_MARKED)[:1])
    yield from chain(*declared.meta.matching(_META_NAME), *declared.linked("dateCreated"))


def _shown(declared: Declared) -> Iterator[str]:
    for selector in _LIKELY:
        for element in declared.near_headline(selector):
            if not _is_revision(element) and not _is_in_prose(element):
                yield _value(element)
    for text, element, before in byline(declared):
        for found in _WRITTEN.finditer(text):
            label = text[: found.start()] or before[-30:]
            words = len(_WRITTEN.sub("", text).split())
            is_sentence = words > 3 and not _BYLINE.search(text)
            is_caption = element.closest(_NOT_A_BYLINE)
            if not (_is_revised(label) or is_sentence or is_caption or _is_in_prose(element)):
                yield found[0]
    for element in declared.elements(_ELSEWHERE):
        if not _is_revision(element) and not _is_in_prose(element):
            yield _value(element)


def _is_revised(label: str) -> bool:
    """In "Updated 4 May; published ", the last such word labels the date that follows."""
    return bool(_REVISED.search(_FIRST.split(label)[-1]))


def _value(element: Element) -> str:
    stamp = element.attr("datetime") or element.attr("content")
    if element.tag == "abbr":
        stamp = element.attr("title")
    return squish(stamp or element.to_text())


def _is_revision(element: Element) -> bool:
    before = element.previous_sibling
    names = [element.attr("class"), element.attr("itemprop"), before.text[-30:] if before else ""]
    if isinstance(element.parent, Element):
        names.append(element.parent.attr("class"))
    label = " ".join(filter(None, [*names, element.text[:30]]))
    return bool(_REVISED.search(label)) and not _FIRST.search(element.attr("class") or "")


def _is_in_prose(element: Element) -> bool:
    """A date in a sentence is the date of something that the article tells of."""
    line = element.closest("p, li, td, blockquote")
    if line is None or line == element or line.matches("[class*=meta i], [class*=byline i]"):
        return False
    rest = line.text.replace(element.text, "").strip()
    return len(rest) > _LONGEST_DATE or (rest.endswith(".") and not _FIRST.search(rest))
