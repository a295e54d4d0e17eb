"""Writes the rule that leads a crawl from the home page to the items.

A sample cannot show every way to an item. So the rule follows any plain link, except into the
parts of the site that the sample showed to add nothing. Queries are where crawls get lost, so it
follows only those that were seen to lead on.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from scrapai.inference.learn.survey import Family, Survey, is_top
from scrapai.inference.paging import pagings
from scrapai.inference.places import scope_of
from scrapai.inference.url_patterns import SITE, Address, literal, matches, unpaged


class Navigation(NamedTuple):
    starts: list[str]
    rules: list[dict[str, Any]]
    settings: dict[str, Any]


def navigate(survey: Survey, is_item: Callable[[str], bool]) -> Navigation:
    """`is_item` tells the URLs that the callback's own rule takes."""
    strays = {str(page.url) for page in survey.others}
    items = {url for url in survey.referrers if is_item(url) and url not in strays}
    home = [str(page.url) for page in survey.above[:1]]
    given = [str(page.url) for page in survey.given]
    settings = {"USE_SITEMAP": True} if any(map(is_item, survey.listed)) else {}
    if settings and len(items) >= 3 and items <= survey.listed | set(given):
        return Navigation([*home, *given], [], settings)

    sampled: dict[Family, list[str]] = defaultdict(list)
    for url in survey.pages:
        if url in strays or not is_item(url):
            sampled[survey.family(url)].append(url)
    kept = _useful(survey, sampled, items, home)
    hubs = [*home, *(url for family in kept for url in sampled.get(family, ()))]
    # With no `allow`, the rule keeps a crawl's usual caution about links to media files.
    rule = {"deny": [rf"\?(?!(?:{'|'.join(_queries(survey, kept, hubs, sampled))})$)"]}
    rule["deny"] += _dead_ends(survey, sampled, kept, items) if len(items) >= 2 else []
    unlinked = [str(page.url) for page in survey.above if page.url not in survey.referrers]
    return Navigation([*home, *(url for url in unlinked if url in hubs), *given], [rule], settings)


def _useful(
    survey: Survey, sampled: dict[Family, list[str]], items: set[str], home: list[str]
) -> set[Family]:
    """The families of pages that lead to items, or to other such pages."""
    everywhere = set(survey.links[survey.url])

    def links(urls: Iterable[str]) -> set[str]:
        return {link for url in urls for link in survey.links[url]}

    def added(url: str) -> set[str]:
        """An item's sub-page adds nothing by showing known items, such as those viewed lately."""
        parent = survey.referrers.get(url, "")
        is_sub_page = parent in items and url.startswith((f"{parent.rstrip('/')}/", f"{parent}?"))
        return {one for one in links([url]) if not is_sub_page or survey.referrers[one] == url}

    kept: set[Family] = set()
    covered = links(home)
    found = {family: items & set().union(*map(added, urls)) for family, urls in sampled.items()}
    for family in sorted(sampled, key=lambda one: (one[-1].startswith("?"), -len(found[one]))):
        # A few links that are all known may be chance. Many show that it only repeats the others.
        own = found[family] - everywhere
        is_small_list = 3 <= len(own) < 10 and not family[-1].startswith("?")
        if (found[family] - covered or is_small_list) and not _is_filter(survey, sampled[family]):
            kept.add(family)
            covered |= links(sampled[family])
    while True:
        ways = (url for url in survey.referrers if survey.family(url) in kept or url in items)
        referrers = {survey.referrers[url] for url in ways if url not in covered}
        referrers |= {survey.referrers.get(url, "") for one in kept for url in sampled[one][:1]}
        new = {survey.family(url) for url in referrers if url in survey.pages} & sampled.keys()
        if new <= kept:
            return kept
        kept |= new


def _is_filter(survey: Survey, urls: list[str]) -> bool:
    """Whether pages only narrow down a listing that has all their items on its own pages."""
    stem = unpaged(urls[0])[0]
    whole = survey.pages.get(stem.partition("?")[0]) if "?" in stem else None
    return whole is not None and any(pagings(scope_of(whole), []))


def _queries(
    survey: Survey, kept: set[Family], hubs: list[str], sampled: dict[Family, list[str]]
) -> list[str]:
    urls = [url for family in kept for url in sampled[family]]
    plain = {(), *(Address.of(unpaged(url)[0]).keys for url in urls)}
    for hub in hubs:
        stem = unpaged(hub)[0]
        urls += [url for url in survey.links[hub] if unpaged(url)[0] == stem]
        urls += [url for _, url in pagings(scope_of(survey.pages[hub]), [])][:1]
    if Address.of(survey.url).query:
        # On a site that names its pages by query, one that was not tried may be a way too.
        untried = (url for url in survey.referrers if survey.family(url) not in sampled)
        most = len(Address.of(survey.url).keys)
        urls += [u for u in untried if len(Address.of(u).keys) <= most and not survey.is_view(u)]
    found = {(), *(Address.of(url).keys for url in urls)}
    # The listings in the sample may all have been short.
    found |= {
        (*keys, "page") for keys in plain if not any(one and one[:-1] == keys for one in found)
    }
    found |= {("page",)}
    pairs = ("&".join(f"{literal(key)}=[^&]*" for key in keys) for keys in sorted(found))
    return [one for one in pairs if one]


def _dead_ends(
    survey: Survey, sampled: dict[Family, list[str]], kept: set[Family], items: set[str]
) -> list[str]:
    known: dict[Family, list[str]] = defaultdict(list)
    for url in survey.referrers:
        if "?" not in url and url not in items:
            known[survey.family(url)].append(url)
    dead = {
        family
        for family, urls in known.items()
        if family not in kept and not is_top(family) and len(urls) > 1
        if len(sampled.get(family, ())) >= 2
    }
    # What was not tried gets the benefit of the doubt, and so does the way to it.
    doubtful = [urls[0] for family, urls in known.items() if family not in sampled]
    needed = [*items, *(url for family in kept for url in known.get(family, ()))]
    patterns: list[str] = []
    for family in sorted(dead):
        options = (one for one in _prefixes(family) if not any(matches([one], u) for u in needed))
        for pattern in options:
            behind = (url for url in doubtful if not matches([pattern], url))
            if not any(survey.family(survey.referrers[url]) == family for url in behind):
                patterns.append(pattern)
                break
    return list(dict.fromkeys(patterns))


def _prefixes(family: Family) -> list[str]:
    """Patterns for a family's URLs, from its whole section of the site down to itself alone."""
    path = "/" + "/".join(family)
    cuts = [found.end() for found in re.finditer("[/:]", path)][1:]
    starts = [path[:cut] for cut in cuts if not path[:cut].endswith("*/")]
    patterns = [*map(literal, starts), f"{literal(path)}$"]
    return [SITE + one.replace(r"\*", "[^/]+") for one in patterns]
