"""Regexes for the URLs of one kind of page, from a few of them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import urlsplit

from scrapai.inference.analyze.links import literal

SITE = "^https?://[^/]+"
PAGING_KEY = re.compile(r"page\w*|p|pg|pn|offset|start|skip|seite", re.IGNORECASE)

_ANY = "[^/?]+"
_INDEX = re.compile(r"(?:index|default)\.\w+|")
_PAGE_IN_PATH = re.compile(r"/(?:page|seite|pagina)[-_/]?\d+(?:\.\w+|/)?$", re.IGNORECASE)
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
            shape[self.name] = "*" + _extension(self.segments[self.name])
        return (*shape, *self.keys)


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
        return _ANY + literal(extension)
    words = [re.findall(r"\d+|[^\W\d_]+|.", re.sub(r"\d+", "0", stem)) for stem in stems]
    start = _shared_start(words) if len(stems) > 1 else []
    end = _shared_start([one[len(start) :][::-1] for one in words])[::-1] if len(stems) > 1 else []
    middle = "" if all(one == start for one in words) else "[^/?]*" if start or end else _ANY
    start_pattern, end_pattern = (
        literal("".join(one)).replace("0", r"\d+") for one in (start, end)
    )
    return start_pattern + middle + end_pattern + literal(extension)
