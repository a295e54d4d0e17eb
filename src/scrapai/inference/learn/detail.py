"""Drafts a spider for pages that are each about one thing."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from scrapai.extraction.page import Page
from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import Candidate
from scrapai.inference.examples import key_of, resembles
from scrapai.inference.learn.choice import Choice
from scrapai.inference.learn.discovery import read_with
from scrapai.inference.learn.draft import Draft, id_field, item_rule
from scrapai.inference.learn.navigation import navigate
from scrapai.inference.learn.survey import Family, Survey
from scrapai.inference.learn.target import Target, Wanted
from scrapai.inference.places import scope_of
from scrapai.inference.rows import Template
from scrapai.inference.selectors import steps_for
from scrapai.inference.url_patterns import SITE, Address, literal, matches, page_patterns
from scrapai.markup.selectors import compile_css
from scrapai.markup.tree import lineage
from scrapai.urls import origin_of, resolve


def draft_detail(target: Target, survey: Survey) -> Draft:
    wanted, page = target.probes | target.fields, scope_of(survey.page)
    copies: list[Page] = []
    if survey.page.kind == "html":
        survey.open()
        template = Template(page, [scope_of(one) for one in survey.above[:1]])
        survey.explore(lambda other: _is_alike(scope_of(other), template, wanted, survey))
        _admit_other_layouts(survey, target.fields)
        _admit_by_fields(survey, target.fields)
        copies = _copies(survey, wanted)
        survey.alike = [one for one in survey.alike if one not in copies]
    scopes = [page, *map(scope_of, survey.alike)]
    choices = {name: one.choose(name, scopes) for name, one in wanted.items()}
    own = {name: choices[name] for name in target.fields}
    fields = {name: choice.spec for name, choice in own.items()}
    draft = Draft("detail", {}, own, len(survey.alike), [str(one.url) for one in survey.given])
    if target.reader:
        draft.callback[target.reader] = True
        records = [read_with(target.reader, scope.page) for scope in scopes]
        draft.read = {name: [record[name] for record in records] for name in records[0]}
    records = [{name: one.read(scope) for name, one in own.items()} for scope in scopes]
    # Two pages with the same values may be one thing at two URLs, which only an id can merge.
    if len(scopes) >= 5 and (name := id_field(records, survey.url)):
        draft.callback["id"] = [name]
    if survey.page.kind == "html":
        fields |= _add_rules(draft, survey, choices, scopes, copies)
    draft.callback |= {"extract": fields} if fields else {}
    return draft


def _is_alike(
    scope: Scope, template: Template, wanted: Mapping[str, Wanted], survey: Survey
) -> bool:
    """Judge by how many of the ways to each field work there, and by what the page is made of."""

    def share(one: Wanted) -> float:
        def works(way: Candidate) -> bool:
            # Where the example has one price, a listing has many.
            crowd = len(way.elements(scope)) > 2 * len(way.elements(one.home)) + 1
            return way.read(scope) is not None and (way.field.get_all or not crowd)

        by_origin = defaultdict(list)
        for way in one.candidates[:60]:
            by_origin[way.origin].append(way)
        # Structured data may be missing from a page that shows the value all the same.
        least = max(one.candidates[0].cost, 1.5) + 1
        sure = [ways for ways in by_origin.values() if ways[0].cost <= least]
        return max(fmean(map(works, ways[:12])) for ways in sure[:3])

    shares = [share(one) for one in wanted.values()]
    is_near = survey.family(str(scope.page.url)) == survey.family(survey.url)
    needed = 0.55 if is_near else 0.65 if len(shares) > 1 else 0.75
    # Nearly any page has a heading, so one field that works says little.
    weight = 0.5 if len(shares) > 1 else 0.3
    likeness = weight * fmean(shares) + (1 - weight) * template.likeness(scope)
    return max(shares) > 0.3 and likeness >= needed


def _admit_other_layouts(survey: Survey, wanted: Mapping[str, Wanted]) -> None:
    """A page that is listed among items, at a URL like theirs, is one however it looks.

    Where most of that list looks different, the page must show nearly all the fields somewhere.
    Such pages matter most, since they are those on which the likeliest selectors fail.
    """

    def has_fields(page: Scope) -> bool:
        def shows(one: Wanted) -> bool:
            ways = (way for way in one.candidates[:60] if not way.is_positional)
            found = ((way.read(one.home), way.read(page)) for way in ways)
            return any(value is not None and resembles(own, value) for own, value in found)

        return len(wanted) >= 3 and fmean(map(shows, wanted.values())) >= 0.75

    alike = {str(page.url) for page in (survey.page, *survey.alike)}
    families, others = set(map(survey.family, alike)), {str(page.url) for page in survey.others}
    for page in [one for one in survey.others if survey.family(str(one.url)) in families]:
        listed = survey.listed_with(str(page.url))
        count = len(listed & alike)
        if count >= 3 and (count >= len(listed & others) or has_fields(scope_of(page))):
            survey.others.remove(page)
            survey.alike.append(page)


def _admit_by_fields(survey: Survey, wanted: Mapping[str, Wanted]) -> None:
    """So is a page at such a URL that has every field once, if the fields are not on any page."""
    families = {survey.family(str(one.url)) for one in (survey.page, *survey.alike)}
    near = [one for one in survey.others if survey.family(str(one.url)) in families]
    if len(wanted) < 2 or not near:
        return
    scopes = [scope_of(one) for one in (survey.page, *survey.alike)]
    choices = [one.choose(name, scopes) for name, one in wanted.items()]
    if not any(re.search(r"[#.\[]\w|:contains", one.candidate.css or "") for one in choices):
        return
    for page in near:
        if all(_has(scope_of(page), one, scopes) for one in choices):
            survey.others.remove(page)
            survey.alike.append(page)


def _has(page: Scope, choice: Choice, alike: Sequence[Scope]) -> bool:
    """Whether a page has a field as the items do, and not many times over as a listing would."""
    value, field = choice.read(page), choice.candidate
    most = max(len(field.elements(one)) for one in alike)
    is_alone = field.field.get_all or len(field.elements(page)) <= most
    return value is not None and is_alone and resembles(choice.values[0], value)


def _copies(survey: Survey, wanted: Mapping[str, Wanted]) -> list[Page]:
    """The pages that only show an item again: its reviews, its print view, an old revision."""
    pages = [survey.page, *survey.alike]
    own = survey.family(survey.url)
    odd = [page for page in survey.alike if survey.family(str(page.url)) != own]
    if not odd:
        return []
    first = [one.choose(name, list(map(scope_of, pages))) for name, one in wanted.items()]
    values = {str(p.url): [key_of(one.read(scope_of(p))) for one in first] for p in pages}
    below = Counter(survey.family(str(page.url)) for page in odd if _parent(page, values))

    def is_copy(page: Page) -> bool:
        url, parent = str(page.url), _parent(page, values)
        link = page.html.select_one("link[rel=canonical][href]")
        canonical = resolve(link.attr("href") or "", page.base_url) if link else None
        if canonical and canonical != url and survey.family(canonical) == own:
            return True
        source = survey.referrers.get(url, "")
        if values.get(source) == values[url] and survey.family(source) == own:
            return True
        if parent and below[survey.family(url)] > 1 and not survey.family(url)[-1].startswith("*"):
            return True
        usual = (one for one in values if one != url and (one == parent or len(one) < len(url)))
        usual = (one for one in usual if survey.family(one) != survey.family(url))
        pairs = (zip(values[url], values[one], strict=True) for one in usual)
        return any(all(a is None or a == b for a, b in one) for one in pairs)

    found = {survey.family(str(page.url)) for page in odd if is_copy(page)}
    found -= {survey.family(str(page.url)) for page in survey.given}
    return [page for page in odd if survey.family(str(page.url)) in found]


def _parent(page: Page, urls: Mapping[str, Any]) -> str | None:
    url = str(page.url)
    is_below = (one for one in urls if url.startswith((f"{one.rstrip('/')}/", f"{one}?")))
    return next((one for one in is_below if one != url), None)


def _add_rules(
    draft: Draft,
    survey: Survey,
    choices: Mapping[str, Choice],
    scopes: list[Scope],
    copies: list[Page],
) -> dict[str, Any]:
    """Return the fields that keep other pages out, where their URLs look like the items'."""
    urls = [str(scope.page.url) for scope in scopes]
    allow = page_patterns(urls, [str(other.url) for other in (*survey.others, *copies)])
    families = set(map(survey.family, urls))
    if not draft.read and _fields_tell_better(survey, allow, families, choices, scopes):
        apart = (str(one.url) for one in (*survey.others, *copies))
        allow = page_patterns(urls, [url for url in apart if survey.family(url) not in families])
    deny = [
        SITE + literal("/" + "/".join(family)).replace(r"\*", "[^/]+") + "$"
        for family in {survey.family(str(one.url)): one for one in (*survey.others, *copies)}
        if family not in families and not family[-1].startswith("?")
        if any(re.search(r"^[^*]+:|^\w+$", part) for part in family[Address.of(urls[0]).name :])
    ]
    taken = [str(one.url) for one in (*survey.others, *copies) if matches(allow, str(one.url))]
    deny = [
        one
        for one in deny
        if any(matches([one], url) for url in taken) and not any(matches([one], u) for u in urls)
    ]
    left = (one for one in survey.others if one.url in taken and not matches(deny, str(one.url)))
    # A page on which every field is empty gives no item anyway.
    strays = [
        scope
        for scope in map(scope_of, left)
        if draft.read or any(one.read(scope) is not None for one in choices.values())
    ]
    fields = _required(draft, choices, scopes, strays) if strays else {}
    if strays and not fields:
        if not draft.read and len(choices) > 1:
            # A page that has every field may be an item after all.
            strays = [p for p in strays if not all(_has(p, c, scopes) for c in choices.values())]
        paths = (str(one.page.url).removeprefix(origin_of(survey.url)) for one in strays)
        deny += [f"{SITE}{literal(path)}$" for path in paths]
        draft.warnings.append(
            "Other pages have URLs like this one's, and may give items too. "
            "Make a field `required` that only the right pages have."
        )
    way = navigate(survey, lambda url: matches(allow, url) and not matches(deny, url))
    draft.starts, draft.settings = way.starts, way.settings
    draft.rules = [item_rule(allow, deny), *way.rules]
    return fields


def _fields_tell_better(
    survey: Survey,
    allow: list[str],
    families: set[Family],
    choices: Mapping[str, Choice],
    alike: Sequence[Scope],
) -> bool:
    """Whether to go by the fields, in a folder where the items seen have names that begin alike.

    Items that were not seen may well have other names.
    """
    untried = (url for url in survey.referrers if url not in survey.pages)
    left_out = sum(survey.family(url) in families and not matches(allow, url) for url in untried)
    strays = [scope_of(one) for one in survey.others if survey.family(str(one.url)) in families]
    telling = [one for one in choices.values() if all(one.read(page) is None for page in strays)]
    return left_out >= 10 and all(any(one.read(p) is not None for one in telling) for p in alike)


def _required(
    draft: Draft, choices: Mapping[str, Choice], alike: Sequence[Scope], strays: Sequence[Scope]
) -> dict[str, Any]:
    """Turn a page away only if it has none of the things that tell items from other pages."""
    telling = {
        name: one for name, one in choices.items() if all(one.read(page) is None for page in strays)
    }
    parts = _own_parts(choices, alike, strays) if len(alike) > 3 else []
    if not parts and any(all(one.read(page) is None for one in telling.values()) for page in alike):
        return {}
    signs = [
        {"path": name} if name in draft.choices and name.isidentifier() else one.candidate.spec
        for name, one in telling.items()
    ]
    signs += [{"css": ", ".join(parts[: max(3 - len(signs), 1)])}] * bool(parts)
    example = strays[0].page.url
    draft.notes.append(
        f"Other pages, such as {example}, have URLs like the items'. "
        "The hidden field is_item turns them away."
    )
    sign = {"first_of": signs} if len(signs) > 1 else signs[0]
    return {"is_item": sign | {"hidden": True, "required": True}}


def _own_parts(
    choices: Mapping[str, Choice], alike: Sequence[Scope], strays: Sequence[Scope]
) -> list[str]:
    """Selectors that match on every item's page and no other, those around the fields first."""
    found = (one for choice in choices.values() for one in choice.candidate.elements(alike[0])[:1])
    around = [one for element in found for one in lineage(element)]
    elements = [*around, *alike[0].node().select("body *")[:2000]]
    parts: list[str] = []
    for css in dict.fromkeys(css for one in elements for css in steps_for(one)[:-1]):
        has = compile_css(css).first
        if not any(has(one.node()) for one in strays) and all(has(one.node()) for one in alike):
            parts.append(css)
    return parts
