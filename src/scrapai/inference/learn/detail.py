"""A spider for pages that are each about one thing."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from scrapai.extraction.page import Page
from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import Candidate
from scrapai.inference.learn.choice import Choice, choose
from scrapai.inference.learn.draft import Draft, item_rule, roaming_rule
from scrapai.inference.learn.survey import Survey
from scrapai.inference.places import scope_of
from scrapai.inference.rows import likeness, make_of
from scrapai.inference.selectors import steps_for
from scrapai.inference.url_patterns import SITE, Address, literal, matches, page_patterns
from scrapai.inference.words import lineage
from scrapai.markup.selectors import compile_css
from scrapai.urls import origin_of

Candidates = Mapping[str, list[Candidate]]


def draft_detail(page: Scope, candidates: Candidates, survey: Survey) -> Draft:
    if page.page.kind == "html":
        make = make_of(page)
        survey.explore(lambda other: _is_alike(other, page, make, candidates))
    scopes = [page, *map(scope_of, survey.alike)]
    choices = {name: choose(name, found, scopes) for name, found in candidates.items()}
    fields = {name: choice.spec for name, choice in choices.items()}
    draft = Draft("detail", {"extract": fields}, choices, len(survey.alike), [survey.url])
    if page.page.kind != "html":
        return draft

    urls = [str(scope.page.url) for scope in scopes]
    allow = page_patterns(urls, [str(other.url) for other in survey.others])
    strays = [one for one in survey.others if matches(allow, str(one.url))]
    deny = []
    if strays and (mark := _mark(choices, scopes, list(map(scope_of, strays)))):
        fields |= mark
    elif strays:
        paths = (str(one.url).removeprefix(origin_of(str(one.url))) for one in strays)
        deny = [f"{SITE}{literal(path)}$" for path in paths]
    draft.is_mixed = bool(deny)
    draft.rules = [item_rule(survey, allow, deny), roaming_rule(survey, [])]
    draft.starts = [*survey.starts, survey.url]
    draft.settings = {"USE_SITEMAP": True} if survey.has_sitemap else {}
    return draft


def _is_alike(other: Page, page: Scope, make: set[Any], candidates: Candidates) -> bool:
    """By how many of the ways to each field work there, and by what the page is made of."""
    scope = scope_of(other)

    def works(one: Candidate) -> bool:
        # Where the example has one price, a listing has many.
        crowd = len(one.elements(scope)) > 2 * len(one.elements(page)) + 1
        return one.read(scope) is not None and (one.field.get_all or not crowd)

    def best_share(found: list[Candidate]) -> float:
        by_origin = defaultdict(list)
        for one in found[:60]:
            by_origin[one.origin].append(one)
        # Structured data may be missing from a page that shows the value all the same.
        sure = [ways for ways in by_origin.values() if ways[0].cost <= max(found[0].cost, 1.5) + 1]
        return max(fmean(map(works, ways[:12])) for ways in sure[:3])

    share = fmean(map(best_share, candidates.values()))
    is_near = Address.of(str(other.url)).folder == Address.of(str(page.page.url)).folder
    needed = 0.5 if is_near else 0.6 if len(candidates) > 1 else 0.75
    return share > 0.3 and (share + likeness(make, make_of(scope))) / 2 >= needed


def _mark(choices: Mapping[str, Choice], alike: list[Scope], strays: list[Scope]) -> dict[str, Any]:
    """A required field that tells the pages apart, where their URLs do not."""
    for name, choice in choices.items():
        one = choice.candidate
        is_always = len(alike) > 3 and None not in choice.values
        if is_always and all(one.read(scope) is None for scope in strays):
            return {name: one.spec | {"required": True}}
    found = (one for choice in choices.values() for one in choice.candidate.elements(alike[0])[:1])
    around = [one for element in found for one in lineage(element)]
    for css in (
        css for one in [*around, *alike[0].node().select("body *")] for css in steps_for(one)
    ):
        has = compile_css(css).first
        if not any(has(one.node()) for one in strays) and all(has(one.node()) for one in alike):
            return {"is_item": {"css": css, "hidden": True, "required": True}}
    return {}
