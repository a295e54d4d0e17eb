"""The shapes of a page's links, as candidates for rules."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple
from urllib.parse import urlsplit

from scrapai.extraction.page import Page
from scrapai.urls import origin_of, resolve

_ANY = "[^/]+"
_NUMBER = r"\d+"
_NOWHERE = "http://page.invalid/"
"""Stands in for the site of a saved page."""
_MAX_SEGMENTS = 12

Shape = tuple[str, ...]
"""A pattern for each segment of the path, then one for the end of the URL."""


class LinkPattern(NamedTuple):
    pattern: str
    """A regex for a rule's `allow`."""
    urls: list[str]
    """The distinct links of this shape, in page order; only paths for a page with no URL."""


def link_patterns(page: Page) -> list[LinkPattern]:
    """The links to the page's own site, the commonest shape first."""
    urls = own_links(page)
    shapes = {url: _shape(url) for url in urls}
    for index in reversed(range(_MAX_SEGMENTS)):
        merged = _merge(set(shapes.values()), index)
        shapes = {url: merged.get(shape, shape) for url, shape in shapes.items()}
    groups: dict[Shape, list[str]] = defaultdict(list)
    for url, shape in shapes.items():
        groups[shape].append(url.removeprefix(_NOWHERE[:-1]))
    # A rule's pattern may match anywhere in a URL: `/\d+$` would also take `/page/2`.
    endings = {shape[start:] for shape in groups for start in range(1, len(shape))}
    patterns = []
    for shape, members in groups.items():
        loose = shape in endings or shape[0] in ("", _NUMBER) or shape[0].startswith(_ANY)
        anchor = "^https?://[^/]+" if loose else ""
        patterns.append(LinkPattern(f"{anchor}/{'/'.join(shape[:-1])}{shape[-1]}", members))
    return sorted(patterns, key=lambda found: -len(found.urls))


def own_links(page: Page) -> list[str]:
    base = resolve(page.base_url or "") or _NOWHERE
    hrefs = dict.fromkeys((link.attr("href") or "").strip() for link in page.html.select("a, area"))
    found = (resolve(href, base) for href in hrefs if href and not href.startswith("#"))
    hosts = {url: _site(url) for url in found if url}
    own = {_site(base)}
    if base == _NOWHERE:
        # A saved page may link to its own site by name.
        own.update(host for host, _ in Counter(hosts.values()).most_common(1))
    return [url for url, host in hosts.items() if host in own]


def _site(url: str) -> str:
    return origin_of(url).partition("//")[2].removeprefix("www.")


def literal(text: str) -> str:
    return re.escape(text).replace(r"\-", "-")


def _shape(url: str) -> Shape:
    parts = urlsplit(url)
    name = parts.query.partition("&")[0].partition("=")[0]
    end = rf"\?{literal(name)}" if "=" in parts.query else r"\?" if "?" in url else "$"
    return (*map(_segment, parts.path.split("/")[1:]), end)


def _segment(text: str) -> str:
    stem, extension = _split(text)
    if stem.isdigit():
        return _NUMBER + literal(extension)
    if numbered := re.fullmatch(r"([a-zA-Z]+[-_])\d+", stem):
        return numbered[1] + _NUMBER + literal(extension)
    is_slug = len(re.findall("[-_]", stem)) >= 3 or len(re.findall(r"\d", stem)) >= 3
    return (_ANY if is_slug else literal(stem)) + literal(extension)


def _split(segment: str) -> tuple[str, str]:
    extension = re.search(r"\\?\.[a-z]{2,5}$", segment)
    return (segment[: extension.start()], extension[0]) if extension else (segment, "")


def _merge(shapes: set[Shape], index: int) -> dict[Shape, Shape]:
    """Generalise one segment where enough shapes differ in nothing else."""
    families: dict[Shape, list[Shape]] = defaultdict(list)
    for shape in shapes:
        if index < len(shape) - 1 and shape[index] and not shape[index].startswith(_NUMBER):
            wild = _ANY + _split(shape[index])[1]
            families[(*shape[:index], wild, *shape[index + 1 :])].append(shape)
    # The first segment usually names the kind of page, so it takes more to blur it.
    return {
        shape: general
        for general, members in families.items()
        if len(members) >= (3 if index else 8) or (index and general in members)
        for shape in members
    }
