"""A spider for pages that list many things."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from scrapai.extraction.page import Page
from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import Candidate
from scrapai.inference.learn.choice import Choice, choose
from scrapai.inference.learn.draft import Draft, item_rule, roaming_rule
from scrapai.inference.learn.page_kind import Listing
from scrapai.inference.learn.paging import pagings
from scrapai.inference.learn.survey import Survey
from scrapai.inference.places import scope_of
from scrapai.inference.rows import Rows, likeness, make_of
from scrapai.inference.selectors import steps_for
from scrapai.inference.url_patterns import (
    SITE,
    Address,
    literal,
    matches,
    page_patterns,
    path_pattern,
    query_pattern,
    unpaged,
)
from scrapai.inference.words import is_aside, lineage
from scrapai.urls import resolve

_MOST_ROWS = 60
_MOST_PAGINGS = 6


def draft_listing(
    page: Scope, listing: Listing, candidates: Mapping[str, list[Candidate]], survey: Survey
) -> Draft:
    paginate, following = _paginate(page, listing, survey)
    if page.page.kind == "html":
        make, narrow = make_of(page), _narrowed(page, listing)
        survey.explore(lambda one: _is_alike(one, make, narrow, survey))
        if any(listing.rows.scopes(scope_of(one)) for one in survey.others):
            listing = narrow
    pages = [page, *map(scope_of, [*following, *survey.alike])]
    if paginate is None and page.page.kind == "html":
        # The example may be a last page, or an only one.
        ways = (way for one in pages for way, _ in pagings(one, listing.rows.scopes(one)))
        paginate = next(ways, None)

    rows = [row for one in pages for row in listing.rows.scopes(one)]
    rows = [listing.home, *rows[:: len(rows) // _MOST_ROWS + 1]]
    inner = [example.name for example in listing.inner]
    choices = {
        name: choose(name, found, rows if name in inner else pages)
        for name, found in candidates.items()
    }
    callback: dict[str, Any] = {
        "iterate": {listing.rows.key: listing.rows.text},
        "extract": {name: choices[name].spec for name in inner},
    }
    if outer := {name: one.spec for name, one in choices.items() if name not in inner}:
        callback = {"extract": outer, "branches": [callback]}
    callback |= _identity({name: choices[name] for name in inner}, listing)
    if paginate:
        callback["paginate"] = paginate
    draft = Draft("listing", callback, choices, len(pages) - 1, [survey.url])
    if page.page.kind == "html":
        _add_rules(draft, pages, listing, survey)
    return draft


def _paginate(page: Scope, listing: Listing, survey: Survey) -> tuple[Any, list[Page]]:
    """The first way that leads to other rows, and the page that it led to."""

    def content(scope: Scope) -> list[Any]:
        return [row.element.text if row.element else row.data for row in listing.rows.scopes(scope)]

    for way, url in islice(pagings(page, listing.scopes), _MOST_PAGINGS):
        for following in survey.fetch([url]):
            if content(scope_of(following)) not in ([], content(page)):
                return way, [following]
    return None, []


def _narrowed(page: Scope, listing: Listing) -> Listing:
    """The same rows by way of what holds them, since other pages may show such cards too."""
    elements = [row.element for row in listing.scopes]
    holders = islice(lineage(listing.home.node()), 1, 4)
    for name in (name for one in holders for name in steps_for(one)[:-1]):
        rows = Rows("selector", f"{name} {listing.rows.text}")
        if [row.element for row in rows.scopes(page)] == elements:
            return replace(listing, rows=rows)
    return listing


def _is_alike(other: Page, make: set[Any], listing: Listing, survey: Survey) -> bool:
    """Lists under other headings, such as tags or offers, would give the same rows again."""
    own, its = (Address.of(unpaged(str(url))[0]).segments for url in (survey.url, other.url))
    is_kin = own[:1] == its[:1] or len(own) == len(its) == 1
    scope = scope_of(other)
    rows = listing.rows.scopes(scope) if is_kin else []
    is_main = any(not is_aside(row.node(), "review comment", scope.node()) for row in rows[:50])
    return is_main and likeness(make, make_of(scope)) >= 0.5


def _row_links(pages: list[Scope], listing: Listing) -> list[str]:
    """Each row's first link, which is nearly always to its own page."""
    links = (
        (row.node().closest("a[href]") or row.node().select_one("a[href]"), page)
        for page in pages
        for row in listing.rows.scopes(page)
    )
    urls = (resolve(link.attr("href") or "", page.context.url) for link, page in links if link)
    return [url for url in urls if url]


def _identity(choices: Mapping[str, Choice], listing: Listing) -> dict[str, Any]:
    """A link or an id of each row's own keeps a row that is listed twice, or changes, one item."""
    for name, choice in choices.items():
        values = [choice.candidate.read(row) for row in listing.scopes]
        is_own = None not in values and len(set(map(str, values))) == len(values) > 2
        if is_own and name in ("id", "sku", "url", "link", "href"):
            return {"id": [name]}
    return {}


def _add_rules(draft: Draft, pages: list[Scope], listing: Listing, survey: Survey) -> None:
    urls = [survey.url, *(str(page.url) for page in survey.alike)]
    stems = {unpaged(url)[0] for url in urls}
    # A sorted or filtered view of a listing has the same rows again.
    own = set(Address.of(survey.url).keys)
    stems -= {s for s in stems if s.partition("?")[0] in stems and {*Address.of(s).keys} - own}
    linked = [part for stem, part in map(unpaged, survey.links) if stem in stems]
    numbers = sorted({_numbered(part) for part in (unpaged(survey.url)[1], *linked) if part})
    endings = [r"/index\.\w+"] * any("/index." in url for url in urls) + ["/"]
    end = f"(?:{'|'.join(endings)})?" if len(endings) > 1 else "/?"
    paged = f"(?:{'|'.join(numbers)})?" if numbers else ""
    groups: dict[Any, list[Address]] = defaultdict(list)
    for address in map(Address.of, sorted(stems)):
        groups[len(address.segments), address.keys].append(address)
    allow = [
        f"{SITE}{path_pattern(group, widen=False)}{end}"
        f"{query_pattern(group).removesuffix('$')}{paged}$"
        for group in groups.values()
    ]
    # Where the plain URL is linked to, page 1 would be its rows again.
    firsts = [one.replace(r"\d+", _first_page(one)) + "$" for one in numbers if "" in linked]
    draft.rules = [item_rule(survey, allow, firsts)]
    if len(stems) > 1:
        draft.rules.append(roaming_rule(survey, _item_patterns(pages, listing, survey)))
        draft.starts = [*survey.starts, survey.url]


def _item_patterns(pages: list[Scope], listing: Listing, survey: Survey) -> list[str]:
    """For the rows' own pages, which need no visit; unless a way to a listing looks like one."""
    items = {url for url in _row_links(pages, listing) if url in survey.links}
    folders = {folder for url in items if len(folder := Address.of(url).folder) > 1}
    ways = [str(page.url) for page in (survey.page, *survey.alike)]
    ways += [url for url in survey.links if Address.of(url).folder not in folders]
    patterns = page_patterns(sorted(items), ways)
    return [one for one in patterns if not any(matches([one], url) for url in ways)]


def _numbered(part: str) -> str:
    pattern = re.sub(r"\d+", r"\\d+", literal(part))
    return pattern if part.startswith("/") else f"[?&]{pattern}"


def _first_page(number: str) -> str:
    return "0" if re.search("offset|start|skip", number) else "1"
