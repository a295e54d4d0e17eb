"""Drafts a spider for pages that list many things."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice
from typing import Any

from scrapai.config.start_urls import StartRequest
from scrapai.extraction.page import Page
from scrapai.extraction.scope import Scope
from scrapai.inference.examples import Example
from scrapai.inference.learn.choice import Choice
from scrapai.inference.learn.discovery import row_link, wanted_from
from scrapai.inference.learn.draft import Draft, id_field, item_rule
from scrapai.inference.learn.navigation import navigate
from scrapai.inference.learn.pagination import find_pagination, first_page
from scrapai.inference.learn.survey import Survey
from scrapai.inference.learn.target import Target
from scrapai.inference.paging import pagings
from scrapai.inference.places import scope_of
from scrapai.inference.rows import Rows, likeness, make_of, sample_of
from scrapai.inference.selectors import steps_for
from scrapai.inference.url_patterns import (
    SITE,
    Address,
    literal,
    matches,
    path_pattern,
    query_pattern,
    unpaged,
)
from scrapai.inference.words import is_aside
from scrapai.markup.tree import lineage

_MOST_ROWS = 60


def draft_listing(
    target: Target, rows: Rows, survey: Survey, request: str | StartRequest | None = None
) -> Draft:
    """`request` is how the first page was asked for, if not by its URL alone."""
    page, request = scope_of(survey.page), request or survey.url
    if page.page.kind == "json" and isinstance(request, str):
        request, page = first_page(request, page, rows, survey.fetch_each)
    paginate, following = find_pagination(page, rows, request, survey.fetch_each)
    chain = [page, *map(scope_of, following)]
    if page.page.kind == "html":
        rows = _explore(target, rows, survey, chain)
    pages = [*chain, *map(scope_of, survey.alike)]
    if paginate is None and page.page.kind == "html":
        # The example may be a last page, or an only one.
        for other in (one for one in pages[1:] if any(pagings(one, rows.scopes(one)))):
            paginate = find_pagination(other, rows, str(other.page.url), survey.fetch_each)[0]
            break

    choices = _choose(target, rows, pages)
    inner = {name: one for name, one in choices.items() if target.fields[name].in_row}
    if page.page.kind == "html" and _drop_repeats(survey, rows, inner, chain):
        pages = [*chain, *map(scope_of, survey.alike)]
        choices = _choose(target, rows, pages)
        inner = {name: choices[name] for name in inner}
    draft = Draft("listing", {}, choices, len(pages) - 1, [request])
    if page.page.kind == "html":
        _add_rules(draft, survey, isinstance(paginate, dict) and "next" not in paginate)
    else:
        draft.starts += [str(one.url) for one in survey.given[1:]]
    name = _identify(draft, inner, rows, pages)
    callback: dict[str, Any] = {
        "iterate": {rows.key: rows.text},
        "extract": {name: one.spec for name, one in inner.items()},
    }
    if outer := {name: one.spec for name, one in choices.items() if name not in inner}:
        callback = {"extract": outer, "branches": [callback]}
    draft.callback = callback | ({"id": [name]} if name else {})
    draft.callback |= {"paginate": paginate} if paginate else {}
    return draft


def _choose(target: Target, rows: Rows, pages: list[Scope]) -> dict[str, Choice]:
    sample = sample_of([row for one in pages for row in rows.scopes(one)], _MOST_ROWS)
    return {
        name: one.choose(name, sample if one.in_row else pages)
        for name, one in target.fields.items()
    }


def _explore(target: Target, rows: Rows, survey: Survey, chain: list[Scope]) -> Rows:
    """Look for more listings. Return the rows, narrowed if other pages have such blocks too."""
    make, narrow = make_of(chain[0]), _narrowed(chain[0], rows)
    inner = [one.candidates[:10] for one in target.fields.values() if one.in_row]
    row_pages = {row_link(row) for page in chain for row in rows.scopes(page)}

    def is_alike(other: Page) -> bool:
        # Lists under other headings, such as tags or offers, would give the same rows again.
        own, its = (Address.of(unpaged(str(url))[0]).segments for url in (survey.url, other.url))
        is_kin = own[:1] == its[:1] or len(own) == len(its) == 1
        scope = scope_of(other)
        found = narrow.scopes(scope) if is_kin and other.url not in row_pages else []
        main = [
            row for row in found[:20] if not is_aside(row.node(), "review comment", scope.node())
        ]
        filled = sum(
            any(one.read(row) is not None for one in ways for row in main) for ways in inner
        )
        is_row_page = len(found) == 1 and survey.family(str(other.url)) in row_families
        if 2 * filled <= len(inner) or is_row_page or likeness(make, make_of(scope)) < 0.5:
            return False
        row_pages.update(map(row_link, found))
        return True

    row_families = {survey.family(url) for url in row_pages if url}
    for page in chain:
        survey.add(page.page)
    survey.open()
    survey.explore(is_alike)
    return narrow if any(rows.scopes(scope_of(one)) for one in survey.others) else rows


def _narrowed(page: Scope, rows: Rows) -> Rows:
    """The same rows by way of what holds them, since other pages may show such cards too."""
    elements = [row.node() for row in rows.scopes(page)]
    holders = (one for first in elements[:1] for one in islice(lineage(first), 1, 4))
    for name in (name for one in holders for name in steps_for(one)[:-1]):
        narrow = Rows("selector", f"{name} {rows.text}")
        if [row.element for row in narrow.scopes(page)] == elements:
            return narrow
    return rows


def _contents(page: Scope, rows: Rows, inner: Mapping[str, Choice]) -> set[str]:
    return {str([one.read(row) for one in inner.values()]) for row in rows.scopes(page)}


def _drop_repeats(
    survey: Survey, rows: Rows, inner: Mapping[str, Choice], chain: list[Scope]
) -> bool:
    """Leave out the listings that only have the example's rows again. Say if there were any."""
    known = {row for page in chain for row in _contents(page, rows, inner)}
    own, stem = set(Address.of(survey.url).keys), unpaged(survey.url)[0]
    families: dict[Any, list[bool]] = defaultdict(list)
    for page in survey.alike:
        its, found = unpaged(str(page.url))[0], _contents(scope_of(page), rows, inner)
        # A query that the example does without sorts, filters or searches the same rows.
        is_view = {*Address.of(its).keys} - own and (not own or found & known)
        is_repeat = its != stem and page not in survey.given and (is_view or found <= known)
        families[survey.family(str(page.url))].append(bool(is_repeat))
    repeats = [page for page in survey.alike if all(families[survey.family(str(page.url))])]
    survey.alike = [page for page in survey.alike if page not in repeats]
    return bool(repeats)


def _identify(draft: Draft, inner: dict[str, Choice], rows: Rows, pages: list[Scope]) -> str | None:
    """Name the field that keeps a row one item when it changes, or is listed twice.

    Where rows are seen twice and no field is an id, their link is added as one.
    """
    found = [row for page in pages for row in sample_of(rows.scopes(page), 200)]
    records = [{name: one.read(row) for name, one in inner.items()} for row in found]
    if name := id_field(records, f"{pages[0].page.url} {rows.text}"):
        return name
    by_listing: dict[str, set[str]] = defaultdict(set)
    for page in pages:
        by_listing[unpaged(str(page.page.url))[0]] |= _contents(page, rows, inner)
    if sum(map(len, by_listing.values())) == len(set().union(*by_listing.values())):
        return None
    links = [row_link(row) for row in found]
    is_own = len(set(links)) == len(set(zip(links, map(str, records), strict=True)))
    shown = [(row, Example("url", link)) for row, link in zip(found, links, strict=True)]
    if "url" not in draft.choices and all(links) and is_own and (url := wanted_from(shown, True)):
        inner["url"] = draft.choices["url"] = url.choose("url", sample_of(found, _MOST_ROWS))
        draft.notes.append("Some rows are on several listings, so their url was added as the id.")
        return "url"
    draft.warnings.append("Some rows are on several listings. Give the callback an `id`.")
    return None


def _add_rules(draft: Draft, survey: Survey, counts_pages: bool) -> None:
    urls = [survey.url, *(str(page.url) for page in survey.alike)]
    stems = {unpaged(url)[0] for url in urls}
    linked = [part for stem, part in map(unpaged, survey.referrers) if stem in stems]
    numbers = sorted({_numbered(part) for part in (unpaged(survey.url)[1], *linked) if part})
    endings = [r"/index\.\w+"] * any("/index." in url for url in urls) + ["/"]
    end = f"(?:{'|'.join(endings)})?" if len(endings) > 1 else "/?"
    paged = f"(?:{'|'.join(numbers)})?" if numbers else ""
    groups: dict[Any, list[Address]] = defaultdict(list)
    for address in map(Address.of, sorted(stems)):
        groups[len(address.segments), address.keys].append(address)
    listings = [
        f"{SITE}{path_pattern(group, widen=False)}{end}{query_pattern(group).removesuffix('$')}"
        for group in groups.values()
    ]
    allow = [f"{one}{paged}$" for one in listings]
    # Where the plain URL is linked to, page 1 would be its rows again.
    from_zero = any(part.endswith("=0") for part in linked)
    firsts = [_first_page(one, from_zero) for one in numbers if "" in linked]
    start = (unpaged(survey.url)[0], "")
    first = [url for url in (*survey.pages, *survey.referrers) if unpaged(url) == start]
    draft.rules, draft.starts = [item_rule(allow, firsts)], first[:1] or [survey.url]
    if counts_pages and paged and first and "" in linked:
        # A count that began midway would not know the first page, which many sites give again.
        draft.rules = [item_rule([f"{one}$" for one in listings], [])]
        firsts = [f"{one}{paged.removesuffix('?')}$" for one in listings]
    if len(stems) > 1:
        way = navigate(survey, lambda url: matches(allow, url))
        draft.rules += [rule | {"deny": rule["deny"] + firsts} for rule in way.rules]
        draft.starts = [*draft.starts, *(url for url in way.starts if not matches(firsts, url))]
        draft.settings = way.settings


def _numbered(part: str) -> str:
    pattern = re.sub(r"\d+", r"\\d+", literal(part))
    return pattern if part.startswith("/") else f"[?&]{pattern}"


def _first_page(number: str, from_zero: bool) -> str:
    first = "0" if from_zero or re.search("offset|start|skip", number) else "1"
    return number.replace(r"\d+", first) + "$"
