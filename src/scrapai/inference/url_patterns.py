"""Groups URLs by kind of page, and writes a regex for each group."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import urlsplit

from scrapai.extraction.page import Page
from scrapai.urls import PAGE_WORDS, PAGING_KEY, origin_of, resolve

SITE = "^https?://[^/]+"

_ANY = "[^/?]+"
_NOWHERE = "http://page.invalid/"
"""Stands in for the site of a saved page."""
_INDEX = re.compile(r"(?:index|default)\.\w+|")
_PAGE_IN_PATH = re.compile(rf"/(?:{PAGE_WORDS})[-_/]?\d+(?:\.\w+|/)?$", re.IGNORECASE)
_DATE_PART = re.compile(r"(?:19|20)\d\d|[0-3]\d")


class Address(NamedTuple):
    segments: tuple[str, ...]
    query: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, url: str) -> "Address":
        parts = urlsplit(url)
        pairs = (pair.partition("=")[::2] for pair in parts.query.split("&") if pair)
        return cls(tuple(parts.path.split("/")[1:]), tuple(pairs))

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(key for key, _ in self.query)

    @property
    def name(self) -> int:
        """The index of the segment that names the page: the last but for `index.html`."""
        last = len(self.segments) - 1
        return max(last - bool(_INDEX.fullmatch(self.segments[last])), 0)

    @property
    def folder(self) -> tuple[str, ...]:
        """Equal for URLs that differ only in their name and in numbers."""
        shape = ["*" if re.search(r"\d", one) else one for one in self.segments]
        if not self.query:
            # A wiki keeps its kinds of page apart by a prefix, as in `Category:Towns`.
            name = self.segments[self.name]
            prefix = re.match(r"(?:[A-Z][A-Za-z_]{2,20}:(?!_))?", name)
            shape[self.name] = f"{prefix and prefix[0]}*{_extension(name)}"
        return (*shape, *self.keys)


class LinkPattern(NamedTuple):
    pattern: str
    """A regex for a rule's `allow`."""
    urls: list[str]
    """The distinct links of this shape, in page order; only paths for a page with no URL."""


def link_patterns(page: Page) -> list[LinkPattern]:
    """Group the links to the page's own site by their shape. The commonest comes first."""
    groups = _by_shape(own_links(page))
    # A rule's pattern may match anywhere in a URL: `/\d+$` would also take `/page/2`.
    endings = {shape[start:] for shape in groups for start in range(1, len(shape))}
    patterns = []
    for shape, urls in groups.items():
        group = [Address.of(url) for url in urls]
        path = path_pattern(group, tight="*" not in "".join(shape), widen="*" in shape[-2])
        anchor = SITE if shape in endings or shape[0][:1] in "*#" else ""
        end = rf"\?{literal(shape[-1])}" if group[0].query else "$"
        shown = [url.removeprefix(_NOWHERE[:-1]) for url in urls]
        patterns.append(LinkPattern(anchor + path + end, shown))
    return sorted(patterns, key=lambda found: -len(found.urls))


def _by_shape(urls: Iterable[str]) -> dict[tuple[str, ...], list[str]]:
    """A shape is a path with `#` for numbers and `*` for names, then the query's first key."""

    def blurred(segment: str) -> str:
        stem = segment.removesuffix(extension := _extension(segment))
        if re.fullmatch(r"(?:[a-zA-Z]+[-_])?\d+", stem):
            return re.sub(r"\d+", "#", stem) + extension
        is_slug = len(re.findall("[-_]", stem)) >= 3 or len(re.findall(r"\d", stem)) >= 3
        return "*" + extension if is_slug else segment

    found = {url: Address.of(url) for url in urls}
    shapes = {url: (*map(blurred, a.segments), "".join(a.keys[:1])) for url, a in found.items()}
    for index in reversed(range(12)):
        families = defaultdict(list)
        for shape in set(shapes.values()):
            if index < len(shape) - 1 and shape[index][:1] not in "#":
                wild = "*" + _extension(shape[index])
                families[(*shape[:index], wild, *shape[index + 1 :])].append(shape)
        # The first segment usually names the kind of page, so it takes more to blur it.
        merged = {
            shape: general
            for general, members in families.items()
            if len(members) >= (3 if index else 8) or (index and general in members)
            for shape in members
        }
        shapes = {url: merged.get(shape, shape) for url, shape in shapes.items()}
    groups = defaultdict(list)
    for url, shape in shapes.items():
        groups[shape].append(url)
    return groups


def own_links(page: Page) -> list[str]:
    base = resolve(page.base_url or "") or _NOWHERE
    hrefs = dict.fromkeys((link.attr("href") or "").strip() for link in page.html.select("a, area"))
    found = (resolve(href, base) for href in hrefs if href and not href.startswith("#"))
    hosts = {url: site_of(url) for url in found if url}
    own = {site_of(base)}
    if base == _NOWHERE:
        # A saved page may link to its own site by name.
        own.update(host for host, _ in Counter(hosts.values()).most_common(1))
    return [url for url, host in hosts.items() if host in own]


def site_of(url: str) -> str:
    return origin_of(url).partition("//")[2].removeprefix("www.")


def literal(text: str) -> str:
    return re.escape(text).replace(r"\-", "-")


def unpaged(url: str) -> tuple[str, str]:
    """A listing's URL without its page number, and the part that had the number."""
    path, _, query = url.partition("?")
    pairs = query.split("&") if query else []
    paging = [p for p in pairs if PAGING_KEY.fullmatch(p.partition("=")[0]) and p[-1].isdigit()]
    if found := _PAGE_IN_PATH.search(path):
        path, paging = path[: found.start()], [found[0]]
    folder, _, last = path.rpartition("/")
    if path.count("/") > 2 and _INDEX.fullmatch(last):
        path = folder
    kept = "&".join(pair for pair in pairs if pair not in paging)
    return f"{path}?{kept}" if kept else path, "".join(paging[:1])


def matches(patterns: Iterable[str], url: str) -> bool:
    return any(re.search(pattern, url) for pattern in patterns)


def page_patterns(urls: Sequence[str], others: Sequence[str]) -> list[str]:
    """As wide as they can be without taking in `others`, if that is possible."""
    found = [Address.of(url) for url in urls]
    bare = {one.segments for one in found if not one.query}
    groups: dict[tuple[int, str, bool], list[Address]] = defaultdict(list)
    for one in found:
        if not (one.query and one.segments in bare):
            groups[len(one.segments), _extension(one.segments[-1]), not one.segments[-1]].append(
                one
            )
    patterns = []
    if len({depth for depth, _, _ in groups}) > 1 and not any(one.query for one in found):
        shared = _shared_start([one.segments[: one.name] for one in found])
        ends = {extension for _, extension, _ in groups}
        end = literal(ends.pop()) if len(ends) == 1 else ""
        wide = f"{SITE}/{''.join(f'{literal(one)}/' for one in shared)}[^?]+{end}$"
        if not any(matches([wide], url) for url in others):
            return [wide]
    for group in groups.values():
        tries = [f"{SITE}{path_pattern(group, tight)}{query_pattern(group)}" for tight in (0, 1)]
        patterns.append(min(tries, key=lambda one: sum(matches([one], url) for url in others)))
    return patterns


def path_pattern(group: Sequence[Address], tight: int = 0, *, widen: bool = True) -> str:
    """For addresses of one depth. With `widen`, a lone address stands for all of its folder."""
    lone = widen and len(set(group)) == 1 and not group[0].query
    columns = zip(*(one.segments for one in group), strict=True)
    return "".join(
        "/" + _segment(values, tight, lone and index == group[0].name)
        for index, values in enumerate(columns)
    )


def query_pattern(group: Sequence[Address]) -> str:
    keys = {one.keys for one in group}
    if keys == {()}:
        return "$"
    if len(keys) > 1:
        shared = [key for key in group[0].keys if all(key in one for one in keys)]
        return rf"\?(?:.*&)?{literal(shared[0])}=" if shared else r"(?:\?|$)"
    pairs = []
    for column in zip(*(one.query for one in group), strict=True):
        key, value = column[0]
        is_fixed = len(set(column)) == 1 and len(group) > 1 and not value.isdigit()
        pairs.append(f"{literal(key)}={literal(value) if is_fixed else '[^&]+'}" if value else key)
    return r"\?" + "&".join(pairs) + "$"


def _shared_start(lists: Sequence[Sequence[str]]) -> list[str]:
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*lists, strict=False))
    return [column[0] for column in columns]


def _extension(segment: str) -> str:
    found = re.search(r"\.[a-z]{2,5}$", segment)
    return found[0] if found else ""


def _segment(values: Sequence[str], tight: int, varies: bool) -> str:
    extensions = set(map(_extension, values))
    extension = extensions.pop() if len(extensions) == 1 else ""
    stems = sorted({value.removesuffix(extension) for value in values})
    is_fixed = len(stems) == 1 and not varies
    if all(stem.isdigit() for stem in stems):
        is_version = is_fixed and len(values) > 2 and not _DATE_PART.fullmatch(stems[0])
        return (stems[0] if is_version else r"\d+") + literal(extension)
    if is_fixed or stems == [""]:
        return literal(values[0])
    if not tight:
        return f"[^/]+{literal(extension)}" if extension else _ANY
    words = [re.findall(r"\d+|[^\W\d_]+|.", re.sub(r"\d+", "0", stem)) for stem in stems]
    start = _shared_start(words) if len(stems) > 1 else []
    end = _shared_start([one[len(start) :][::-1] for one in words])[::-1] if len(stems) > 1 else []
    middle = "" if all(one == start for one in words) else "[^/?]*" if start or end else _ANY
    start_pattern, end_pattern = (
        literal("".join(one)).replace("0", r"\d+") for one in (start, end)
    )
    return start_pattern + middle + end_pattern + literal(extension)
